"""Draws training batches: one body, and a few windows of different actions re-posed on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, Part, Plan
from ..core.arrays import Floats, length
from ..models import features
from ..models.denoiser import MAX_ROWS, MIN_ROWS
from ..models.keys import Keys
from ..models.spline import FRAMES_PER_TOKEN
from .catalogue import swap_sides
from .clips import Clip
from .corpus import Corpus
from .reshape import reshaped
from .retarget import retarget
from .windows import cut_window, fits, random_keys

T = TypeVar("T")

SHARES = {"people": 0.54, "quadrupeds": 0.26}  # the other kinds of body divide the rest
BLOCKY_WEIGHT, INFERRED_WEIGHT, CAPTURED_WEIGHT = 0.15, 0.3, 2.0
BUILD_TOLERANCE = 0.3
NO_PROMPT_CHANCE = 0.1
ACTION_FOCUS = 1.4  # above 1, everyday actions get more than their catalogue weights


@dataclass(frozen=True)
class Batch:
    body: Body
    windows: Floats  # (N, F, B, channels)
    keys: list[Keys]
    texts: Floats  # (N, embedding size); zeros for no prompt


class Group:
    """Clips whose bodies are alike enough to swap motion."""

    def __init__(self, clips: list[Clip], corpus: Corpus) -> None:
        self.by_action: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.by_action[clip.action].append(clip)
        self.action_weights = [
            corpus.actions[name].weight ** ACTION_FOCUS * min(1.0, sum(map(_quality, found)) / 4) ** 0.5
            for name, found in self.by_action.items()
        ]
        self.clip_weights = {name: _balanced(found) for name, found in self.by_action.items()}
        self.builds = {name: np.array([_build(clip.body) for clip in found]) for name, found in self.by_action.items()}
        self.models = list({clip.body: clip for clip in clips}.values())  # one clip for each body
        self.model_weights = _balanced(self.models)
        self.size = sum(map(_quality, clips))

    def draw_clip(self, body: Body, frames: int, rng: Generator) -> Clip | None:
        """Mostly from bodies of a similar build: a chibi's walk looks wrong on an athlete."""
        name = _choose(list(self.by_action), self.action_weights, rng)
        clips = self.by_action[name]
        likeness = 0.01 + np.exp(-((length(self.builds[name] - _build(body)) / BUILD_TOLERANCE) ** 2))
        weights = likeness * self.clip_weights[name] * [fits(clip, frames) for clip in clips]
        return _choose(clips, weights.tolist(), rng) if weights.any() else None


class BatchSource:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        kinds: dict[str, list[Clip]] = defaultdict(list)
        for clip in corpus.clips:
            kinds[_kind(clip)].append(clip)
        self.groups = {kind: Group(clips, corpus) for kind, clips in kinds.items()}
        others = sum(group.size**0.7 for kind, group in self.groups.items() if kind not in SHARES)
        rest = 1 - sum(SHARES.values())
        self.shares = [SHARES.get(kind) or rest * group.size**0.7 / others for kind, group in self.groups.items()]

    def draw(self, tokens: int, rng: Generator) -> Batch:
        """A batch of about so many tokens, so that every batch costs the same."""
        while True:
            group = _choose(list(self.groups.values()), self.shares, rng)
            body = _choose(group.models, group.model_weights, rng).body
            body = reshaped(body, rng) if rng.random() < 0.85 else body
            rows = int(rng.integers(MIN_ROWS, MAX_ROWS + 1))
            frames, count = rows * FRAMES_PER_TOKEN, int(np.clip(round(tokens / ((rows + 1) * len(body))), 1, 12))
            drawn = (group.draw_clip(body, frames, rng) for _ in range(3 * count))
            if clips := [clip for _, clip in zip(range(count), filter(None, drawn), strict=False)]:
                return self._batch(body, clips, frames, rng)

    def _batch(self, body: Body, clips: list[Clip], frames: int, rng: Generator) -> Batch:
        windows, texts = [], []
        for clip in clips:
            window, source, name = (
                cut_window(clip, self.corpus.actions[clip.action], frames, rng),
                clip.body,
                clip.action,
            )
            if rng.random() < 0.5:
                window, source, name = features.mirrored(window), source.mirrored(), swap_sides(name)
            windows.append(retarget(window, source, body))
            texts.append(rng.choice(self.corpus.wordings[name]) * (rng.random() > NO_PROMPT_CHANCE))
        keys = [random_keys(body, window, rng) for window in windows]
        return Batch(body, np.stack(windows), keys, np.stack(texts))


def _kind(clip: Clip) -> str:
    body = clip.body
    has_arms = bool(body.bones_of(Part.ARM, 1))
    if body.plan == Plan.HUMANOID and has_arms and clip.morphology != "avian" and not _is_blocky(body):
        return "people"
    if body.plan == Plan.FOUR_LEGS and clip.morphology == "quadruped" and not _is_blocky(body):
        return "quadrupeds"
    if clip.morphology == "rigid":
        return clip.family + f" on {len(body.legs)} legs"
    return f"{clip.morphology}, {body.plan.name}, {len(body.legs)} legs, blocky: {_is_blocky(body)}"


def _is_blocky(body: Body) -> bool:
    return any(len(leg.upper) == 1 for leg in body.legs) if body.legs else len(body) < 5


def _quality(clip: Clip) -> float:
    inferred = clip.family.startswith("wil_")  # their hierarchies were guessed from the meshes
    return BLOCKY_WEIGHT ** _is_blocky(clip.body) * INFERRED_WEIGHT**inferred * CAPTURED_WEIGHT**clip.captured


def _build(body: Body) -> Floats:
    """How large the body is for its legs, and how folded they are, as logarithms."""
    thighs = body.vectors[list(body.legs[0].upper)] if body.legs else np.ones((1, 3))
    straightness = length(thighs.sum(axis=0)) / length(thighs).sum()
    return np.log([np.ptp(body.tips[:, 1:], axis=0).max() + 1e-3, straightness + 1e-3])


def _balanced(clips: list[Clip]) -> list[float]:
    """A family of n clips is drawn with weight √n, as UniMate draws skeletons."""
    counts = Counter(clip.family for clip in clips)
    return [_quality(clip) / counts[clip.family] ** 0.5 for clip in clips]


def _choose(options: Sequence[T], weights: Sequence[float], rng: Generator) -> T:
    return options[rng.choice(len(options), p=np.divide(weights, sum(weights)))]
