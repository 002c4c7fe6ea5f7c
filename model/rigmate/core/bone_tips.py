"""Tips that the joints contradict. Importers invent them, and under a scaled root make them 100 times too long."""

import numpy as np

from .arrays import Bools, Floats, Ints, length

OVERSHOOT = 3.0  # a twist bone starts half way along its parent, so twice the distance to a child is common
FAR_OFF = 10.0
LONGEST = 1.5  # of the joints' extent


def are_out_of_scale(positions: Floats, tips: Floats, parents: Ints) -> Bools:
    """A bone with one child should be about as long as the way to it. If most are not, no tip can be trusted."""
    extent, lengths = np.ptp(positions, axis=0).max(), length(tips - positions)
    only = np.flatnonzero((parents >= 0) & (np.bincount(parents + 1)[parents + 1] == 1))
    gaps, bones = length(positions[only] - positions[parents[only]]), lengths[parents[only]]
    tells = (gaps > 1e-3 * extent) & np.isfinite(bones)
    fits = ((bones < OVERSHOOT * gaps) & (gaps < OVERSHOOT * bones))[tells]
    if (~fits).sum() + _count_false_forks(positions, lengths, parents) > max(fits.sum(), 1, len(parents) / 5):
        return np.ones(len(parents), dtype=bool)
    # Without chains, as on a starfish of single bones, the joints do not tell how big the body is.
    return lengths > (LONGEST * extent if fits.sum() > 2 else np.inf)


def _count_false_forks(positions: Floats, lengths: Floats, parents: Ints) -> int:
    """Bones with several children are of the same order of size as the ways to those."""
    count = 0
    for joint in np.flatnonzero(np.bincount(parents + 1)[1:] > 1):
        gaps = length(positions[parents == joint] - positions[joint])
        if gaps.any() and (lengths[joint] < gaps.min() / FAR_OFF or lengths[joint] > FAR_OFF * gaps.max()):
            count += 1
    return count
