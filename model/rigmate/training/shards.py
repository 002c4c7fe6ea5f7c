"""A shard is one body, with a few dozen clips that have been retargeted to it. That is slow, so each is used often."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..models import features
from ..models.library.clip import SLOWEST_TEMPO, Clip
from ..models.library.editing import find_loop, gesture_bones, graft, join, resample, settle
from ..models.library.traits import Traits
from ..retargeting.direct import retarget_features
from .augment.motion import curve
from .augment.skeleton import make_legless, reshape_body
from .data.body_groups import PEOPLE, BodyGroup, choose, group_by_body, shares_of
from .data.catalogue import Action

RESHAPE_CHANCE, PEOPLE_RESHAPE_CHANCE = 0.85, 0.5
EVEN_SHARE = 0.6
TORSO_CHANCE = 0.04  # a person's motion on a ghost, a lamp or a plant, of which the corpus has none
LONGEST = 200  # frames of a cycle that are kept
LOOP_CHANCE, CURVE_CHANCE, REPEAT_CHANCE, LAYER_CHANCE = 0.4, 0.15, 0.12, 0.25
CLOSES = 0.3  # a loop's mismatch, as `find_loop` gives it
TEMPO_SPREAD, FASTEST_TEMPO = 0.08, 1.25
LONGEST_LEAD = 20  # frames before an event


@dataclass(frozen=True)
class Piece:
    """A clip on a shard's body. A gesture that is laid over another action comes first in `actions`."""

    features: Floats
    actions: tuple[Traits, ...]
    beyond_ends: str
    is_cartoon: bool

    @classmethod
    def of(cls, clip: Clip, action: Traits) -> "Piece":
        """On its own body."""
        return cls(clip.features, (action,), clip.beyond_ends, not clip.captured)

    def fills(self, frames: int) -> bool:
        return self.beyond_ends != "cut" or len(self.features) >= SLOWEST_TEMPO * frames

    def fits_in(self, frames: int) -> bool:
        """Whether a window of that length shows its action whole."""
        return self.actions[0].kind == "cycle" or len(self.features) <= FASTEST_TEMPO * frames

    def cut(self, frames: int, idle: Floats | None, rng: Generator, is_aligned: bool = True) -> Floats:
        """A little faster or slower. An event begins soon, unless it need not be aligned."""
        count, tempo = len(self.features), float(np.exp(rng.normal(0, TEMPO_SPREAD)))
        if self.beyond_ends == "loop":
            return resample(self.features, rng.uniform(0, count) + tempo * np.arange(frames), loops=True)
        if self.beyond_ends == "cut":
            tempo = min(tempo, (count - 1) / frames)
        if is_aligned and self.actions[0].kind == "event" and self.fits_in(frames):
            tempo = max(tempo, (count - 1) / frames)
        if (spare := count - 1 - tempo * frames) >= -1e-6:
            return resample(self.features, rng.uniform(0, max(spare, 0)) + tempo * np.arange(frames))
        event = resample(self.features, np.arange(0, count - 1, tempo))
        lead = rng.integers(0, 1 + min(frames - len(event), LONGEST_LEAD if is_aligned else frames))
        return settle(event, None if self.actions[0].end in ("down", "lying") else idle, int(lead), frames)

    def cut_laps(self, frames: int, rng: Generator) -> Floats:
        """Of a loop: the last frame is the first."""
        count = len(self.features)
        tempo = count * max(1, round(frames / count)) / (frames - 1)
        return resample(self.features, rng.uniform(0, count) + tempo * np.arange(frames), loops=True)


@dataclass(frozen=True)
class Shard:
    body: Body
    pieces: list[Piece]
    idle: Floats | None  # a loop


class ShardSource:
    def __init__(self, clips: list[Clip], actions: dict[str, Action]) -> None:
        self.actions, self.body_groups = actions, group_by_body(clips, actions)
        self.shares = shares_of(self.body_groups)

    def draw(self, size: int, rng: Generator) -> Shard:
        name = choose(list(self.body_groups), self.shares, rng)
        group = self.body_groups[name]
        likeness = group.draw_body(rng)
        likeness = reshape_body(likeness, rng) if rng.random() < RESHAPE_CHANCE else likeness
        body = make_legless(likeness, rng) if name == PEOPLE and rng.random() < TORSO_CHANCE else likeness
        pieces = [self._prepare(group.draw_clip(likeness, rng), body, rng) for _ in range(size)]
        pieces = [_lay_over_another(piece, pieces, body, rng) for piece in pieces]
        return Shard(body, pieces, self._draw_idle(group, likeness, body, rng))

    def draw_people(self, size: int, rng: Generator) -> Shard:
        """For a network that is told no action, so most clips are drawn evenly. The rest suit the body's build."""
        group = self.body_groups[PEOPLE]
        likeness = group.draw_body(rng)
        body = reshape_body(likeness, rng) if rng.random() < PEOPLE_RESHAPE_CHANCE else likeness
        clips = group.draw_clips_evenly(round(EVEN_SHARE * size), rng)
        clips += [group.draw_clip(likeness, rng) for _ in range(size - len(clips))]
        return Shard(body, [self._prepare(clip, body, rng) for clip in clips], None)

    def _prepare(self, clip: Clip, body: Body, rng: Generator) -> Piece:
        action, motion, source, ends = self.actions[clip.action], clip.features, clip.body, clip.beyond_ends
        if action.kind == "cycle" and ends == "cut":
            motion = motion[rng.integers(max(1, len(motion) - LONGEST)) :][:LONGEST].astype(float)
            if (
                action.travel
                and rng.random() < LOOP_CHANCE
                and (loop := find_loop(motion, 16, 80))
                and loop[1] < CLOSES
            ):
                motion, ends = loop[0], "loop"
        motion = motion.astype(float)
        if rng.random() < 0.5:
            motion, source = features.mirror(motion), source.mirror()
        motion = retarget_features(motion, source, body)
        motion[:, features.flight_flag_bones(body), features.CONTACT] = clip.is_free
        if ends == "loop" and action.travel == "forward" and rng.random() < CURVE_CHANCE:
            motion = curve(motion, body, rng)
        if ends == "hold" and action.signal and len(motion) < LONGEST / 3 and rng.random() < REPEAT_CHANCE:
            motion = join(motion, motion, 8)
        return Piece(motion.astype(np.float32), (action,), ends, not clip.captured)

    def _draw_idle(self, group: BodyGroup, likeness: Body, body: Body, rng: Generator) -> Floats | None:
        if "idle" not in group.by_action:
            return None
        idle = self._prepare(group.draw_clip(likeness, rng, "idle"), body, rng)
        loop = None if idle.beyond_ends == "loop" else find_loop(idle.features, 45, 120)
        return loop[0] if loop else idle.features if idle.beyond_ends == "loop" else None


def _lay_over_another(gesture: Piece, pieces: list[Piece], body: Body, rng: Generator) -> Piece:
    """Now and then, a gesture is put on a gait's legs or on a seated body."""
    (action,), frames = gesture.actions, len(gesture.features)
    bases = [each for each in pieces if each.fills(frames) and each.actions[0].kind == "cycle"]
    bases = [each for each in bases if each.actions[0].travel or each.actions[0].start == "seated"]
    if not action.bones or not bases or rng.random() > LAYER_CHANCE:
        return gesture
    base = bases[rng.integers(len(bases))]
    layered = graft(base.cut(frames, None, rng), gesture.features, body, gesture_bones(body, action.bones)[None])
    return replace(gesture, features=layered.astype(np.float32), actions=(action, *base.actions), beyond_ends="cut")
