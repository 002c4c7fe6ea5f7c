"""The labels of labels.toml, and the texts that are drawn for them."""

import random
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from ...anatomy.fingers import Shape
from ...core.arrays import Ints
from ..data.catalogue import Catalogue

SHAPES = list(Shape)
MOMENTS = ("fastest", "lowest")
NAMED, ENDED, CLUTTERED, OWN_PHRASE = 0.6, 0.15, 0.4, 0.2  # the shares of texts
JOINED, BASES = 0.25, ("walk", "idle", "sit down", "turn", "jump", "look around")  # as in "walks and waves"
WORD_DROPOUT = 0.1


@dataclass(frozen=True)
class Label:
    """The fields are explained in labels.toml."""

    both: str = ""
    acting: str = Shape.RELAXED
    other: str = Shape.RELAXED
    raised: bool = False
    at: str = ""
    then: str = ""
    words: str = ""
    actions: str = ""
    phrases: Sequence[str] = ()
    endings: Sequence[str] = ()

    def to_table(self) -> Ints:
        """Shapes by whether the hand acts, is raised, has been fastest and has been lowest."""
        table = np.zeros((2, 2, 2, 2), int)
        for acts, is_raised, *is_past in np.ndindex(table.shape):
            shape = self.both or (self.acting if acts else self.other)
            if self.at and is_past[MOMENTS.index(self.at)] and (acts or self.both):
                shape = self.then
            table[acts, is_raised, *is_past] = SHAPES.index(Shape(shape if is_raised or not self.raised else "relaxed"))
        return table


@dataclass(frozen=True)
class Text:
    phrase: str
    action: str | None  # as far as the network is told
    label: int


class Labels:
    """Label 0 is the relaxed hand."""

    def __init__(self) -> None:
        table = tomllib.loads((files("rigmate.training.hands") / "labels.toml").read_text(encoding="utf-8"))
        self.labels = [Label(), *(Label(**entry) for entry in table["label"])]
        self.scenery: list[str] = table["scenery"]
        self.tables = np.stack([label.to_table() for label in self.labels])

    def find(self, action: str, phrase: str = "") -> int:
        by_words = (at for at, each in enumerate(self.labels) if each.words and re.search(each.words, phrase))
        by_action = (at for at, each in enumerate(self.labels) if each.actions and re.search(each.actions, action))
        return next(by_words, 0) or next(by_action, 0)

    def draw_texts(self, actions: Sequence[str], count: int, rng: random.Random) -> list[list[Text]]:
        """So many for each action."""
        catalogue = Catalogue()
        wordings = {action: catalogue.wordings(catalogue.named(action)) for action in actions}
        clutter = sorted({word for each in wordings.values() for wording in each for word in wording.split()})
        phrases = [label.phrases for label in self.labels if label.phrases]
        bases = [wording for action in BASES for wording in catalogue.wordings(catalogue.named(action))]
        endings = [ending for label in self.labels for ending in label.endings] + self.scenery

        def draw(action: str) -> Text:
            phrase, is_named = rng.choice(wordings[action]), rng.random() < NAMED
            if rng.random() < OWN_PHRASE:
                phrase = rng.choice(rng.choice(phrases))
            elif rng.random() < ENDED:
                phrase += f" {rng.choice(endings)}"
            if is_named:  # the action was understood, whatever else the prompt says or lacks
                phrase = " ".join(word for word in phrase.split() if rng.random() > WORD_DROPOUT)
                phrase = " ".join([phrase, *rng.sample(clutter, rng.randint(1, 4) * (rng.random() < CLUTTERED))])
            elif rng.random() < JOINED:
                phrase = f"{rng.choice(bases)} and {phrase}"
            return Text(phrase, action if is_named else None, self.find(action, phrase))

        return [[draw(action) for _ in range(count)] for action in actions]
