"""Reads what games put in a clip's name, such as `Sprint_Fwd_Loop_02`: short spellings, numbering and options."""

import re

from .words import join_words, split_words

_SPELLINGS = {
    short: word
    for word, shorts in {
        "forward": "fw fwd",
        "backward": "bck bk bw bwd",
        "left": "l lft",
        "right": "r rgt",
        "attack": "atk",
        "damage": "dmg",
        "one-handed": "1h",
        "two-handed": "2h",
    }.items()
    for short in shorts.split()
}
_SHORT = re.compile(rf"(?<![\w'/.])({'|'.join(_SPELLINGS)})(?![\w'/])", re.IGNORECASE)
_IS_NAME = re.compile(r"\S*(?:\w_|_\w|[a-z][A-Z])\S*")
# Prefixes, takes and variants. A number of two digits or more is an angle or a count, unless it starts with 0.
_BOOKKEEPING = re.compile(
    r"^(?:a|am|an|anim|as|chr|char|emo|emote|loco|npc|quad|sk) |\b(?:take|v|var|alt) ?[0-9]+\b|\b0[0-9]+\b"
    r"| [0-9a-f]$",
    re.IGNORECASE,
)
_LOOP = re.compile(
    r"(?<!\ba )(?<!\bthe )\b(?:(?:seamless(?:ly)? |as a |on a )?loop(?:able|ing|ed)?\b(?! (?:a?round|back|the)\b)"
    r"|seamless\b|(?<=\w )cycle\b)|\b(?:as|on) a loop\b",
    re.IGNORECASE,
)
_IN_PLACE = re.compile(
    r"\bin[ -]?place\b|\bon (?:the spot|a treadmill)\b|\b(?:no|without) root motion\b", re.IGNORECASE
)
_ROOT_MOTION = re.compile(r"\b(?:(?:with|no|without) )?root motion\b|\brm\b|\b[0-9]+ frames\b", re.IGNORECASE)
_LOOSE_MARKS = re.compile(r"\(\s*\)|^[\s,;]+|[\s,;]+$|\s*,(?=\s*,)")


def spell_out_name(text: str) -> str:
    """In plain words. Of a sentence, only the short spellings change."""
    if _IS_NAME.fullmatch(name := text.strip()):
        spaced = re.sub(r"\b([12]) h\b", r"\1h", join_words(name, split_words(name)).lower())
        text = " ".join(_BOOKKEEPING.sub(" ", re.sub(r"\bip\b", "in place", spaced)).split()) or text
    return _SHORT.sub(lambda found: _SPELLINGS[found[1].lower()], re.sub(r"\bw/(?!o\b) ?", "with ", text))


def drop_options(text: str) -> str:
    """ "In place" stays, since it may name an action of its own."""
    bare = _ROOT_MOTION.sub("", _LOOP.sub("", text))
    return text if bare == text else " ".join(_LOOSE_MARKS.sub("", bare).split()) or text


def asks_for_a_loop(prompt: str) -> bool:
    return bool(_LOOP.search(spell_out_name(prompt)))


def asks_to_stay_in_place(prompt: str) -> bool:
    return bool(_IN_PLACE.search(spell_out_name(prompt)))
