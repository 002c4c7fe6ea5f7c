"""How the character stood at the playhead, and which parts of that a clip leaves alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, angle_between, length, rotation_of, transform
from ..client.messages.replies import Understanding
from ..controls.body import Body
from ..rig.actions import held_curves
from ..rig.channels import Curve
from ..rig.rest import RestPose, read_matrices
from ..stored import Heights, first_sway_at, heights_at
from .options import Fingers

ANIMATORS_OWN = {"face", "hair", "cloth", "prop", "excluded"}
POSED_TURN = np.radians(3)
POSED_SLIDE = 0.01  # of the body's size


@dataclass(frozen=True, eq=False)
class StartPose:
    frame: int
    changes: Floats  # (B, 4, 4) each bone's change from rest, in armature space
    sway: Floats  # the part of the hips' change that is an earlier take's first pose, and not where they stand
    heights: Heights | None  # of the earlier take
    object_basis: Floats
    held: list[Curve]  # what the earlier action animates, at its present value

    @classmethod
    def of(cls, rig: Object, rest: RestPose, frame: int) -> Self:
        changes = read_matrices(rig.pose.bones, "matrix") @ rest.inverses
        # Without this, every new try at a clip would start a little further round than the last.
        stored = first_sway_at(rig.animation_data and rig.animation_data.action, frame)
        sway = np.eye(4) if stored is None else np.reshape(stored, (4, 4))
        heights = heights_at(rig.animation_data, frame)
        return cls(frame, changes, sway, heights, np.array(rig.matrix_basis, dtype=float), held_curves(rig, frame))

    def kept_joints(self, body: Body, understanding: Understanding, fingers: Fingers) -> set[int]:
        """Those that keep the animator's pose, with whatever merely hangs from them."""
        roles, animated = understanding.roles, understanding.animated
        kept = {joint for joint, role in enumerate(roles) if role in ANIMATORS_OWN and not animated[joint]}
        others = [joint for joint, role in enumerate(roles) if role == "other" and not animated[joint]]
        kept |= {joint for joint in others if self._may_be_posed(body, joint)}
        kept |= self._kept_fingers(body, roles, fingers)
        lines = [body.ancestry(joint) for joint in range(len(roles))]
        kept |= {line[0] for line in lines if not (animated[line[0]] or kept.isdisjoint(line))}
        return kept - {joint for line in lines if line[0] not in kept for joint in line}

    def displaced_joints(self, body: Body, understanding: Understanding, fingers: Fingers) -> set[int]:
        """Those that the kept pose holds away from where the server has them, as it does the tip of a bent finger."""
        kept, changes = self.kept_joints(body, understanding, fingers), self.changes[body.bones]
        carriers = {joint: next((each for each in body.ancestry(joint) if each not in kept), joint) for joint in kept}
        most = POSED_SLIDE * np.ptp(body.pivots, axis=0).max()
        return {
            joint
            for joint, carrier in carriers.items()
            if length(transform(changes[joint] - changes[carrier], body.pivots[joint])) > most
        }

    def _may_be_posed(self, body: Body, joint: int) -> bool:
        """One that controls steer, and that is at rest, needs keys to stay rigid with its parent."""
        bone, parent, pivot = body.bones[joint], body.parents[joint], body.pivots[joint]
        if parent is None or body.pairing.paired.get(bone) == bone:
            return True
        own, carried = self.changes[[bone, body.bones[parent]]]
        has_slid = length(transform(own - carried, pivot)) > POSED_SLIDE * np.ptp(body.pivots, axis=0).max()
        return bool(has_slid or angle_between(rotation_of(own), rotation_of(carried)) > POSED_TURN)

    def _kept_fingers(self, body: Body, roles: list[str], fingers: Fingers) -> set[int]:
        hands = {
            joint: next((each for each in body.ancestry(joint) if roles[each] != "finger"), None)
            for joint, role in enumerate(roles)
            if role == "finger"
        }
        if fingers is not Fingers.AUTO:
            return set(hands) if fingers is Fingers.KEEP else set()
        turns = rotation_of(self.changes[body.bones])
        posed = {
            hand
            for joint, hand in hands.items()
            if hand is not None and angle_between(turns[joint], turns[hand]) > POSED_TURN
        }
        return {joint for joint, hand in hands.items() if hand in posed}
