"""All that is needed to render a figure many times, as tensors of one size. Worker processes draw these."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length
from ...core.rotations import rotate
from ...models.video.kinds import KINDS
from ...models.video.skin import Camera
from ...network.tensors import concatenate, map_tensors, pad_to
from ..augment.skeleton import reshape_body
from ..data.body_groups import PEOPLE, choose, group_by_body
from ..data.corpus import Corpus
from .figure_variation import vary_figure
from .figures import Figure, Subject
from .posing import draw_poses
from .target_rigs import MOST_BONES, TargetRigs
from .viewpoints import draw_angles

SHARES = dict(zip(KINDS, (0.42, 0.37, 0.085, 0.06, 0.02, 0.02, 0.015, 0.01), strict=True))
MOST_VERTICES, MOST_TRIANGLES, BONES_PER_VERTEX = 5120, 10240, 3
CLIPS, POSES_PER_CLIP, CAMERAS = 6, 8, 32
CARTOON_WEIGHT, BOXY_WEIGHT, BOXY_TRIANGLES = 0.16, 0.2, 450
TALLEST_ADULT, STOUTEST_ADULT = 2.2, 0.5  # hip heights; the second from front to back
ARM_LEG_HEAD = slice(9, 12)  # of a surface's channels
LIMB_PLACES = {Part.ARM: (0, 0, 1), Part.HAND: (0, 1, 0.3), Part.LEG: (1, 0, 1), Part.FOOT: (1, 1, 0.3)}


@dataclass(frozen=True)
class Scenes:
    """N figures in their neutral stance, each with poses, cameras and rigs to choose from."""

    kinds: Tensor  # (N,)
    surfaces: Tensor  # (N, V, 13) as `describe_surface` gives them; they begin with the vertex
    normals: Tensor  # (N, V, 3)
    bones: Tensor  # (N, V, BONES_PER_VERTEX)
    weights: Tensor  # (N, V, BONES_PER_VERTEX); zeros for padding
    triangles: Tensor  # (N, T, 3)
    ends: Tensor  # (N, B, 2, 3) each bone's head and tip
    poses: Tensor  # (N, poses, B, 3, 4) each bone's rotation and shift, about the figure's middle
    cameras: Tensor  # (N, CAMERAS, 3, 3) their axes
    rigs: TargetRigs  # (N, rigs, ...)


class SceneSource(Dataset[Scenes]):
    """Gives `count` scenes for each seed."""

    def __init__(self, corpus: Corpus, subjects: Sequence[Subject], count: int) -> None:
        self.groups, self.count = group_by_body(corpus.clips, corpus.actions), count
        self.by_kind: dict[str, list[Subject]] = defaultdict(list)
        for subject in (each for each in subjects if _fits(each.figure)):
            self.by_kind[subject.kind].append(subject)
        families = Counter(subject.family for subject in subjects)
        self.weights = {
            kind: np.array([_weigh(each) / families[each.family] ** 0.3 for each in own])
            for kind, own in self.by_kind.items()
        }

    def __getitem__(self, seed: int) -> Scenes:
        rng = np.random.default_rng(seed)
        return concatenate([self._draw(rng) for _ in range(self.count)])

    def find_typical_bodies(self) -> dict[str, Body]:
        """For each kind, of the subjects that are drawn most, the one whose chains are most like the others'."""
        bodies = {}
        for kind, subjects in self.by_kind.items():
            own, weights = [subject.figure.body for subject in subjects], self.weights[kind]
            chains = [{(c.part, c.side, c.rank, len(c.bones)) for c in body.chains} for body in own]
            overlaps = np.array([[len(one & other) for other in chains] for one in chains])
            bodies[kind] = own[int((overlaps @ weights * (weights > 0.3 * weights.max())).argmax())]
        return bodies

    def _draw(self, rng: Generator) -> Scenes:
        kind = choose(list(self.by_kind), [SHARES[kind] for kind in self.by_kind], rng)
        subject, other = (choose(self.by_kind[kind], self.weights[kind], rng) for _ in range(2))
        figure = vary_figure(subject.figure, [each.figure for each in self.by_kind[kind]], rng)
        figure, group = figure if _fits(figure) else subject.figure, self.groups[kind]
        body, invented = figure.body, reshape_body(group.draw_body(rng), rng)
        invented = invented if len(invented) <= MOST_BONES else other.figure.body
        rigs = (body, subject.skin_features), (other.figure.body, other.skin_features), (invented, None)

        clips = (group.draw_clip(body, rng) for _ in range(CLIPS))
        rotations = np.concatenate([draw_poses(clip, body, POSES_PER_CLIP, rng) for clip in clips])
        tips = body.forward_kinematics(rotations, np.zeros((len(rotations), 3))).tips
        shifts = tips - tips.mean(axis=1, keepdims=True) - rotate(rotations, body.tips)
        cameras = [Camera.orbit(np.zeros(3), 1, *draw_angles(kind, rng)).axes for _ in range(CAMERAS)]
        bones = np.argsort(-figure.weights, axis=1)[:, :BONES_PER_VERTEX]
        weights = np.take_along_axis(figure.weights, bones, 1)
        scene = Scenes(
            torch.tensor(KINDS.index(kind)),
            _pad(describe_surface(figure), MOST_VERTICES, torch.half),
            _pad(figure.normals, MOST_VERTICES, torch.half),
            _pad(bones, MOST_VERTICES, torch.uint8),
            _pad(weights / weights.sum(axis=1, keepdims=True), MOST_VERTICES, torch.half),
            _pad(figure.triangles, MOST_TRIANGLES, torch.int16),
            _pad(np.stack([body.heads, _find_tips(figure)], axis=1), MOST_BONES, torch.float),
            pad_to(torch.tensor(np.concatenate([rotations, shifts[..., None]], -1)).float(), MOST_BONES, 1),
            torch.tensor(np.array(cameras)).float(),
            concatenate([TargetRigs.of(rig, looks, body) for rig, looks in rigs]),
        )
        return map_tensors(lambda tensor: tensor[None], scene)


def describe_surface(figure: Figure) -> Floats:
    """For each vertex, what painting goes by.

    Its place (3), its colour (3), its place in the head's box (3), how far along an arm and a leg it is, how much of it
    is head or neck, and its height as a share of the hips'.
    """
    body, points, regions = figure.body, figure.vertices, np.zeros((len(figure.vertices), 3))
    for chain in body.chains:
        for bone in chain.bones:
            if chain.part in LIMB_PLACES:
                column, start, size = LIMB_PLACES[chain.part]
                along = (points - body.heads[bone]) @ body.vectors[bone] / (length(body.vectors[bone]) ** 2 + 1e-9)
                place = np.interp(along, (0, 1), body.spans[bone])
                regions[:, column] += figure.weights[:, bone] * (start + size * place)
            regions[:, 2] += figure.weights[:, bone] * (chain.part in (Part.NECK, Part.HEAD))
    head = points[figure.find_vertices(Part.HEAD)]
    low, high = np.percentile(head, (2, 98), axis=0) if len(head) else (np.full(3, 9.0), np.full(3, 10.0))
    in_head = ((2 * points - low - high) / (high - low + 1e-3)).clip(-9, 9)
    return np.column_stack([points, figure.colours, in_head, regions, points[:, 1] / max(body.tips[0, 1], 0.1)])


def _pad(values: np.ndarray, size: int, dtype: torch.dtype) -> Tensor:
    return pad_to(torch.tensor(values).to(dtype), size, 0)


def _fits(figure: Figure) -> bool:
    sizes = len(figure.body), len(figure.vertices), len(figure.triangles)
    return all(0 < size <= most for size, most in zip(sizes, (MOST_BONES, MOST_VERTICES, MOST_TRIANGLES), strict=True))


def _weigh(subject: Subject) -> float:
    """Footage shows adults and rounded animals, and less often a cartoon or a stack of boxes."""
    if subject.kind == PEOPLE:
        _, height, depth = np.ptp(subject.figure.vertices, axis=0)
        return 1 if height < TALLEST_ADULT and depth < STOUTEST_ADULT else CARTOON_WEIGHT
    return BOXY_WEIGHT if len(subject.figure.triangles) < BOXY_TRIANGLES or subject.family.startswith("wil_") else 1


def _find_tips(figure: Figure) -> Floats:
    """An animal's head ends at its foremost vertex. Its bone may end anywhere, even in the antlers."""
    tips, head = figure.body.tips.copy(), figure.body.bones_of(Part.HEAD)
    if figure.body.plan == Plan.FOUR_LEGS and head and len(own := figure.vertices[figure.owners == head[-1]]):
        tips[head[-1]] = own[(own @ [0, -0.5, 1]).argmax()] * [0, 1, 1]
    return tips
