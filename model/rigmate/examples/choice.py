"""Chooses an example by the words and the measures together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, Plan
from ..core.arrays import Floats
from ..models import features
from ..models.library.evidence import BEARINGS
from ..models.library.library import Entry, Library
from ..models.library.measures import Measures, angle_between
from ..models.library.postures import Posture
from ..models.library.request import Match
from ..models.library.signals import FOUND_POSES, QUICK
from ..models.library.suitability import measure_misfits
from ..models.library.tracks import RAISED, Tracks
from ..models.library.traits import Traits
from ..retargeting.animals import retarget_example
from .aims import Aims
from .flight import level_flight

WORDS_WEIGHT, WORDS_RANGE = 20.0, 0.4  # the cost of a unit of likeness; and how far from the best an action may be
SYNONYM = 0.03  # unless a direction is asked for, another action must be this near to stand in
KINDRED = 0.15  # and this near, if it has nothing but that direction in common
KEYFRAMED = 1.2  # the cost of keyframed motion where there is captured motion for such a build
PUNCHING = "hand out", "event"  # artists draw these with more force than actors show them
CHANCE = 0.25  # the spread of the noise on the costs, by which seeds differ
WRONG_POSTURE, WRONG_SIDE, TOO_LONG = 2.5, 2.0, 2.5
OTHER_HAND = 0.1  # the cost of a mirror image, in which the empty hand would swing the sword
TITLED = 2.4  # what a clip gains if the phrase has a word of its title or its note: to howl is not to bark
UNHANDED = ("idle", "fidget", "sit idle", "get hit", "jump", "dance")
WALKS = ("walk", "walk backward", "walk slowly")
FASTEST_WALK, SCURRYING = 2.0, 3.0  # hip heights a second, above which no foot stays down; and the cost of each
CREEPING, STANDING_STILL = 0.1, 4.0  # hip heights a second; and the cost of less, where the action must travel
SLOWEST_PIVOT = 0.7  # hip heights a second; a slower walk is hurried so much in a turn that its feet slide
TOO_FAINT = 3.0  # the cost of a gesture that was found in another action, and hardly shows
WANDERING = 2.5  # for each hip height a second that a body travels while it sits, lies or rises


@dataclass(frozen=True)
class Choice:
    entry: Entry
    action: Traits
    is_mirrored: bool

    @property
    def measures(self) -> Measures:
        return self.entry.measures.mirror() if self.is_mirrored else self.entry.measures

    @property
    def loops(self) -> bool:
        return self.entry.clip.beyond_ends == "loop"

    @property
    def travels(self) -> bool:
        """A gait may be very slow, as a crawl is."""
        return self.measures.travels or (bool(self.action.travel) and self.measures.speed > CREEPING)

    @property
    def walks(self) -> bool:
        """It is the loop of a gait on the ground."""
        return self.loops and self.travels and not self.entry.clip.is_free

    @property
    def flies(self) -> bool:
        """On wings, and not as an animator made it."""
        clip = self.entry.clip
        return self.loops and clip.is_free and clip.morphology == "avian" and not self.entry.is_own

    @property
    def pivots(self) -> bool:
        """It walks round a wide circle, so its steps are aimed to turn on the spot."""
        is_a_turn = self.action.signal == "turning" and not self.action.travel
        return is_a_turn and self.walks and bool(self.entry.clip.body.legs)

    @property
    def is_an_excerpt(self) -> bool:
        """Of a capture that goes on for long, but does not repeat."""
        return self.entry.clip.captured and self.action.kind == "cycle" and not (self.loops or self.entry.is_own)

    @cached_property
    def is_raised(self) -> bool:
        """For some of it, a stair, a ledge or a ladder bears the body."""
        clip = self.entry.clip
        return bool(clip.captured and not self.loops and Tracks(clip.body, clip.features).levels.max() > RAISED)

    @property
    def rests(self) -> bool:
        """A four-legged body sits or lies in it, and has not fallen."""
        is_low = max(self.measures.start, self.measures.end) >= Posture.SEATED
        is_meant = self.action.start and self.action.end != "down"
        return bool(is_low and is_meant and self.entry.clip.body.plan == Plan.FOUR_LEGS and not self.entry.is_own)

    @property
    def is_unusual(self) -> bool:
        """The network has seen little or nothing like it, and would draw it towards what it knows."""
        return self.entry.is_own or self.rests or self.action.signal in FOUND_POSES

    @property
    def name(self) -> str:
        return f"{self.action.name}: {self.entry.clip.source}"

    def retarget(self, body: Body) -> Floats:
        clip = self.entry.clip
        motion, source = clip.features.astype(float), clip.body
        if self.is_mirrored:
            motion, source = features.mirror(motion), source.mirror()
        moved = retarget_example(motion, source, body, self.rests)
        moved = level_flight(moved, body, motion, source) if self.flies else moved
        moved[:, features.flight_flag_bones(body), features.CONTACT] = clip.is_free
        return moved


@dataclass(frozen=True)
class Chooser:
    library: Library
    body: Body
    rng: Generator
    avoided: frozenset[Entry] = frozenset()  # they have been tried, and the take missed

    def choose(self, match: Match, aims: Aims, frames: int) -> Choice | None:
        """None if the library has nothing for this body."""
        if not np.isfinite(best := match.likeness.max()):
            return None
        distances = (best - match.likeness)[self.library.action_of]
        costs = WORDS_WEIGHT * distances + measure_misfits(self.library, self.body)
        options: dict[Choice, float] = {}
        reach = WORDS_RANGE if aims.direction or (aims.start is not None and match.action.is_transition) else SYNONYM
        for number in np.flatnonzero(np.isfinite(costs) & (distances <= reach)):
            entry, action = self.library.entries[number], self.library.actions[self.library.action_of[number]]
            if distances[number] and not _can_stand_in(action, match.action, distances[number], reach):
                continue
            is_keyframed = not (entry.clip.captured or entry.is_own or action.isolated)
            is_off_style = is_keyframed != (aims.is_cartoon or (action.signal, action.kind) == PUNCHING)
            cost = costs[number] + entry.flaw + KEYFRAMED * is_off_style + 3 * (entry in self.avoided)
            cost -= CHANCE * self.rng.gumbel()
            is_titled = action.kind == "event" and self.library.is_titled_in(entry, match.phrase)
            is_described = not distances[number] and self.library.is_described_in(entry, match.phrase)
            cost -= TITLED * (is_described or (is_titled and not distances[number]))
            for is_mirrored in (False, True):
                choice = Choice(entry, action, is_mirrored)
                unasked = 0.5 * is_mirrored if entry.is_own else 0.01 * self.rng.random()
                unasked += OTHER_HAND * (is_mirrored and _may_hold_a_prop(entry, action))
                options[choice] = cost + unasked + _measure_miss(choice, aims, frames, is_described)
        return min(options, key=options.__getitem__, default=None)

    def named(self, name: str, aims: Aims, frames: int) -> Choice | None:
        return self.choose(Match.exactly(self.library, name), aims, frames) if name in self.library.numbers else None


def _may_hold_a_prop(entry: Entry, action: Traits) -> bool:
    """Performers and artists nearly all use the right hand for it, as a rig's owner will."""
    is_unhanded = action.is_transition or action.isolated or action.bones == "head" or action.name in UNHANDED
    is_armed = "weapon" in action.name or "attack" in action.name
    return entry.clip.body.plan == Plan.HUMANOID and (is_armed or not (action.travel or is_unhanded))


def _can_stand_in(other: Traits, asked: Traits, distance: float, reach: float) -> bool:
    """Being seated is worded like sitting down, and getting up goes backward as a stagger does."""
    if reach == SYNONYM:
        return other.kind == asked.kind
    if asked.is_transition or other.is_transition:
        return asked.is_transition and bool(other.start)  # another way there, or the rest that it leads to
    return bool(asked.travel or (asked.signal == other.signal and (asked.signal or distance < KINDRED)))


def _measure_miss(choice: Choice, aims: Aims, frames: int, is_described: bool) -> float:
    """A clip that the phrase describes may start and travel in its own way, as a karate kick does."""
    found, action, cost = choice.measures, choice.action, 0.0
    cost -= 1.0 * (choice.entry.clip.body is aims.source)
    if aims.side:
        cost += WRONG_SIDE * abs(found.side - aims.side)
    elif action.bones == "arms" and not choice.entry.is_own:
        cost += 0.5 * (found.side > 0)  # right-handed unless told otherwise
    if action.kind == "event" and found.count and action.signal not in QUICK:
        cost += 0.8 * abs(np.log(found.count / (aims.count or 1)))
    if action.isolated:
        return cost + TOO_FAINT * (not found.count)
    if aims.turn and (action.signal == "turning" or not action.travel):
        cost += 1.5 * abs(np.log(max(found.turn / aims.turn, 0.1))) * (not choice.loops or found.turn * aims.turn <= 0)
    elif action.signal != "turning":
        cost += min(2.0, abs(found.turn) / 45)
    if choice.pivots:
        cost += 3 * max(0.0, np.log(SLOWEST_PIVOT / found.speed))
    if aims.direction is not None:
        cost += (float(angle_between(found.direction, aims.direction)) if found.speed > 0.1 else 120) / 18
    elif choice.travels and not is_described:
        cost += float(angle_between(abs(found.direction), BEARINGS.get(action.travel or "", 0))) / 60
        cost += 0.5 * (not action.travel)
    if action.is_transition and action.end != "down":
        cost += WANDERING * found.speed
    if aims.speed and choice.travels:
        cost += 3 * abs(np.log(found.speed / aims.speed))
    cost += STANDING_STILL * (not choice.travels and bool(action.gait or (action.travel and aims.speed)))
    if action.name in WALKS and choice.entry.clip.body.plan == Plan.HUMANOID:
        cost += SCURRYING * max(0.0, found.speed - FASTEST_WALK)
    if aims.amount:
        cost -= 0.8 * aims.amount * np.log(found.strength or found.activity + 0.1)
    usual = None if action.start or action.travel or is_described else Posture.STANDING
    start = usual if aims.start is None else aims.start
    cost += WRONG_POSTURE * (start is not None and found.start != start)
    cost += WRONG_POSTURE * (aims.end is not None and found.end != aims.end)
    if action.kind == "event":
        repeats = max(1.0, (aims.count or 1) / max(found.count, 1)) if action.signal not in QUICK else 1
        cost += TOO_LONG * max(0.0, np.log(len(choice.entry.clip) * repeats / (1.2 * frames)))
    return float(cost)
