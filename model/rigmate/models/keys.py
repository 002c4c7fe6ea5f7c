"""Known parts of a motion, as an input of the network."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats
from .features import CONTACT, PATH, Trajectory

FADE = 6.0  # frames over which the guide dies away before the first key and after the last


@dataclass(frozen=True)
class Keys:
    """One mechanism for key poses, runs of context frames, kept bones and root paths.

    guide  (F, B, 10) the features interpolated between the keys; the network predicts the change from it
    poses  (F, B) where a bone's pose is known
    path   (F,) where the body's place and heading are known
    """

    guide: Floats
    poses: Bools
    path: Bools

    @classmethod
    def taken_from(cls, features: Floats, poses: Bools, path: Bools) -> "Keys":
        """Reveals nothing of `features` but the keyed poses, and the trajectory at its keyed frames."""
        guide = np.zeros(features.shape)
        for pattern in {column.tobytes() for column in poses.T if column.any()}:
            keyed = np.frombuffer(pattern, bool)
            bones = (keyed == poses.T).all(axis=1)
            guide[:, bones] = np.tensordot(_interpolation(keyed) * _fade(keyed), features[keyed][:, bones], axes=1)
        guide[..., CONTACT] = 0  # a pose does not say whether a foot is moving
        guide[:, 0, PATH] = 0
        if path.sum() > 1:
            known, shares = Trajectory.of(features), _interpolation(path)
            steps = Trajectory(shares @ known.ground[path], shares @ known.heading[path]).to_channels()
            first, last = np.flatnonzero(path)[[0, -1]]
            guide[:, 0, PATH] = steps[np.clip(np.arange(len(path)), first, last - 1)] * _fade(path)
        return cls(guide, poses, path)

    @classmethod
    def opening(cls, context: Floats, frames: int) -> "Keys":
        """For a window that starts with the features `context`, which may be empty."""
        features = np.pad(context, [(0, frames - len(context)), (0, 0), (0, 0)])
        keyed = np.arange(frames) < len(context)
        return cls.taken_from(features, np.tile(keyed[:, None], features.shape[1]), keyed)


def _interpolation(keyed: Bools) -> Floats:
    """(F, keys): each key's share of each frame."""
    frames = np.flatnonzero(keyed)
    place = np.interp(np.arange(len(keyed)), frames, np.arange(len(frames)))
    return np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(frames))))


def _fade(keyed: Bools) -> Floats:
    frames = np.arange(len(keyed))
    outside = frames - np.clip(frames, *np.flatnonzero(keyed)[[0, -1]])
    return np.exp(-((outside[:, None] / FADE) ** 2))
