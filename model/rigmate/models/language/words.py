"""Splits a prompt or a clip's name into words, joins some of them again, and parses numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_WORD = re.compile(
    r"""[0-9]+(?:[.,][0-9]+)? | (?<![\w.])\.[0-9]+
    | [A-Z]{2,}(?![a-zß-öø-ÿ]) (?:['\u2019][A-Z]+)?
    | [A-Z]?[a-zß-öø-ÿ]+ (?:['\u2019][a-z]+)?
    | [A-Z]
    | [,.;:!?()/&+°º\u00d7]
    | [^\x00-\x7f\s\u2010-\u201f]+""",
    re.VERBOSE,
)
_SPELLINGS = str.maketrans({"\u2019": "'", "º": "°", "\u00d7": "x"})
_DIGITS = re.compile(r"[0-9]{0,4}[.,]?[0-9]{1,4}")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"])},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{"once": 1, "single": 1, "twice": 2, "double": 2, "couple": 2, "pair": 2, "thrice": 3, "triple": 3},
}


@dataclass(frozen=True)
class Word:
    key: str  # in lower case
    start: int
    end: int


def split_words(text: str) -> list[Word]:
    """Punctuation marks are words too. "Turn90L" and "turn_90_l" both have three."""
    return [Word(found[0].lower().translate(_SPELLINGS), *found.span()) for found in _WORD.finditer(text)]


def join_words(text: str, words: Sequence[Word]) -> str:
    """As `text` spells them, but with spaces between the words of a clip's name."""
    joined, end = "", 0
    for word in words:
        gap, spelling = text[end : word.start], text[word.start : word.end]
        is_name = joined[-1:].isalnum() and spelling[0].isalnum() and (joined[-1] + spelling[0]).isascii()
        if gap in ("-", "'") or (not gap and not is_name):
            joined += gap
        elif word.key not in ",.;:!?)":
            joined += " "
        joined, end = joined + spelling, word.end
    return joined.replace("()", "").lstrip(" ,.;:!?/&+-')").rstrip(" ,.;:!?/&+-(")


def is_foreign(key: str) -> bool:
    """An emoji, or a word in another script."""
    return key != "°" and not any(map(str.isascii, key))


def parse_number(keys: Sequence[str]) -> float | None:
    """From digits or words: "1.5", "forty five", "one eighty", "twice"."""
    value: float | None = None
    for key in keys:
        if _DIGITS.fullmatch(key):
            return float(key.replace(",", "."))
        if key == "hundred":
            value = 100 * (value or 1)
        elif key in _VALUES:
            is_hundreds = value is not None and value < 10 and _VALUES[key] >= 20
            value = (value or 0) * (100 if is_hundreds else 1) + _VALUES[key]
    return value
