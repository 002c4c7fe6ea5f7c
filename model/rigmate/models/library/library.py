"""A model's actions, and its examples of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from ..language.stems import list_stems, stem_words
from .clip import Clip
from .clip_file import ClipFile
from .keywords import KeywordIndex
from .measures import Measures
from .postures import Posture
from .traits import Traits
from .vocabulary import Vocabulary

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
    words: str = ""  # each names the variant of its action that it shows, such as "uppercut"

    def to_row(self) -> list[float]:
        return [round(value, 3) for value in (*astuple(self.measures), self.flaw)]

    @classmethod
    def from_row(cls, clip: Clip, row: Sequence[float], words: str = "") -> "Entry":
        speed, direction, turn, start, end, count, side, strength, activity, flaw = row
        postures = Posture(int(start)), Posture(int(end))
        measures = Measures(speed, direction, turn, *postures, int(count), int(side), strength, activity)
        return cls(clip, measures, flaw, words=words)


@dataclass(frozen=True, eq=False)
class Library:
    """An animator's own actions come last, and are not in the vocabulary."""

    actions: Sequence[Traits]
    codes: Floats  # (A, C) for each action, the mean of its wordings' codes, at length 1
    vocabulary: Vocabulary
    entries: Sequence[Entry]
    keywords: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by action; an older library has none

    def likeness(self, embedding: Floats) -> Floats:
        """(A,)"""
        found = self.vocabulary.likeness(embedding)
        return np.pad(found, (0, len(self.actions) - len(found)), constant_values=-1)

    def are_named_in(self, phrase: str) -> Bools:
        """(A,): whether the phrase has all the words of each action's name, in any regular form."""
        stems = list_stems(_CAUSE.sub("", phrase.lower()))
        return np.array([stems.issuperset(name) for name in self._names])

    def count_keywords(self, phrase: str) -> Ints:
        """(A,)"""
        return self._keywords.count(_CAUSE.sub("", phrase))

    def is_described_in(self, entry: Entry, phrase: str) -> bool:
        stems = list_stems(phrase.lower())
        return any(stems.issuperset(stem_words(word)) for word in entry.words.split())

    def is_titled_in(self, entry: Entry, phrase: str) -> bool:
        """Whether the phrase has a word of the artist's title for the clip, such as "Howl", that its action's lacks."""
        title = re.sub("(?<=[a-z])(?=[A-Z])", " ", entry.clip.source.rpartition(", ")[2]).lower()
        own = set(stem_words(title)) - set(stem_words(f"{entry.clip.action} {_PLAIN_TITLES}"))
        return any(len(word) > 2 for word in own & list_stems(phrase.lower()))

    @cached_property
    def _keywords(self) -> KeywordIndex:
        return KeywordIndex([self.keywords.get(each.name, ()) for each in self.actions])

    @cached_property
    def _names(self) -> list[list[str]]:
        return [stem_words(action.name) or [" "] for action in self.actions]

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
        write_entries(path, self.actions, self.entries, arrays, self.keywords)

    @classmethod
    def read(cls, path: Path) -> "Library":
        file = ClipFile.read(path)
        actions, entries, arrays = _unpack(file)
        return cls(actions, arrays.pop("codes"), Vocabulary(**arrays), entries, file.notes.get("keywords", {}))


def write_entries(
    path: Path,
    actions: Sequence[Traits],
    entries: Sequence[Entry],
    arrays: Mapping[str, NDArray[Any]],
    keywords: Mapping[str, Sequence[str]] | None = None,
) -> None:
    notes = {
        "actions": list(map(asdict, actions)),
        "rows": [entry.to_row() for entry in entries],
        "words": [entry.words for entry in entries],
        "keywords": keywords or {},
    }
    tensors = {
        name: torch.tensor(each.astype(np.float16) if each.dtype.kind == "f" else each) for name, each in arrays.items()
    }
    ClipFile([entry.clip for entry in entries], notes, tensors).write(path)


def read_entries(path: Path) -> tuple[list[Traits], list[Entry], dict[str, NDArray[Any]]]:
    return _unpack(ClipFile.read(path))


def _unpack(file: ClipFile) -> tuple[list[Traits], list[Entry], dict[str, NDArray[Any]]]:
    arrays = {name: (each.float() if each.is_floating_point() else each).numpy() for name, each in file.arrays.items()}
    entries = list(map(Entry.from_row, file.clips, file.notes["rows"], file.notes.get("words", repeat(""))))
    return [Traits(**each) for each in file.notes["actions"]], entries, arrays
