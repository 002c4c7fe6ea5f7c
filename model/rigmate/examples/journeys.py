"""Gets a body from one key to a far one that faces another way or has another posture.

It rises, turns, walks, turns and sits down, as far as the keys call for each.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..anatomy.body import Body, Plan
from ..core.arrays import Floats
from ..core.rotations import wrap_angle
from ..models.features import FPS, Trajectory
from ..models.library.editing import join, settle
from ..models.library.measures import TRAVELLING
from ..models.library.postures import Posture, find_postures
from ..models.library.request import Match, Request
from ..models.library.tracks import Tracks
from .aims import Aims
from .choice import FASTEST_WALK
from .empty_prompt import request_gait
from .fitting import BLEND, fit_cycle
from .gaits import fit_pivot, step_round
from .ground_paths import Curve, Spot, trace_path
from .moves import MoveMaker
from .phasing import Passage, meet_poses
from .planning import TRANSITIONS, Arrival, Planned, plan_step, plan_transitions
from .timing import HURRIED, claim_time

NEAR, FAR, FEW_STEPS = 0.3, 1.2, 2.0  # hip heights: one need not walk the first, and turns to face the second
BACKWARDS, WALKED_ROUND = np.radians([135, 50])  # the second is what an animal leaves of a turn to its walk
SLIGHT, CURVED, SHARPEST = np.radians([25, 60, 100])  # a turn that needs no step; and a walk's, and a moving key's most
SPEEDS, SLOWEST = (3.5, 1.3), 0.6  # hip heights a second: of a run and a walk; and below which it would rather wait
STARTING = 0.4  # seconds that are lost in starting and stopping
TURN, TRIES = "turn", 4
TURNING, STEPPING_ROUND = (0.7, 0.2), (0.6, 0.5)  # seconds for a turn, and for each radian of it
LEISURELY, BRISK, SHORTEST_WALK = 0.8, 1.6, 12  # times the usual tempo; frames
OTHER_HEIGHT, OTHER_WAY, OPPOSITE = 0.3, 0.5, -0.3  # between an example's trunk and a key's; the last two are cosines


@dataclass(frozen=True, eq=False)
class Stage:
    planned: Planned
    motion: Floats


@dataclass(frozen=True, eq=False)
class Journey:
    """The stages fill a gap. `motion` is theirs, joined to one another and to the keys."""

    stages: list[Stage]
    motion: Floats
    path: Trajectory


def plan_journey(
    maker: MoveMaker, passage: Passage, start: Spot, goal: Spot, request: Request | None, warn: Callable[[str], None]
) -> Journey | None:
    """None if one gait or one idle will do, if the prompt asks for more, or if the library or the time falls short."""
    body, tries, used = maker.chooser.body, [], len(maker.used)
    for _ in range(TRIES):  # an example may lie down on its side, where the key lies on its back
        stages = _Traveller(maker, passage, start, goal, request, warn).list_stages()
        tries.append((_measure_fit(body, stages, passage) if stages else -np.inf, stages, maker.used[used:]))
        del maker.used[used:]
        if not stages or tries[-1][0] > OTHER_WAY:
            break
    fit, stages, choices = max(tries, key=lambda each: each[0])
    if fit < OPPOSITE or not _shows(request, stages):
        return None
    maker.used += choices
    for part in _list_overruled(request, stages):
        warn(f"The keys decide which way and how often the body does {part.matches[0].phrase[:60]!r}.")
    if spare := passage.frames - sum(len(stage.motion) for stage in stages):
        stages = _wait_at_keys(stages, spare, maker.idle(Posture.STANDING))
    motion = reduce(lambda done, part: join(done, part, BLEND), (stage.motion for stage in stages))
    return Journey(stages, meet_poses(motion, body, passage, request is None), trace_path(motion, start, goal))


@dataclass(eq=False)
class _Traveller:
    """It works inwards from both keys. `start` and `goal` are the ends of what is left, and so is the `passage`."""

    maker: MoveMaker
    passage: Passage
    start: Spot
    goal: Spot
    request: Request | None
    warn: Callable[[str], None]

    def __post_init__(self) -> None:
        self.chooser, self.body = self.maker.chooser, self.maker.chooser.body
        self.opening, self.closing = list[Stage](), list[Stage]()

    @property
    def way(self) -> complex:
        return self.goal.place - self.start.place

    @property
    def turn(self) -> float:
        return wrap_angle(self.goal.heading - self.start.heading)

    @property
    def is_short(self) -> bool:
        """A step or two to the side or back is quicker than turning there and back again."""
        return abs(self.way) < FEW_STEPS and abs(self.turn) < SLIGHT

    def list_stages(self) -> list[Stage]:
        keys = np.stack([self.passage.before[-1], self.passage.after[0]])
        first, last = map(Posture, find_postures(Tracks(self.body, keys)))
        if first == last != Posture.SEATED and self._is_one_move():
            return []
        stays = abs(self.way) < FAR and abs(self.turn) < SLIGHT
        may_creep = first != Posture.SEATED and self.request is not None
        if first == last != Posture.STANDING and (abs(self.way) < FAR or may_creep):
            return []  # it shifts on its seat, rolls over or creeps
        between = first if stays and Posture.STANDING not in (first, last) else Posture.STANDING
        rising = plan_transitions(self.chooser, first, between, self.body)
        sinking = plan_transitions(self.chooser, between, last, self.body)
        if (first != between and not rising) or (last != between and not sinking):
            return []

        turning = sum(_time_turn(turn, self.body) for turn in self._list_turns())
        needed, distance = sum(map(claim_time, [*rising, *sinking])) + turning, abs(self.way) * (not stays)
        if (haste := self._find_haste(needed, distance)) > HURRIED:
            seconds = np.ceil(needed / FPS + distance / SPEEDS[1])
            self.warn(f"There is too little time to get from one key to the next. Give that gap about {seconds:.0f} s.")
            return []
        for each in rising:
            self._open(self._make(each, claim_time(each) / haste))
        for each in reversed(sinking):
            self._close(self._make(each, claim_time(each) / haste))
        if between == Posture.STANDING and not (self._add_turns(haste) and self._add_walk()):
            return []
        return [*self.opening, *self.closing]

    def _find_haste(self, needed: float, distance: float) -> float:
        """The tempo of stages that need so many frames. The gait hurries with them, as far as it can."""
        frames, gaits = self.passage.frames, _list_gaits(self.request)
        fastest = FASTEST_WALK if gaits and gaits[0].action.name.startswith("walk") else SPEEDS[0]
        walking = float(np.clip(frames / 2, *(FPS * distance / np.array(SPEEDS))))
        gait_frames = FPS * (distance / np.array([FASTEST_WALK, fastest]) + STARTING * (distance > FAR))
        to_walk, least = needed / np.maximum(frames - gait_frames, 1)
        return float(max(LEISURELY, (needed + walking) / frames, min(to_walk, BRISK), least))

    def _is_one_move(self) -> bool:
        """An idle, or a gait that bends: forwards, backwards, or any way for a few steps."""
        if abs(self.way) * FPS < TRAVELLING * self.passage.frames and abs(self.way) < FAR:
            return abs(self.turn) < SLIGHT
        is_backing = abs(wrap_angle(self.start.angle_to(self.way) - self.turn / 2)) > BACKWARDS
        if is_backing and self.request and self.request.reading.direction == 0:
            return False
        if abs(self.way) < FEW_STEPS or is_backing:
            return abs(self.turn) < SHARPEST or all(self.passage.are_moving(self.body))
        return abs(self.turn) < CURVED

    def _list_turns(self) -> tuple[float, float]:
        """On the spot, before the walk and after it. The walk's own curve makes the smaller ones."""
        if abs(self.way) < FAR or self.is_short:
            return 0.0, self.turn * (abs(self.turn) > SLIGHT)
        turns = np.array([self.start.angle_to(self.way), -self.goal.angle_to(self.way)])
        limits = np.where(self.passage.are_moving(self.body), SHARPEST, CURVED)
        walked = WALKED_ROUND * (self.body.plan != Plan.HUMANOID)
        leaving, arriving = (turns - np.copysign(walked, turns)) * (np.abs(turns) > limits + walked / 2)
        return float(leaving), float(arriving)

    def _add_turns(self, haste: float) -> bool:
        make = self._turn if self.body.plan == Plan.HUMANOID else self._step_round
        for add, turn in zip((self._open, self._close), self._list_turns(), strict=True):
            if turn:
                if not (stage := make(turn, int(_time_turn(turn, self.body) / haste))):
                    return False
                add(stage)
        return True

    def _turn(self, turn: float, frames: int) -> Stage | None:
        aims = Aims(turn=float(np.degrees(turn)), start=Posture.STANDING)
        if not (choice := self.chooser.named(TURN, aims, frames)):
            return None
        return self._make(Planned(Match.exactly(self.chooser.library, TURN), choice, aims), frames)

    def _step_round(self, turn: float, frames: int) -> Stage | None:
        """An animal's own turns are wide circles. This one is about its middle or, if it is near, takes it there."""
        walk, idle = self.chooser.named("walk", Aims(direction=0.0), 0), self.maker.idle(Posture.STANDING)
        if not (walk and walk.walks and TURN in self.chooser.library.numbers) or idle is None:
            return None
        centre = None
        if abs(self.way) < FAR:
            centre, frames = self.way * np.exp(-1j * self.start.heading) / (1 - np.exp(1j * turn)), self.passage.frames
        loop = step_round(self.maker.load(walk, Aims()), self.body, np.sign(turn), centre)
        motion = fit_pivot(loop, self.body, np.degrees(turn), fit_cycle(idle, frames, None, 0.0))
        return Stage(Planned(Match.exactly(self.chooser.library, TURN), walk, Aims(turn=np.degrees(turn))), motion)

    def _add_walk(self) -> bool:
        if abs(self.way) < NEAR:
            return self.passage.frames >= 0
        direction = self.start.angle_to(self.way) * self.is_short
        curve = Curve.between(self.start, self.goal, direction)
        frames = min(self.passage.frames, max(round(FPS * curve.length / SLOWEST), 2 * SHORTEST_WALK))
        if frames < SHORTEST_WALK:
            return frames >= 0 and abs(self.way) < 2 * NEAR
        if not (planned := self._plan_gait(FPS * curve.length / frames, direction, frames)):
            return False
        passage = replace(self.passage, frames=frames, distance=curve.length, waits=frames < self.passage.frames)
        gait = self.maker.make(planned.choice, planned.aims, frames, None, passage=passage)
        self.opening.append(Stage(planned, curve.steer(gait, self.body)))
        return True

    def _plan_gait(self, speed: float, direction: float, frames: int) -> Planned | None:
        asked = _list_gaits(self.request)
        request = request_gait(self.chooser, speed * np.array([np.sin(direction), np.cos(direction)]))
        if asked and self.request:
            request = replace(self.request, actions=(asked[0],), clauses=())
        planned = plan_step(self.chooser, request, Arrival(Posture.STANDING), speed, frames) if request else []
        if not (planned and planned[-1].choice.walks):
            return None
        return replace(planned[-1], aims=replace(planned[-1].aims, direction=np.degrees(direction), is_exact=True))

    def _open(self, stage: Stage) -> None:
        self.opening.append(stage)
        self.start = self.start.after(stage.motion)
        self.passage = replace(self.passage, frames=self.passage.frames - len(stage.motion), before=stage.motion[-2:])

    def _close(self, stage: Stage) -> None:
        self.closing.insert(0, stage)
        self.goal = self.goal.before(stage.motion)
        self.passage = replace(self.passage, frames=self.passage.frames - len(stage.motion), after=stage.motion[:2])

    def _make(self, planned: Planned, frames: float) -> Stage:
        return Stage(planned, self.maker.make(planned.choice, planned.aims, int(frames), self.passage.before))


def _time_turn(radians: float, body: Body) -> float:
    least, more = TURNING if body.plan == Plan.HUMANOID else STEPPING_ROUND
    return FPS * (least + more * abs(radians)) * bool(radians)


def _is_a_gait(match: Match) -> bool:
    action = match.action
    return bool(action.gait) or (action.kind == "cycle" and action.travel == "forward" and not action.free)


def _list_gaits(request: Request | None) -> list[Match]:
    return list(filter(_is_a_gait, request.matches)) if request else []


def _shows(request: Request | None, stages: list[Stage]) -> bool:
    """Whether they do all that a prompt asks for."""
    if request is None:
        return True
    if any(part.gestures or part.reading.direction or (part.reading.turn or 0) > 180 for part in request.parts):
        return False
    if len({each.action.name for each in _list_gaits(request)}) > 1:
        return False
    shown = {stage.planned.match.action.name for stage in stages} & {*TRANSITIONS, TURN}
    walks = any(_is_a_gait(stage.planned.match) for stage in stages)
    return all(match.action.name in shown or (walks and _is_a_gait(match)) for match in request.matches)


def _list_overruled(request: Request | None, stages: list[Stage]) -> list[Request]:
    sides = {0, *(np.sign(each.planned.aims.turn or 0) for each in stages)}
    parts = request.parts if request else ()
    return [part for part in parts if (part.reading.count or 1) > 1 or part.reading.turn_side not in sides]


def _measure_fit(body: Body, stages: list[Stage], passage: Passage) -> float:
    """The least cosine between the axes of their trunk and the keys'. Minus infinity at another height."""
    ends = Tracks(body, np.stack([stages[0].motion[0], stages[-1].motion[-1], passage.before[-1], passage.after[0]]))
    heights, axes = ends.tips[:, 0, 1], np.stack(ends.axes(ends.chest), axis=1)
    is_level = np.abs(heights[:2] - heights[2:]).max() < OTHER_HEIGHT
    return float((axes[:2] * axes[2:]).sum(axis=2).min()) if is_level else -np.inf


def _wait_at_keys(stages: list[Stage], spare: int, idle: Floats | None) -> list[Stage]:
    stages, lead = list(stages), spare // 2
    for at, before, after in ((0, lead, 0), (-1, 0, spare - lead)):
        motion = stages[at].motion
        stages[at] = replace(stages[at], motion=settle(motion, idle, before, before + len(motion) + after))
    return stages
