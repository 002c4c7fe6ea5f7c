"""What a network is conditioned on: an encoded prompt, and the known parts of a motion."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...core.arrays import Bools, Floats, Ints
from ...core.curve_correction import group_columns
from ..features import CONTACT, PATH, Trajectory
from ..library.request import Request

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
    side: int = 0  # of the limb that acts: 1 for left, -1 for right
    request: Request | None = None  # for a model with a library


@dataclass(frozen=True)
class Example:
    """Motion for a take to resemble.

    features   (F, B, 10), valid only under the
    mask       (F, B)
    looseness  the leeway under the mask: about how far the take may stray, as a share of how far it would without
    joined     (F,) where it has been bent to meet the keys nearby, and so holds right up to them
    """

    features: Floats
    mask: Bools
    looseness: float
    joined: Bools | None = None

    def at(self, frames: Ints) -> "Example":
        """Its last frame goes on past its end."""
        frames = frames.clip(0, len(self.mask) - 1)
        joined = None if self.joined is None else self.joined[frames]
        return Example(self.features[frames], self.mask[frames], self.looseness, joined)

    def away_from(self, poses: Bools, margin: int) -> "Example":
        """Without the frames near each bone's keys, in which the network finds a way from the one to the other."""
        is_near = maximum_filter1d(poses, 2 * margin + 1, axis=0)
        return replace(self, mask=self.mask & ~(is_near if self.joined is None else is_near & ~self.joined[:, None]))


@dataclass(frozen=True)
class Pins:
    positions: Floats  # (F, B, 3) of bones' tips, as features
    mask: Bools  # (F, B)


@dataclass(frozen=True)
class KeyCondition:
    """One mechanism for key poses, runs of context frames, kept bones, root paths and examples.

    The network generates a residual of about unit size: features = guide + leeway * residual. Near a key the leeway
    is small, so the network's errors are small there too, and a short gap counts as much in the loss as a long one.

    guide   (F, B, 10) the features interpolated between the keys and the example
    leeway  (F, B, 10)
    poses   (F, B) where a bone's pose is known
    path    (F,) where the body's place and heading are known
    guided  (F, B) where there is an example
    """

    guide: Floats
    leeway: Floats
    poses: Bools
    path: Bools
    guided: Bools
    pins: Pins | None = None

    @classmethod
    def from_features(
        cls, features: Floats, poses: Bools, path: Bools, example: Example | None = None
    ) -> "KeyCondition":
        """Reveals nothing of `features` but the keyed poses, and the trajectory at its keyed frames."""
        guided = np.zeros_like(poses) if example is None else example.mask & ~poses
        values = features if example is None else np.where(guided[..., None], example.features, features)
        guide, leeway = np.zeros(features.shape), np.ones(features.shape)
        for known, bones in group_columns(poses | guided):
            guide[:, bones] = _interpolate(values[:, bones], known)
        for keyed, bones in group_columns(poses):
            leeway[:, bones] = _leeway(keyed)[:, None, None]
        guide[..., CONTACT], leeway[..., CONTACT] = 0, 1  # a pose does not say whether a foot is moving
        guide[:, 0, PATH], has_step = _guide_path(features, path)
        leeway[:, 0, PATH] = _leeway(path & np.append(path[1:], path[-2:].all()))[:, None]  # a step takes two keys
        if example is not None:
            guide[:, 1:, CONTACT] = (example.features[..., CONTACT] * guided)[:, 1:]
            stays = leeway[:, 0, PATH]
            for known, bones in group_columns(guided):
                leeway[:, bones] = np.minimum(leeway[:, bones], _loosen(known, example.looseness)[:, None, None])
            if (is_led := guided[:, 0] & ~has_step).any():
                steps = np.where(has_step[:, None], guide[:, 0, PATH], example.features[:, 0, PATH])
                guide[:, 0, PATH] = _interpolate(steps, has_step | is_led)
                stays = np.minimum(stays, _loosen(is_led, example.looseness)[:, None])
            leeway[:, 0, PATH] = stays
        return cls(guide, leeway, poses, path, guided)

    def residual_of(self, features: Floats) -> Floats:
        return (features - self.guide) / self.leeway

    def features_of(self, residual: Floats) -> Floats:
        return self.guide + self.leeway * residual


def _interpolate(values: Floats, known: Bools) -> Floats:
    if known.all():
        return values
    return np.tensordot((_interpolation(known) + _momentum(known)) * _fade(known), values[known], axes=1)


def _guide_path(features: Floats, path: Bools) -> tuple[Floats, Bools]:
    """The steps (F, 3) that lead straight from each known place to the next, and the frames that take them."""
    frames = np.arange(len(path))
    if path.sum() < 2:
        return np.zeros((len(path), len(PATH))), np.zeros_like(path)
    known, shares = Trajectory.of(features), _interpolation(path)
    steps = Trajectory(shares @ known.ground[path], shares @ known.heading[path]).to_channels()
    first, last = np.flatnonzero(path)[[0, -1]]
    return steps[np.clip(frames, first, last - 1)] * _fade(path), (first <= frames) & (frames <= last)


def _loosen(guided: Bools, looseness: float) -> Floats:
    return looseness + (1 - looseness) * (_leeway(guided) - LEAST_LEEWAY) / (1 - LEAST_LEEWAY)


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
