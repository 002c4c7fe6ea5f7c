"""The rigs whose joints are sought on a figure: its own or, as in real use, another of its kind."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body, Part
from ...core.arrays import Floats
from ...models.video.limb_pairs import find_pairs, find_twins
from ...models.video.patches import FEATURE_SIZE
from ...models.video.pose_inputs import describe_joints
from ...network.tensors import pad_to

MOST_BONES, MOST_PAIRS = 31, 6  # with the camera's token, the joints are a round number


@dataclass(frozen=True)
class TargetRigs:
    """N rigs of J bones, each on a figure of B bones. Both are padded to MOST_BONES."""

    rest: Tensor  # (N, J, joint_size)
    skin: Tensor  # (N, J, FEATURE_SIZE); zeros for an invented rig
    heads: Tensor  # (N, J, B) as `match_tips` gives them
    tips: Tensor  # (N, J, B)
    levers: Tensor  # (N, J, J, 3) as `find_levers` gives them, in halves of the rig's size
    is_absent: Tensor  # (N, J) the figure has no such limb or tail
    twins: Tensor  # (N, J)
    pairs: Tensor  # (N, J) the number of each bone's pair of limbs, from 1; else 0

    @classmethod
    def of(cls, rig: Body, skin_features: Floats | None, subject: Body) -> "TargetRigs":
        heads, tips, is_absent = match_tips(subject, rig)
        pairs, twins = find_pairs(rig)[: MOST_PAIRS - 1], np.append(find_twins(rig), range(len(rig), MOST_BONES))
        skin = torch.zeros(len(rig), FEATURE_SIZE) if skin_features is None else torch.tensor(skin_features)
        levers = 2 * find_levers(rig) / np.ptp(rig.tips, axis=0).max()
        return cls(
            rest=pad_to(describe_joints(rig).half(), MOST_BONES, 0)[None],
            skin=pad_to(skin.half(), MOST_BONES, 0)[None],
            heads=pad_to(torch.tensor(heads), MOST_BONES, 0, 1)[None],
            tips=pad_to(torch.tensor(tips), MOST_BONES, 0, 1)[None],
            levers=pad_to(torch.tensor(levers).float(), MOST_BONES, 0, 1)[None],
            is_absent=pad_to(torch.tensor(is_absent), MOST_BONES, 0)[None],
            twins=torch.tensor(twins).long()[None],
            pairs=pad_to(torch.tensor((1 + np.arange(len(pairs))) @ pairs), MOST_BONES, 0)[None],
        )


def find_levers(body: Body) -> Floats:
    """(B, B, 3): of the way from the hips to each tip, the part that each bone turns."""
    levers = np.zeros((len(body), len(body), 3))
    for bone, parent in enumerate(body.parents[1:], 1):
        levers[bone] = levers[parent]
        levers[bone, parent], levers[bone, bone] = body.heads[bone] - body.heads[parent], body.vectors[bone]
    return levers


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
