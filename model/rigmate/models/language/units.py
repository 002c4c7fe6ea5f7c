"""Restates numbers in the forms that the tagger was trained on."""

import re

METRES = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "cm": 0.01, "centimet": 0.01, "mm": 0.001, "yard": 0.9144}

_NUMBER = r"([0-9]{1,4}(?:[.,][0-9]{1,4})?|\.[0-9]{1,4})"
_DEGREES = rf"{_NUMBER} ?(?:°|deg(?:ree)?s?\b)"
_SPEED = re.compile(
    rf"{_NUMBER} ?({'|'.join(METRES)})[a-z]{{0,3}} ?(?:/|per |a |each ) ?s(?:ec(?:ond)?)?\b", re.IGNORECASE
)
_NEGATIVE = re.compile(rf"(?<![\w-])[-\u2212]{_DEGREES}(?!.*\b(?:left|right|\w*clockwise)\b)", re.IGNORECASE)
_BEARING = re.compile(
    rf" at (?:an? )?{_DEGREES}(?: angle)?(?: to)?(?: the| its| his| her)? (left|right)\b", re.IGNORECASE
)
_TURNING = re.compile(r"\b(?:turn|rotat|pivot|spin|look|veer)", re.IGNORECASE)


def restate_units(text: str) -> str:
    """Speeds go into metres a second, and a negative angle goes to the right."""
    text = _SPEED.sub(lambda found: f"{_parse(found[1]) * METRES[found[2].lower()]:.3f} m/s", text)
    return _NEGATIVE.sub(r"\1 degrees to the right", text)


def split_bearing(text: str) -> tuple[str, float | None]:
    """The text without its "at 30 degrees to the left", and that direction of travel."""
    if not (found := _BEARING.search(text)) or _TURNING.search(text[: found.start()]) or _parse(found[1]) > 180:
        return text, None
    return text[: found.start()] + text[found.end() :], _parse(found[1]) * (1 if found[2].lower() == "left" else -1)


def _parse(number: str) -> float:
    return float(number.replace(",", "."))
