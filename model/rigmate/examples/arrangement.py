"""Lays the examples of all the steps out over a take, around its keys and along its path."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body
from ..core.arrays import Bools, Floats, find_runs, length
from ..models.builtin.gaps import LONGEST_GAP
from ..models.builtin.sampler import KEY_MARGIN
from ..models.builtin.text_adapter import combine_codes
from ..models.features import FPS, PATH, PATH_UNITS, Trajectory
from ..models.language.reading import Reading
from ..models.library.editing import join, keep_stance
from ..models.library.evidence import BEARINGS, OFF_COURSE
from ..models.library.library import Entry, Library
from ..models.library.measures import TRAVELLING, angle_between
from ..models.library.postures import Posture, find_postures, is_posture
from ..models.library.request import Match, Request
from ..models.library.tracks import RAISED, Tracks
from ..models.library.traits import Traits
from ..models.sampling.buffer import FeatureBuffer
from ..models.sampling.conditioning import Example, TextCondition
from ..models.sampling.known_motion import KnownMotion
from ..models.sampling.windows import PromptSegment
from .aims import Aims
from .choice import Choice, Chooser
from .empty_prompt import aim_gait, request_anything, request_gait, request_idle
from .fitting import follow_turns, measure_repeat
from .flight import bank
from .gaits import slow_down
from .ground_paths import Spot
from .journeys import Journey, plan_journey
from .kept_motion import KeptMotion
from .moves import MoveMaker
from .phasing import Passage, meet_poses
from .planning import Arrival, Planned, plan_step
from .redoing import PartMaker
from .timing import HURRIED, fit_to_time, share_time

SHORTEST, SHORTEST_FOR_AN_EVENT = 30, 27  # frames between keys that have room for an action
BEND_FRAMES = 6.0
FEWEST_PROMPTED = 10  # in a shorter gap, nobody expects one
SEAM_BLEND, SEAM_HOLE = 10, 3  # frames on each side of a seam that are blended, and that are left to the network
PACE_FRAMES, SLOWED = 4.0, 0.8  # over which a path's speed is taken, and the share of a gait's that shortens its steps
NATURAL_PACES = 0.25, 2.0  # times the speed of the nearest example of a gait
CALM = 0.5  # the activity of a body that is only idling
LEAD_IN = 15  # frames in which a path or a root key must begin, to say where a move goes
UNSEEN_LOOSENESS = 0.6  # times the usual, for what the network has never seen: an animator's clip, or a solved motion


@dataclass(frozen=True)
class Move:
    """What frames `start` to `stop` of the take must show."""

    start: int
    stop: int
    match: Match
    choice: Choice
    aims: Aims
    excluded: Match | None = None
    is_gesture: bool = False  # it is laid over another move
    is_partial: bool = False  # it is on the bones that an edit leaves free, and they are enough to show it


@dataclass(frozen=True)
class Arrangement:
    segments: Sequence[PromptSegment]
    example: Example | None = None
    moves: Sequence[Move] = ()
    sources: tuple[str, ...] = ()  # the names of the clips that the example is made of
    warnings: tuple[str, ...] = ()  # about what there was no time for
    path: Trajectory | None = None  # that the example takes between keys,
    is_routed: Bools | None = None  # (F,) in these frames

    def add_to(self, body: Body, known: KnownMotion) -> KnownMotion:
        if self.path and self.is_routed is not None:
            known = known.add_waypoints(body, self.path, self.is_routed, every=1)
        return replace(known, example=self.example)


def arrange(
    library: Library,
    body: Body,
    segments: Sequence[PromptSegment],
    known: KnownMotion,
    looseness: float,
    rng: Generator,
    avoided: frozenset[Entry] = frozenset(),
) -> Arrangement:
    maker = MoveMaker(Chooser(library, body, rng, avoided), known.loop and len(segments) == 1)
    arranger = _Arranger(maker, FeatureBuffer.of(body, known), shows_examples=looseness > 0)
    for segment, stop in zip(segments, [*(each.frame for each in segments[1:]), len(known)], strict=True):
        arranger.add_step(segment, stop)
    if not arranger.moves:
        return Arrangement(segments, warnings=tuple(arranger.warnings))
    is_unseen = any(choice.is_unusual for choice in maker.used) or any(map(_veers, arranger.moves))
    looseness *= UNSEEN_LOOSENESS if is_unseen or arranger.has_keyed_posture else 1
    sources = tuple(dict.fromkeys(choice.name for choice in maker.used))
    example = Example(arranger.features, arranger.mask, looseness, arranger.joined)
    route = (arranger.route, arranger.is_routed) if arranger.is_routed.any() else ()
    return Arrangement(arranger.segments, example, arranger.moves, sources, tuple(arranger.warnings), *route)


@dataclass
class _Arranger:
    maker: MoveMaker
    given: FeatureBuffer
    shows_examples: bool  # to the network, and not only their measures
    segments: list[PromptSegment] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_keyed_posture: bool = False  # a gait was given that of its keys

    def __post_init__(self) -> None:
        self.chooser, self.body = self.maker.chooser, self.maker.chooser.body
        self.features, self.mask = self.given.features.copy(), np.zeros_like(self.given.pose_mask)
        self.joined, self.is_routed = np.zeros((2, len(self.given)), bool)
        self.route = self.given.interpolate_path()
        self.is_keyed = self.given.pose_mask.all(axis=1)
        self.is_filled = self.is_keyed.copy()
        channels = self.route.to_channels()
        self.path = channels * PATH_UNITS
        # Frames that are not given lie at the origin. The leap between there and a key is no travel.
        is_posed = self.given.pose_mask[:, 0]
        is_travel = self.given.root_mask.any() | (is_posed & np.append(is_posed[1:], True))
        self.features[:, 0, PATH] = channels * is_travel[:, None]

    def add_step(self, segment: PromptSegment, stop: int) -> None:
        """Near keys say more than an example can. So an event goes in one gap of a step, and a cycle in long ones."""
        self.segments.append(segment)
        gaps = [
            (segment.frame + first, segment.frame + last)
            for first, last in find_runs(~self.is_keyed[segment.frame : stop])
        ]
        request = segment.condition.request
        is_event = request is not None and any(each.action.kind == "event" for each in request.actions)
        is_gesture = request is not None and bool(request.gestures) and len(gaps) == 1
        chosen = max(gaps, key=lambda gap: self._rate_gap(gap, request)) if gaps and request and is_event else None
        for start, end in gaps:
            if chosen and (start, end) != chosen:
                self._add_approach(int(start), int(end), segment)
                continue
            is_closed = end < len(self.given) and self.is_keyed[end]
            least = SHORTEST if len(gaps) == 1 and request else LONGEST_GAP + 1
            least = 2 if not is_closed else SHORTEST_FOR_AN_EVENT if is_event or is_gesture else least
            if not is_event and self._redo(start, end):  # the kept bones say how a cycle goes on
                least = min(least, FEWEST_PROMPTED)
            if journey := self._plan_journey(int(start), int(end), request):
                self._add_journey(int(start), journey, segment, is_asked=request is not None)
            elif end - start >= least and (own := request or self._infer(start, end)):
                self._add_gap(int(start), int(end), own, segment)
            elif request and (is_event or is_gesture) and is_closed and end - start > FEWEST_PROMPTED:
                self.warnings.append(
                    f"The keys are too close together for {request.matches[-1].phrase[:60]!r}, so they alone decide."
                )

    def _rate_gap(self, gap: tuple[int, int], request: Request) -> tuple[bool, int]:
        """An event goes where the keys change posture as it does, or else in the longest."""
        (start, stop), ends = gap, {each.action.end for each in request.actions if each.action.is_transition}
        if not (ends and start and stop < len(self.given)):
            return False, stop - start
        before, after = map(Posture, find_postures(Tracks(self.body, self.features[[start - 1, stop]])))
        return before != after and any(is_posture(after, end) for end in ends), stop - start

    def _add_approach(self, start: int, stop: int, segment: PromptSegment) -> None:
        """A long gap beside that of an event is filled as if it had no prompt."""
        if journey := self._plan_journey(start, stop, None):
            self._add_journey(start, journey, segment, is_asked=False)
        elif start and stop - start > LONGEST_GAP and stop < len(self.given) and (own := self._infer(start, stop)):
            self._add_gap(start, stop, own, segment)

    def _add_gap(self, start: int, stop: int, request: Request, segment: PromptSegment) -> None:
        speed = (
            float(np.percentile(length(self.path[start:stop, :2]), 70) * FPS) if self._is_placed(start, stop) else None
        )
        if part := self._redo(start, stop):
            request, warnings = part.adapt(request)
            self.warnings += warnings
        elif speed and self.body.legs and self._find_passage(start, stop):
            request = aim_gait(request, self.path[start:stop, :2].mean(axis=0) * FPS)
        planned = plan_step(self.chooser, request, self._arrival_at(start), speed, stop - start)
        planned = [each for each in planned if each.request or not part]  # kept hips neither stop nor stand up
        if not self.is_keyed[stop:].any() or len(request.actions) > 2:  # keys set the animator's own timing
            planned, warnings = fit_to_time(planned, stop - start, may_leave_out=not self.is_keyed[stop:].any())
            self.warnings += warnings
        for (first, last), each in zip(pairwise(share_time(planned, start, stop)), planned, strict=True):
            if last - first > 1:
                self._prompt(first, self._add_move(first, last, each, segment.condition), segment)

    def _prompt(self, frame: int, condition: TextCondition, step: PromptSegment) -> None:
        """From that frame on. The first move's takes the place of its step's own."""
        if self.segments[-1] is step:
            self.segments[-1] = replace(step, condition=condition)
        else:
            self.segments.append(PromptSegment(frame, condition))

    def _plan_journey(self, start: int, stop: int, request: Request | None) -> Journey | None:
        """Only in a long gap between two whole poses that have their places, in which nothing else is given."""
        given, ends = self.given, [start - 1, stop]
        if not (
            self.body.legs and start and stop - start > LONGEST_GAP and (passage := self._find_passage(start, stop))
        ):
            return None
        is_open = not (given.root_mask[start:stop].any() or given.pose_mask[start:stop].any())
        if not (is_open and self.is_keyed[ends].all() and given.root_mask[ends].all()):
            return None
        here, there = map(Spot.of, given.ground[ends], given.heading[ends])
        return plan_journey(self.maker, passage, here, there, request, self.warnings.append)

    def _add_journey(self, start: int, journey: Journey, segment: PromptSegment, is_asked: bool) -> None:
        stop = start + len(journey.motion)
        edges = np.cumsum([start, *(len(stage.motion) for stage in journey.stages)]).tolist()
        self.features[start:stop], self.mask[start:stop], self.is_filled[start:stop] = journey.motion, True, True
        self.route.ground[start:stop], self.route.heading[start:stop] = journey.path.ground, journey.path.heading
        self.is_routed[start + SEAM_HOLE : stop - SEAM_HOLE] = True
        self.joined[start : start + KEY_MARGIN] = self.joined[stop - KEY_MARGIN : stop] = True
        self.has_keyed_posture |= not is_asked
        for (first, last), planned in zip(pairwise(edges), (stage.planned for stage in journey.stages), strict=True):
            code = self.chooser.library.code_of(planned.choice.action)
            self._prompt(first, replace(segment.condition, code=code), segment)
            self.moves.append(Move(first, last, replace(planned.match, is_known=False), planned.choice, planned.aims))

    def _infer(self, start: int, stop: int) -> Request | None:
        """What the keys and the path around a gap call for, where no prompt says."""
        if self.given.pose_mask[start:stop].any():
            return part.infer() if (part := self._redo(start, stop)) else None
        is_placed, first = self._is_placed(start, stop), max(int(self.is_filled.argmax()), start - LEAD_IN)
        if not (is_placed or self.is_keyed.any() or start):
            return request_anything(self.chooser)
        lead_up = Tracks(self.body, self.features[first:start]) if start - first > 2 else None
        velocity = (
            self.path[start:stop, :2].mean(axis=0) * FPS if is_placed else lead_up.stride_velocity if lead_up else None
        )
        if velocity is not None and length(velocity) > TRAVELLING:
            return request_gait(self.chooser, velocity)
        ends = [frame for frame in (start - 1, stop) if 0 <= frame < len(self.given) and self.is_filled[frame]]
        postures = set(find_postures(Tracks(self.body, self.features[ends]))) if ends else set()
        is_calm = lead_up is None or lead_up.activity[:-1].mean() < CALM
        return request_idle(self.chooser, Posture(postures.pop())) if len(postures) == 1 and is_calm else None

    def _add_move(self, start: int, stop: int, planned: Planned, condition: TextCondition) -> TextCondition:
        """Returns what the network is to be told there."""
        choice, request, frames, library = planned.choice, planned.request, stop - start, self.chooser.library
        aims = self._with_room(planned.aims, planned.match, choice, frames)
        if aims.is_exact and aims.speed and choice.loops and choice.travels:
            self._check_pace(aims.speed / choice.measures.speed, planned.match)
        before = self.features[max(0, start - 3) : start] if start and self.is_filled[start - 1] else None
        part = self._redo(start, stop)
        motion = part.make(choice, aims, before) if part else self._make_whole(start, stop, planned, aims, before)
        is_partial = part is not None and part.can_show(choice.action)
        excluded = request.excluded if request else None
        self.moves.append(Move(start, stop, planned.match, choice, aims, excluded, is_partial=is_partial))
        named = choice.action if self.shows_examples else _name_by_direction(choice.action, aims.direction, library)
        codes, reading = [library.code_of(named)], request.reading if request else Reading()
        for gesture in request.gestures if request else ():
            aims = Aims.of(reading, gesture.action, self.chooser.rng, is_gesture=True)
            if second := self.chooser.choose(gesture, aims, frames):
                aims = self._with_room(aims, gesture, second, frames)
                lay_over = part.lay_over if part else partial(self.maker.lay_over, lasts=True, holds=True)
                motion = lay_over(motion, second, aims)
                is_partial = part is not None and part.can_show(second.action)
                self.moves.append(Move(start, stop, gesture, second, aims, is_gesture=True, is_partial=is_partial))
                codes.append(library.code_of(second.action))
        if part:
            motion, self.joined[start:stop] = part.kept.meet_keys(motion), True
        else:
            motion = self._join_gait(self._follow_path(motion, start, stop), start, planned)
            motion = bank(motion, self.body) if choice.flies and choice.travels else motion
        self._put(start, motion)
        return replace(condition, code=combine_codes(codes), side=aims.side)

    def _make_whole(self, start: int, stop: int, planned: Planned, aims: Aims, before: Floats | None) -> Floats:
        passage = self._find_passage(start, stop)
        motion = self.maker.make(planned.choice, aims, stop - start, before, planned.keeps_posture, passage)
        if before is not None and planned.keeps_stance and self._arrival_at(start).speed < TRAVELLING:
            motion = keep_stance(motion, self.body, before[-1])
        if before is not None:
            self._check_level(before, motion, planned)
        return motion

    def _join_gait(self, motion: Floats, start: int, planned: Planned) -> Floats:
        """From a lone key, the network cannot tell which way the legs swing. So a gait goes right up to its keys."""
        stop = start + len(motion)
        if not (planned.choice.walks and self.body.legs and (passage := self._find_passage(start, stop))):
            return motion
        self.joined[stop - min(KEY_MARGIN, len(motion)) : stop] = True
        self.joined[start : min(start + KEY_MARGIN, stop)] |= bool(start and self.is_keyed[start - 1])
        self.has_keyed_posture |= (is_unasked := not planned.match.is_known)
        return meet_poses(motion, self.body, passage, keeps_posture=is_unasked)

    def _find_passage(self, start: int, stop: int) -> Passage | None:
        """None unless those frames end at a whole pose."""
        earlier, later = np.arange(start)[::-1][:2], np.arange(stop, len(self.given))[:2]
        earlier, later = earlier[np.cumprod(self.is_filled[earlier]) > 0], later[np.cumprod(self.is_keyed[later]) > 0]
        if not len(later):
            return None
        steps = length(self.path[max(start - 1, 0) : stop, :2])
        distance = float(steps.mean()) * (stop - start + 1) if self._is_placed(start, stop) else None
        return Passage(stop - start, self.features[earlier[::-1]], self.features[later], distance)

    def _redo(self, start: int, stop: int) -> PartMaker | None:
        """None unless the hips, and so perhaps more, are kept in all those frames."""
        kept = KeptMotion.of(self.body, self.given, start, stop)
        return PartMaker(self.maker, kept) if kept else None

    def _check_pace(self, ratio: float, match: Match) -> None:
        if not NATURAL_PACES[0] < ratio < NATURAL_PACES[1]:
            pace, other = ("fast", "quicker") if ratio > 1 else ("slow", "slower")
            fault = f"That speed is too {pace} for {match.phrase[:60]!r} ({ratio:.2g} times its pace)."
            self.warnings.append(f"{fault} Ask for a {other} gait.")

    def _check_level(self, before: Floats, motion: Floats, planned: Planned) -> None:
        """Every other example is on the floor."""
        neighbours: list[Planned | Move] = [planned, *self.moves[-1:]]
        climbs = [each for each in neighbours if each.choice.is_raised]
        if climbs and abs(Tracks(self.body, before).levels[-1] - Tracks(self.body, motion).levels[0]) > RAISED:
            self.warnings.append(
                f"{climbs[0].match.phrase[:60]!r} starts or ends above the floor, and the body glides from one height "
                "to the other. Give it a take of its own."
            )

    def _with_room(self, aims: Aims, match: Match, choice: Choice, frames: int) -> Aims:
        """With no more repeats than can be told apart in the time."""
        if not aims.count or aims.count == 1 or choice.action.is_transition:
            return aims
        if choice.is_raised:
            self.warnings.append(f"The model cannot count {match.phrase[:60]!r}, so it happens once.")
            return replace(aims, count=None)
        if choice.loops and not choice.action.signal:
            self.warnings.append(f"The model cannot count {match.phrase[:60]!r}, so it goes on for the whole time.")
            return aims
        each = measure_repeat(choice.entry.clip, choice.action)
        if (most := max(1, int(HURRIED * frames / each))) >= aims.count:
            return aims
        self.warnings.append(
            f"There is time for {match.phrase[:60]!r} only {'once' if most == 1 else f'{most} times'}, not "
            f"{aims.count} times. Give it about {np.ceil(aims.count * each / FPS):.0f} s."
        )
        return replace(aims, count=most)

    def _follow_path(self, motion: Floats, start: int, stop: int) -> Floats:
        if self._is_placed(start, stop):
            motion = self._keep_pace(motion, length(self.path[start:stop, :2]))
            # The path's rate of turning jumps at each waypoint, and a long body's bend must not.
            turns = gaussian_filter1d(self.path[start:stop, 2], BEND_FRAMES, mode="nearest")
            return follow_turns(motion, self.body, turns)
        return motion

    def _keep_pace(self, motion: Floats, steps: Floats) -> Floats:
        """Where the path slows down, a gait takes shorter steps, and where it stops the body stands."""
        own = float(length(Tracks(self.body, motion).rates[:, :2].mean(axis=0)))
        choice = next(move.choice for move in reversed(self.moves) if not move.is_gesture)
        if not (choice.loops and self.body.legs and own > TRAVELLING and not choice.entry.clip.is_free):
            return motion
        scales = np.minimum(gaussian_filter1d(steps, PACE_FRAMES, mode="nearest") * FPS / own, 1)
        return (
            slow_down(motion, self.body, scales, self.maker.idle(Posture.STANDING)) if scales.min() < SLOWED else motion
        )

    def _put(self, start: int, motion: Floats) -> None:
        stop = start + len(motion)
        self.features[start:stop], self.mask[start:stop], self.is_filled[start:stop] = motion, True, True
        if start and self.mask[start - 1].any():
            first = max(self.moves[0].start, start - SEAM_BLEND)
            self.features[first:stop] = join(self.features[first:start], motion, SEAM_BLEND)
            self.mask[max(first, start - SEAM_HOLE) : start + SEAM_HOLE] = False
            self.mask[stop - 1] = True

    def _is_placed(self, start: int, stop: int) -> bool:
        return bool(self.given.root_mask[: start + LEAD_IN].any() and self.given.root_mask[(start + stop) // 2 :].any())

    def _arrival_at(self, frame: int) -> Arrival:
        if not frame or not self.is_filled[frame - 1]:
            return Arrival()
        lead_up = self.features[max(0, frame - SEAM_BLEND) : frame][self.is_filled[max(0, frame - SEAM_BLEND) : frame]]
        tracks = Tracks(self.body, lead_up)
        speed = float(length(tracks.rates[:-1, :2].mean(axis=0))) if len(lead_up) > 2 else 0.0
        after = next((move.choice for move in self.moves if move.stop == frame), None)
        return Arrival(Posture(find_postures(tracks)[-1]), speed, after)


def _veers(move: Move) -> bool:
    """Its example was turned to go in quite another direction."""
    direction = move.aims.direction if move.aims.is_exact else None
    return direction is not None and bool(angle_between(move.choice.measures.direction, direction) > OFF_COURSE)


def _name_by_direction(action: Traits, direction: float | None, library: Library) -> Traits:
    """The likest gait that goes that way. Told of a plain walk, a network goes ahead whatever its velocity is to be."""
    if direction is None or action.kind != "cycle" or action.travel not in BEARINGS:
        return action
    way = min(BEARINGS, key=lambda way: abs(abs(direction) - BEARINGS[way]))
    gaits = [each for each in library.actions if each.travel == way and each.free == action.free]
    return max(gaits, key=lambda each: library.code_of(each) @ library.code_of(action), default=action)
