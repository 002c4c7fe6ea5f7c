"""Sorts clips into actions, and words each action in many ways."""

import random
import re
import tomllib
from dataclasses import dataclass, fields
from functools import cached_property
from importlib.resources import files
from typing import Any

from ...models.library.traits import Traits

SUBJECTS_PER_PHRASE = 2
_FAST = re.compile(r"\b(quick|fast|rapid|hurr|speed|brisk|swift)")
_SLOW = re.compile(r"\b(slow|sluggish|unhurried|leisurely)")
_SIDE = re.compile(r"( to the)? (left|right)$")


@dataclass(frozen=True)
class Action(Traits):
    """The fields are explained in actions.toml."""

    match: str = ""
    search: str = ""
    morphologies: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def traits(self) -> Traits:
        return Traits(*(getattr(self, field.name) for field in fields(Traits)))

    def suits(self, morphology: str) -> bool:
        return not self.morphologies or morphology in self.morphologies


def _read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("rigmate.training") / name).read_text(encoding="utf-8"))


class Catalogue:
    def __init__(self) -> None:
        table = _read_table("actions.toml")
        self._skip = re.compile(table["skip"])
        self._measured = re.compile(table["measured"])
        self._subjects: dict[str, list[str]] = table["subjects"]
        self.subject_words = {subject.split()[-1] for subjects in self._subjects.values() for subject in subjects}
        self._paces: dict[int, list[str]] = {-1: table["slow"], 1: table["fast"]}
        self._own_pace: list[str] = table["own_pace"]
        self._settings: list[str] = table["settings"]
        self.actions = {entry["name"]: Action(**entry) for entry in table["action"]}

    @cached_property
    def more_wordings(self) -> dict[str, list[str]]:
        return _read_table("wordings.toml")

    def classify(self, caption: str, morphology: str) -> Action | None:
        """The first of its `candidates`."""
        return next(iter(self.candidates(caption, morphology)), None)

    def candidates(self, caption: str, morphology: str) -> list[Action]:
        """The actions that the caption may mean; one of its own if none matches; none if it is not to be trained on."""
        caption = caption.lower().strip()
        if self._skip.search(caption):
            return []
        suited, bare = (
            [each for each in self.actions.values() if each.suits(morphology)],
            self._measured.sub("", caption),
        )
        found = [each for text in dict.fromkeys([caption, bare]) for each in suited if re.search(each.match, text)]
        return found or [self.named(_SIDE.sub("", bare))]

    def sought_in(self, caption: str, morphology: str) -> list[Action]:
        """Other actions that a clip with this caption may hold a stretch of."""
        suited = (each for each in self.actions.values() if each.search and each.suits(morphology))
        return [each for each in suited if re.search(each.search, caption.lower().strip())]

    def named(self, name: str) -> Action:
        return self.actions.get(name) or Action(name, labels=(name,))

    def wordings(self, action: Action) -> list[str]:
        """Bare and with subjects of any kind: what the creature is must come from its skeleton."""
        rng = random.Random(action.name)
        kinds = action.morphologies or ("biped", "biped", "quadruped", *self._subjects)
        found = list(action.labels)
        for phrase in action.phrases:
            forms, _, rest = phrase.rpartition("|")
            gerund, _, rest = rest.partition(" ")
            base, third = forms.split("|")
            found.append(f"{rng.choice([base, third, gerund])} {rest}")
            for _ in range(SUBJECTS_PER_PHRASE if action.weight >= 3 else 1):
                subject = rng.choice(self._subjects[rng.choice(kinds)])
                found.append(f"{subject} {rng.choice([third, third, gerund, f'is {gerund}'])} {rest}")
        paces = [] if action.name in self._own_pace else [*self._paces[-1], *self._paces[1]]
        for wording in rng.sample(found[len(action.labels) :], len(action.phrases)):
            tails = paces if paces and not self.pace_of(wording) and rng.random() < 0.6 else self._settings
            found.append(f"{wording.strip()} {rng.choice(tails)}")
        for verb in (phrase.split("|") for phrase in action.phrases if " " not in phrase):
            found += [*verb, f"{rng.choice(self._subjects[rng.choice(kinds)])} will {verb[0]}"]
        return sorted({wording.strip().lower() for wording in (*found, *self.more_wordings.get(action.name, ()))})

    def pace_of(self, wording: str) -> int:
        """1 if it says fast, -1 if it says slow."""
        return bool(_FAST.search(wording)) - bool(_SLOW.search(wording))
