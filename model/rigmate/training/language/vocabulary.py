"""Completes grammar.toml with verb forms, the catalogue's phrases and the text encoder's words."""

import re
import tomllib
from collections.abc import Collection
from functools import cache, partial
from importlib.resources import files

from ..data.catalogue import Catalogue
from .grammar import Grammar

_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


def load_grammar(vocabulary: Collection[str]) -> Grammar:
    """Thousands of arbitrary words from `vocabulary` teach the reader to keep a word that it does not know."""
    table = tomllib.loads((files("rigmate.training.language") / "grammar.toml").read_text(encoding="utf-8"))
    has_field = re.compile(table["has_field"])
    irregular = {base: forms for base, *forms in map(str.split, table["irregular"].split(","))}
    inflect = cache(partial(_inflect, irregular))
    known = {word for word in vocabulary if re.fullmatch("[a-z]{3,}", word)}
    # A word that the grammar uses has its part there.
    words = sorted(known - set(re.findall("[a-z]+", " ".join(table["rules"].values()))))
    words = [word for word in words if word.endswith("ly") or not has_field.search(word)]
    lists = {
        "any_word": [word for word in words if not word.endswith(("ly", "ing"))],
        "any_noun": [word for word in words if inflect(word, "s") in known],
        "any_verb": [f"{word}~" for word in words if {inflect(word, "ing"), inflect(word, "ed")} <= known],
        "any_adverb": [word for word in words if word.endswith("ly") and word[:-2] in known],
        "catalogue_phrase": [phrase for phrase in _list_phrases() if not has_field.search(phrase)],
    }
    return Grammar(table["rules"] | {name: "|".join(options) for name, options in lists.items()}, inflect)


def _list_phrases() -> list[str]:
    """The catalogue's "sit|sits|sitting down" is the grammar's "sit~ down"."""
    phrases = (phrase for action in Catalogue().actions.values() for phrase in action.phrases)
    return sorted({re.sub(r"\|\S+", "~", phrase.lower()) for phrase in phrases})


def _inflect(irregular: dict[str, list[str]], verb: str, form: str) -> str:
    if form == "base":
        return verb
    softened = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
    if form == "s":
        return "has" if verb == "have" else softened + ("es" if re.search("(s|sh|ch|x|z|o)$", verb) else "s")
    if verb in irregular:
        return irregular[verb][form == "ed"]
    if _SHORT_SYLLABLE.fullmatch(verb):
        return verb + verb[-1] + form
    return softened.removesuffix("e") + form if form == "ed" else re.sub(r"(?<![eo])e$", "", verb) + form
