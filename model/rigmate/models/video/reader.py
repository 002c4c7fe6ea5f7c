"""The video networks, loaded."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch

from ...anatomy.body import Body
from ...core.progress import Progress, silent
from ...core.video import Cutouts
from ...network.pose_network import Pictures, PoseNetwork
from ..builtin.denoiser import Denoiser
from . import checkpoint
from .detections import rate_kinds
from .kinds import KIND_OF_LABEL
from .patches import Patches, load_image_encoder

AT_ONCE = 8  # cutouts
# Added to a kind's chance if the detector names it, and if the rig is of it. The detector is seldom wrong about people.
LABEL_WEIGHT, PERSON_WEIGHT, RIG_WEIGHT = 0.6, 2.0, 0.35


@dataclass(frozen=True, eq=False)
class VideoReader:
    pose_network: PoseNetwork
    lifter: Denoiser
    bodies: dict[str, Body]  # a typical one of each kind

    @property
    def device(self) -> torch.device:
        return self.lifter.device

    @torch.no_grad()
    def encode(self, cutouts: Cutouts, progress: Progress = silent) -> list[Pictures]:
        """A few cutouts to each."""
        encoder, encoded = load_image_encoder(self.device, progress), []
        matrices = encoder.merge(self.pose_network.encoder_changes())
        for first in range(0, len(cutouts), AT_ONCE):
            progress("Finding the joints", first / len(cutouts))
            some = slice(first, first + AT_ONCE)
            pictures, masks = (
                torch.tensor(each[some], device=self.device) for each in (cutouts.pictures, cutouts.masks)
            )
            encoded.append(Patches.cut(pictures, masks).encode(encoder, matrices))
        return encoded

    def choose_kind(self, cutouts: Cutouts, pictures: list[Pictures], body: Body) -> str:
        """Animators mostly choose footage of the rig's own kind, so that settles a doubt."""
        chances, named = rate_kinds(self.pose_network, pictures, cutouts.is_shown), KIND_OF_LABEL.get(cutouts.label)

        def rate(kind: str) -> float:
            weight = PERSON_WEIGHT if kind == "people" else LABEL_WEIGHT
            return chances[kind] + weight * (kind == named) + RIG_WEIGHT * (self.bodies[kind].plan == body.plan)

        return max(self.bodies, key=rate)


@lru_cache(4)
def load_video_reader(device: torch.device, folder: Path = checkpoint.SHIPPED) -> VideoReader:
    pose_network, lifter = checkpoint.read_pose_network(folder)[0], checkpoint.read_lifter(folder)[0]
    return VideoReader(pose_network.to(device).eval(), lifter.to(device).eval(), checkpoint.read_bodies(folder))
