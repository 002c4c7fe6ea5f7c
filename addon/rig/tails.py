"""Which bone tails to believe.

glTF and FBX have no tails, so importers invent them: along any axis, and under a scaled root 100 times too long.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, dot, length, unit

OVERSHOOT = 3.0  # a twist bone starts half way along its parent, so twice the distance to a child is common
FAR_OFF = 10.0
ASTRAY = 0.5  # cosine
LONGEST = 1.5  # of the joints' extent
SAME_LENGTH = 1e-3
OFF_THE_SKIN = 0.35  # of the distance to the skin's far end


def agree_with_joints(heads: Floats, tails: Floats, parents: Sequence[int | None]) -> NDArray[np.bool_]:
    """A bone with one child should lead to it. If most do not, no tail was placed by hand."""
    extent, links = np.ptp(heads, axis=0).max(), _only_children(parents)
    bones, gaps = (tails - heads)[list(links)], heads[list(links.values())] - heads[list(links)]
    is_apart = length(gaps) > 1e-3 * extent
    bones, gaps = bones[is_apart], gaps[is_apart]
    fits = (length(bones) < OVERSHOOT * length(gaps)) & (length(gaps) < OVERSHOOT * length(bones))
    fits &= dot(unit(bones), unit(gaps)) > ASTRAY
    if (~fits).sum() + _count_false_forks(heads, tails, parents) > max(fits.sum(), 1, len(heads) / 5):
        return np.zeros(len(heads), dtype=bool)
    # Without chains, as on a starfish of single bones, the joints do not tell how big the body is.
    return length(tails - heads) <= (LONGEST * extent if fits.sum() > 2 else np.inf)


def are_from_gltf(heads: Floats, tails: Floats, parents: Sequence[int | None], connected: Sequence[bool]) -> bool:
    """That importer connects no bones. It makes each as long as the way to a child, and a last one like its parent.

    Under a scaled object, all lengths are off by one factor.
    """
    links = [(bone, parent) for bone, parent in enumerate(parents) if parent is not None]
    if any(connected) or not links:
        return False
    (lower, upper), lengths = np.transpose(links), length(tails - heads)
    shares = length(heads[lower] - heads[upper]) / lengths[upper]
    nearest = [shares[(upper == bone) & (shares > SAME_LENGTH)].min(initial=np.inf) for bone in set(upper)]
    reaches = np.isclose(shares, np.quantile(nearest, 0.5, method="lower"), rtol=SAME_LENGTH, atol=0)
    inherits = np.isclose(lengths[lower], lengths[upper], rtol=SAME_LENGTH, atol=0)
    return bool(np.isin(lower, [*upper[reaches], *lower[inherits]]).all())


def tips_of(
    pivots: Floats, tails: Floats, parents: Sequence[int | None], skin_ends: Mapping[int, Floats], are_invented: bool
) -> Floats:
    """(J, 3) where each bone ends: at its tail, or at the far end of a last bone's skin. NaN where that is unknown.

    Invented tails give way to any skin, so that an imported rig has the tips that its file has on the command line.
    """
    is_believed = agree_with_joints(pivots, tails, parents) & (not (are_invented and skin_ends))
    tips = np.where(is_believed[:, None], tails, np.nan)
    for joint, end in skin_ends.items():
        children = [child for child, parent in enumerate(parents) if parent == joint]
        reach = length(np.array([end, *pivots[children]]) - pivots[joint]).max()
        if not children and not length(tips[joint] - end) <= OFF_THE_SKIN * reach:
            tips[joint] = end
        elif length(tips[joint] - pivots[joint]) > OVERSHOOT * reach:
            tips[joint] = np.nan
    for joint, child in _only_children(parents).items() if skin_ends else ():
        if unit(tails[joint] - pivots[joint]) @ unit(pivots[child] - pivots[joint]) < ASTRAY:
            tips[joint] = np.nan
    return tips


def _count_false_forks(heads: Floats, tails: Floats, parents: Sequence[int | None]) -> int:
    """Bones with several children may point anywhere, but are of the same order of size as the ways to those."""
    count = 0
    for bone in (each for each, children in Counter(parents).items() if each is not None and children > 1):
        gaps = length(heads[[child for child, parent in enumerate(parents) if parent == bone]] - heads[bone])
        if gaps.any() and not gaps.min() / FAR_OFF < length(tails[bone] - heads[bone]) < FAR_OFF * gaps.max():
            count += 1
    return count


def _only_children(parents: Sequence[int | None]) -> dict[int, int]:
    counts = Counter(parents)
    return {parent: child for child, parent in enumerate(parents) if parent is not None and counts[parent] == 1}
