"""Captions from the motion itself. The matcher names the action, and its details are measured."""

from dataclasses import replace

import numpy as np

from ...anatomy.body import FEWEST_BONES, Body, BodyMotion
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...models import features
from ...models.captions.actions import GROUPS
from ...models.captions.landmarks import Landmarks, is_closed
from ...models.captions.matcher import Matcher, load_matcher
from ...models.features import FPS
from ...models.library.editing import raise_by
from ...models.library.evidence import BEARINGS
from ...models.library.measures import Measures
from ...models.library.postures import Posture
from ...models.library.signals import QUICK
from ...models.library.tracks import Tracks
from ...models.library.traits import Traits
from .result import POSE, SURE, Caption, CaptionStep, Direction
from .segments import Segment, find_segments
from .travel import measure_stride, measure_travel, measure_twist, name_direction
from .wording import POSES, Details, word_name, word_prompt

STILL, UNTURNED = 0.002, 0.01  # hip heights, and radians
PLAIN_ODDS = 1.5  # a variant is named only if it is so much likelier than the plainest action of its group
TURNING, CURVING = 25.0, 60.0  # degrees, for an action that turns and for a gait
ALTERNATIVE = 0.08  # the least chance of one that is worth naming
LONGEST_WAIT = 4.0  # seconds of rest between actions that go without saying
MOST_STEPS, MOST_NAMED = 16, 3  # in a prompt, and in a name
ON_FOOT = ("walk", "run")
RESTS = ("idle", "sit idle", "sleep")
TRAVELS = {"forward": "forward", "backward": "backward", "left": "sideways", "right": "sideways"}


def is_still(motion: BodyMotion) -> bool:
    return bool(np.ptp(motion.tips, axis=0).max() < STILL and np.ptp(motion.rotations, axis=0).max() < UNTURNED)


def caption_pose(body: Body, motion: BodyMotion, seconds: float) -> Caption:
    posture = Measures.of(body, features.encode(body, motion[np.zeros(2, int)])).start if body.legs else None
    step = CaptionStep(*POSES[posture], POSE, None, 1.0, 0.0, seconds)
    return Caption(step.prompt, step.name, POSE, None, 1.0, True, (step,))


def caption_motion(
    body: Body, motion: BodyMotion, matcher: Matcher | None = None, progress: Progress = silent
) -> Caption:
    """Of a body that moves, on its floor and at the model's frame rate."""
    matcher = matcher or load_matcher()
    segments = find_segments(Landmarks.of(body, motion), is_closed(motion), matcher, progress)
    found = [(_describe(body, motion, each, _rank_groups(each, matcher)[0], matcher), each) for each in segments]
    active = [(step, each) for step, each in found if GROUPS[step.action] not in RESTS] or found
    main, segment = max(active, key=lambda pair: pair[0].end - pair[0].start)
    steps = _drop_rests([step for step, _ in found], main)
    confidence = float(np.average([step.confidence for step in steps], weights=[s.end - s.start for s in steps]))
    others = (_describe(body, motion, segment, group, matcher) for group in _rank_groups(segment, matcher)[1:3])
    return Caption(
        ", then ".join(step.prompt for step in _keep_longest(steps, MOST_STEPS)),
        ", ".join(dict.fromkeys(step.name for step in _keep_longest(steps, MOST_NAMED))),
        main.action,
        main.direction,
        round(confidence, 3),
        confidence >= SURE,
        tuple(steps),
        tuple(step.prompt for step in others if step.confidence >= ALTERNATIVE),
    )


def _rank_groups(segment: Segment, matcher: Matcher) -> list[int]:
    return np.argsort(-segment.chances @ matcher.membership).tolist()


def _describe(body: Body, whole: BodyMotion, segment: Segment, group: int, matcher: Matcher) -> CaptionStep:
    """As an action of that group."""
    motion, chances = whole[segment.first : segment.last + 1], segment.chances * matcher.membership[:, group]
    window = features.encode(body, motion)
    direction = _find_direction(body, motion, matcher.actions[int(chances.argmax())])
    action = _choose_action(matcher, chances, direction, Measures.of(body, window).turn)
    if action.signal == "airborne" and body.legs:  # feet that sink in a crouch must not pass for the floor
        window = raise_by(window, body, -Tracks(body, window).clearances[0].min())
    details = _choose_details(action, direction, Measures.of(body, window, action.signal))
    if not body.legs and action.travel:  # the hips of a snake point now left and now right
        details = replace(details, turn=0.0)
    prompt, name = word_prompt(action.name, details), word_name(action.name, details)
    start, end = (round(frame / FPS, 3) for frame in (segment.first, segment.last))
    confidence = float(chances.sum()) / (2 if len(body) < FEWEST_BONES else 1)  # no body so small was trained on
    return CaptionStep(prompt, name, action.name, direction, round(confidence, 3), start, end)


def _find_direction(body: Body, motion: BodyMotion, likeliest: Traits) -> Direction | None:
    if likeliest.end in ("down", "lying") or likeliest.start == "lying":  # a fall moves the hips, but goes nowhere
        return None
    is_gait = bool(likeliest.travel) and likeliest.kind == "cycle"
    if (direction := measure_travel(body, motion, is_gait)) or not likeliest.travel:
        return direction
    if is_gait and not likeliest.free and GROUPS[likeliest.name] not in ("swim", "fly"):
        direction = measure_stride(body, motion)
    if direction or likeliest.travel == "sideways":
        return direction
    return name_direction(BEARINGS.get(likeliest.travel, 0.0) + measure_twist(body, motion))


def _choose_action(matcher: Matcher, chances: Floats, direction: Direction | None, turn: float) -> Traits:
    """The likeliest that the measures allow."""

    def weigh(number: int) -> tuple[bool, float]:
        action = matcher.actions[number]
        is_allowed = not action.gait or abs(turn) >= TURNING
        if direction and GROUPS[action.name] in ON_FOOT:
            is_allowed &= (action.travel or "forward") in ("any", TRAVELS[direction]) or action.name == "take a step"
        return is_allowed, chances[number] * (PLAIN_ODDS if GROUPS[action.name] == action.name else 1)

    return matcher.actions[max(np.flatnonzero(chances).tolist(), key=weigh)]


def _choose_details(action: Traits, direction: Direction | None, found: Measures) -> Details:
    is_gait = bool(action.travel) and action.kind == "cycle"
    turns = abs(found.turn) >= (TURNING if action.signal == "turning" else CURVING if is_gait else np.inf)
    is_counted = action.kind == "event" and action.signal not in (*QUICK, "turning", "waving")
    is_seated = found.start == found.end == Posture.SEATED and bool(action.bones)
    return Details(direction, found.turn * turns, found.side, found.count * is_counted, is_seated)


def _drop_rests(steps: list[CaptionStep], main: CaptionStep) -> list[CaptionStep]:
    """A take waits before and after its actions, and whoever sits down then sits."""

    def is_told(number: int, step: CaptionStep) -> bool:
        is_long = step.end - step.start > LONGEST_WAIT and 0 < number < len(steps) - 1
        return step is main or GROUPS[step.action] not in RESTS or is_long

    return [step for number, step in enumerate(steps) if is_told(number, step)]


def _keep_longest(steps: list[CaptionStep], count: int) -> list[CaptionStep]:
    return sorted(sorted(steps, key=lambda step: step.start - step.end)[:count], key=lambda step: step.start)
