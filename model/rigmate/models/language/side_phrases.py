"""Finds what a clause says goes on beside its action: a second activity, a held limb, or a prop in the hands."""

import re
from enum import Enum

_OWNER = r"(?:his|her|its|their|the|both)"
_PARTICIPLE = re.compile(
    r"(?!\w*thing|during|morning|evening|lightning|building|ceiling|railing|opening)[a-z]*[aeiouy][a-z]*ing",
    re.IGNORECASE,
)
_VERB = re.compile(r"[a-z]{2,}[^sui\W]s|[a-z]*[aeiouy][a-z]*ing", re.IGNORECASE)
# After these, an -ing word is a noun, an adjective or the main verb.
_BINDING = re.compile(
    rf"an?|{_OWNER}|is|are|was|keeps?|starts?|stops?|begins?|goes|after|before|from|of|by|for|with|without|to|into|like"
    r"|in|on|at|not|no|(?:keep|start|stopp)ing",
    re.IGNORECASE,
)
_LIMB = re.compile(
    rf"(?:,? with|,) ((?:{_OWNER} )?(?:arms|hands|head|tail)(?: (?!and\b|while\b)\w+){{1,5}})\.?$", re.IGNORECASE
)


class Grip(Enum):
    """Each value is the action whose arms show it."""

    GUN = "aim"
    LOAD = "walk carrying"
    ONE_HAND = "hold"


_PROPS = {
    Grip.GUN: "gun|rifle|pistol|shotgun|handgun|revolver|blaster|crossbow|firearm|weapon",
    Grip.LOAD: "box|crate|barrel|package|parcel|tray|load|basket|boulder|rock|log|baby|object",
    Grip.ONE_HAND: "torch|lantern|flashlight|candle|sword|shield|knife|dagger|axe|spear|staff|cup|mug|glass|umbrella",
}
_PROP = "|".join(_PROPS.values())
_HELD = re.compile(
    rf"(?:,| and| while)? (?:with it|(?:with|holding|carrying|wielding) (?:(?:an?|{_OWNER}) "
    rf"(?:[\w-]+ ){{0,2}}?)?({_PROP}))\b"
    rf"(?: and (?:an? )?(?:{_PROP})\b)?(?: (?:drawn|raised|ready|at the ready|in (?:\w+ )?(?:hands?|arms)))?",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    rf"^({_PROPS[Grip.GUN]}|aim|torch|lantern) (?=\w)| ({_PROPS[Grip.GUN]}|aim|aiming|torch|lantern)$", re.IGNORECASE
)


def is_prop(words: str) -> bool:
    return bool(re.fullmatch(_PROP, words.strip(), re.IGNORECASE))


def split_prop(text: str) -> tuple[str, str, Grip] | None:
    """The text without the words about a held prop, those words, and how it is held."""
    if not (found := _HELD.search(text) or _LABELLED.search(text)):  # the second as in "rifle walk"
        return None
    noun = next(filter(None, found.groups()), "").lower()
    usual = Grip.GUN if noun.startswith("aim") else Grip.LOAD
    grip = next((grip for grip, nouns in _PROPS.items() if noun in nouns.split("|")), usual)
    return text[: found.start()] + text[found.end() :], found[0].strip(" ,"), grip


def split_participles(phrase: str) -> list[str]:
    """Before each -ing verb that follows another verb: "backs away growling", "looking about and wagging"."""
    words, parts = phrase.replace(",", " ").split(), [list[str]()]
    for before, word in zip(["", *words], words, strict=False):
        if _PARTICIPLE.fullmatch(word) and not _BINDING.fullmatch(before) and any(map(_VERB.fullmatch, parts[-1])):
            parts[-1] = parts[-1][:-1] if before.lower() in ("and", "while") else parts[-1]
            parts.append([])
        parts[-1].append(word)
    return [" ".join(part) for part in parts] if len(parts) > 1 else [phrase]


def split_limb(phrase: str) -> tuple[str, str] | None:
    """The phrase without a closing "with its head low" or ", arms crossed", and those words."""
    found = _LIMB.search(phrase)
    return (phrase[: found.start()], found[1]) if found else None
