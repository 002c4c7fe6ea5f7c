"""Draws labelled sentences from a grammar. grammar.toml explains the notation."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from ...models.language.tagger import Tag
from ...models.language.words import split_words

_TOKEN = re.compile(r"\[[A-Z_]+:|[0-9.]+\*|<\w+>|\{[^}]+\}|[()\[\]|]|[^\s()\[\]|<{]+")
_SIDED = ("side", "turn_side", "direction")

Inflect = Callable[[str, str], str]  # from a verb and the name of a form


@dataclass
class Sentence:
    words: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    values: dict[str, set[float]] = field(default_factory=dict)  # all that each field was given
    form: str = "base"  # of the next verb


@dataclass(frozen=True)
class Choice:
    options: list[list["Choice | str"]]
    cumulative_weights: list[float]
    label: str  # a tag's name, MIRROR or nothing


class Grammar:
    def __init__(self, rules: Mapping[str, str], inflect: Inflect) -> None:
        self._rules = {name: _parse(iter(_TOKEN.findall(rule))) for name, rule in rules.items()}
        self._inflect = inflect

    def draw(self, rng: random.Random) -> Sentence:
        sentence = Sentence()
        self._expand(self._rules["text"], sentence, rng, Tag.FIRST, False)
        return sentence

    def _expand(self, choice: Choice, sentence: Sentence, rng: random.Random, tag: Tag, is_mirrored: bool) -> None:
        if choice.label == "MIRROR":
            is_mirrored = rng.random() < 0.5
        elif choice.label and tag != Tag.EXCLUDED:
            tag = Tag[choice.label]
        for item in rng.choices(choice.options, cum_weights=choice.cumulative_weights)[0]:
            if isinstance(item, Choice):
                self._expand(item, sentence, rng, tag, is_mirrored)
            elif item[0] == "<":
                twin = self._rules.get(f"{item[1:-1]}_mirrored") if is_mirrored else None
                self._expand(twin or self._rules[item[1:-1]], sentence, rng, tag, is_mirrored)
            elif item[0] == "{":
                name, value = item[1:-1].split("=")
                if name == "form":
                    sentence.form = value
                elif tag != Tag.EXCLUDED:
                    sign = -1 if is_mirrored and name in _SIDED and value != "180" else 1
                    sentence.values.setdefault(name, set()).add(sign * float(value))
            else:
                words = split_words(self._inflect(item[:-1], sentence.form) if item[-1] == "~" else item)
                sentence.words += [word.key for word in words]
                sentence.tags += [tag] * len(words)


def _parse(tokens: Iterator[str], label: str = "") -> Choice:
    """Up to the closing bracket."""
    options: list[list[Choice | str]] = [[]]
    weights = [1.0]
    for token in tokens:
        if token in (")", "]"):
            break
        if token == "|":
            options.append([])
            weights.append(1.0)
        elif token[-1] == "*":
            weights[-1] = float(token[:-1])
        elif token[0] in "([":
            options[-1].append(_parse(tokens, "DROPPED" if token == "[" else token[1:-1]))
        else:
            options[-1].append(token)
    return Choice(options, list(accumulate(weights)), label)
