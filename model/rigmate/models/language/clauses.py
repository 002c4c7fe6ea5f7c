"""Cuts a step that lists several actions into clauses, each of which the reader can take in."""

import re
from collections.abc import Callable

MAX_CLAUSES = 12  # any more stay in the last

_BREAK = re.compile(r"((?:\s*(?:[;,.](?![0-9])|\b(?:and|finally|next(?! to))\b))+\s*)", re.IGNORECASE)
_SUBJECT = re.compile(r"^(?:he|she|it|they)\s+", re.IGNORECASE)
# These go on with the clause before them: "up and down", "left and right", "walks, carrying a box".
_DEPENDENT = re.compile(
    r"(?:up|down|back|backwards?|forth|forwards?|sideways|left|right|out|off|away|around|again|over|under|to|from"
    r"|with|without|while|as|like|at|in|on|for|but|not|never|his|her|its|their|the|an?|both|arms|hands|legs|knees"
    r"|eyes|shoulders|wings|[a-z]+n['\u2019]t|does not|do not|[a-z]{3,}ly$)\b",
    re.IGNORECASE,
)
_FINITE = re.compile(r"[a-z]{2,}[^su\W]s\b", re.IGNORECASE)
_PARTICIPLE = re.compile(r"[a-z]*[aeiouy][a-z]*ing\b", re.IGNORECASE)


def is_description(phrase: str, is_action: Callable[[str], bool]) -> bool:
    """It has no verb, as in "idle, weight on one leg", and so says how and not what comes next."""
    words = phrase.split()
    has_verb = any(_FINITE.match(word) or _PARTICIPLE.match(word) for word in words)
    return len(words) > 2 and not has_verb and not any(map(is_action, words[:2]))


def split_clauses(text: str, is_action: Callable[[str], bool]) -> list[str]:
    """A clause opens with a verb such as "salutes", or with words that name a known action."""
    first, *rest = _BREAK.split(text)
    clauses, has_action = [first], bool(rest) and (is_action(first) or any(map(_FINITE.match, first.split())))
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        bare = _SUBJECT.sub("", piece)
        is_beside = _PARTICIPLE.match(bare) and not _PARTICIPLE.match(first)
        is_free = bare and len(clauses) < MAX_CLAUSES and not (is_beside or _DEPENDENT.match(bare))
        opens = bool(is_free and (_FINITE.match(bare) or (is_action(bare) and not is_description(bare, is_action))))
        if opens and has_action:
            clauses.append(piece)
        else:
            clauses[-1] += separator + piece
        has_action |= opens
    return clauses
