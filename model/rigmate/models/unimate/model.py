"""A released UniMate checkpoint, as a model."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...network.cfg import GuidedNetwork
from ...network.cpu_inference import Precision
from ...network.topology import Topology
from ..base import Model
from ..sampling.conditioning import TextCondition
from ..text_encoder import load_encoder
from . import features
from .body_mapping import BodyMapping
from .captions import make_caption
from .checkpoint import TEXT_ENCODER, TEXT_REVISION, Checkpoint
from .sampler import Solver, UniMateSampler
from .tree import JointTree


class UniMateModel(Model):
    def __init__(
        self, name: str, checkpoint: Checkpoint, device: torch.device, steps: int | None, precision: Precision
    ) -> None:
        self.name, self.checkpoint = name, checkpoint
        self.solver = Solver(GuidedNetwork(checkpoint.network, device, precision), checkpoint.guidance, steps)
        self._labels: dict[str, Floats] = {}
        super().__init__(partial(load_encoder, TEXT_ENCODER, revision=TEXT_REVISION))

    @property
    def device(self) -> torch.device:
        return self.solver.network.device

    @property
    def warnings(self) -> list[str]:
        return self.solver.network.warnings

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        self.prepare(progress)  # for the labels, if not for the prompt
        return TextCondition(self.embed([make_caption(prompt) if prompt.strip() else ""])[0])

    def warnings_for(self, body: Body) -> list[str]:
        is_stranger = set(self.checkpoint.statistics) == {"mixamo"} and body.plan != Plan.HUMANOID
        return [f"{self.name} was trained on people alone, and this rig is not built like one."] * is_stranger

    def embed(self, texts: list[str]) -> Floats:
        with self._encoder_lock:
            return self.prepare().means(texts).numpy() * np.array(list(map(bool, texts)))[:, None]

    def topology_of(self, tree: JointTree, statistics: features.Statistics) -> Topology:
        if new := sorted(set(tree.labels) - set(self._labels)):
            self._labels |= zip(new, self.embed(new), strict=True)
        rest, labels = statistics.normalise(features.at_rest(tree)), np.stack([self._labels[x] for x in tree.labels])
        return Topology.of_tree(tree.parents, rest, labels, self.checkpoint.network.config.eigenvectors)

    def sampler(self, body: Body, generator: torch.Generator) -> UniMateSampler:
        mapping, families = BodyMapping.of(body, self.checkpoint.joints), self.checkpoint.statistics
        is_animal = body.legs or body.bones_of(Part.TAIL)
        family = "mixamo" if body.plan == Plan.HUMANOID else "truebones" if is_animal else "objaverse"
        statistics = families.get(family) or next(iter(families.values()))
        return UniMateSampler(self.solver, mapping, statistics, self.topology_of(mapping.tree, statistics), generator)

    def _warm_up(self) -> None:
        """A GPU loads its kernels on first use, which takes seconds."""
        if self.device.type != "cpu":
            config, parents = self.checkpoint.network.config, np.arange(22) - 1
            rest, labels = np.ones((22, config.rest_size)), np.ones((22, config.label_size))
            tree, text = Topology.of_tree(parents, rest, labels, config.eigenvectors), torch.ones(1, config.text_size)
            x = torch.ones(1, config.max_rows, 22, config.input_size)
            replace(self.solver, steps=1).solve(tree, text, x, x, x == 0)
