"""What a joint's name hints at. Geometry decides; names only tip the balance."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words(name: str) -> set[str]:
    """`mixamorig:LeftUpLeg` has the words left, up and leg."""
    return {word.lower() for word in _WORD.findall(name.rpartition(":")[2])}


def side(name: str) -> int:
    """1 for left, -1 for right, 0 for neither."""
    found = words(name)
    return bool(found & {"l", "left"}) - bool(found & {"r", "right"})


def is_head(name: str) -> bool:
    found = words(name)
    return "head" in found and not found & {"top", "end", "tip", "nub"}


def is_tail(name: str) -> bool:
    return "tail" in words(name)


def bears_no_weight(name: str) -> bool:
    return bool(words(name) & {"wing", "fin", "flipper", "ear", "antenna"})


def is_dressing(name: str) -> bool:
    return bool(words(name) & {"skirt", "dress", "gown", "robe", "cape", "cloak", "coat", "cloth", "scarf", "hair"})


def is_control(name: str) -> bool:
    return bool(words(name) & {"ik", "pole"})
