"""What a camera saw of a body, and how that is given to TADiT.

The sighted positions are its guide, as an example's are, so it starts from them and learns their errors. It is told how
large those may be, and along which line the camera looks. Rotations, contacts and travel it makes itself.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...anatomy.body import Body, Part
from ...core.arrays import Ints
from ...network.tensors import map_tensors
from ..builtin import spline
from ..builtin.denoiser import Conditions
from ..builtin.targets import Targets
from ..features import CHANNELS, FPS, HEIGHT, LEG_UNIT, PATH, PATH_UNITS, POSITION, position_units

UNSEEN = 1.0  # the error of a tip that nothing is known of
USUAL_ERROR = 0.05
POSITION_LEEWAY, OTHER_LEEWAY = 0.5, 0.8
MOST_STRETCH = 3.0
RISE_FRAMES = 20.0  # the blur that gives the recent mean of a height


@dataclass(frozen=True)
class Sightings:
    """N windows of F frames at 30 a second, in the frame of the heading that was seen. Lengths are about hip heights.

    tips     (N, F, B, 3) from the hips, in the subject's own proportions
    facings  (N, F, B, 3) where each bone has turned the forward axis
    errors   (N, F, B) how far each tip may be off, across the picture
    view     (N, F, 3) the way that the camera looks
    turns    (N, F) of the heading, in radians a frame
    rises    (N, F) of the hips in the picture, about their recent mean
    """

    tips: Tensor
    facings: Tensor
    errors: Tensor
    view: Tensor
    turns: Tensor
    rises: Tensor

    def at(self, frames: Ints) -> "Sightings":
        """A copy."""
        return map_tensors(lambda tensor: tensor[:, frames.tolist()], self)


@dataclass(frozen=True)
class Guide:
    """features = base + leeway * what the network gives."""

    base: Tensor  # (N, F, B, CHANNELS)
    leeway: Tensor  # (CHANNELS,)
    given: Conditions

    @classmethod
    def of(cls, body: Body, seen: Sightings, codes: Tensor) -> "Guide":
        """`codes` (N, CODE_SIZE) are of the prompts."""
        is_seen, rest = seen.errors < UNSEEN, seen.tips.new_tensor(body.tips)
        steps = fit_to_body(body, seen.tips, is_seen)
        tips = seen.tips.new_tensor(find_lines(body)) @ steps
        clearances = torch.where(torch.from_numpy(np.isin(range(len(body)), body.soles)), rest[:, 1], 0.08)
        heights = (clearances - tips[..., 1]).amax(-1, keepdim=True) if body.legs else rest[0, 1]
        tips[..., 1] += heights  # as if it never left the floor

        base = tips.new_zeros(*tips.shape[:-1], CHANNELS)
        base[..., POSITION] = (tips - rest) / tips.new_tensor(position_units(body))
        base[:, :, 0, PATH[-1]] = seen.turns / PATH_UNITS[-1]
        shown, has_facing = base.clone(), torch.from_numpy(_have_facing(body))[:, None] & is_seen[..., None]
        shown[..., 3:6] = 2 * (F.normalize(steps, dim=-1) - F.normalize(rest - rest[body.parents], dim=-1))
        shown[..., 6:9] = 2 * (seen.facings - tips.new_tensor([0, 0, 1])) * has_facing
        shown[:, :, 0, 3:6] = 0

        hints = tips.new_zeros(*tips.shape[:-1], 7)  # as the built-in model's, with the error and the view for a pin
        hints[..., 1], hints[..., 2] = is_seen, 1.0
        hints[..., 3], hints[..., 4:] = 0.7 * (seen.errors / USUAL_ERROR).log(), seen.view[:, :, None]
        rises = seen.rises / LEG_UNIT
        rows = torch.stack([rises, FPS / 10 * torch.gradient(rises - base[:, :, 0, HEIGHT], dim=1)[0]], -1)
        targets = tips.new_tensor(Targets().to_vector(tips.shape[1])).expand(len(tips), -1)
        given = Conditions(
            spline.to_tokens(shown), spline.pool(hints), spline.pool(rows[:, :, None])[:, :, 0], codes, targets
        )
        leeway = tips.new_full((CHANNELS,), OTHER_LEEWAY)
        leeway[POSITION] = POSITION_LEEWAY
        return cls(spline.to_frames(spline.to_tokens(base)), leeway, given)


def find_lines(body: Body) -> np.ndarray:
    """(B, B): 1 for the bones from the hips to each one's tip, so that it adds their steps up."""
    lines = np.eye(len(body))
    for bone in range(1, len(body)):
        lines[bone] += lines[body.parents[bone]]
    lines[:, 0] = 0
    return lines


def fit_to_body(body: Body, tips: Tensor, is_seen: Tensor) -> Tensor:
    """The steps from each parent's tip to its child's, with each chain scaled to the body's. Unseen ones rest."""
    steps, rest = tips - tips[:, :, body.parents], tips.new_tensor(body.tips - body.tips[body.parents])
    members = tips.new_tensor(np.array([np.isin(range(len(body)), chain.bones) for chain in body.chains]))
    together = members.T @ members
    lengths = (steps.norm(dim=-1) @ together).quantile(0.6, dim=1, keepdim=True)
    scales = (rest.norm(dim=-1) @ together / lengths.clamp(min=1e-6)).clamp(max=MOST_STRETCH)
    return torch.where(is_seen.any(1, keepdim=True)[..., None], steps * scales[..., None], rest)


def _have_facing(body: Body) -> np.ndarray:
    """(B,): positions say least of how the hips, the chest and the head are turned."""
    ends = [chain.bones[-1] for chain in body.chains if chain.part in (Part.HIPS, Part.SPINE, Part.HEAD)]
    return np.isin(range(len(body)), ends)
