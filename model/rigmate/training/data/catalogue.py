"""Sorts clips into actions, and words each action in many ways."""

import random
import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files

SUBJECTS_PER_PHRASE = 2
_FAST = re.compile(r"\b(quick|fast|rapid|hurr|speed|brisk|swift)")
_SLOW = re.compile(r"\b(slow|sluggish|unhurried|leisurely)")
_SIDE = re.compile(r"\b(left|right)")


@dataclass(frozen=True)
class Action:
    """The fields are explained in actions.toml."""

    name: str
    match: str = ""
    weight: float = 0.1
    kind: str = "cycle"
    morphologies: tuple[str, ...] = ()
    travel: str | None = None
    free: bool = False
    phrases: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


class Catalogue:
    def __init__(self) -> None:
        table = tomllib.loads((files("rigmate.training") / "actions.toml").read_text(encoding="utf-8"))
        self._skip = re.compile(table["skip"])
        self._subjects: dict[str, list[str]] = table["subjects"]
        self._paces: dict[int, list[str]] = {-1: table["slow"], 1: table["fast"]}
        self._own_pace: list[str] = table["own_pace"]
        self._settings: list[str] = table["settings"]
        self.actions = {entry["name"]: Action(**entry) for entry in table["action"]}

    def classify(self, caption: str, morphology: str) -> Action | None:
        """The clip's action; one of its own if none matches; None if it is not to be trained on."""
        caption = caption.lower().strip()
        if self._skip.search(caption):
            return None
        for action in self.actions.values():
            if (not action.morphologies or morphology in action.morphologies) and re.search(action.match, caption):
                return action
        return self.named(caption)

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
        return sorted({wording.strip().lower() for wording in found})

    def pace_of(self, wording: str) -> int:
        """1 if it says fast, -1 if it says slow."""
        return bool(_FAST.search(wording)) - bool(_SLOW.search(wording))


def side_of(text: str) -> int:
    """1 for left, -1 for right, 0 for neither or both."""
    found = set(_SIDE.findall(text))
    return ("left" in found) - ("right" in found)


def swap_sides(text: str) -> str:
    return _SIDE.sub(lambda side: "right" if side[0] == "left" else "left", text)
