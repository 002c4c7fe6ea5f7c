"""Makes the example for one action of a take: the chosen clip, fitted, with whatever must fill the time around it."""

from dataclasses import dataclass, field

import numpy as np

from ..anatomy.body import Body, Plan
from ..core.arrays import Floats, smoothstep
from ..models.features import PATH
from ..models.library.editing import (
    ease_in,
    find_widest,
    gesture_bones,
    graft,
    join,
    raise_by,
    relax,
    retime,
    scale_swing,
    settle,
)
from ..models.library.measures import TRAVELLING
from ..models.library.postures import Posture, find_postures
from ..models.library.signals import POSES, STANCES, find_bouts
from ..models.library.tracks import RAISED, Tracks
from .aims import Aims
from .choice import Choice, Chooser
from .fitting import (
    BLEND,
    find_change,
    fit_count,
    fit_cycle,
    fit_length,
    fit_phase,
    fit_reach,
    fit_size,
    fit_stop,
    fit_turn,
    hold_peak,
    loop_climb,
    prolong,
)
from .gaits import fit_gait, fit_pivot, step_round
from .hurrying import FASTEST_TEMPO
from .phasing import Passage, fit_passage

TEMPO_SPREAD = 0.05
LEAD = (2, 10)  # frames before an event, where there is room
BRIEF, SLOWEST = (
    45,
    0.72,
)  # frames; a drawn strike that is over sooner is slowed, to that tempo at most, if there is time
WAITING, LONGEST_WAIT = 0.25, 18  # the share of the spare frames that goes before an event, and the most
SMALL, LARGE = 0.7, 1.2  # a gesture's size when it is asked to be
SMALL_TURN = 0.7  # of the example's; below it the steps shrink too, or the feet would turn the body all the way
HOLD = 24  # frames for which a new posture is seen before its step ends
POISED, MIDWAY = 0.15, 0.4  # hip heights between the ends of an event
OFF_BALANCE = 0.3  # hip heights from the hips forward to the ankles
SURVEYING, BRISKEST = "looking about", 1.5
GESTURE_FADE, RAISING, LOWERING = 5, 16, 20  # frames
UNDER_WAY = 2 * TRAVELLING
STARTING = 24  # frames
TAKE_OFF, LANDING, PICKING_UP = "take off", "land from flight", "pick up"
GAITS = ("walk", "jog", "run")
IDLES = {Posture.SEATED: "sit idle", Posture.CROUCHED: "crouch idle", Posture.LYING: "sleep"}


@dataclass
class MoveMaker:
    chooser: Chooser
    whole_laps: bool = False  # the take is a loop
    used: list[Choice] = field(default_factory=list)

    def make(
        self,
        choice: Choice,
        aims: Aims,
        frames: int,
        before: Floats | None,
        on_an_idle: bool = False,
        passage: Passage | None = None,
    ) -> Floats:
        """`before` is the motion that leads up to it. It is a `passage` if it ends at a key."""
        body, action = self.chooser.body, choice.action
        idle = self.idle(aims.start or Posture.STANDING) if on_an_idle or self._needs_a_base(choice, aims) else None
        if idle is not None:
            return self.lay_over(self._cycle(idle, frames, before), choice, aims, lasts=action.isolated)
        motion = self.load(choice, aims)
        if self.whole_laps and choice.is_raised:
            return self._cycle(loop_climb(motion, body), frames, before)
        is_pivot = choice.loops and aims.turn and action.signal == "turning" and not self.whole_laps
        if is_pivot and frames > 2 and (idle := self.idle(Posture.STANDING, choice.entry.clip.body)) is not None:
            if body.legs and choice.pivots:
                motion = step_round(motion, body, np.sign(aims.turn or 0))
            return fit_pivot(motion, body, aims.turn or 0, self._cycle(idle, frames, before))
        if choice.loops and not (aims.count and action.signal):
            if choice.travels:
                direction = aims.direction if aims.is_exact else None
                motion = fit_gait(motion, body, aims.speed, direction, (frames - 1) * self.whole_laps)
            if passage and choice.walks and body.legs:
                motion = fit_passage(motion, body, passage)
            else:
                motion = self._cycle(motion, frames, before, action.signal)
            if not aims.turn or frames <= 2:
                return motion
            return fit_turn(motion, body, aims.turn, np.ones(frames) if self.whole_laps else _corner(frames, aims.turn))
        motion = fit_stop(motion, body, before) if aims.is_braking else motion
        motion = motion[find_change(motion, body)] if aims.is_passing else motion
        held = aims.is_held * min(HOLD, frames * HOLD // (len(motion) + HOLD), frames // 3)
        event = self._fit_event(motion, choice, aims, frames - held)
        motion = self._surround(event, choice, frames, is_first=before is None, held=held)
        return self._start_standing(motion, choice) if before is None else motion

    def lay_over(self, base: Floats, choice: Choice, aims: Aims, lasts: bool = False, holds: bool = False) -> Floats:
        """The gesture, on its own bones. If it `lasts`, it fills the time. A pose that `holds` is not let go."""
        body, frames, motion = self.chooser.body, len(base), self.load(choice, aims)
        side = choice.measures.side if choice.action.signal else 0
        shares = np.tile(1.0 * gesture_bones(body, choice.action.bones or "arms", side), (frames, 1))
        if choice.loops and not (aims.count and choice.action.signal):
            return graft(base, self._cycle(motion, frames, None, choice.action.signal), body, shares)
        if (holds or (lasts and choice.action.isolated)) and choice.action.signal in POSES and not aims.count:
            pose = hold_peak(motion, body, choice.action, frames)
            return self._lay_pose_over(base, pose, shares, holds or choice.action.signal in STANCES)
        event = self._fit_event(motion, choice, aims, frames)
        if lasts and not aims.count:
            event = prolong(event, body, choice.action, frames)
        lead = min(LEAD[1], (frames - len(event)) // 2)
        since = np.arange(frames) - lead
        shares *= smoothstep((lead + np.minimum(since, len(event) - since)) / (lead + GESTURE_FADE))[:, None]
        return graft(base, settle(event, None, lead, frames), body, shares)

    def _lay_pose_over(self, base: Floats, pose: Floats, shares: Floats, holds: bool) -> Floats:
        """In a loop, a pose that `holds` is there from the first frame."""
        body, frames = self.chooser.body, len(base)
        if holds and self.whole_laps:
            return graft(base, pose[[-1] * frames], body, shares)
        raising = smoothstep(np.arange(frames) / min(RAISING, frames / 4))
        lowering = 1 if holds else smoothstep(np.arange(frames)[::-1] / min(LOWERING, frames / 4))
        return graft(base, pose, body, shares * (raising * lowering)[:, None])

    def idle(self, posture: Posture, source: Body | None = None) -> Floats | None:
        """A loop. The `source` body's own clips are preferred."""
        choice = self.chooser.named(IDLES.get(posture, "idle"), Aims(start=posture, source=source), 0)
        return self.load(choice, Aims()) if choice and choice.loops else None

    def _needs_a_base(self, choice: Choice, aims: Aims) -> bool:
        """A gesture that is borrowed from another kind of body, or cut from a loop or the middle of something else."""
        action, clip = choice.action, choice.entry.clip
        if not action.bones or not self.chooser.body.legs or choice.entry.is_own:
            return False
        bouts = None if choice.loops else find_bouts(Tracks(clip.body, clip.features.astype(float)), action.signal)
        is_cut = bouts and (bouts[0].start < BLEND // 2 or clip.beyond_ends == "cut") and action.signal != "hand out"
        is_counted = choice.loops and aims.count and action.signal
        return clip.body.plan != self.chooser.body.plan or bool(is_cut or is_counted) or action.isolated

    def load(self, choice: Choice, aims: Aims) -> Floats:
        self.used.append(choice)
        body, motion = self.chooser.body, choice.retarget(self.chooser.body)
        motion = motion if choice.entry.is_own else fit_reach(motion, body, choice.action, choice.measures.strength)
        if _has_no_measure(choice) and aims.amount >= 0:
            motion = fit_size(motion, body)
        if aims.amount and choice.action.bones:
            bones = gesture_bones(body, choice.action.bones)
            motion = scale_swing(motion, LARGE if aims.amount > 0 else SMALL, bones, motion[:1])
        spread = TEMPO_SPREAD * (not choice.entry.is_own)
        return retime(motion, aims.tempo * float(np.exp(self.chooser.rng.normal(0, spread))), choice.loops)

    def _cycle(self, loop: Floats, frames: int, before: Floats | None, signal: str | None = None) -> Floats:
        """A lap may be longer than the take, so one with a signal starts just before that shows."""
        phase, tracks = self.chooser.rng.random(), Tracks(self.chooser.body, loop)
        if len(loop) > frames and np.ptp(find_postures(tracks)):
            phase = 0.0  # it kneels, works and rises: a story, which is told from its start
        if signal == SURVEYING and len(loop) > frames > 2:  # it has no one moment, and takes the whole lap to show
            loop = retime(loop, min(len(loop) / frames, BRISKEST), loops=True)
            phase = fit_phase(loop, self.chooser.body, signal, frames, phase)
        elif signal and len(loop) > frames / 2 and (bouts := find_bouts(tracks, signal)):
            phase = (max(bouts, key=lambda bout: bout.strength).start - (1 + phase) * LEAD[1]) / len(loop)
        return fit_cycle(loop, frames, before, phase, self.whole_laps)

    def _fit_event(self, motion: Floats, choice: Choice, aims: Aims, frames: int) -> Floats:
        body, action, turn = self.chooser.body, choice.action, choice.measures.turn
        if aims.turn and action.signal == "turning" and abs(turn) > 10:
            for _ in range(min(3, round(aims.turn / turn - 0.2) - 1)):
                motion = join(motion, self.load(choice, aims), BLEND)
            if 0 < (share := aims.turn / turn) < SMALL_TURN:
                motion = scale_swing(motion, share, np.ones(len(body), bool), motion[:1])
                motion[:, 0, PATH] *= share
        elif aims.count and not action.is_transition:
            motion = fit_count(motion, body, action, aims.count, choice.loops)
        elif _is_drawn_briefly(choice) and not aims.count:
            motion = retime(motion, float(np.clip(len(motion) / min(BRIEF, 0.6 * frames), SLOWEST, 1)))
        if choice.is_an_excerpt:  # no part of it must be shown, so it is cut and not hurried
            motion = find_widest(motion, body, round(FASTEST_TEMPO * frames))
        motion = fit_length(motion, body, action, frames)
        return fit_turn(motion, body, aims.turn) if aims.turn and len(motion) > 2 else motion

    def _surround(self, event: Floats, choice: Choice, frames: int, is_first: bool, held: int) -> Floats:
        """An event that ends going forward goes on in a gait, or in flight. Any other ends at rest, and breathes."""
        spare, body = frames - len(event), self.chooser.body
        if not spare:
            return event
        sideways, forward = Tracks(body, event[-BLEND:]).rates[:, :2].mean(axis=0)
        speed = float(np.hypot(sideways, forward))
        level = Tracks(body, event).levels[-1] if choice.is_raised else 0.0
        is_up = level > RAISED  # gaits and idles are on the floor
        is_under_way = choice.entry.clip.beyond_ends == "cut" and speed > UNDER_WAY and not is_up
        is_ahead = forward > abs(sideways) and not (choice.travels and abs(choice.measures.direction) > 90)
        if is_under_way and is_ahead and (gait := self._gait(speed, choice)) is not None:
            return join(event, fit_cycle(gait, spare, event, 0.0), BLEND)
        if choice.entry.clip.is_free and (stroke := self._stroke(choice)) is not None:
            return join(event, fit_cycle(stroke, spare, event, 0.0), BLEND)
        event = event.copy()
        event[:, 0, PATH] *= smoothstep(np.arange(len(event), 0, -1) / (BLEND if speed > TRAVELLING else 1))[:, None]
        may_wait = is_first and choice.entry.clip.beyond_ends != "cut"
        is_poised = choice.action.is_transition or _measure_gap(event, body) < POISED  # or it is under way at once
        wait = max(int(self.chooser.rng.integers(*LEAD)), min(int(WAITING * (spare - held)), LONGEST_WAIT) * is_poised)
        lead = min(wait, max(spare - held, 0) // 2) * may_wait
        is_alive = choice.action.end != "down" and spare > BLEND
        idle = self.idle(choice.measures.end, choice.entry.clip.body) if is_alive else None
        motion = settle(event, idle, lead, frames)
        # A capture may end anywhere, and a transition short of its rest. An artist's strike may end in its stance.
        is_unfinished = choice.entry.clip.captured or choice.action.is_transition or _measure_gap(event, body) > MIDWAY
        is_unfinished &= choice.action.name != PICKING_UP  # the hands go on holding it
        if idle is not None and is_unfinished and not choice.entry.is_own and self._can_relax(choice.measures.end):
            idle = raise_by(idle, body, level) if is_up else idle
            return relax(
                motion, body, idle, lead + len(event) - BLEND // 2, keeps_feet=not _is_off_balance(event, body)
            )
        return motion

    def _start_standing(self, motion: Floats, choice: Choice) -> Floats:
        """An animal that is drawn sitting down is often half way there in its first frame."""
        is_sinking = choice.action.is_transition and choice.measures.start == Posture.STANDING
        if not is_sinking or self.chooser.body.plan != Plan.FOUR_LEGS or choice.entry.is_own:
            return motion
        idle = self.idle(Posture.STANDING)
        return motion if idle is None else ease_in(motion, idle[0], min(STARTING, len(motion) // 2))

    def _stroke(self, after: Choice) -> Floats | None:
        """The loop in which a body that an event has left in the air or the water goes on."""
        if after.action.name == LANDING or after.action.is_transition or after.entry.is_own:
            return None
        clip = after.entry.clip
        name = {"marine": "swim", "avian": "fly" if clip.body.legs else "hover"}.get(clip.morphology, "")
        choice = self.chooser.named(name, Aims(source=clip.body), 0)
        return self.load(choice, Aims()) if choice and choice.loops else None

    def _can_relax(self, posture: Posture) -> bool:
        """An animal may settle lower on its haunches, but a chair keeps its height."""
        return posture == Posture.STANDING or (posture == Posture.SEATED and self.chooser.body.plan != Plan.HUMANOID)

    def _gait(self, speed: float, after: Choice) -> Floats | None:
        """A capture goes on in a capture, though a cartoon's run may be nearer to its speed."""
        aims = Aims(speed=speed, direction=0.0)
        choices = [each for name in GAITS if (each := self.chooser.named(name, aims, 0)) and each.loops]
        choices = [each for each in choices if each.entry.clip.captured == after.entry.clip.captured] or choices
        best = min(choices, key=lambda each: abs(np.log((each.measures.speed + 0.01) / speed)), default=None)
        return fit_gait(self.load(best, Aims()), self.chooser.body, speed) if best else None


def _measure_gap(event: Floats, body: Body) -> float:
    """Between its first pose and its last. Where that is wide, a game would blend into it or out of it."""
    return Tracks(body, event[[0, -1]]).excursion


def _is_off_balance(event: Floats, body: Body) -> bool:
    """A game's backward dodge ends with the feet far ahead, where nobody could stand on them."""
    tracks = Tracks(body, event[-1:])
    return tracks.is_upright and bool(tracks.tips[0, body.ankles, 2].mean() > OFF_BALANCE)


def _has_no_measure(choice: Choice) -> bool:
    """An attack, a reaction or a shrug, which may be larger or slower. A jump or a fall keeps to gravity."""
    action, entry = choice.action, choice.entry
    is_measured = action.signal or action.travel or action.is_transition
    return action.kind == "event" and not (is_measured or entry.clip.is_free or entry.is_own)


def _is_drawn_briefly(choice: Choice) -> bool:
    """Games cut attacks and reactions short, to answer the player at once."""
    return _has_no_measure(choice) and not choice.entry.clip.captured


def _corner(frames: int, degrees: float) -> Floats:
    """Relative rates of turning: a circle is steady, and a smaller turn has a straight before and after."""
    return np.ones(frames) if abs(degrees) > 200 else np.minimum(np.hanning(frames), 0.6) + 1e-6
