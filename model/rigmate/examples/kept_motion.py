"""The bones that an edit keeps, and how an example is fitted to them: in time, in stride and in aim."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, Part
from ..anatomy.leg_ik import place_ankles, sockets_of
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, find_runs, length, smoothstep, unit
from ..core.curve_correction import EXACT, fit_correction
from ..core.rotations import from_vectors, rotation_between, to_vectors
from ..models.features import CONTACT, FPS, PATH, decode_poses, replace_poses
from ..models.library.editing import graft, resample
from ..models.library.measures import TRAVELLING
from ..models.library.tracks import SIDES, Tracks
from ..models.sampling.buffer import FeatureBuffer
from .beat import SPEED_AT_ONE_HERTZ, find_beat, list_cues

CONTEXT = 30  # frames on each side that help to find the beat
OFFSETS = 24  # that are tried, in a cycle
KEY_WEIGHT = 2.0  # of a whole pose beside the gap, against the cues' weights
PACE_FRAMES, JOINING = 8.0, 3.0  # over which a speed is taken, and the step to a key fades
LONGEST_STRIDE = 1.6  # times the example's
WALKING_STANCE, FASTEST_WALK = 0.52, 2.4  # a share of the time; and hip heights a second
UPRIGHT, BOBBING = 0.7, 0.3  # the cosine of the hips' tilt, and the range of their height, in a gait
STEADIED = np.radians([40, 80]), (0.85, 0)  # how far the chest is turned, and the share of that which is made up for
OUTSTRETCHED, LEVEL = 0.6, (-0.45, 0.15)  # in arm lengths: a strike's horizontal reach, and the heights it is aimed at


@dataclass(frozen=True, eq=False)
class KeptMotion:
    """Frames `start` to `stop` of a take, all through which the hips and some other `bones` (B,) are keyed."""

    body: Body
    given: FeatureBuffer
    bones: Bools
    start: int
    stop: int

    @classmethod
    def of(cls, body: Body, given: FeatureBuffer, start: int, stop: int) -> "KeptMotion | None":
        bones = given.pose_mask[start:stop].all(axis=0)
        return cls(body, given, bones, start, stop) if bones[0] and stop - start > 2 else None

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def features(self) -> Floats:
        return self.given.features[self.start : self.stop]

    @property
    def closed_ends(self) -> tuple[bool, bool]:
        """Whether the frame before has a whole pose, and the frame after."""
        before, after = (self.given.pose_mask[at : at + 1] for at in (self.start - 1, self.stop))
        return bool(before.size and before.all()), bool(after.size and after.all())

    @cached_property
    def free_legs(self) -> Bools:
        return np.array([not self.bones[leg.upper[0]] for leg in self.body.legs], bool)

    @cached_property
    def velocities(self) -> Floats | None:
        """(F, 2) sideways and forward, without the sway of each step. None while a treadmill's speed is not known."""
        if not self.given.root_mask[self.start : self.stop].all():
            return None
        return gaussian_filter1d(Tracks(self.body, self.features).rates[:, :2], PACE_FRAMES, axis=0, mode="reflect")

    @property
    def speed(self) -> float | None:
        return None if self.velocities is None else float(np.percentile(length(self.velocities), 70))

    @property
    def direction(self) -> float | None:
        """In degrees, if it travels."""
        if self.velocities is None or length(mean := self.velocities.mean(axis=0)) < TRAVELLING:
            return None
        return float(np.degrees(np.arctan2(*mean)))

    @cached_property
    def beat(self) -> Floats | None:
        """(F,) in cycles."""
        runs = find_runs(self.given.pose_mask[:, self.bones].all(axis=1))
        first, last = next(run for run in runs if run[0] <= self.start < run[1])
        first, last = max(first, self.start - CONTEXT), min(last, self.stop + CONTEXT)
        beat = find_beat(list_cues(self.body, self.given.features[first:last], self.bones), self.speed)
        return None if beat is None else beat[self.start - first : self.stop - first]

    @property
    def may_run(self) -> bool:
        """Not if its kept feet push back for most of the time, as in a walk, unless it is too fast for one."""
        ahead = Tracks(self.body, self.features).tips[:, self.body.ankles, 2][:, ~self.free_legs]
        is_fast = (self.speed or 0) > FASTEST_WALK
        return is_fast or not ahead.size or bool((np.diff(ahead, axis=0) < 0).mean() < WALKING_STANCE)

    def guess_gait_velocity(self) -> Floats | None:
        """Sideways and forward. None unless it looks like a gait."""
        tracks = Tracks(self.body, self.features)
        is_level = tracks.axes(0)[1][:, 1].min() > UPRIGHT and np.ptp(tracks.tips[:, 0, 1]) < BOBBING
        if not (self.body.legs and is_level) or self.beat is None:
            return None
        if self.velocities is None:
            return np.array([0, SPEED_AT_ONE_HERTZ * (np.diff(self.beat).mean() * FPS) ** 2])
        return None if self.direction is None else self.velocities.mean(axis=0)

    def keep_time(self, loop: Floats) -> Floats:
        """The gait's loop, played at the beat, and from where it agrees best with the kept bones and the keys."""
        ankles = Tracks(self.body, loop).tips[:, self.body.ankles] * HORIZONTAL
        cycles = 1 + int((np.abs(np.fft.rfft(ankles, axis=0)[1:]) ** 2).sum(axis=(1, 2)).argmax())
        times = np.arange(len(self)) if self.beat is None else self.beat * len(loop) / cycles
        starts = np.linspace(0, len(loop), OFFSETS * cycles, endpoint=False)
        tried = starts[:, None] + times

        def play(values: Floats, frames: Floats) -> Floats:
            return np.interp(frames, range(len(loop)), values, period=len(loop))

        kept, own = list_cues(self.body, self.features, self.bones), list_cues(self.body, loop, self.bones, True)
        pairs = zip(kept, own, strict=True)
        scores = sum(cue.weight * play(other.normalised, tried) @ cue.normalised for cue, other in pairs) / len(self)
        stances = _measure_stances(self.body, loop)
        sizes = stances.std(axis=0) + 0.01
        for is_closed, frame, end in zip(self.closed_ends, (self.start - 1, self.stop), (0, -1), strict=True):
            if is_closed:
                keyed = _measure_stances(self.body, self.given.features[[frame]])[0] / sizes
                likeness = unit(stances / sizes) @ keyed / max(1.0, float(length(keyed)))
                scores += KEY_WEIGHT * play(likeness, tried[:, end] + np.gradient(times)[end] * (1 if end else -1))
        return resample(loop, tried[np.argmax(scores)], loops=True).astype(float)

    def measure_strides(self, gait: Floats) -> Floats:
        """(F,): the shares of its stride with which the gait's feet would stay planted under the kept body."""
        tracks = Tracks(self.body, gait)
        if self.velocities is not None:
            own = length(gaussian_filter1d(tracks.rates[:, :2], PACE_FRAMES, axis=0, mode="reflect"))
            return np.minimum(length(self.velocities) / np.maximum(own, 1e-3), LONGEST_STRIDE)
        if not (ankles := [bone for bone in self.body.ankles if self.bones[bone]]):
            return np.ones(len(gait))
        kept, own = (each.tips[:, ankles, 2].std(axis=0).mean() for each in (Tracks(self.body, self.features), tracks))
        return np.full(len(gait), min(kept / max(own, 1e-3), LONGEST_STRIDE))

    def carry(self, motion: Floats) -> Floats:
        """The kept bones, with the others bent as in the motion."""
        result, is_free = graft(self.features, motion, self.body, ~self.bones[None]), ~self.bones
        result[:, is_free, CONTACT] = motion[:, is_free, CONTACT]
        return result

    def stand(self, gait: Floats) -> Floats:
        """As `carry`, with the feet where the gait has them. Under hips of another height, its bends would hover."""
        body, carried = self.body, self.carry(gait)
        if self.velocities is None:
            carried[:, 0, PATH] = gait[:, 0, PATH]
        poses, own = decode_poses(body, carried), decode_poses(body, gait)
        sockets, built = sockets_of(body, poses), body.heads[[leg.upper[0] for leg in body.legs], 1]
        climbs = gaussian_filter1d((sockets[..., 1] - built).min(axis=1), PACE_FRAMES, mode="nearest").clip(0)
        shifts = (sockets - sockets_of(body, own)).mean(axis=0) * HORIZONTAL + climbs[:, None, None] * UP
        ankles = np.where(self.free_legs[:, None], own.tips[:, body.ankles] + shifts, poses.tips[:, body.ankles])
        rotations, bones = poses.rotations.copy(), body.in_legs(self.free_legs[None])[0]
        rotations[:, bones] = own.rotations[:, bones]
        return replace_poses(body, carried, place_ankles(body, body.forward_kinematics(rotations, poses.hips), ankles))

    def meet_keys(self, motion: Floats) -> Floats:
        """Bent to leave the whole poses before it, and to join those after it, at their speed."""
        frames = np.arange(self.start - 2, self.stop + 2)
        is_keyed = self.given.at(frames.clip(0)).pose_mask.all(axis=1) & (frames >= 0)
        if not is_keyed.any():
            return motion
        carried_on = np.pad(motion, [(2, 2), (0, 0), (0, 0)], mode="reflect", reflect_type="odd")
        misses = (self.given.features.take(frames, axis=0, mode="clip") - carried_on)[:, ~self.bones, :CONTACT]
        for outer, inner in ((0, 1), (-1, -2)):
            if not is_keyed[outer]:  # a lone key, as at a loop's seam, is passed at the motion's own speed
                misses[outer], is_keyed[outer] = misses[inner], is_keyed[inner]
        motion = motion.copy()
        motion[:, ~self.bones, :CONTACT] += fit_correction(misses, EXACT * is_keyed, fade=JOINING)[2:-2]
        return motion

    def steady_arms(self, motion: Floats) -> Floats:
        """A raised arm makes up for the chest's lean and twist, unless the body is bent over or lies."""
        chest = self._measure_chest()
        turns = -chest * np.interp(length(chest), *STEADIED)[:, None]
        for side, reaches in self._trace_free_arms(motion):
            shares = gaussian_filter1d(_measure_raising(reaches), 2, mode="nearest")
            motion = self._turn(motion, (Part.ARM, Part.HAND), side, turns * shares[:, None])
        return motion

    def steady_head(self, motion: Floats) -> Floats:
        """A head does not swing with the chest at every step."""
        chest = self._measure_chest()
        swings = chest - gaussian_filter1d(chest, 2 * PACE_FRAMES, axis=0, mode="reflect")
        free = tuple(part for part in (Part.NECK, Part.HEAD) if not self.bones[list(self.body.bones_of(part))].any())
        return self._turn(motion, free, 0, -swings * np.interp(length(chest), *STEADIED)[:, None])

    def aim_arms(self, motion: Floats) -> Floats:
        """Turns each strike of a free arm ahead, at the shoulder. In its example, the trunk turned it there."""
        for side, reaches in self._trace_free_arms(motion):
            out, raised = length(reaches * HORIZONTAL), _measure_raising(reaches)
            if not (peaks := [a + int(out[a:b].argmax()) for a, b in find_runs(out * raised > OUTSTRETCHED)]):
                continue
            heights = unit(reaches[peaks])[:, 1].clip(*LEVEL)
            aims = np.column_stack([0 * heights, heights, np.sqrt(1 - heights**2)])
            turns = to_vectors(rotation_between(reaches[peaks], aims))
            turns = np.column_stack([np.interp(range(len(motion)), peaks, each) for each in turns.T])
            shares = gaussian_filter1d(raised * smoothstep(out / OUTSTRETCHED), 1, mode="nearest")
            motion = self._turn(motion, (Part.ARM, Part.HAND), side, turns * shares[:, None])
        return motion

    def _trace_free_arms(self, motion: Floats) -> list[tuple[int, Floats]]:
        """The side of each, and its reach."""
        arms = [self.body.bones_of(Part.ARM, side) for side in SIDES]
        reaches = Tracks(self.body, motion).reaches if all(arms) else None
        return [
            (side, reaches[:, column])
            for column, (side, arm) in enumerate(zip(SIDES, arms, strict=True))
            if reaches is not None and not self.bones[arm[0]]
        ]

    def _measure_chest(self) -> Floats:
        """(F, 3): its rotation vector, against the heading."""
        return to_vectors(decode_poses(self.body, self.features).rotations[:, Tracks(self.body, self.features).chest])

    def _turn(self, motion: Floats, parts: tuple[Part, ...], side: int, turns: Floats) -> Floats:
        """Those parts as one, by rotation vectors (F, 3)."""
        body, poses = self.body, decode_poses(self.body, motion)
        rotations, bones = poses.rotations.copy(), [bone for part in parts for bone in body.bones_of(part, side)]
        rotations[:, bones] = from_vectors(turns)[:, None] @ rotations[:, bones]
        return replace_poses(body, motion, body.forward_kinematics(rotations, poses.hips))


def _measure_raising(reaches: Floats) -> Floats:
    """0 for an arm that hangs, and 1 from about half way to level."""
    return smoothstep((reaches[:, 1] + 0.8) / 0.4)


def _measure_stances(body: Body, clip: Floats) -> Floats:
    """(F, legs): for each pair, how far one ankle is above the other, and ahead of it."""
    ankles = Tracks(body, clip).tips[:, body.ankles, 1:]
    return (ankles[:, :-1:2] - ankles[:, 1::2]).reshape(len(clip), -1)
