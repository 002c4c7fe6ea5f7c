"""Plainer words for turns of phrase that an embedding gets wrong."""

import re

from .state_changes import spell_out

_BOTH_WAYS = re.compile(r"\b(?:to the )?(?:left and (?:to the )?right|right and (?:to the )?left)\b", re.IGNORECASE)
_CARRIES_ON = re.compile(r"\b(?:carr(?:y|ies)|go(?:es)?|keeps?) on (?=[a-z]+ing\b)", re.IGNORECASE)

# To an embedding, being kicked is a kind of kicking.
_STRUCK = (
    r"(?:punched|kicked|kneed|elbowed|slapped|smacked|shoved|pushed|stabbed|slashed|struck|headbutted|bitten|clawed"
    r"|tackled|rammed|attacked|whipped|clubbed)"
)
_BODY_PART = (
    r"(?:face|head|jaw|chin|nose|neck|throat|chest|ribs|stomach|belly|gut|groin|back|side|shoulder|arm|leg|shin)"
)
_AUXILIARY = r"(?:is|are|was|were|be|being|been|gets?|getting|got)"
_PASSIVE = re.compile(
    rf"\b(?:{_AUXILIARY} (?:[a-z]+ly )?{_STRUCK}\b"
    rf"|{_STRUCK}(?= by | from behind| (?:in|on|across) (?:the|his|her|its|their) (?:left |right )?{_BODY_PART}s?\b))",
    re.IGNORECASE,
)
_TAKEN = re.compile(
    r"\b(?:takes?|taking|receiv\w+) an? (?:hard |heavy |big )?"
    r"(?:punch|kick|jab|hook|uppercut|slap|stab|slash|arrow|bullet)\b(?= (?:to|in|on)\b|$)",
    re.IGNORECASE,
)
_TO_A_STOP = re.compile(
    r"\b((?:run|sprint|jog|gallop|canter|trot)\w*) to an? (?:\w+ )?(?:stop|halt|standstill)\b", re.IGNORECASE
)
_REWORDINGS = (
    (_BOTH_WAYS, "from side to side"),
    (_CARRIES_ON, "keeps "),
    (_PASSIVE, "gets hit"),
    (_TAKEN, "gets hit"),
    (_TO_A_STOP, r"\1 and stops"),
)
_DESTINATION = re.compile(
    r" (?:(?:up|over|across|off) )?(?:to|towards?) (?:an?|the|his|her|its|their) "
    r"(?!left|right|side|back|floor|ground|knees|feet)[\w -]+$",
    re.IGNORECASE,
)
_TITLE = re.compile(r"\s*([\w-]+(?: [\w-]+){0,2})(?::| [-\u2013\u2014]) +(?=\w)")


def reword(text: str) -> str:
    for pattern, plainer in _REWORDINGS:
        text = pattern.sub(plainer, text)
    return spell_out(text)


def list_without_destination(phrase: str) -> list[str]:
    """The place can drown the gait: "strolls up to the counter" gives "strolls" and "strolls forward"."""
    bare, count = _DESTINATION.subn("", phrase)
    return [bare, f"{bare} forward"] if count else []


def split_title(text: str) -> tuple[str, str] | None:
    """A few words before a colon or a dash, and the rest."""
    return (found[1], text[found.end() :]) if (found := _TITLE.match(text)) else None
