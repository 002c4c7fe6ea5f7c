"""Examples for the part-token autoencoder: windows on one body, and the same motion on another."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...anatomy.body import Body
from ...anatomy.groups import groups_of
from ...models import features
from ...models.builtin.activations import compare_bones
from ...models.parts.codec import FURTHEST, WINDOW, describe_body
from ...network.part_vqvae import PartSkeleton
from ...retargeting.direct import retarget_features
from ...retargeting.matching import Matching
from ..augment.skeleton import reshape_body
from ..data.body_groups import choose, group_by_body, shares_of
from ..data.corpus import Corpus
from ..shards import Piece

CLIPS_PER_BATCH, WINDOWS_PER_CLIP = 4, 2
RESHAPE_CHANCE = 0.6
OTHER_BODY_CHANCE = 0.35
LABEL_DROPOUT = 0.08


@dataclass(frozen=True)
class BodyWindows:
    body: Body
    skeleton: PartSkeleton
    windows: Tensor  # (N, F, B, channels)

    @classmethod
    def of(cls, body: Body, windows: list[np.ndarray], rng: Generator) -> "BodyWindows":
        """Some bones lose their labels, so that the network also learns to tell a bone by its place."""
        skeleton, kept = describe_body(body), torch.tensor(rng.random((len(body), 1)) > LABEL_DROPOUT)
        skeleton = replace(skeleton, tree=replace(skeleton.tree, labels=skeleton.tree.labels * kept))
        frames = torch.tensor(np.concatenate(windows), dtype=torch.float32).clamp(-FURTHEST, FURTHEST)
        return cls(body, skeleton, frames.unflatten(0, (-1, WINDOW)))

    @property
    def groups(self) -> Tensor:
        return torch.from_numpy(groups_of(self.body)).long()


class PartExamples:
    """No clip exists on two builds of body, so across builds the answer to learn is that of direct transfer."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, body_groups = corpus, group_by_body(corpus.clips, corpus.actions)
        self._body_groups, self._shares = list(body_groups.values()), (np.array(shares_of(body_groups)) ** 0.8).tolist()

    def draw(self, rng: Generator) -> tuple[BodyWindows, BodyWindows]:
        body_group, windows = choose(self._body_groups, self._shares, rng), list[np.ndarray]()
        source = _vary(body_group.draw_body(rng), rng)
        while len(windows) < CLIPS_PER_BATCH:
            clips = body_group.by_action[choose(list(body_group.by_action), body_group.action_weights, rng)]
            clip = clips[rng.integers(len(clips))]
            piece = Piece.of(clip, self._corpus.actions[clip.action])
            window = piece.cut(WINDOWS_PER_CLIP * WINDOW, None, rng, is_aligned=False).astype(float)
            body = clip.body
            if rng.random() < 0.5:
                window, body = features.mirror(window), body.mirror()
            windows.append(window if body is source else retarget_features(window, body, source))
        given = BodyWindows.of(source, windows, rng)
        if rng.random() > OTHER_BODY_CHANCE:
            return given, given
        target = _vary(choose(self._body_groups, self._shares, rng).draw_body(rng), rng)
        matching = Matching.by_anatomy(source, target).complete(lambda: compare_bones(source, target))
        return given, BodyWindows.of(
            target, [retarget_features(each, source, target, matching) for each in windows], rng
        )


def _vary(body: Body, rng: Generator) -> Body:
    return reshape_body(body, rng) if rng.random() < RESHAPE_CHANCE else body
