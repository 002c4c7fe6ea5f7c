"""What the action already has in and around the frames to be remade."""

from collections import Counter

import numpy as np

from ..curves.keys import (
    GENERATED,
    OUTLINE,
    SAME_FRAME,
    Gap,
    Keys,
    distinct,
    frames_of,
    inside,
    is_cyclic,
    is_flat,
    read_keys,
    steps_of,
)
from ..curves.transaction import CurveTransaction
from ..errors import RigmateError
from ..rig.span import Span
from .joints import PLACING, AffectedJoints
from .scope import Scope, Task


class ActionContext:
    """From the curves that move the body. A key on a finger or the face is no pose to be held."""

    def __init__(self, transaction: CurveTransaction, joints: AffectedJoints) -> None:
        curves = [
            each for each in transaction.curves.values() if each.is_valid and not each.mute and each.keyframe_points
        ]
        curves = [each for each in curves if joints.moves_the_body(each.data_path)]
        keys = [read_keys(curve, OUTLINE) for curve in curves]
        self._keys = np.concatenate(keys) if keys else np.zeros(0, dtype=OUTLINE)
        self._moving = [
            (curve.data_path, is_cyclic(curve), each)
            for curve, each in zip(curves, keys, strict=True)
            if curve.data_path.endswith(PLACING) and not is_flat(each)
        ]

    @property
    def keyed_range(self) -> Gap:
        frames = frames_of(self._keys)
        return frames.min(initial=np.inf), frames.max(initial=-np.inf)

    def span(self, scope: Scope, last: float, is_cycle: bool) -> Span:
        poses = list(scope.poses)
        if scope.task is not Task.EDIT:  # which works on a copy, and may replace any key
            own = frames_of(self._keys[self._keys["type"] != GENERATED])
            poses += own[(own > scope.first) & (own < last + SAME_FRAME)].tolist()
        if self.keyed_range[1] > last + SAME_FRAME or (is_cycle and scope.task is Task.EDIT):
            poses.append(last)
        poses = distinct(poses)
        span = Span(poses, last if last > poses[-1] + SAME_FRAME else poses[-1])
        if not span.gaps:
            raise RigmateError(
                f"Every frame from {scope.first:g} to {last:g} has a key of yours, so there is no gap to fill. "
                "Delete some, or use Edit."
            )
        if (cycle := self.cycle) and not cycle[0] - SAME_FRAME <= scope.first <= last <= cycle[1] + SAME_FRAME:
            raise RigmateError(
                f"Cycles modifiers repeat frames {cycle[0]:g} to {cycle[1]:g}. Keep within those, or remove them."
            )
        return span

    @property
    def cycle(self) -> Gap | None:
        """The frames that Cycles modifiers repeat, if most of the body's motion has them."""
        periods = Counter(
            (float(keys["co"][0, 0]), float(keys["co"][-1, 0])) if repeats else None
            for path, repeats, keys in self._moving
            if path not in PLACING
        )
        return periods.most_common(1)[0][0] if periods else None

    def smooth_range(self, first: float, last: float) -> Gap:
        """How far to either side the motion has a speed. A hold in stepped blocking has none: it is yet to be made."""
        steps = np.concatenate([np.empty((0, 2)), *(steps_of(keys) for _, _, keys in self._moving)])
        before, after = steps[steps[:, 0] < first - SAME_FRAME, 1], steps[steps[:, 1] > last + SAME_FRAME, 0]
        return before.max(initial=-np.inf), after.min(initial=np.inf)

    def travel_of(self, paths: set[str], span: Span) -> tuple[bool, bool]:
        """Of some properties: do they move during the span, and is that motion a stand-in for what is to come?"""
        moves = is_rough = False
        for keys in (keys for path, _, keys in self._moving if path in paths):
            frames, steps = frames_of(keys), steps_of(keys)
            within = keys[(frames >= span.frames[0]) & (frames <= span.frames[-1])]
            is_stepped = bool(((steps[:, 0] < span.frames[-1]) & (steps[:, 1] > span.frames[0])).any())
            moves |= is_stepped or not is_flat(within)
            is_rough |= is_stepped or has_generated_keys(keys, span)
        return moves, is_rough


def has_keys_in_the_way(keys: Keys, span: Span, is_edit: bool) -> bool:
    """Would new motion take the place of keys that the animator has not given up? An open end drops all after it."""
    own, last = frames_of(keys[keys["type"] != GENERATED]), span.frames[-1]
    if is_edit:
        return span.is_open and bool((own > last + SAME_FRAME).any())
    return bool(inside(own, span.gaps).any() or (span.is_open and (own >= last - SAME_FRAME).any()))


def has_generated_keys(keys: Keys, span: Span) -> bool:
    return bool((inside(frames_of(keys), span.gaps) & (keys["type"] == GENERATED)).any())
