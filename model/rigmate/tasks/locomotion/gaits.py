"""The gaits of a set, in one style: a walk and a run in every direction, and on four legs a gallop."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...anatomy.body import BodyMotion, Plan
from ...core.arrays import Floats
from ...core.errors import ModelError
from ...models.features import FPS, Trajectory
from ...models.store import BUILT_IN
from .blends import clear_blends, measure_slips
from .clips import DIRECTIONS, SetOptions
from .directions import choose_velocity, find_spread, redirect
from .planting import plant
from .postures import compare_postures, find_arms, measure_posture, take_posture
from .sampling import SetSampler
from .strides import (
    AHEAD,
    Stride,
    are_in_step,
    balance_trot,
    couple_diagonals,
    find_stride,
    keep_a_foot_down,
    lift_sooner,
    shorten_stances,
    shorten_steps,
    time_stride,
)
from .transitions import Draft
from .walk_run_blend import fit_run_to_walk

WALK = "walks"
SLOWEST_TROT, FASTEST_TROT = 2.8, 4.5  # hip heights a second
GALLOP_RATIO = 1.3  # the least that it is faster than the trot
SECONDS = (3.0, 7.0, 7.0)  # of each attempt; a large animal's stride may take three
FASTEST_WALK = 2.0  # hip heights a second, on up to four legs
SPEED_RANGE = 0.3, 15.0  # that the model is asked for; slower, it only shuffles
RUN_RATIO = 1.5, 2.2  # the least that a run is faster than the walk, and what it is asked for if it is not
RUN_TRIES, SLOWER, STEADY = 5, 0.88, 0.22  # a run whose blends slip at so many hip heights a second is made again
SLIPPING = 0.04  # of the run's speed; a foot is lifted rather than slip so fast
QUICKEST = 0.45  # seconds; a run with a quicker stride is made again too: in it, a foot rolls over between two frames
TEMPO_RANGE = 0.7, 1.4  # of a stride, against the model's
RUNNING_ARMS = 0.6  # of a style's way to hold them; a runner's stay bent
WORDINGS = {45: "{}", 90: "sidesteps", 135: "{} backward", 180: "{} backward"}


@dataclass(frozen=True)
class _RunKind:
    name: str  # of its clips
    verb: str  # of its prompt
    takes_style: bool = True


# In a style such as "slowly", the model would trot.
RUN, TROT, GALLOP = _RunKind("run", "run"), _RunKind("run", "trot"), _RunKind("gallop", "run", takes_style=False)


@dataclass(frozen=True, eq=False)
class Gait:
    kind: str
    prompt: str
    stride: Stride
    examples: tuple[str, ...]
    bearings: tuple[int, ...] = ()
    cycles: tuple[Draft, ...] = ()  # one for each bearing

    @property
    def posture(self) -> Floats:
        return measure_posture(self.stride.body, self.stride.motion)

    def name(self, degrees: int) -> str:
        return f"{self.kind.capitalize()} {DIRECTIONS[degrees]}"


def make_walk(sampler: SetSampler, options: SetOptions) -> Gait:
    """Unless its speed is given, it keeps well below the run's."""
    sampler.begin("Walk Forward")
    speed, limit = (each and each / sampler.binding.unit for each in (options.walk_speed, options.run_speed))
    if (prompt := _word_gait(sampler, "walk", options.style)) is None:
        sampler.warnings.append(f"The model has not learned the style {options.style[:60]!r} for this kind of body.")
    walk = _sample_gait(sampler, "walk", prompt or WALK, speed)
    most = min(np.inf if walk.stride.body.plan == Plan.MANY_LEGS else FASTEST_WALK, (limit or np.inf) / RUN_RATIO[0])
    if speed is None and walk.stride.speed > most:
        walk = _sample_gait(sampler, "walk", walk.prompt, SLOWER * most)
    stride = shorten_steps(keep_a_foot_down(couple_diagonals(walk.stride)))
    walk = replace(walk, stride=time_stride(sampler.collider, stride, _limit(stride, speed), options.fps))
    return _keep(sampler, _add_cycles(sampler, walk, options.bearings, walk.posture), speed)


def make_runs(sampler: SetSampler, options: SetOptions, walk: Gait) -> list[Gait]:
    """A run. On four legs that is a trot, which blends with the walk, and a gallop follows it."""
    sampler.begin("Run Forward")
    body, slowest = walk.stride.body, RUN_RATIO[0] * walk.stride.speed
    speed = options.run_speed and options.run_speed / sampler.binding.unit
    make, runs = partial(_make_run, sampler, options, walk), list[Gait]()
    can_trot = body.plan == Plan.FOUR_LEGS and sampler.model.encode_prompt("trots", body, sampler.progress).is_known
    if can_trot and (speed or 0) <= FASTEST_TROT:
        with suppress(ModelError):  # a model that makes no steady trot may still gallop
            runs.append(make(TROT, speed, max(slowest, SLOWEST_TROT)))
    if runs:
        sampler.begin("Gallop Forward")
        try:
            runs.append(make(GALLOP, None, GALLOP_RATIO * runs[0].stride.speed))
        except ModelError:
            sampler.warnings.append("The model made no steady gallop, so the set has none. Try another seed.")
    runs = runs or [make(RUN, speed, slowest)]
    if body.plan == Plan.FOUR_LEGS and not are_in_step(walk.stride, runs[0].stride):
        advice = " Give it a lower speed, and it is a trot." if can_trot and (speed or 0) > FASTEST_TROT else ""
        sampler.warnings.append(f"The run's footfalls differ from the walk's, so the two do not blend.{advice}")
    return runs


def _make_run(
    sampler: SetSampler, options: SetOptions, walk: Gait, kind: _RunKind, speed: float | None, slowest: float
) -> Gait:
    """Few runs were made in a style, so it is held as the walk is, wherever the style has changed that."""
    body, collider, asked = walk.stride.body, sampler.collider, speed
    styled = _word_gait(sampler, kind.verb, options.style) if kind.takes_style else None
    prompt, shares = styled or f"{kind.verb}s", np.zeros(len(body))
    if walk.prompt != WALK and prompt == f"{kind.verb}s":
        plain = _sample_gait(sampler, "walk", WALK, None).posture
        shares = compare_postures(body, walk.posture, plain) * np.where(find_arms(body), RUNNING_ARMS, 1)
    tries, bearings = dict[Gait, float](), [0] if kind is GALLOP else options.bearings
    for number in range(RUN_TRIES):
        run = _sample_gait(sampler, kind.name, prompt, asked, number)
        if asked is None and run.stride.speed < slowest:
            run = _sample_gait(sampler, kind.name, prompt, max(slowest, RUN_RATIO[1] * walk.stride.speed))
        stride = replace(run.stride, motion=take_posture(body, run.stride.motion, walk.posture, shares))
        stride = shorten_stances(balance_trot(collider, stride) if kind is TROT else stride)
        stride = couple_diagonals(stride) if kind is TROT else stride  # after that, which moves the landings
        stride = time_stride(collider, stride, _limit(stride, speed), options.fps, like=walk.stride)
        run = _steady_run(sampler, _add_cycles(sampler, replace(run, stride=stride), bearings, walk.posture))
        is_lame = not stride.duties.all()  # a leg never lands
        faults = is_lame, stride.frames < QUICKEST * options.fps, kind is TROT and not are_in_step(walk.stride, stride)
        tries[run] = _measure_slip(sampler, run) + STEADY * sum(faults)
        if tries[run] < STEADY:
            break
        asked = speed or max(SLOWER * stride.speed, slowest)
    run = min(tries, key=tries.__getitem__)
    if kind is not GALLOP and are_in_step(walk.stride, run.stride):
        fit = partial(fit_run_to_walk, sampler.binding, collider)
        run = replace(run, cycles=tuple(map(fit, run.cycles, walk.cycles)))
    return _keep(sampler, run, speed)


def _add_cycles(sampler: SetSampler, gait: Gait, bearings: list[int], upright: Floats) -> Gait:
    cycles = [_make_cycle(sampler, gait, degrees, upright) for degrees in bearings]
    return replace(gait, bearings=tuple(bearings), cycles=tuple(cycles))


def _steady_run(sampler: SetSampler, run: Gait) -> Gait:
    """Its feet leave the floor before they would slip in a blend, and stay clear of it."""
    binding, collider, cycles = sampler.binding, sampler.collider, run.cycles
    stride = lift_sooner(run.stride, measure_slips(binding, collider, cycles) > SLIPPING * run.stride.speed)
    if (stride.duties < run.stride.duties).any():
        footwork = stride.footwork
        cycles = tuple(Draft(plant(collider, each.motion, footwork), footwork, each.path) for each in cycles)
    return replace(run, stride=stride, cycles=tuple(clear_blends(binding, collider, cycles)))


def _measure_slip(sampler: SetSampler, run: Gait) -> float:
    """Of the stillest planted foot, in the step of the blends in which it is least still."""
    planted, slips = run.stride.footwork.planted, measure_slips(sampler.binding, sampler.collider, run.cycles)
    return float(np.where(planted, slips, np.inf).min(axis=1)[planted.any(axis=1)].max())


def _make_cycle(sampler: SetSampler, gait: Gait, degrees: int, upright: Floats) -> Draft:
    """The less it goes forward, the more its trunk takes the `upright` posture."""
    stride, collider, body = gait.stride, sampler.collider, gait.stride.body
    footwork, velocity, motion = stride.footwork, stride.speed * AHEAD, stride.motion
    if degrees:
        velocity = choose_velocity(stride, gait.kind, degrees)
        sampler.begin(gait.name(degrees))
        shares = np.where(find_arms(body), 0.0, min(1.0, 1 - float(velocity[2]) / stride.speed))
        example = take_posture(body, redirect(collider, stride, velocity), upright, shares)
        example = _plant_apart(sampler, example, stride, degrees)
        prompt = WORDINGS[abs(degrees)].format(f"{gait.kind}s")
        motion = _plant_apart(sampler, sampler.follow(example, footwork, prompt), stride, degrees)
    ground = np.arange(len(motion))[:, None] / stride.fps * velocity
    return Draft(motion, footwork, Trajectory(ground, np.zeros(len(motion))))


def _plant_apart(sampler: SetSampler, motion: BodyMotion, stride: Stride, degrees: int) -> BodyMotion:
    planted = plant(sampler.collider, motion, stride.footwork)
    if degrees % 180 == 0:
        return planted
    return plant(sampler.collider, motion, stride.footwork, find_spread(stride.body, planted))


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


def _sample_gait(sampler: SetSampler, kind: str, prompt: str, speed: float | None, number: int = 0) -> Gait:
    """The speed is in hip heights. Each number gives another take."""
    speed = speed and float(np.clip(speed, *SPEED_RANGE))
    for attempt, seconds in enumerate(SECONDS, number * len(SECONDS)):
        sampled = sampler.generate(prompt, seconds, FPS, speed=speed, attempt=attempt)
        if stride := find_stride(sampler.collider, sampled.motion):
            return Gait(kind, prompt, stride, sampled.examples)
    advice = "Try another speed or seed" if speed else "Check that its legs are understood, or try another seed"
    advice += "" if sampler.model.name == BUILT_IN else ", or the built-in model"
    raise ModelError(f"The model made no steady stride of {prompt[:60]!r} for this rig. {advice}.")


def _limit(stride: Stride, speed: float | None) -> float:
    return float(np.clip(speed or stride.speed, *np.multiply(TEMPO_RANGE, stride.speed)))


def _keep(sampler: SetSampler, gait: Gait, speed: float | None) -> Gait:
    sampler.examples += gait.examples
    if speed and abs((share := gait.stride.speed / speed) - 1) > 0.01:
        sampler.warnings.append(f"The {gait.kind} cannot keep that speed, and goes at {share:.0%} of it.")
    return gait
