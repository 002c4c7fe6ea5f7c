"""Changes a body's bones: UniMate's joint removal, addition and pooling."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...anatomy.body import Body, Chain, Part
from ...core.arrays import Floats


def kept_bones(body: Body, removed: Collection[Chain]) -> list[int]:
    return [bone for chain in body.chains if chain not in removed for bone in chain.bones]


def remove_chains(body: Body, removed: Collection[Chain]) -> Body:
    """What hung from the removed chains hangs from their parents, and the remaining pairs are counted anew."""
    rest = _keep_bones(body, kept_bones(body, removed))
    ranks = sorted({chain.rank for chain in rest.chains if chain.part == Part.LEG})
    chains = (replace(c, rank=ranks.index(c.rank)) if c.part in (Part.LEG, Part.FOOT) else c for c in rest.chains)
    return replace(rest, chains=tuple(chains))


def pool_bones(body: Body, bone: int) -> Body:
    """The bone and the next one of its chain as one."""
    tips = body.tips.copy()
    tips[bone] = tips[bone + 1]
    return _keep_bones(replace(body, tips=tips), [each for each in range(len(body)) if each != bone + 1])


def split_bone(body: Body, bone: int, joint: Floats) -> Body:
    """The bone as two, which meet at `joint`."""

    def renumber(chain: Chain) -> Chain:
        first, last = chain.bones[0], chain.bones[-1]
        return replace(chain, bones=tuple(range(first + (first > bone), last + (last >= bone) + 1)))

    parents = np.insert(body.parents + (body.parents >= bone), bone + 1, bone)
    heads, tips = np.insert(body.heads, bone + 1, joint, axis=0), np.insert(body.tips, bone, joint, axis=0)
    return Body(body.plan, tuple(map(renumber, body.chains)), parents, heads, tips)


def add_chain(body: Body, like: Chain, parent: int, points: Floats) -> Body:
    """With one more chain, labelled as `like` is, through the points."""
    bones = range(len(body), len(body) + len(points) - 1)
    parents = np.concatenate([body.parents, [parent], bones[:-1]]).astype(int)
    heads, tips = np.concatenate([body.heads, points[:-1]]), np.concatenate([body.tips, points[1:]])
    return Body(body.plan, (*body.chains, replace(like, bones=tuple(bones))), parents, heads, tips)


def _keep_bones(body: Body, kept: list[int]) -> Body:
    numbers = np.full(len(body), -1)
    for bone in range(len(body)):
        numbers[bone] = kept.index(bone) if bone in kept else numbers[body.parents[bone]]
    chains = [replace(c, bones=tuple(kept.index(bone) for bone in c.bones if bone in kept)) for c in body.chains]
    parents = np.concatenate([[-1], numbers[body.parents[kept[1:]]]]).astype(int)
    return Body(body.plan, tuple(c for c in chains if c.bones), parents, body.heads[kept], body.tips[kept])
