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
# Prefixes, takes and variants. B and F may be directions, and a number of two digits an angle, unless it starts with 0.
_BOOKKEEPING = re.compile(
    r"^(?:a|am|an|anim|as|chr|char|emo|emote|loco|npc|quad|sk) |\b(?:take|v|var|alt) ?[0-9]+\b|\b0[0-9]+\b"
    r"|(?<!\bx) [0-9acde]$",
    re.IGNORECASE,
)
_LOOP = re.compile(
    r"\b(?P<thing>(?:in|into|through|do|does|makes?|rides?|fl(?:y|ies)) (?:an?|the) (?:\w+ )?(?:loop|cycle)\b"
    r"|loop\w* (?:a?round|back|the)\b)"
    r"|\b(?P<denied>(?:non?|(?:do |does )?not|do(?:es)?n['\u2019]t|never|without)[ -]?loop\w*)"
    r"|\b(?:(?:as |on )?a )?(?:seamless(?:ly)? )?loop(?:able|ing|ed)?\b|\bseamless\b|(?<=\w )cycle\b",
    re.IGNORECASE,
)
_IN_PLACE = re.compile(r"\bin[ -]?place\b|\bon (?:the spot|a treadmill)\b", re.IGNORECASE)
_ROOT_MOTION = re.compile(r"\b(?:(?P<denied>no|without) |with )?root motion\b|\brm\b", re.IGNORECASE)
_FRAMES = re.compile(r"\b[0-9]+ frames\b", re.IGNORECASE)
_LOOSE_MARKS = re.compile(r"\(\s*\)|^[\s,;]+|[\s,;]+$|\s*,(?=\s*,)")


def spell_out_name(text: str) -> str:
    """In plain words. Of a sentence, only the short spellings change."""
    if _IS_NAME.fullmatch(name := text.strip()):
        spaced = re.sub(r"\b([12]) h\b", r"\1h", join_words(name, split_words(name)).lower())
        text = " ".join(_BOOKKEEPING.sub(" ", re.sub(r"\bip\b", "in place", spaced)).split()) or text
    return _SHORT.sub(lambda found: _SPELLINGS[found[1].lower()], re.sub(r"\bw/(?!o\b) ?", "with ", text))


def drop_options(text: str) -> str:
    """All but the words "in place", which may name an action of their own."""
    bare = _FRAMES.sub("", _ROOT_MOTION.sub("", _LOOP.sub(lambda found: found["thing"] or "", text)))
    return text if bare == text else " ".join(_LOOSE_MARKS.sub("", bare).split()) or text


def drop_all_options(text: str) -> str:
    return drop_options(_IN_PLACE.sub("", text))


def asks_for_a_loop(prompt: str) -> bool:
    found = list(_LOOP.finditer(spell_out_name(prompt)))
    return any(not each["thing"] for each in found) and not any(each["denied"] for each in found)


def asks_to_stay_in_place(prompt: str) -> bool:
    text = spell_out_name(prompt)
    return bool(_IN_PLACE.search(text)) or any(each["denied"] for each in _ROOT_MOTION.finditer(text))
