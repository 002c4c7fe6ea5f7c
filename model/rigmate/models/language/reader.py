"""Reads one step of a prompt with the trained tagger."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from ...core.errors import ModelError
from ..tensor_file import DamagedFileError, read_tensors, write_tensors
from .reading import Reading
from .tagger import FIELDS, Tag, Tagger, WordVectors, embed_words
from .units import restate_units, split_bearing
from .words import Word, is_foreign, join_words, parse_number, split_words

WEIGHTS = Path(__file__).with_name("reader.safetensors")
FORMAT = "1"
# Below these, a field stays unset and a word stays in the action: a false field is worse than a missed one.
FIELD_CONFIDENCE = 0.75
TAG_CONFIDENCE = 0.6
MAX_WORDS = 150  # that are tagged; any more stay in the last action
MAX_COUNT = 100
MAX_DEGREES = 3600
MAX_SPEED = 200  # metres a second
SPEED_UNITS = {Tag.METRES_PER_SECOND: 1.0, Tag.KILOMETRES_PER_HOUR: 1 / 3.6, Tag.MILES_PER_HOUR: 0.44704}

_NEGATION = re.compile(r"n'?t\b|\b(?:no|not|cannot|never|without|avoid\w*|instead|rather|refus\w+)\b")


class Reader:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger.eval()

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        try:
            file = read_tensors(path)
        except (OSError, DamagedFileError) as error:
            raise ModelError(f"The prompt reader {path} cannot be read ({error}). Install Rigmate again.") from error
        if (found := file.metadata.get("format")) != FORMAT:
            raise ModelError(f"The prompt reader {path} has format {found}, not {FORMAT}. Install Rigmate again.")
        tagger = Tagger()
        tagger.load_state_dict(file.tensors)
        return cls(tagger)

    def save(self, path: Path) -> None:
        tensors = {name: tensor.half() for name, tensor in self._tagger.state_dict().items()}
        write_tensors(path, tensors, {"format": FORMAT})

    @torch.no_grad()
    def read(self, text: str, word_vectors: WordVectors) -> Reading:
        """`word_vectors` must be those of all-mpnet-base-v2, on which the tagger was trained."""
        text, bearing = split_bearing(restate_units(text))
        words = split_words(text)
        if all(is_foreign(word.key) or not word.key[-1].isalnum() for word in words):
            return Reading(_join_phrases(text, words))
        keys = [word.key for word in words[:MAX_WORDS]]
        tag_logits, field_logits = self._tagger(embed_words(keys, word_vectors)[None])
        tags = _choose_tags(tag_logits[0])
        tags += [Tag.SECOND if Tag.SECOND in tags else Tag.FIRST] * (len(words) - len(tags))
        if not _NEGATION.search(" ".join(keys)):  # the pieces of a rare word, such as "nocks", can look like one
            tags = [Tag.FIRST if tag == Tag.EXCLUDED else tag for tag in tags]
        first, second, excluded = (
            [word for word, tag in zip(words, tags, strict=True) if tag == wanted]
            for wanted in (Tag.FIRST, Tag.SECOND, Tag.EXCLUDED)
        )
        actions = _join_phrases(text, first, second)
        fields = _choose_fields(field_logits) | _parse_numbers(words, tags)
        fields |= {} if bearing is None else {"direction": bearing}
        if len(actions) < 2:
            fields.pop("is_simultaneous", None)
        return Reading(actions, excluded=join_words(text, excluded), **fields)


def _join_phrases(text: str, *phrases: list[Word]) -> tuple[str, ...]:
    return tuple(filter(None, (join_words(text, words) for words in phrases)))


def _choose_tags(logits: Tensor) -> list[Tag]:
    """The kept words are cut in two at the likeliest place, so that the actions do not interleave."""
    confidence, others = logits.softmax(-1)[:, Tag.DROPPED :].max(-1)
    is_kept = confidence < TAG_CONFIDENCE
    gains = ((logits[:, Tag.FIRST] - logits[:, Tag.SECOND]) * is_kept).cumsum(0)
    is_second = torch.arange(len(logits)) > gains.argmax()
    return [Tag(tag) for tag in torch.where(is_kept, is_second.long(), others + Tag.DROPPED).tolist()]


def _choose_fields(logits: dict[str, Tensor]) -> dict[str, Any]:
    best = {name: each[0].softmax(-1).max(-1) for name, each in logits.items()}
    return {name: FIELDS[name][int(index)] for name, (chance, index) in best.items() if chance >= FIELD_CONFIDENCE}


def _parse_numbers(words: list[Word], tags: list[Tag]) -> dict[str, Any]:
    """The first number of each kind that is in range."""
    fields: dict[str, Any] = {}
    for tag, run in groupby(zip(words, tags, strict=True), key=lambda pair: pair[1]):
        if tag < Tag.COUNT or (value := parse_number([word.key for word, _ in run])) is None:
            continue
        if tag == Tag.COUNT and value in range(1, MAX_COUNT + 1):
            fields.setdefault("count", int(value))
        elif tag == Tag.DEGREES and value <= MAX_DEGREES:
            fields.setdefault("turn", float(value))
        elif tag in SPEED_UNITS and value * SPEED_UNITS[tag] <= MAX_SPEED:
            fields.setdefault("speed", value * SPEED_UNITS[tag])
        else:
            fields["out_of_range"] = (*fields.get("out_of_range", ()), f"{value:g}")
    return fields
