"""The frames that selected keys stand for. Cheap enough for the panel."""

from collections.abc import Iterable

import numpy as np
from bpy.types import FCurve

from .keys import GENERATED, distinct, read_field


def chosen_frames(curves: Iterable[FCurve]) -> list[float]:
    """The first and last selected keys, and those between that are poses.

    A generated key is one if it was picked out. If it was swept up with its neighbours, it is there to be replaced.
    """
    ends, poses = [], []
    for curve in curves:
        is_selected = read_field(curve, "select_control_point")
        if is_selected.any():
            frames, padded = read_field(curve, "co")[:, 0].astype(float), np.pad(is_selected, 1)
            is_swept = (read_field(curve, "type") == GENERATED) & (padded[:-2] | padded[2:])
            ends += frames[is_selected][[0, -1]].tolist()
            poses.append(frames[is_selected & ~is_swept])
    return distinct(np.concatenate([[min(ends), max(ends)], *poses])) if ends else []
