"""Finds an action's own words in a phrase. To an embedding, a salute is much like a wave; its verb tells them apart."""

import re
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


def count_keywords(phrase: str, keywords: Sequence[Sequence[list[str]]]) -> Ints:
    """(A,): the length of each action's longest keywords that are all in the phrase, and include its verb if any."""
    stems = list_stems(phrase.lower())
    verb = list_stems(find_verb(phrase).lower()) or stems
    found = ([key for key in own if stems.issuperset(key) and verb & set(key)] for own in keywords)
    return np.array([max(map(len, keys), default=0) for keys in found], int)
