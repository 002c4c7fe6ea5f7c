"""Makes the example for the bones that an edit leaves free, around those that it keeps."""

from dataclasses import dataclass, replace

from ..anatomy.body import Part, Plan
from ..anatomy.groups import IN_ARMS, IN_LEGS
from ..core.arrays import Floats
from ..models.library.editing import gesture_bones
from ..models.library.postures import Posture
from ..models.library.request import Request
from ..models.library.signals import STRIKING
from ..models.library.tracks import SIDE_NAMES
from ..models.library.traits import Traits
from .aims import Aims
from .choice import Choice
from .empty_prompt import request_gait
from .fitting import fit_cycle
from .gaits import STANDING_STRIDE, fit_gait, slow_down
from .kept_motion import KeptMotion
from .moves import MoveMaker

OUTWARD = {
    "waving",
    "hand out",
    "pointing",
    "hand raised",
    "both hands raised",
    "one hand overhead",
    "both hands overhead",
}
ROOM = 5  # frames between a gesture and a whole pose, in which the limb gets from the one to the other


@dataclass(frozen=True)
class PartMaker:
    maker: MoveMaker
    kept: KeptMotion

    def infer(self) -> Request | None:
        """Without a prompt, the limbs of a body that walks or runs do so too."""
        return self._request_gait() if self._list_free_sides((*IN_ARMS, *IN_LEGS)) else None

    def adapt(self, request: Request) -> tuple[Request, list[str]]:
        """A gesture is on the side that is free, and a gait goes the way of the path. With warnings."""
        if request.clauses:
            clauses, warnings = zip(*map(self.adapt, request.clauses), strict=True)
            return replace(request, clauses=clauses), [each for own in warnings for each in own]
        reading, match = request.reading, (request.gestures or request.actions)[0]
        notes = [
            f"{each.phrase[:60]!r} is made with the {each.action.bones}, which this edit keeps."
            for each in request.matches
            if each.is_known and not self.can_show(each.action)
        ]
        limbs = IN_ARMS if match.action.bones == "arms" else IN_LEGS if match.action.signal == "foot raised" else ()
        if len(sides := self._list_free_sides(limbs)) == 1:
            if reading.side == -(side := sides.pop()):
                notes.append(f"Only the {SIDE_NAMES[side]} side is edited, so {match.phrase[:60]!r} is on that side.")
            reading = replace(reading, side=side)
        direction = 90.0 * round((self.kept.direction or 0) / 90)
        if direction and reading.direction is None and request.actions[0].action.travel:
            reading = replace(reading, direction=direction)
        return replace(request, reading=reading), notes

    def can_show(self, action: Traits) -> bool:
        return not action.bones or bool((gesture_bones(self.kept.body, action.bones) & ~self.kept.bones).any())

    def make(self, choice: Choice, aims: Aims, before: Floats | None) -> Floats:
        """The kept bones, with the free ones acting."""
        kept, bones = self.kept, choice.action.bones
        if self._is_a_gait(choice):
            return self._make_gait(choice, aims)
        is_alone = bones and (kept.bones | gesture_bones(kept.body, bones)).all()
        if is_alone and (base := self._make_base()) is not None:
            return self.lay_over(base, choice, aims)
        return self._aim(kept.carry(self.maker.make(choice, aims, len(kept), before)), choice)

    def lay_over(self, base: Floats, choice: Choice, aims: Aims) -> Floats:
        """The gesture, well inside the edit's frames. `base` has the kept bones already."""
        before, after = (ROOM * (is_closed and len(base) > 4 * ROOM) for is_closed in self.kept.closed_ends)
        motion, inside = base.copy(), slice(before, len(base) - after)
        motion[inside] = self.maker.lay_over(base[inside], choice, aims, lasts=True)
        motion[:, self.kept.bones] = base[:, self.kept.bones]
        return self._aim(motion, choice)

    def _request_gait(self) -> Request | None:
        velocity = self.kept.guess_gait_velocity()
        return None if velocity is None else request_gait(self.maker.chooser, velocity, self.kept.may_run)

    def _is_a_gait(self, choice: Choice) -> bool:
        return bool(choice.loops and choice.travels and self.kept.body.legs and not choice.entry.clip.is_free)

    def _make_gait(self, choice: Choice, aims: Aims) -> Floats:
        kept, body = self.kept, self.kept.body
        speed = aims.speed if kept.beat is None else None
        gait = kept.keep_time(fit_gait(self.maker.load(choice, aims), body, speed, kept.direction))
        if not kept.free_legs.any():
            return kept.carry(gait)
        strides = kept.measure_strides(gait)
        idle = self.maker.idle(Posture.STANDING) if strides.min() < STANDING_STRIDE else None
        return kept.stand(slow_down(gait, body, strides, idle))

    def _make_base(self) -> Floats | None:
        """What the free bones do before a gesture and after it: they swing with the gait, or else are at ease."""
        chooser = self.maker.chooser
        if request := self._request_gait():
            aims = Aims(direction=request.reading.direction, speed=request.reading.speed)
            if (choice := chooser.choose(request.actions[0], aims, len(self.kept))) and self._is_a_gait(choice):
                return self._make_gait(choice, aims)
        idle = self.maker.idle(Posture.STANDING)
        return None if idle is None else self.kept.carry(fit_cycle(idle, len(self.kept), None, chooser.rng.random()))

    def _aim(self, motion: Floats, choice: Choice) -> Floats:
        """A gesture that is meant for someone else. One at the body, such as a clap, goes with the chest."""
        signal = choice.action.signal or ""
        if self.kept.body.plan != Plan.HUMANOID or choice.entry.is_own:
            return motion
        if signal not in OUTWARD:
            return self.kept.steady_head(motion) if choice.action.bones == "head" else motion
        motion = self.kept.steady_arms(motion)
        return self.kept.aim_arms(motion) if signal in STRIKING else motion

    def _list_free_sides(self, parts: tuple[Part, ...]) -> set[int]:
        chains = [chain for chain in self.kept.body.chains if chain.part in parts]
        return {chain.side for chain in chains if not self.kept.bones[list(chain.bones)].all()}
