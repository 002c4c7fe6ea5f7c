"""Spells out a game's label for a change of state, such as "crouch to run"."""

import re

_GAITS = ("walk", "jog", "run", "sprint", "trot", "canter", "gallop", "sneak", "crawl")
_SYNONYMS = {"idle": "stand", "stop": "stand", "prone": "lie"}
# The words for staying in a posture, for getting into it, and for rising from it.
_POSTURES = {
    "crouch": ("crouch idle", "crouches", "crouch idle followed by stands still"),
    "sit": ("sit idle", "sits down", "stands up from a chair"),
    "lie": ("sleeps", "lies down", "gets up"),
}
_STATE = "|".join([*_GAITS, *_SYNONYMS, *_POSTURES, "stand"])
_LABEL = re.compile(rf"({_STATE})[ _-](?:to|into(?: an?)?)[ _-]({_STATE})(?:[ _](?:transition|animation))?\.?")


def spell_out(text: str) -> str:
    """Any other text stays as it is."""
    if not (found := _LABEL.fullmatch(text.strip().lower())):
        return text
    start, end = (_SYNONYMS.get(state, state) for state in found.groups())
    if start == end:
        return text
    if end == "stand":
        return _POSTURES[start][2] if start in _POSTURES else f"{start} and stop"
    then = _POSTURES[end][1] if end in _POSTURES else end
    if start == "stand":
        return then if end in _POSTURES else f"stands still followed by {then}"
    return f"{_POSTURES[start][0] if start in _POSTURES else start} followed by {then}"
