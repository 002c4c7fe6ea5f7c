"""The built-in model's TADiT: a trunk plans the whole body, and joint-level blocks fit that to the skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...network.config import TaditConfig
from ...network.layers import frequencies, mlp
from ...network.tadit import SkeletonContext, Tadit
from ...network.tensors import pad_to, repeat_each, to_device
from ...network.topology import Topology
from ...network.trunk import Folding, Trunk, TrunkConfig
from .. import features
from ..features import CHANNELS, CONTACT, HEIGHT, PATH, POSITION
from ..sampling.conditioning import KeyCondition
from . import spline
from .slots import SLOTS, assign_slots
from .spline import POINTS_PER_TOKEN
from .targets import TARGET_SIZE, Targets
from .text_adapter import CODE_SIZE, TextAdapter

MIN_ROWS, MAX_ROWS = 6, 30  # the windows that it is trained on
TOKEN_SIZE = POINTS_PER_TOKEN * CHANNELS
HINT_SIZE = POINTS_PER_TOKEN * 7  # keyed, in the example, leeway, pinned, and the pin's place
PINNED = 3  # its place among those
ROW_SIZE = POINTS_PER_TOKEN * 2
GATES, NOTES = 3, 8  # what the trunk gives each joint beside its plan
CONDITION_SIZE, TIME_FREQUENCIES = 128, 16


@dataclass(frozen=True)
class DenoiserConfig:
    width: int = 256
    blocks: int = 5
    heads: int = 4
    expansion: int = 2
    joint_width: int = 32
    joint_blocks: int = 1
    without: str | None = None  # one of ABLATIONS

    @property
    def trunk(self) -> TrunkConfig:
        return TrunkConfig(
            width=self.width,
            blocks=self.blocks,
            heads=self.heads,
            hidden_size=self.expansion * self.width,
            condition_size=CONDITION_SIZE,
            slots=SLOTS,
            input_size=2 * TOKEN_SIZE + HINT_SIZE,
            output_size=TOKEN_SIZE + GATES + NOTES,
            rest_size=features.REST_SIZE,
            row_size=ROW_SIZE,
            max_rows=MAX_ROWS,
        )

    @property
    def joints(self) -> TaditConfig:
        return TaditConfig(
            width=self.joint_width,
            blocks=self.joint_blocks,
            heads=max(1, self.joint_width // 32),
            ff_size=3 * self.joint_width,
            input_size=3 * TOKEN_SIZE + HINT_SIZE + NOTES,
            output_size=TOKEN_SIZE,
            rest_size=features.REST_SIZE,
            label_size=features.LABEL_SIZE,
            text_size=CONDITION_SIZE,
            max_depth=9,
            max_rows=MAX_ROWS,
            time_scale=30.0,
            without=self.without,
        )


@dataclass(frozen=True)
class Bodies:
    """S bodies, as the network is told of them."""

    trees: Topology
    slots: Tensor  # (S, J, SLOTS)

    @classmethod
    def of(cls, bodies: Sequence[Body], size: int) -> "Bodies":
        """Filled up to `size` bones, if there are several."""
        trees = [features.topology_of(body, TaditConfig.eigenvectors) for body in bodies]
        slots = [pad_to(torch.tensor(assign_slots(body), dtype=torch.float32), size, 0) for body in bodies]
        return cls(trees[0] if len(trees) == 1 else Topology.stack(trees, size), torch.stack(slots))


@dataclass(frozen=True)
class BodyContext:
    """All that the network derives from the bodies alone, so that sampling derives it once."""

    folding: Folding
    skeleton: SkeletonContext


@dataclass(frozen=True)
class Conditions:
    """Of N windows."""

    guide: Tensor  # (N, rows, B, TOKEN_SIZE)
    hints: Tensor  # (N, rows, B, HINT_SIZE)
    path: Tensor  # (N, rows, ROW_SIZE) whether it is keyed, and its leeway
    codes: Tensor  # (N, CODE_SIZE) of the prompts; zeros for none
    targets: Tensor  # (N, TARGET_SIZE)

    @classmethod
    def of(cls, keys: Sequence[KeyCondition], codes: Sequence[Floats], targets: Sequence[Targets]) -> "Conditions":
        def stack(arrays: Sequence[np.ndarray]) -> Tensor:
            return torch.from_numpy(np.stack(arrays, dtype=np.float32))

        leeway = stack([each.leeway for each in keys])
        hints = torch.zeros(*leeway.shape[:-1], HINT_SIZE // POINTS_PER_TOKEN)
        hints[..., 0], hints[..., 1] = stack([each.poses for each in keys]), stack([each.guided for each in keys])
        hints[..., 2] = 2 * (1 - leeway[..., HEIGHT])
        for own, each in zip(hints, keys, strict=True):
            if each.pins is not None:
                offsets = (each.pins.positions - each.guide[..., POSITION]) / each.leeway[..., POSITION]
                flagged = np.dstack([np.ones(each.poses.shape), offsets]) * each.pins.mask[..., None]
                own[..., PINNED:] = torch.from_numpy(flagged)
        path = torch.stack([stack([each.path for each in keys]), 1 - leeway[:, :, 0, PATH[0]]], -1)
        return cls(
            guide=spline.to_tokens(stack([each.guide for each in keys])),
            hints=spline.pool(hints),
            path=spline.pool(path[:, :, None])[:, :, 0],
            codes=stack(codes),
            targets=stack([each.to_vector(leeway.shape[1]) for each in targets]),
        )


class Denoiser(nn.Module):
    """It denoises the residual that the keys and the example leave open, not the features themselves."""

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.config = config
        self.text_adapter = TextAdapter()
        inputs = CODE_SIZE + TARGET_SIZE + 2 * TIME_FREQUENCIES + config.joint_width
        self.condition = mlp(inputs, 3 * CONDITION_SIZE, CONDITION_SIZE)
        self.trunk = Trunk(config.trunk)
        self.tadit = Tadit(config.joints)

    @property
    def device(self) -> torch.device:
        return self.trunk.slots_in.device

    def encode_bodies(self, bodies: Bodies) -> BodyContext:
        return BodyContext(self.trunk.fold(bodies.slots, bodies.trees.rest), self.tadit.encode_skeleton(bodies.trees))

    def encode_body(self, body: Body) -> BodyContext:
        return self.encode_bodies(to_device(Bodies.of([body], len(body)), self.device))

    def forward(self, x: Tensor, t: Tensor, body: BodyContext, given: Conditions) -> Tensor:
        """The clean tokens behind the noisy tokens x."""
        condition = self._condition(t, body, given)
        planned = self.trunk(self._inputs(x, given), given.path, condition, body.folding)
        plan, gates, notes = planned.split([TOKEN_SIZE, GATES, NOTES], -1)
        # A token is narrower than a body, so what is fine passes round it, by these gates.
        for gate, detail in zip(gates.split(1, -1), (x, *_details(given)), strict=True):
            plan = plan.addcmul(gate, detail)
        return plan + self.tadit(torch.cat([plan, x, given.guide, given.hints, notes], -1), t, condition, body.skeleton)

    def body_activations(self, x: Tensor, t: Tensor, body: BodyContext, given: Conditions, blocks: int) -> Tensor:
        """(N, rows, width) after so many of the trunk's blocks."""
        condition = self._condition(t, body, given)
        return self.trunk.after_blocks(self._inputs(x, given), given.path, condition, body.folding, blocks)[:, 0]

    def _inputs(self, x: Tensor, given: Conditions) -> Tensor:
        return torch.cat([x, given.guide, given.hints], -1)

    def _condition(self, t: Tensor, body: BodyContext, given: Conditions) -> Tensor:
        angles = 30 * t[:, None] * frequencies(TIME_FREQUENCIES, 100, t.device)
        summary = repeat_each(body.skeleton.summary, len(t))
        return self.condition(torch.cat([0.5 * given.codes, given.targets, angles.cos(), angles.sin(), summary], -1))


def _details(given: Conditions) -> tuple[Tensor, Tensor]:
    """The guide's swing about its mean, and its speed. Adding some of those makes a motion larger, or earlier."""
    points = spline.unpack(given.guide)[..., :CONTACT]
    swing, speed = points - points.mean(1, keepdim=True), torch.gradient(points, dim=1)[0]
    one, other = (spline.pack(nn.functional.pad(each, (0, 1)), POINTS_PER_TOKEN) for each in (0.5 * swing, 2 * speed))
    return one, other
