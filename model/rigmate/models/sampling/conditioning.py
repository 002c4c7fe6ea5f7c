"""What a network is conditioned on: an encoded prompt, and the known parts of a motion."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.curve_correction import group_columns
from ..features import CONTACT, PATH, Trajectory

FADE = 6.0  # frames over which the guide dies away before the first key and after the last
MOMENTUM = 8.0  # frames over which it forgets the speed of a run of keys
LEAST_LEEWAY, LEEWAY_FRAMES = 0.07, 8.0


@dataclass(frozen=True)
class TextCondition:
    """A prompt, encoded."""

    code: Floats  # for the network
    tempo: float = 1.0
    is_known: bool = True  # whether the model has learned it for this kind of body
    nearest: tuple[str, ...] = ()  # the known actions that are most like it
    is_mirrored: bool = False  # the code is for the motion's mirror image
    is_reversed: bool = False  # the code is for the motion played from its end


@dataclass(frozen=True)
class KeyCondition:
    """One mechanism for key poses, runs of context frames, kept bones and root paths.

    The network generates a residual of about unit size: features = guide + leeway * residual. Near a key the leeway
    is small, so the network's errors are small there too, and a short gap counts as much in the loss as a long one.

    guide   (F, B, 10) the features interpolated between the keys
    leeway  (F, B, 10)
    poses   (F, B) where a bone's pose is known
    path    (F,) where the body's place and heading are known
    """

    guide: Floats
    leeway: Floats
    poses: Bools
    path: Bools

    @classmethod
    def from_features(cls, features: Floats, poses: Bools, path: Bools) -> "KeyCondition":
        """Reveals nothing of `features` but the keyed poses, and the trajectory at its keyed frames."""
        guide, leeway = np.zeros(features.shape), np.ones(features.shape)
        for keyed, bones in group_columns(poses):
            shares = (_interpolation(keyed) + _momentum(keyed)) * _fade(keyed)
            guide[:, bones] = np.tensordot(shares, features[keyed][:, bones], axes=1)
            leeway[:, bones] = _leeway(keyed)[:, None, None]
        guide[..., CONTACT], leeway[..., CONTACT] = 0, 1  # a pose does not say whether a foot is moving
        guide[:, 0, PATH] = 0
        leeway[:, 0, PATH] = _leeway(path & np.append(path[1:], path[-2:].all()))[:, None]  # a step takes two keys
        if path.sum() > 1:
            known, shares = Trajectory.of(features), _interpolation(path)
            steps = Trajectory(shares @ known.ground[path], shares @ known.heading[path]).to_channels()
            first, last = np.flatnonzero(path)[[0, -1]]
            guide[:, 0, PATH] = steps[np.clip(np.arange(len(path)), first, last - 1)] * _fade(path)
        return cls(guide, leeway, poses, path)

    def residual_of(self, features: Floats) -> Floats:
        return (features - self.guide) / self.leeway

    def features_of(self, residual: Floats) -> Floats:
        return self.guide + self.leeway * residual


def _interpolation(keyed: Bools) -> Floats:
    """(F, keys): each key's share of each frame."""
    frames = np.flatnonzero(keyed)
    place = np.interp(np.arange(len(keyed)), frames, np.arange(len(frames)))
    return np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(frames))))


def _momentum(keyed: Bools) -> Floats:
    """(F, keys): what to add to `_interpolation`, so that it leaves each run of keys at that run's speed."""
    linear, shares = _interpolation(keyed), np.zeros((len(keyed), keyed.sum()))
    for step in (1, -1):
        line, out, known = linear[::step], shares[::step], keyed[::step]
        for last in np.flatnonzero(known[:-2] & known[1:-1] & ~known[2:]) + 1:
            later = np.flatnonzero(known[last + 1 :])
            frames = np.arange(1, later[0] + 1 if len(later) else len(keyed) - last)
            left = 1 - frames / (len(frames) + 1) if len(later) else 1.0
            kink = (line[last] - line[last - 1]) - (line[last + 1] - line[last])
            out[last + frames] += (frames * left**2 * np.exp(-frames / MOMENTUM))[:, None] * kink
    return shares


def _fade(keyed: Bools) -> Floats:
    frames = np.arange(len(keyed))
    outside = frames - np.clip(frames, *np.flatnonzero(keyed)[[0, -1]])
    return np.exp(-((outside[:, None] / FADE) ** 2))


def _leeway(keyed: Bools) -> Floats:
    """(F,): it grows with the distance from the keys on both sides, as the spread of a Brownian bridge does."""
    frames = np.arange(len(keyed), dtype=float)
    since = frames - np.maximum.accumulate(np.where(keyed, frames, -np.inf))
    until = np.minimum.accumulate(np.where(keyed, frames, np.inf)[::-1])[::-1] - frames
    with np.errstate(divide="ignore"):
        return 1 - (1 - LEAST_LEEWAY) * np.exp(-1 / (1 / since + 1 / until) / LEEWAY_FRAMES)
