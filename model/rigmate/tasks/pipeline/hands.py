"""Poses the fingers, which the motion model does not see, in the shapes that the hand network chooses."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import Body, BodyMotion
from ...anatomy.fingers import Fingers, Shape
from ...core.arrays import Bools, Floats, Ints, find_runs
from ...core.motion import Motion
from ...models.hands.arm_features import Arm, add_context, choose_samples, measure_arms
from ...models.hands.decoding import choose_shapes, ease_changes
from ...models.hands.network import HandNetwork, list_tokens

IS_RELAXED = np.array([shape == Shape.RELAXED for shape in Shape])


@dataclass(frozen=True, eq=False)
class Acted:
    """What the clip's frames `start` to `stop` show. A gesture shares its frames with the action under it."""

    start: int
    stop: int
    phrase: str
    action: str | None = None  # its name in the model's library, if there is one
    side: int = 0  # of the arm that acts; 0 for both or neither


def pose_with_hands(
    binding: Binding,
    motion: BodyMotion,
    fps: float,
    fingers: Fingers,
    actions: Sequence[Acted],
    loop: bool,
    is_held: Bools | None = None,
) -> Motion:
    """`is_held` (F, J) marks keys. A joint with one keeps still here: its keys are met by adding what it misses."""
    if fingers != Fingers.AUTO or not binding.hands:
        return binding.to_rig(motion, fps, fingers)
    arms = [binding.arm_of(hand) for hand in binding.hands]
    paths = predict_shapes(_load_network(), binding.body, motion, fps, arms, actions, loop)
    curls: dict[int, Floats] = {}
    for hand, path in zip(binding.hands, paths, strict=True):
        curls |= hand.blend(ease_changes(path, len(Shape), len(motion), fps, loop))
        if is_held is not None and (is_keyed := is_held[:, hand.joints].any(axis=0)).any():
            curls |= compress(hand.curls(Fingers.RELAXED).items(), is_keyed)
    return binding.to_rig(motion, fps, curls)


def predict_shapes(
    network: HandNetwork,
    body: Body,
    motion: BodyMotion,
    fps: float,
    arms: Sequence[Arm],
    actions: Sequence[Acted],
    loop: bool,
) -> Ints:
    """(arms, samples), by their numbers in `Shape`. Frames that show no action go by the motion alone."""
    samples = choose_samples(len(motion), fps)
    tracks = measure_arms(body, motion, samples, arms)
    spans = [(bisect(samples, each.start - 0.5), bisect(samples, each.stop - 0.5), each) for each in actions]
    is_bare = np.ones(len(samples), bool)
    for first, last, _ in spans:
        is_bare[first:last] = False
    spans += [(first, last, Acted(0, 0, "")) for first, last in find_runs(is_bare)]

    chances = np.tile(1.0 * IS_RELAXED, (len(arms), len(samples), 1))
    for first, last, acted in spans:
        if last > first:
            features = add_context(tracks[:, first:last], loop and last - first >= len(samples) - 1)
            roles = [acted.side * side for side, _ in arms]
            found = network.predict(list_tokens(acted.phrase, acted.action), features, roles)
            # A hand that a gesture leaves at ease does what the action under it has it do.
            chances[:, first:last] = found * ~IS_RELAXED + found[..., IS_RELAXED] * chances[:, first:last]
    return choose_shapes(chances, loop)


@cache
def _load_network() -> HandNetwork:
    return HandNetwork.load()
