"""A model's actions, and its examples of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from .clip import Clip
from .clip_file import ClipFile
from .measures import Measures
from .postures import Posture
from .traits import Traits
from .vocabulary import Vocabulary

_ENDING = re.compile(r"|e|e?s|.?ed|.?ing|ly")
_PLAIN_TITLES = "left right forward back backward man male female character idle loop attack melee stand"
_CAUSE = re.compile(r" (?:from|after|before|against) (?:an?|the) .*")  # "reels from a punch" is no punch


@dataclass(frozen=True, eq=False)
class Entry:
    clip: Clip
    measures: Measures
    flaw: float = (
        0.0  # for sliding feet, a weak event or an odd style; about 1 for a clip that is only just worth using
    )
    is_own: bool = False  # an animator's, which goes before all others

    def to_row(self) -> list[float]:
        return [round(value, 3) for value in (*astuple(self.measures), self.flaw)]

    @classmethod
    def from_row(cls, clip: Clip, row: Sequence[float]) -> "Entry":
        speed, direction, turn, start, end, count, side, strength, activity, flaw = row
        postures = Posture(int(start)), Posture(int(end))
        return cls(clip, Measures(speed, direction, turn, *postures, int(count), int(side), strength, activity), flaw)


@dataclass(frozen=True, eq=False)
class Library:
    """An animator's own actions come last, and are not in the vocabulary."""

    actions: Sequence[Traits]
    codes: Floats  # (A, C) for each action, the mean of its wordings' codes, at length 1
    vocabulary: Vocabulary
    entries: Sequence[Entry]

    def likeness(self, embedding: Floats) -> Floats:
        """(A,)"""
        found = self.vocabulary.likeness(embedding)
        return np.pad(found, (0, len(self.actions) - len(found)), constant_values=-1)

    def are_named_in(self, phrase: str) -> Bools:
        """(A,): whether the phrase has all the words of each action's name, in any regular form."""
        stems = _list_stems(_CAUSE.sub("", phrase.lower()))
        return np.array([stems.issuperset(name) for name in self._names])

    def is_titled_in(self, entry: Entry, phrase: str) -> bool:
        """Whether the phrase has a word of the artist's title for the clip, such as "Howl", that its action's lacks."""
        title = re.sub("(?<=[a-z])(?=[A-Z])", " ", entry.clip.source.rpartition(", ")[2]).lower()
        own = set(_stem_name(title)) - set(_stem_name(f"{entry.clip.action} {_PLAIN_TITLES}"))
        return any(len(word) > 2 for word in own & _list_stems(phrase.lower()))

    @cached_property
    def _names(self) -> list[list[str]]:
        return [_stem_name(action.name) or [" "] for action in self.actions]

    def code_of(self, action: Traits) -> Floats:
        return self.codes[self.numbers[action.name]] * self.codes.shape[1] ** 0.5

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {action.name: number for number, action in enumerate(self.actions)}

    @cached_property
    def action_of(self) -> Ints:
        """For each entry, its action's number."""
        return np.array([self.numbers[entry.clip.action] for entry in self.entries], int)

    def write(self, path: Path) -> None:
        arrays = {
            "codes": self.codes,
            **{each.name: getattr(self.vocabulary, each.name) for each in fields(Vocabulary)},
        }
        write_entries(path, self.actions, self.entries, arrays)

    @classmethod
    def read(cls, path: Path) -> "Library":
        actions, entries, arrays = read_entries(path)
        return cls(actions, arrays.pop("codes"), Vocabulary(**arrays), entries)


def _stem_name(name: str) -> list[str]:
    words = re.findall(r"[a-z]+", name)
    return [re.sub("(e|(?<!s)s)$", "", word) for word in words if word not in ("a", "an", "the")]


def _list_stems(phrase: str) -> set[str]:
    """All that its words may be regular forms of."""
    words = re.findall(r"[a-z]+", phrase)
    return {word[: len(word) - cut] for word in words for cut in range(5) if _ENDING.fullmatch(word[len(word) - cut :])}


def write_entries(
    path: Path, actions: Sequence[Traits], entries: Sequence[Entry], arrays: Mapping[str, NDArray[Any]]
) -> None:
    notes = {"actions": list(map(asdict, actions)), "rows": [entry.to_row() for entry in entries]}
    tensors = {
        name: torch.tensor(each.astype(np.float16) if each.dtype.kind == "f" else each) for name, each in arrays.items()
    }
    ClipFile([entry.clip for entry in entries], notes, tensors).write(path)


def read_entries(path: Path) -> tuple[list[Traits], list[Entry], dict[str, NDArray[Any]]]:
    file = ClipFile.read(path)
    arrays = {name: (each.float() if each.is_floating_point() else each).numpy() for name, each in file.arrays.items()}
    entries = list(map(Entry.from_row, file.clips, file.notes["rows"]))
    return [Traits(**each) for each in file.notes["actions"]], entries, arrays
