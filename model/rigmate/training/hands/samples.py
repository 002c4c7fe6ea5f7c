"""The hand network's training samples: one for each arm at each moment of a clip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import grey_closing

from ...anatomy.body import Body, BodyMotion, Part, Plan
from ...core.arrays import Floats, Ints
from ...models import features
from ...models.features import FPS
from ...models.hands.arm_features import DEPTH, LIFT, SPEED, Arm, add_context, choose_samples, measure_arms
from ...models.library.clip import Clip
from ...models.library.measures import Measures
from ..data.catalogue import Catalogue
from .keyed_fingers import KeyedClip, find_nearest_shapes

ARMS = ((1, 0), (-1, 0))
RAISED = 0.42  # arm lengths above where the wrist would hang
LONGEST_DIP = 9  # samples for which a raised hand may sink and keep its shape
LONGEST, LONGEST_WAIT = 6 * FPS, FPS // 2  # frames
TEMPO_SPREAD = 0.12
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Samples:
    """N of one action.

    features  (N, SIZE)
    roles     (N,) 1 for the acting arm, -1 for the other, 0 if the clip has no side
    states    (N, 4) the indices into a label's table
    keyed     (N,) the shape that an artist gave it, or `UNKNOWN`
    """

    action: str
    features: Floats
    roles: Ints
    states: Ints
    keyed: Ints


def has_two_arms(clip: Clip) -> bool:
    return clip.body.plan == Plan.HUMANOID and all(clip.body.bones_of(Part.ARM, *arm) for arm in ARMS)


def sample_clips(clips: Sequence[Clip], rng: Generator) -> Iterator[Samples]:
    """At another tempo, and with a wait before and after an event, as in a take."""
    catalogue = Catalogue()
    for clip in clips:
        start = rng.integers(max(1, len(clip) - LONGEST))
        window = clip.features[start : start + LONGEST].astype(float)
        side = Measures.of(clip.body, window, catalogue.named(clip.action).signal).side
        waits = rng.integers(LONGEST_WAIT, size=2) * (clip.beyond_ends == "hold")
        motion = features.decode_poses(clip.body, window)[np.pad(np.arange(len(window)), waits, mode="edge")]
        fps, loop = FPS * np.exp(rng.normal(0, TEMPO_SPREAD)), clip.beyond_ends == "loop"
        yield sample_motion(clip.action, clip.body, motion, fps, ARMS, side, loop)


def sample_keyed(clips: Sequence[KeyedClip]) -> Iterator[Samples]:
    """Of one rig. Artists leave the hands in one shape through most clips, even a fist, so only the others count."""
    shapes = [find_nearest_shapes(clip.binding, clip.curls) for clip in clips]
    usual = _find_mode(np.array([_find_mode(hand) for each in shapes for hand in each]))
    for clip, own in zip(clips, shapes, strict=True):
        own = own[:, choose_samples(len(clip.motion), FPS).round().astype(int)]
        keyed = np.where(own == usual, UNKNOWN, own)
        if (keyed != UNKNOWN).any():
            arms = [clip.binding.arm_of(hand) for hand in clip.binding.hands]
            yield sample_motion(clip.action, clip.binding.body, clip.motion, FPS, arms, keyed=keyed.ravel())


def sample_motion(
    action: str,
    body: Body,
    motion: BodyMotion,
    fps: float,
    arms: Sequence[Arm],
    side: int = 0,
    loop: bool = False,
    keyed: Ints | None = None,
) -> Samples:
    tracks = measure_arms(body, motion, choose_samples(len(motion), fps), arms)
    moments = np.arange(tracks.shape[1])
    roles = np.repeat([side * own for own, _ in arms], len(moments))
    are_past = [moments >= tracks[..., channel].argmax(axis=1)[:, None] for channel in (SPEED, DEPTH)]
    is_raised = grey_closing(tracks[..., LIFT], size=(1, LONGEST_DIP), mode="nearest") > RAISED
    states = np.stack([np.ravel(each) for each in (roles >= 0, is_raised, *are_past)], axis=1)
    keyed = np.full(len(roles), UNKNOWN) if keyed is None else keyed
    return Samples(action, add_context(tracks, loop).reshape(len(roles), -1), roles, states.astype(int), keyed)


def _find_mode(shapes: Ints) -> int:
    return int(np.bincount(shapes).argmax())
