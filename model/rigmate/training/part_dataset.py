"""Examples for the part-token autoencoder: windows on one body, and the same motion on another."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..anatomy.body import Body
from ..anatomy.groups import groups_of
from ..models import features
from ..models.builtin.activations import bone_likeness
from ..models.part_codec import WINDOW, build_of
from ..network.part_vqvae import Build
from ..retargeting.direct import retarget
from ..retargeting.matching import Matching
from .augment.skeleton import reshaped
from .data.body_groups import choose, shares_of, sort_into_kinds
from .data.corpus import Corpus
from .data.windows import cut_window

CLIPS_PER_BATCH, WINDOWS_PER_CLIP = 4, 2
RESHAPE_CHANCE = 0.6
OTHER_BODY_CHANCE = 0.35
LABEL_DROPOUT = 0.08
FURTHEST = 12.0


@dataclass(frozen=True)
class Side:
    body: Body
    build: Build
    windows: Tensor  # (N, F, B, channels)

    @classmethod
    def of(cls, body: Body, windows: list[np.ndarray], rng: Generator) -> "Side":
        """Some bones lose their labels, so that the network also learns to tell a bone by its place."""
        build, kept = build_of(body), torch.tensor(rng.random((len(body), 1)) > LABEL_DROPOUT)
        build = replace(build, tree=replace(build.tree, labels=build.tree.labels * kept))
        frames = torch.tensor(np.concatenate(windows), dtype=torch.float32).clamp(-FURTHEST, FURTHEST)
        return cls(body, build, frames.unflatten(0, (-1, WINDOW)))

    @property
    def groups(self) -> Tensor:
        return torch.from_numpy(groups_of(self.body)).long()


class PartExamples:
    """No clip exists on two builds of body, so across builds the answer to learn is that of direct transfer."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, kinds = corpus, sort_into_kinds(corpus.clips, corpus.actions)
        self._kinds, self._shares = list(kinds.values()), (np.array(shares_of(kinds)) ** 0.8).tolist()

    def draw(self, rng: Generator) -> tuple[Side, Side]:
        kind, windows = choose(self._kinds, self._shares, rng), list[np.ndarray]()
        source = _varied(kind.draw_body(rng), rng)
        while len(windows) < CLIPS_PER_BATCH:
            clips = kind.by_action[choose(list(kind.by_action), kind.action_weights, rng)]
            clip = clips[rng.integers(len(clips))]
            window = cut_window(clip, self._corpus.actions[clip.action], WINDOWS_PER_CLIP * WINDOW, True, rng)
            body = clip.body
            if rng.random() < 0.5:
                window, body = features.mirrored(window), body.mirrored()
            windows.append(window if body is source else retarget(window, body, source))
        given = Side.of(source, windows, rng)
        if rng.random() > OTHER_BODY_CHANCE:
            return given, given
        target = _varied(choose(self._kinds, self._shares, rng).draw_body(rng), rng)
        matching = Matching.by_anatomy(source, target).completed(lambda: bone_likeness(source, target))
        return given, Side.of(target, [retarget(each, source, target, matching) for each in windows], rng)


def _varied(body: Body, rng: Generator) -> Body:
    return reshaped(body, rng) if rng.random() < RESHAPE_CHANCE else body
