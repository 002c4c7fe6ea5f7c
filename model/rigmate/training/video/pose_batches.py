"""Batches of new renders. Other processes draw the scenes. The training device keeps and renders them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader

from ...models.video.patches import Patches
from ...network.dinov2 import PATCH
from ...network.tensors import concatenate, map_tensors, tensors_in, to_device
from ..loader import limit_threads
from .rendering import Labels, render
from .scenes import Scenes, SceneSource

T = TypeVar("T")

# Renders are sorted by their patches into batches of these sizes, so that little is padding and a GPU meets few shapes.
SIZES = (72, 88, 112, 152)


@dataclass(frozen=True)
class PoseRecipe:
    batch_size: int
    new_scenes: int  # for each round, which has two batches of each size
    kept_scenes: int  # of 0.5 MB each
    workers: int


ON_A_CPU, ON_A_GPU = PoseRecipe(16, 2, 400, 0), PoseRecipe(512, 32, 4000, 8)


@dataclass(frozen=True)
class PoseBatch:
    patches: Patches
    labels: Labels


def draw_pose_batches(source: SceneSource, recipe: PoseRecipe, device: torch.device, seed: int) -> Iterator[PoseBatch]:
    seeds = count(seed << 20)
    fresh = DataLoader(source, None, sampler=seeds, num_workers=recipe.workers, worker_init_fn=limit_threads)
    for kept in _keep_latest((to_device(each, device) for each in fresh), recipe.kept_scenes):
        drawn = torch.randint(len(kept.kinds), (len(SIZES), recipe.batch_size), device=device)
        renders = concatenate([render(_select(kept, numbers)) for numbers in drawn])
        sizes = F.max_pool2d(renders.masks[:, None].half(), PATCH).sum((1, 2, 3))
        classes = [_select(renders, rows) for rows in sizes.argsort().view(len(SIZES), -1)]
        for is_mirrored, number in product((False, True), torch.randperm(len(SIZES)).tolist()):
            own = classes[number].mirror() if is_mirrored else classes[number]  # rendering costs as much as learning
            yield PoseBatch(Patches.cut(own.pictures, own.masks, SIZES[number]), own.labels)


def _keep_latest(deliveries: Iterator[Scenes], most: int) -> Iterator[Scenes]:
    """After each delivery, all that are kept. The newest take the places of the oldest."""
    kept, added = None, 0
    for new in deliveries:
        kept = kept or map_tensors(lambda tensor: tensor.new_empty(most, *tensor.shape[1:]), new)
        places = torch.arange(added, added := added + len(new.kinds), device=new.kinds.device) % most
        for shelf, tensor in zip(tensors_in(kept), tensors_in(new), strict=True):
            shelf[places] = tensor
        yield _select(kept, slice(added))


def _select(nest: T, rows: Tensor | slice) -> T:
    return map_tensors(lambda tensor: tensor[rows], nest)
