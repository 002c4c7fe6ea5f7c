"""How far takes are from one another, and from the clips that the model was trained on."""

from collections.abc import Sequence

import numpy as np

from ..anatomy.body import Body
from ..core.arrays import Floats, length
from ..models import features
from ..models.library.clip import Clip
from ..models.library.editing import resample
from ..retargeting.direct import retarget_features

TEMPOS = (0.85, 0.92, 1.0, 1.08, 1.17)


def distance_between(body: Body, one: Floats, other: Floats) -> float:
    """The mean distance of the bones' tips in the heading's frame, in hip heights."""
    return float(length(features.decode_tips(body, one) - features.decode_tips(body, other)).mean())


def distance_to_nearest(body: Body, window: Floats, clips: Sequence[Clip]) -> float:
    """To any stretch of those clips on this body: as it is or mirrored, and a little faster or slower."""
    tips, nearest = features.decode_tips(body, window[::3]), np.inf
    for clip in clips:
        own = clip.features.astype(float)
        for source, motion in ((clip.body, own), (clip.body.mirror(), features.mirror(own))):
            loops, motion = clip.beyond_ends == "loop", retarget_features(motion, source, body)
            for tempo in TEMPOS:
                times = np.arange(-len(window) // 2, len(motion) / tempo + len(window)) * tempo
                theirs = features.decode_tips(body, resample(motion, times, loops))
                starts = np.arange(len(times) - len(window))[:, None] + np.arange(0, len(window), 3)
                nearest = min(nearest, length(theirs[starts] - tips).mean(axis=(1, 2)).min())
    return float(nearest)
