"""Sorts clips into kinds of body that are alike enough to swap motion, and says how often each is drawn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length
from ...models.library.clip import Clip
from ...models.library.measures import is_blocky, measure_build
from .catalogue import Action
from .synthetic import derive_missing_actions, derive_six_legged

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
BLOCKY_WEIGHT, INFERRED_WEIGHT, CAPTURED_WEIGHT = 0.15, 0.3, 4.0
BUILD_TOLERANCE = 0.25
LONG_CLIP = 400  # frames
GAIT_FOCUS = 0.8  # gaits are quickly learned, and help one another


class BodyGroup:
    def __init__(self, clips: list[Clip], actions: dict[str, Action]) -> None:
        self.by_action: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.by_action[clip.action].append(clip)
        self.action_weights = [
            _focus(actions[name]) * found[0].weight * min(1.0, sum(map(quality_of, found)) / 4) ** 0.5
            for name, found in self.by_action.items()
        ]
        self.models = list({clip.body: clip for clip in clips}.values())  # one clip for each body
        builds = {clip.body: measure_build(clip.body) for clip in self.models}
        self.builds = {name: np.array([builds[clip.body] for clip in found]) for name, found in self.by_action.items()}
        self.clip_weights = {name: _balance_families(found) for name, found in self.by_action.items()}
        self.model_weights = _balance_families(self.models)
        weights = np.array([quality_of(clip) * min(len(clip), LONG_CLIP) ** 0.5 for clip in clips])
        self.clips, self.even_chances = clips, weights / weights.sum()
        self.size = sum(quality_of(clip) * clip.weight for clip in clips)

    def draw_body(self, rng: Generator) -> Body:
        return choose(self.models, self.model_weights, rng).body

    def draw_clip(self, body: Body, rng: Generator, action: str | None = None) -> Clip:
        """Mostly from bodies of a similar build: a chibi's walk looks wrong on an athlete."""
        name = action or choose(list(self.by_action), self.action_weights, rng)
        likeness = 0.003 + np.exp(-((length(self.builds[name] - measure_build(body)) / BUILD_TOLERANCE) ** 2))
        return choose(self.by_action[name], likeness * self.clip_weights[name], rng)

    def draw_clips_evenly(self, count: int, rng: Generator) -> list[Clip]:
        """Whatever their actions: the most varied motion that there is."""
        return [self.clips[at] for at in rng.choice(len(self.clips), count, p=self.even_chances)]


def group_by_body(clips: list[Clip], actions: dict[str, Action]) -> dict[str, BodyGroup]:
    return {name: BodyGroup(own, actions) for name, own in sort_by_body(clips).items()}


def sort_by_body(clips: list[Clip]) -> dict[str, list[Clip]]:
    sorted_clips: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        sorted_clips[body_group_of(clip)].append(clip)
    return sorted_clips


def derive_clips(clips: list[Clip]) -> list[Clip]:
    """Insects from spiders, and for each kind of body the gaits that it lacks."""
    insects = [insect for spider in clips for insect in derive_six_legged(spider)]
    return insects + [each for own in sort_by_body(clips + insects).values() for each in derive_missing_actions(own)]


def shares_of(groups: dict[str, BodyGroup]) -> list[float]:
    others = sum(group.size**0.7 for name, group in groups.items() if name not in SHARES)
    rest = 1 - sum(SHARES.values())
    return [SHARES.get(name) or rest * group.size**0.7 / others for name, group in groups.items()]


def body_group_of(clip: Clip) -> str:
    body, legs, blocky = clip.body, len(clip.body.legs), is_blocky(clip.body)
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


def choose(options: Sequence[T], weights: Sequence[float] | Floats, rng: Generator) -> T:
    return options[rng.choice(len(options), p=np.divide(weights, sum(weights)))]


def _focus(action: Action) -> float:
    """An action outside the catalogue would be seen too seldom to be learned; it mostly adds variety."""
    if not action.match:
        return action.weight
    return action.weight * (GAIT_FOCUS if action.kind == "cycle" and action.travel else 1)


def quality_of(clip: Clip) -> float:
    inferred = clip.family.startswith("wil_")  # their hierarchies were guessed from the meshes
    return BLOCKY_WEIGHT ** is_blocky(clip.body) * INFERRED_WEIGHT**inferred * CAPTURED_WEIGHT**clip.captured


def _balance_families(clips: list[Clip]) -> list[float]:
    """A family of n clips is drawn with weight √n, as UniMate draws skeletons."""
    counts = Counter(clip.family for clip in clips)
    return [quality_of(clip) / counts[clip.family] ** 0.5 for clip in clips]
