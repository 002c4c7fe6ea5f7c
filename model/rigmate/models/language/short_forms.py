"""The short forms of a phrase: its verb and what must go with it, without the subject and the scenery."""

import re

MOST_FORMS = 3
SUBJECT_WORDS = 4  # the verb is sought among so many

_FINITE = re.compile(r"[a-z]{2,}[^sui\W]s|[a-z]*[aeiouy][a-z]*(?:ing|ed)", re.IGNORECASE)
_OWNER = re.compile(r"\b(?:his|her|its|their|my|your)(?= \w)", re.IGNORECASE)  # the known wordings have "the"
_ARTICLE = re.compile(r"an?|the|some", re.IGNORECASE)
_PREPOSITION = re.compile(
    r"about|above|across|after|against|along|around|at|before|behind|beside|between|by|down|during|for|from|in|inside"
    r"|into|near|of|off|on|onto|out|outside|over|past|through|to|towards?|under|until|up",
    re.IGNORECASE,
)
# Words about the body itself change the action: to walk on the hands is not to walk.
_ANATOMY = re.compile(
    r"(?:hand|knee|leg|arm|head|toe|heel|elbow|hip|tail|ear|finger|paw)s?|back|belly|feet|foot|fours", re.IGNORECASE
)
# These say nothing without their object: "does a cartwheel", "takes a bow".
_LIGHT = re.compile(
    r"(?:do|go|perform|mak|tak|giv|gett?|play|start|beginn?|keep|execut|deliver|tri|try)(?:e?s|ing|ed)", re.IGNORECASE
)


def find_verb(phrase: str) -> str:
    """Empty for a phrase of nouns, such as "heavy sword swing". A light verb gives way to all that follows it."""
    words = phrase.split()
    if not words or not _FINITE.fullmatch(words[start := _find_start(words)]) or words[start].endswith("ed"):
        return ""  # an -ed word is as often an adjective
    return " ".join(words[start + 1 :]) if _LIGHT.fullmatch(words[start]) else words[start]


def is_noun_phrase(phrase: str) -> bool:
    """Of two words or more, as "death animation" is, and "run up" is not."""
    words = phrase.split()
    return len(words) > 1 and not find_verb(phrase) and not _PREPOSITION.fullmatch(words[1])


def list_short_forms(phrase: str) -> list[str]:
    """The shortest first: "the old dog barks at a cart in the yard" has "barks", "barks at a cart", and so on."""
    words = _OWNER.sub("the", phrase).split()
    start = _find_start(words)
    last = max((at for at, word in enumerate(words) if _ANATOMY.fullmatch(word)), default=0)
    stops = [
        at
        for at in range(max(start, last) + 1, len(words) - 1)
        if (_PREPOSITION.fullmatch(words[at]) and not _PREPOSITION.fullmatch(words[at + 1]))
        or (_ARTICLE.fullmatch(words[at]) and at == start + 1)
    ]
    shorts = [" ".join(words[start:stop]) for stop in [*stops[: MOST_FORMS - 1], len(words)]]
    return [short for short in shorts if short.split() != phrase.split()]


def _find_start(words: list[str]) -> int:
    """Where the subject ends."""
    verbs = (
        at
        for at, word in enumerate(words[:SUBJECT_WORDS])
        if _FINITE.fullmatch(word) and not (at and _ARTICLE.fullmatch(words[at - 1]))
    )
    start = next(verbs, 0)
    return 0 if any(map(_PREPOSITION.fullmatch, words[:start])) else start
