"""The shape of a body around its bones: from the rig's skin, or else that of a slim figure."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..core.arrays import Bools, Floats, cross, length, project_off, unit
from ..core.hulls import DIRECTIONS, pick_outermost
from .binding import Binding
from .body import Body, Part, Plan
from .loose_chains import REMEMBERED_RIGS, find_loose_chains
from .roles import Role, find_roles

NOT_FLESH = (Role.HAIR, Role.CLOTH, Role.PROP, Role.EXCLUDED)
FEWEST_POINTS = 4
# In hip heights. Too slim does no harm, and too stout would bend motion that was right.
SLIM_RADII = {Part.HIPS: 0.09, Part.SPINE: 0.09, Part.NECK: 0.04, Part.HEAD: 0.06, Part.LEG: 0.04}
SLIM_LIMB = 0.02
FURTHEST_HEM = 0.8  # below the start of its bone
FURTHEST_SKIN = 0.12  # from the middle of a leg's or a tail's bone
AROUND = np.arange(8) * np.pi / 8


@dataclass(frozen=True, eq=False)
class Flesh:
    """For each of a body's B bones:

    points     (N, 3) whose convex hull is its shape: from its tip, in the neutral stance
    is_fitted  whether they come from a skin
    """

    body: Body
    points: tuple[Floats, ...]
    is_fitted: Bools

    @cached_property
    def radii(self) -> Floats:
        """(B,) of a capsule about each bone."""
        axes = unit(self.body.vectors)
        return np.array([np.median(length(project_off(*each))) for each in zip(self.points, axes, strict=True)])


@lru_cache(REMEMBERED_RIGS)
def fit_flesh(binding: Binding) -> Flesh:
    core, body, skeleton = binding.core, binding.body, binding.skeleton
    pieces: list[list[Floats]] = [[np.empty((0, 3))] for _ in core.segments]
    if skeleton.hulls.size:
        roles = find_roles(binding)
        loose = {joint for chain in find_loose_chains(binding) for joint in chain.run.joints} - core.bone_of.keys()
        for joint, host in core.hosts.items():
            if roles[joint] not in NOT_FLESH and joint not in loose and skeleton.weights[joint] != 0:
                pieces[core.bone_of[binding.copies.get(joint, host)]].append(skeleton.hulls[joint])

    points, is_fitted = [], np.zeros(len(body), bool)
    for bone, segment in enumerate(core.segments):
        own = np.concatenate(pieces[bone]) - segment.points[-1]
        own = own[length(own) < 1.5 * core.tree.size]  # not the unused rows, nor a stray vertex
        if core.chain_of[bone].part == Part.SPINE and body.plan == Plan.HUMANOID:  # nor the hem of a cape
            own = own[own @ unit(segment.chord) > -length(segment.chord) - FURTHEST_HEM * binding.unit]
        is_fitted[bone] = len(own) >= FEWEST_POINTS
        if is_fitted[bone] and core.chain_of[bone].part in (Part.LEG, Part.TAIL):
            # Skin that was bound at another scale lies off its bone, and lifting it off the floor would spoil a gait.
            reaches = ((own + segment.chord / 2) @ DIRECTIONS.T).max(axis=0)
            is_fitted[bone] = reaches.min() > -FURTHEST_SKIN * binding.unit
        if is_fitted[bone]:
            points.append(pick_outermost(own @ binding.facing @ binding.to_neutral[bone].T / binding.unit))
        else:
            points.append(_make_capsule(body.vectors[bone], SLIM_RADII.get(core.chain_of[bone].part, SLIM_LIMB)))
    return Flesh(body, tuple(points), is_fitted)


def measure_section(points: Floats, axis: Floats) -> tuple[Floats, float]:
    """The middle of the points, seen along a unit axis, and their mean radius about it."""
    across = unit(cross(axis, np.eye(3)[np.abs(axis).argmin()]))
    ways = np.cos(AROUND)[:, None] * across + np.sin(AROUND)[:, None] * cross(axis, across)
    low, high = (points @ ways.T).min(axis=0), (points @ ways.T).max(axis=0)
    return (low + high) @ ways / len(ways), float((high - low).mean() / 2)


def _make_capsule(vector: Floats, radius: float) -> Floats:
    """Within the bone's length, where it has enough."""
    inset = unit(vector) * min(radius, float(length(vector)) / 2)
    return pick_outermost(np.concatenate([radius * DIRECTIONS - inset, radius * DIRECTIONS - vector + inset]))
