"""Sorts clips into kinds of body that are alike enough to swap motion, and says how often each is drawn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length
from .alignment import Alignment, align_clips, needs_alignment
from .catalogue import Action
from .clips import Clip
from .synthetic import derive_missing_actions, derive_six_legged
from .windows import fits

T = TypeVar("T")

PEOPLE = "people"
SHARES = {  # the many small kinds divide the rest
    PEOPLE: 0.53,
    "quadrupeds": 0.21,
    "birds": 0.05,
    "fish": 0.04,
    "snakes": 0.03,
    "bugs on 6 legs": 0.025,
    "bugs on 8 legs": 0.02,
    "theropods": 0.02,
}
BLOCKY_WEIGHT, INFERRED_WEIGHT, CAPTURED_WEIGHT = 0.15, 0.3, 2.0
BUILD_TOLERANCE = 0.25
EXEMPLARS = 3
GAIT_FOCUS = 0.6  # gaits are quickly learned, and help one another


class BodyGroup:
    def __init__(self, clips: list[Clip], actions: dict[str, Action]) -> None:
        self.actions, self._alignments = actions, dict[Clip, Alignment]()
        self.by_action: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.by_action[clip.action].append(clip)
        self.action_weights = [
            _focus(actions[name]) * found[0].weight * min(1.0, sum(map(_quality, found)) / 4) ** 0.5
            for name, found in self.by_action.items()
        ]
        self.clip_weights = {name: _balance_families(found) for name, found in self.by_action.items()}
        self.builds = {
            name: np.array([_measure_proportions(clip.body) for clip in found])
            for name, found in self.by_action.items()
        }
        self.models = list({clip.body: clip for clip in clips}.values())  # one clip for each body
        self.model_weights = _balance_families(self.models)
        self.size = sum(_quality(clip) * clip.weight for clip in clips)

    def draw_body(self, rng: Generator) -> Body:
        return choose(self.models, self.model_weights, rng).body

    def draw_clip(self, body: Body, frames: int, rng: Generator) -> Clip | None:
        """Mostly from bodies of a similar build: a chibi's walk looks wrong on an athlete."""
        name = choose(list(self.by_action), self.action_weights, rng)
        clips = self.by_action[name]
        likeness = 0.01 + np.exp(-((length(self.builds[name] - _measure_proportions(body)) / BUILD_TOLERANCE) ** 2))
        weights = likeness * self.clip_weights[name] * [fits(clip, frames) for clip in clips]
        if needs_alignment(self.actions[name]):
            weights *= [self.alignment_of(clip).likeness for clip in clips]
        return choose(clips, weights.tolist(), rng) if weights.any() else None

    def draw_exemplar(self, clip: Clip, frames: int, rng: Generator) -> Clip:
        """One of the few clearest clips of that clip's action. Among many styles, the action itself is lost."""

        def clarity(each: Clip) -> float:
            alignment = self.alignment_of(each)
            return alignment.likeness * alignment.vigour * _quality(each) ** 0.5 + 1e-9

        clearest = nlargest(EXEMPLARS, (each for each in self.by_action[clip.action] if fits(each, frames)), clarity)
        return choose(clearest, list(map(clarity, clearest)), rng)

    def alignment_of(self, clip: Clip) -> Alignment:
        if clip not in self._alignments:
            clips, weights = self.by_action[clip.action], self.clip_weights[clip.action]
            self._alignments.update(zip(clips, align_clips(clips, weights, self.actions[clip.action]), strict=True))
        return self._alignments[clip]


def group_by_body(clips: list[Clip], actions: dict[str, Action]) -> dict[str, BodyGroup]:
    sorted_clips: dict[str, list[Clip]] = defaultdict(list)
    insects = [insect for spider in clips for insect in derive_six_legged(spider)]
    for clip in clips + insects:
        sorted_clips[body_group_of(clip)].append(clip)
    return {name: BodyGroup([*own, *derive_missing_actions(own)], actions) for name, own in sorted_clips.items()}


def shares_of(groups: dict[str, BodyGroup]) -> list[float]:
    others = sum(group.size**0.7 for name, group in groups.items() if name not in SHARES)
    rest = 1 - sum(SHARES.values())
    return [SHARES.get(name) or rest * group.size**0.7 / others for name, group in groups.items()]


def body_group_of(clip: Clip) -> str:
    body, legs, blocky = clip.body, len(clip.body.legs), _is_blocky(clip.body)
    has_arms = bool(body.bones_of(Part.ARM, 1))
    match clip.morphology, body.plan:
        case "biped" | "rigid", Plan.HUMANOID if has_arms and not blocky:
            return PEOPLE
        case "quadruped", Plan.FOUR_LEGS if not blocky:
            return "quadrupeds"
        case "avian", Plan.TWO_LEGS if has_arms:
            return "birds"
        case "biped", Plan.TWO_LEGS:
            return "theropods"
        case "insectoid", Plan.MANY_LEGS:
            return f"bugs on {legs} legs"
        case "marine", _:
            return "fish"
        case "serpentine", _ if body.bones_of(Part.TAIL):
            return "snakes"
        case "rigid", _:
            return f"{clip.family} on {legs} legs"
    return f"{clip.morphology}, {body.plan.name}, {legs} legs, blocky: {blocky}"


def choose(options: Sequence[T], weights: Sequence[float], rng: Generator) -> T:
    return options[rng.choice(len(options), p=np.divide(weights, sum(weights)))]


def _focus(action: Action) -> float:
    """An action outside the catalogue would be seen too seldom to be learned; it mostly adds variety."""
    if not action.match:
        return action.weight / 2
    return action.weight * (GAIT_FOCUS if action.kind == "cycle" and action.travel else 1)


def _is_blocky(body: Body) -> bool:
    return any(len(leg.upper) == 1 for leg in body.legs) if body.legs else len(body) < 5


def _quality(clip: Clip) -> float:
    inferred = clip.family.startswith("wil_")  # their hierarchies were guessed from the meshes
    return BLOCKY_WEIGHT ** _is_blocky(clip.body) * INFERRED_WEIGHT**inferred * CAPTURED_WEIGHT**clip.captured


def _measure_proportions(body: Body) -> Floats:
    """How large the body is for its legs, how folded they are, and how large its head is, as logarithms."""
    if not body.legs:  # then how upright it is
        return np.array([np.ptp(np.concatenate([body.heads, body.tips])[:, 1]) * 0.4, 0, 0])
    thighs = body.vectors[list(body.legs[0].upper)]
    straightness = length(thighs.sum(axis=0)) / length(thighs).sum()
    head = length(body.vectors[list(body.bones_of(Part.HEAD))]).sum() * (body.plan == Plan.HUMANOID)
    return np.log([np.ptp(body.tips[:, 1:], axis=0).max() + 1e-3, straightness + 1e-3, 1 + head])


def _balance_families(clips: list[Clip]) -> list[float]:
    """A family of n clips is drawn with weight √n, as UniMate draws skeletons."""
    counts = Counter(clip.family for clip in clips)
    return [_quality(clip) / counts[clip.family] ** 0.5 for clip in clips]
