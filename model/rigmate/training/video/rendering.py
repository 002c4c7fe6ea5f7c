"""Renders scenes on the training device, each in one of its poses and by one of its cameras, with their labels."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from ...core.video import CUTOUT_PADDING, CUTOUT_SIZE
from ...models.video.kinds import KINDS
from ...network.pose_network import Joints
from ...network.tensors import map_tensors
from ..data.body_groups import PEOPLE
from .batch_rasteriser import rasterise
from .filming import film
from .painting import paint
from .random_settings import Dice
from .scenes import ARM_LEG_HEAD, Scenes

MESH_CHANCE, CROPPED_CHANCE, MOST_CROPPED = 0.75, 0.06, 0.5
LOST_CHANCE, LOOSE_CHANCE = 0.025, 0.08
CROPPED_SIDES = ((0.0, 1.0), (0.0, 1.0), (0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0))


@dataclass(frozen=True)
class Labels:
    """Of N pictures, in the camera's axes. Places run from -1 to 1 across each, and depths count from the hips."""

    joints: Joints  # of the rig that is sought
    kinds: Tensor  # (N,)
    tips: Tensor  # (N, J, 3)
    rotations: Tensor  # (N, J, 3, 3) from the neutral stance
    levers: Tensor  # (N, J, J, 3) which give the rig's own tips from those
    is_found: Tensor  # (N, J) the subject has such a joint
    is_absent: Tensor  # (N, J) it has no such limb or tail
    twins: Tensor  # (N, J)
    pairs: Tensor  # (N, J)
    up: Tensor  # (N, 3)
    heading: Tensor  # (N, 3)


@dataclass(frozen=True)
class Renders:
    pictures: Tensor  # (N, H, W, 3) bytes
    masks: Tensor  # (N, H, W)
    labels: Labels

    def mirror(self) -> "Renders":
        own = self.labels
        rows = torch.arange(len(own.kinds), device=own.kinds.device)[:, None]
        labels = replace(
            own,
            tips=_mirror(own.tips[rows, own.twins]),
            rotations=_mirror(_mirror(own.rotations[rows, own.twins].mT).mT),
            is_found=own.is_found[rows, own.twins],
            is_absent=own.is_absent[rows, own.twins],
            up=_mirror(own.up),
            heading=_mirror(own.heading),
        )
        return Renders(self.pictures.flip(2), self.masks.flip(2), labels)


def render(scenes: Scenes) -> Renders:
    dice = Dice(len(scenes.kinds), scenes.kinds.device)
    rows = torch.arange(dice.count, device=dice.device)
    axes = scenes.cameras[rows, dice.index(scenes.cameras.shape[1])]
    maps = axes[:, None] @ scenes.poses[rows, dice.index(scenes.poses.shape[1])]
    vertices, normals = _skin(scenes, maps)
    ends = _transform(maps[:, :, None], scenes.ends)
    distances = 2 * vertices.abs().amax((1, 2), keepdim=True) * dice.uniform(0.2, 2.2, 1, 1).exp()
    seen, is_real = _project(vertices, distances), scenes.weights[..., 0] > 0

    is_real &= ~_draw_lost_parts(scenes, dice)
    triangles = scenes.triangles.long()
    triangles *= is_real.gather(1, triangles.flatten(1)).view_as(triangles).all(-1, keepdim=True)

    # The edge of the frame may cut the subject off.
    outwards = dice.choice(CROPPED_SIDES)
    reaches = (seen[..., :2] * outwards[:, None]).sum(-1, keepdim=True)
    low, high = _measure_bounds(reaches, is_real)
    edges = high + (high - low) * torch.where(dice.chance(CROPPED_CHANCE, 1), -dice.uniform(0, MOST_CROPPED, 1), 1)
    low, high = _measure_bounds(seen[..., :2], is_real & (reaches[..., 0] <= edges))
    sides = (high - low).amax(1, keepdim=True) * (1 + CUTOUT_PADDING) * dice.normal(0, 0.035, 1).exp() + 1e-6
    slack = dice.chance(LOOSE_CHANCE, 1) * dice.uniform(0, 0.2, 1)
    shifts, sides = sides * (dice.normal(0, 0.012, 2) + slack * dice.uniform(-1, 1, 2)), sides * (1 + 2 * slack)
    middles = torch.cat([(low + high) / 2 + shifts, ends[:, 0, 1, 2:]], 1)

    points = ((seen - middles[:, None]) / sides[:, None] + 0.5) * CUTOUT_SIZE
    fragments = rasterise(points, triangles, CUTOUT_SIZE)
    colours = paint(fragments, scenes.surfaces, points, normals, scenes.kinds == KINDS.index(PEOPLE))
    lowest = points[..., 1].masked_fill(~is_real, -torch.inf).argmax(1, keepdim=True)
    marked = torch.cat([lowest, (dice.uniform(0, 1, 2) * is_real.sum(1, keepdim=True)).long()], 1)
    pictures, masks = film(fragments, colours, points[rows[:, None], marked.clamp(max=points.shape[1] - 1), :2])
    steps = ((torch.arange(CUTOUT_SIZE, device=dice.device) + 0.5) / CUTOUT_SIZE - 0.5) * sides
    across, down = ((middles[:, axis, None] + steps) * outwards[:, axis, None] for axis in (0, 1))
    masks &= across[:, None] <= (edges - down)[:, :, None]

    ends = 2 * (_project(ends.flatten(1, 2), distances) - middles[:, None]) / sides[:, None]
    return Renders(pictures, masks, _label(scenes, ends, maps, axes, dice))


def _skin(scenes: Scenes, maps: Tensor) -> tuple[Tensor, Tensor]:
    """The vertices and their normals."""
    count, bones = maps.shape[:2]
    numbers = (scenes.bones + bones * torch.arange(count, device=maps.device)[:, None, None]).flatten(0, 1)
    weights = scenes.weights.flatten(0, 1).float()
    blended = F.embedding_bag(numbers, maps.reshape(-1, 12), per_sample_weights=weights, mode="sum")
    blended = blended.view(count, -1, 3, 4)
    return _transform(blended, scenes.surfaces[..., :3]), (blended[..., :3] * scenes.normals[:, :, None]).sum(-1)


def _draw_lost_parts(scenes: Scenes, dice: Dice) -> Tensor:
    """(N, V): a segmenter may miss the hands, the lower legs or the head, if they are of another colour."""
    is_beyond = scenes.surfaces[..., ARM_LEG_HEAD] > dice.uniform(0.55, 0.95, 1, 3)
    is_lost = (is_beyond & dice.chance(LOST_CHANCE, 1, 3)).any(-1)
    return is_lost & (~is_lost & (scenes.weights[..., 0] > 0)).any(1, keepdim=True)


def _label(scenes: Scenes, ends: Tensor, maps: Tensor, axes: Tensor, dice: Dice) -> Labels:
    rows, numbers = torch.arange(dice.count, device=dice.device), dice.index(scenes.rigs.rest.shape[1])
    rigs = map_tensors(lambda tensor: tensor[rows, numbers], scenes.rigs)
    return Labels(
        Joints(rigs.rest.float(), rigs.skin.float() * dice.chance(MESH_CHANCE, 1, 1), ~rigs.rest.any(-1)),
        scenes.kinds,
        rigs.heads @ ends[:, ::2] + rigs.tips @ ends[:, 1::2],
        ((rigs.heads + rigs.tips) @ maps[..., :3].flatten(2)).unflatten(2, (3, 3)),
        rigs.levers,
        rigs.tips.any(-1),
        rigs.is_absent,
        rigs.twins,
        rigs.pairs,
        axes[..., 1],
        axes[..., 2],
    )


def _mirror(vectors: Tensor) -> Tensor:
    return torch.cat([-vectors[..., :1], vectors[..., 1:]], -1)


def _transform(maps: Tensor, points: Tensor) -> Tensor:
    return (maps[..., :3] * points[..., None, :]).sum(-1) + maps[..., 3]


def _project(points: Tensor, distances: Tensor) -> Tensor:
    """As `Camera.project` does."""
    scales = distances / (distances + points[..., 2:]).maximum(0.1 * distances)
    return torch.cat([points[..., :2] * scales, points[..., 2:]], -1)


def _measure_bounds(values: Tensor, is_counted: Tensor) -> tuple[Tensor, Tensor]:
    is_left_out = ~is_counted[..., None]
    return values.masked_fill(is_left_out, torch.inf).amin(1), values.masked_fill(is_left_out, -torch.inf).amax(1)
