"""Tips that the joints contradict. Importers invent them, and under a scaled root make them 100 times too long."""

import numpy as np

from .arrays import Bools, Floats, Ints, length

OVERSHOOT = 3.0  # a twist bone starts half way along its parent, so twice the distance to a child is common
LONGEST = 1.5  # of the joints' extent


def are_out_of_scale(positions: Floats, tips: Floats, parents: Ints) -> Bools:
    """A bone with one child should be about as long as the way to it. If most are not, no tip can be trusted."""
    extent, lengths = np.ptp(positions, axis=0).max(), length(tips - positions)
    only = np.flatnonzero((parents >= 0) & (np.bincount(parents + 1)[parents + 1] == 1))
    gaps, bones = length(positions[only] - positions[parents[only]]), lengths[parents[only]]
    tells = (gaps > 1e-3 * extent) & np.isfinite(bones)
    fits = ((bones < OVERSHOOT * gaps) & (gaps < OVERSHOOT * bones))[tells]
    if (~fits).sum() > max(fits.sum(), 1, len(parents) / 5):
        return np.ones(len(parents), dtype=bool)
    # Without chains, as on a starfish of single bones, the joints do not tell how big the body is.
    return lengths > (LONGEST * extent if fits.sum() > 2 else np.inf)
