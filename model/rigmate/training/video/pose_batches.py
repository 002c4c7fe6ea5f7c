"""Renders with a rig to find in each: the character's own or, as in real use, another of its kind."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...anatomy.body import Body, Part
from ...core.arrays import Floats, Ints
from ...models.video.kinds import KINDS
from ...models.video.limb_pairs import find_pairs, find_twins
from ...models.video.pose_inputs import count_joint_tokens, describe_joints, to_joints, to_pictures
from ...models.video.skin_features import measure_skin_features
from ...network.dinov2 import Dinov2
from ...network.pose_network import Joints, Pictures
from ..augment.skeleton import reshape_body
from ..data.body_groups import choose
from .render_store import Render
from .renders import SHARES, Renderer

OWN_RIG_CHANCE, CHARACTER_CHANCE, MESH_CHANCE = 0.3, 0.3, 0.6
INVENTED_RIGS = 300  # shared out among the kinds
SIZE_CLASSES = 4  # a batch takes pictures with like numbers of patches, so that little is padding
MOST_PAIRS = 6


@dataclass(frozen=True, eq=False)
class Rig:
    body: Body
    described: Tensor
    skin: Tensor | None
    twins: Ints
    pairs: Ints  # (B,) the number of each bone's pair of limbs, from 1; else 0

    @classmethod
    def of(cls, body: Body, skin: Tensor | None = None) -> "Rig":
        pairs = find_pairs(body)[: MOST_PAIRS - 1]
        return cls(body, describe_joints(body), skin, find_twins(body), (1 + np.arange(len(pairs))) @ pairs)


@dataclass(frozen=True)
class PoseBatch:
    pictures: Pictures
    joints: Joints
    kinds: Tensor  # (N,)
    tips: Tensor  # (N, J, 3)
    facings: Tensor  # (N, J, 3)
    is_found: Tensor  # (N, J) the subject has such a joint
    is_absent: Tensor  # (N, J) it has no such limb or tail
    twins: Tensor  # (N, J)
    pairs: Tensor  # (N, J)
    camera: Tensor  # (N, 6) up and heading


class PoseBatches:
    def __init__(self, renderer: Renderer, encoder: Dinov2, seed: int = 0) -> None:
        self.renderer, self.renders, rng = renderer, defaultdict[str, list[Render]](list), np.random.default_rng(seed)
        self.invented = {
            kind: [
                Rig.of(reshape_body(body, rng) if rng.random() < 0.7 else body)
                for body in (renderer.groups[kind].draw_body(rng) for _ in range(8 + int(INVENTED_RIGS * SHARES[kind])))
            ]
            for kind in renderer.by_kind
        }
        skins = {number: renderer.characters[number].skin for each in renderer.by_kind.values() for number in each}
        self.own = {number: Rig.of(skin.body, measure_skin_features(encoder, skin)) for number, skin in skins.items()}

    def add(self, renders: Iterable[Render]) -> None:
        for render in renders:
            self.renders[self.renderer.characters[render.labels.character].group].append(render)

    def draw(self, size: int, rng: Generator, device: torch.device) -> PoseBatch:
        kind = choose(list(self.renders), [len(each) for each in self.renders.values()], rng)
        drawn = [
            self.renders[kind][number] for number in rng.integers(len(self.renders[kind]), size=SIZE_CLASSES * size)
        ]
        drawn = sorted(drawn, key=lambda render: len(render.patches.places))[size * rng.integers(SIZE_CLASSES) :][:size]
        rigs = [self._draw_rig(kind, render, rng) for render in drawn]
        return self.collate(drawn, rigs, (rng.random(size) < MESH_CHANCE).tolist(), device)

    def collate(
        self, renders: Sequence[Render], rigs: Sequence[Rig], have_mesh: Sequence[bool], device: torch.device
    ) -> PoseBatch:
        shape = len(rigs), count_joint_tokens(max(len(rig.body) for rig in rigs))
        (tips, facings), flags = np.zeros((2, *shape, 3), np.float32), np.zeros((2, *shape), bool)
        twins, pairs = np.tile(np.arange(shape[1]), (shape[0], 1)), np.zeros(shape, int)
        characters = [self.renderer.characters[render.labels.character] for render in renders]
        for row, (render, rig, character) in enumerate(zip(renders, rigs, characters, strict=True)):
            (heads, ends, is_absent), labels, own = (
                match_tips(character.skin.body, rig.body),
                render.labels,
                len(rig.body),
            )
            tips[row, :own], facings[row, :own] = (
                heads @ labels.heads + ends @ labels.tips,
                (heads + ends) @ labels.facings,
            )
            flags[:, row, :own], twins[row, :own], pairs[row, :own] = (ends.any(1), is_absent), rig.twins, rig.pairs
        skins = [rig.skin if has_mesh else None for rig, has_mesh in zip(rigs, have_mesh, strict=True)]
        camera = np.array([[*render.labels.up, *render.labels.heading] for render in renders], np.float32)
        kinds = [KINDS.index(each.group) for each in characters]
        labelled = kinds, tips, facings, *flags, twins, pairs, camera
        return PoseBatch(
            to_pictures([render.patches for render in renders], device),
            to_joints([rig.described for rig in rigs], skins, device),
            *(torch.tensor(each, device=device) for each in labelled),
        )

    def _draw_rig(self, kind: str, render: Render, rng: Generator) -> Rig:
        if (chance := rng.random()) < OWN_RIG_CHANCE:
            return self.own[render.labels.character]
        if chance < OWN_RIG_CHANCE + CHARACTER_CHANCE:
            return self.own[rng.choice(self.renderer.by_kind[kind])]
        return self.invented[kind][rng.integers(len(self.invented[kind]))]


@cache
def match_tips(subject: Body, rig: Body) -> tuple[Floats, Floats, np.ndarray]:
    """The shares (rig's bones, subject's bones) of the subject's heads and tips that give the rig's tips on it.

    And which of the rig's bones are in a limb or a tail that the subject lacks.
    """
    (heads, tips), is_absent = np.zeros((2, len(rig), len(subject)), np.float32), np.zeros(len(rig), bool)
    for chain in rig.chains:
        own, theirs = list(chain.bones), np.array(subject.bones_of(chain.part, chain.side, chain.rank), int)
        if not len(theirs):
            limb = Part.ARM if chain.part in (Part.COLLAR, Part.HAND) else chain.part
            is_absent[own] = limb in (Part.ARM, Part.TAIL) and not subject.bones_of(limb, chain.side, chain.rank)
        elif len(own) == len(theirs):
            tips[own, theirs] = 1
        else:
            along = np.interp(rig.spans[own, 1], [0, *subject.spans[theirs, 1]], np.arange(len(theirs) + 1))
            numbers = np.ceil(along - 1e-6).clip(1).astype(int) - 1
            tips[own, theirs[numbers]], heads[own, theirs[numbers]] = along - numbers, 1 - along + numbers
    return heads, tips, is_absent
