"""Compares words whatever their regular endings."""

import re

_ENDING = re.compile(r"|e|e?s|.?ed|.?ing|ly")


def stem_words(name: str) -> list[str]:
    """Of a name such as "shoot a bow", without its articles."""
    words = re.findall(r"[a-z]+", name)
    return [re.sub("(e|(?<!s)s)$", "", word) for word in words if word not in ("a", "an", "the")]


def list_stems(phrase: str) -> set[str]:
    """All that its words may be regular forms of."""
    words = re.findall(r"[a-z]+", phrase)
    cut = {word[: len(word) - cut] for word in words for cut in range(5) if _ENDING.fullmatch(word[len(word) - cut :])}
    return cut | {f"{word[:-3]}y" for word in words if word.endswith(("ies", "ied"))}
