"""The walk and the run of a set, in one style and in every direction."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import BodyMotion, Plan
from ...core.arrays import Floats
from ...core.errors import ModelError
from ...models.features import FPS, Trajectory
from .directions import choose_velocity, find_spread, redirect
from .planting import plant
from .postures import compare_postures, find_arms, measure_posture, take_posture
from .sampling import Sampled, SetSampler
from .strides import Stride, find_stride, keep_a_foot_down, shorten_stances, time_stride
from .transitions import Draft

SECONDS = (3.0, 7.0, 7.0)  # of each attempt; a large animal's stride may take three
FASTEST_WALK = 2.0  # hip heights a second, on up to four legs
RUN_RATIO = 1.5, 2.2  # the least that a run is faster than the walk, and what it is asked for if it is not
TEMPO_RANGE = 0.7, 1.4  # of a stride, against the model's
SIDEWAYS = {0: "{}", 45: "{}", 90: "sidesteps", 135: "{} backward", 180: "{} backward"}


@dataclass(frozen=True, eq=False)
class Gait:
    name: str
    prompt: str
    stride: Stride
    posture: Floats


def make_walk(sampler: SetSampler, style: str, speed: float | None, fps: float, below: float | None) -> Gait:
    """Speeds are in hip heights. Without one of its own, it keeps well `below` the run's."""
    prompt, body = _word_gait(sampler, "walk", style), sampler.binding.body
    if prompt is None:
        sampler.warnings.append(f"The model has not learned the style {style[:60]!r} for this kind of body.")
    prompt = prompt or "walks"
    sampled, stride = _sample_stride(sampler, prompt, speed)
    most = min(np.inf if body.plan == Plan.MANY_LEGS else FASTEST_WALK, (below or np.inf) / RUN_RATIO[0])
    if speed is None and stride.speed > most:
        sampled, stride = _sample_stride(sampler, prompt, 0.8 * most)
    stride = _finish(sampler, "walk", sampled, keep_a_foot_down(stride), speed, fps)
    return Gait("Walk", prompt, stride, measure_posture(body, stride.motion))


def make_run(sampler: SetSampler, style: str, speed: float | None, walk: Gait) -> Gait:
    """Few runs were made in a style, so it is held as the walk is, wherever the style has changed that."""
    prompt, body = _word_gait(sampler, "run", style) or "runs", sampler.binding.body
    sampled, stride = _sample_stride(sampler, prompt, speed)
    if speed is None and stride.speed < RUN_RATIO[0] * walk.stride.speed:
        sampled, stride = _sample_stride(sampler, prompt, RUN_RATIO[1] * walk.stride.speed)
    if walk.prompt != "walks" and prompt == "runs":
        plain = measure_posture(body, _sample_stride(sampler, "walks", None)[1].motion)
        shares = compare_postures(body, walk.posture, plain) * _find_style_shares(stride)
        stride = replace(stride, motion=take_posture(body, stride.motion, walk.posture, shares))
    stride = _finish(sampler, "run", sampled, shorten_stances(stride), speed, walk.stride.fps, like=walk.stride)
    return Gait("Run", prompt, stride, measure_posture(body, stride.motion))


def make_cycle(sampler: SetSampler, gait: Gait, degrees: int, upright: Floats) -> Draft:
    """The less it goes forward, the more its trunk takes the `upright` posture."""
    stride, collider, body = gait.stride, sampler.collider, gait.stride.body
    footwork, velocity, motion = stride.footwork, choose_velocity(stride, degrees), stride.motion
    if degrees:
        shares = min(1, 1 - velocity[2] / stride.speed) * ~find_arms(body)
        example = take_posture(body, redirect(collider, stride, velocity), upright, shares)
        example = _plant_apart(sampler, example, stride, degrees)
        prompt = SIDEWAYS[abs(degrees)].format(f"{gait.name.lower()}s")
        motion = _plant_apart(sampler, sampler.follow(example, footwork, prompt), stride, degrees)
    ground = np.arange(len(motion))[:, None] / stride.fps * velocity
    return Draft(motion, footwork, Trajectory(ground, np.zeros(len(motion))))


def _plant_apart(sampler: SetSampler, motion: BodyMotion, stride: Stride, degrees: int) -> BodyMotion:
    planted = plant(sampler.collider, motion, stride.footwork)
    if degrees % 180 == 0:
        return planted
    return plant(sampler.collider, motion, stride.footwork, find_spread(stride.body, planted))


def _find_style_shares(stride: Stride) -> Floats:
    """A runner's arms stay bent."""
    return np.where(find_arms(stride.body), 0.6, 1.0)


def _word_gait(sampler: SetSampler, gait: str, style: str) -> str | None:
    """The prompt that the model reads as one gait in that style. None if there is none."""
    if not style:
        return f"{gait}s"
    body, encode = sampler.binding.body, sampler.model.encode_prompt
    if (plain := encode(f"{gait}s", body, sampler.progress).request) is None:  # it has no library to tell by
        return f"{gait}s {style}"
    for prompt in (f"{gait}s {style}", f"{style} {gait}"):
        condition = encode(prompt, body, sampler.progress)
        if not (condition.is_known and (request := condition.request) and len(request.actions) == 1):
            continue
        action, reading = request.actions[0].action, request.reading
        is_gait = action.kind == "cycle" and action.travel == "forward" and not (reading.turn_side or reading.direction)
        is_styled = action != plain.actions[0].action or request.gestures or request.is_cartoon or condition.tempo != 1
        if is_gait and is_styled:
            return prompt
    return None


def _sample_stride(sampler: SetSampler, prompt: str, speed: float | None) -> tuple[Sampled, Stride]:
    for attempt, seconds in enumerate(SECONDS):
        sampled = sampler.generate(prompt, seconds, FPS, speed=speed, attempt=attempt)
        if stride := find_stride(sampler.collider, sampled.motion):
            return sampled, stride
    advice = "Try another speed or seed" if speed else "Check that its legs are understood, or try another seed"
    raise ModelError(f"The model made no steady stride of {prompt[:60]!r} for this rig. {advice}.")


def _finish(
    sampler: SetSampler,
    name: str,
    sampled: Sampled,
    stride: Stride,
    asked: float | None,
    fps: float,
    like: Stride | None = None,
) -> Stride:
    sampler.examples += sampled.examples
    speed = float(np.clip(asked or stride.speed, *np.multiply(TEMPO_RANGE, stride.speed)))
    if asked and abs(speed / asked - 1) > 0.01:
        sampler.warnings.append(f"The {name} cannot keep that speed, and goes at {speed / asked:.0%} of it.")
    return time_stride(sampler.collider, stride, speed, fps, like)
