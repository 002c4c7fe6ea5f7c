"""Cuts a step that lists several actions into clauses, each of which the reader can take in."""

import re
from collections.abc import Callable

from .side_phrases import is_prop

MAX_CLAUSES = 12  # any more stay in the last

_BREAK = re.compile(r"((?:\s*(?:[;,.](?![0-9])|\b(?:and|finally|followed by|next(?! to))\b))+\s*)", re.IGNORECASE)
# One stops, turns or gets down in order to do something next. After other verbs, "to" gives only a reason.
_PURPOSE = re.compile(
    r"\b((?:stop|paus|halt|turn|kneel|crouch|sit|stand|bend)\w*(?: (?:down|up|around|over))?) to "
    r"(?!(?:an?|the|his|her|its|their|one|face|left|right|idle|stand|sit|walk|run|crouch|rest|attention)\b)(?=[a-z])",
    re.IGNORECASE,
)
# After a turn, the way back is straight ahead.
_WAY_BACK = re.compile(
    r"(\bturn[^,;.]{0,40}?(?:,|,? and) (?:walk|run|go|head|jog|sprint|trot|gallop|fl[iy]|swim)\w*)"
    r" (?:back|the other way|in the (?:other|opposite) direction)\b",
    re.IGNORECASE,
)
_BLOW = re.compile(r"an? (?:\w+ ){0,2}(?:jab|cross|hook|uppercut|punch|kick)$", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:An?|The) (?:\w+ ){1,3}?[a-z]{2,}[^su\W]s\b")  # "A twig snaps"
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


def _has_own_action(piece: str, is_action: Callable[[str], bool]) -> bool:
    return bool(_FINITE.match(piece)) or (is_action(piece) and not is_description(piece, is_action))


def split_clauses(text: str, is_action: Callable[[str], bool]) -> list[str]:
    """A clause opens with a verb such as "salutes", or with words that name a known action."""
    first, *rest = _BREAK.split(_PURPOSE.sub(r"\1 and ", _WAY_BACK.sub(r"\1", text)))
    clauses, has_action = [first], bool(rest) and (is_action(first) or any(map(_FINITE.match, first.split())))
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        bare = _SUBJECT.sub("", piece)
        is_beside = _PARTICIPLE.match(bare) and not _PARTICIPLE.match(first)
        is_free = "followed" in separator.lower() or not (is_beside or is_prop(bare) or _DEPENDENT.match(bare))
        opens = bool(bare) and len(clauses) < MAX_CLAUSES
        is_sentence = "." in separator and _SENTENCE.match(bare)
        opens = opens and bool(is_sentence or _BLOW.match(bare) or (is_free and _has_own_action(bare, is_action)))
        if opens and has_action:
            clauses.append(piece)
        else:
            clauses[-1] += separator + piece
        has_action |= opens
    return clauses
