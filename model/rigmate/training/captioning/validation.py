"""Sets training families aside, so that a design can be chosen without looking at the held-out clips."""

from collections import Counter

import numpy as np

from ...models.captions.landmarks import PATH, Landmarks
from ...models.captions.matcher import Matcher
from ...models.captions.network import LONGEST
from ...models.library.clip import Clip
from .samples import Sample

FAMILIES = frozenset(
    {"kenney_mini", "m2m_bird", "m2m_kaiju", "m2m_quadruped", "q_2018_fish", "q_2019_human", "q_dinosaur", "q_flying"}
    | {"q_mech", "q_modular_human", "q_quadshell", "q_rat", "q_snake", "q_spider", "sf_dreamnoms"}
)


def is_for_validation(clip: Clip) -> bool:
    """Those families, and the CMU trials whose names end in 3."""
    return clip.family in FAMILIES or (clip.source.startswith("cmu") and clip.source.partition(",")[0].endswith("3"))


def show_as_filed(sample: Sample) -> Landmarks:
    """An artist's gait plays in place."""
    vectors = sample.landmarks.vectors[: LONGEST + 1].copy()
    if sample.action.travel and not sample.clip.captured:
        vectors[:, PATH, ::2] -= vectors[:, PATH, ::2].mean(axis=0)
    return Landmarks(vectors, sample.landmarks.build)


def validate(matcher: Matcher, samples: list[Sample]) -> dict[str, float]:
    """The shares with the right action and group. Of keyframed clips, each action of a family counts once."""
    names, figures = [action.name for action in matcher.actions], {}
    for kind, captured in (("keyframed", False), ("captured", True)):
        own = [s for s in samples if s.clip.captured == captured and s.clip.weight == 1 and s.action.name in names]
        if not (own := [each for each in own if not each.action.isolated]):
            continue
        copies = Counter((each.clip.family, each.clip.action) for each in own)
        weights = [1 if captured else 1 / copies[each.clip.family, each.clip.action] for each in own]
        chances = matcher.predict(list(map(show_as_filed, own)))
        truth, groups = [names.index(each.action.name) for each in own], matcher.membership.argmax(axis=1)
        figures[f"{kind} action"] = float(np.average(chances.argmax(axis=1) == truth, weights=weights))
        is_in_group = (chances @ matcher.membership).argmax(axis=1) == groups[truth]
        figures[f"{kind} group"] = float(np.average(is_in_group, weights=weights))
    return figures
