"""Finds an action's own words in a phrase. To an embedding, a salute is much like a wave; its verb tells them apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ...core.arrays import Ints
from ..language.short_forms import find_verb
from ..language.stems import list_stems, stem_words

MOST_WORDS = 5  # a longer wording is hardly ever repeated

_FILLER = re.compile(
    r"\b(?:do|does|perform|is|his|her|its|their|some(?:one|thing)|it|of|to|at|in|into|on|onto|with|from|for|like|as"
    r"|while|through|across|along|forwards?|ahead|animation|loop|cycle)\b"
)


def list_keywords(wordings: Iterable[str]) -> tuple[str, ...]:
    """The stems that matter in each short wording: "swing a sword" gives "swing sword"."""
    stems = (stem_words(_FILLER.sub("", wording.lower())) for wording in wordings)
    return tuple(sorted({" ".join(each) for each in stems if 0 < len(each) <= MOST_WORDS}))


class KeywordIndex:
    """The keywords of each action, by their first stems."""

    def __init__(self, keywords: Sequence[Iterable[str]]) -> None:
        self._actions, self._by_stem = len(keywords), defaultdict[str, list[tuple[int, list[str]]]](list)
        for action, own in enumerate(keywords):
            for key in map(str.split, own):
                self._by_stem[key[0]].append((action, key))

    def count(self, phrase: str) -> Ints:
        """(A,): the length of each action's longest keywords that are all in the phrase, and have its verb if any."""
        stems, counts = list_stems(phrase.lower()), np.zeros(self._actions, int)
        verb = list_stems(find_verb(phrase).lower()) or stems
        for action, key in (each for stem in stems for each in self._by_stem.get(stem, ())):
            if stems.issuperset(key) and not verb.isdisjoint(key):
                counts[action] = max(counts[action], len(key))
        return counts
