"""How the character stood at the playhead, and which parts of that a clip leaves alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, angle_between, rotation_of
from ..controls.body import Body
from ..rig.actions import held_curves
from ..rig.channels import Curve
from ..rig.rest import RestPose, read_matrices
from ..server.messages import Understanding
from ..stored import first_sway_at
from .options import Fingers

ANIMATORS_OWN = {"face", "hair", "cloth", "prop", "excluded"}
POSED_FINGER = np.radians(3)


@dataclass(frozen=True, eq=False)
class Stance:
    frame: int
    changes: Floats  # (B, 4, 4) each bone's change from rest, in armature space
    sway: Floats  # the part of the hips' change that is an earlier take's first pose, and not where they stand
    object_basis: Floats
    held: list[Curve]  # what the earlier action animates, at its present value

    @classmethod
    def of(cls, rig: Object, rest: RestPose, frame: int) -> Self:
        changes = read_matrices(rig.pose.bones, "matrix") @ rest.inverses
        # Without this, every new try at a clip would start a little further round than the last.
        stored = first_sway_at(rig.animation_data and rig.animation_data.action, frame)
        sway = np.eye(4) if stored is None else np.reshape(stored, (4, 4))
        return cls(frame, changes, sway, np.array(rig.matrix_basis, dtype=float), held_curves(rig, frame))

    def kept_joints(self, body: Body, understanding: Understanding, fingers: Fingers) -> set[int]:
        """Those that keep the animator's pose, with whatever merely hangs from them."""
        roles, animated = understanding.roles, understanding.animated
        kept = {joint for joint, role in enumerate(roles) if role in ANIMATORS_OWN and not animated[joint]}
        kept |= self._kept_fingers(body, roles, fingers)
        lines = [body.ancestry(joint) for joint in range(len(roles))]
        kept |= {line[0] for line in lines if not (animated[line[0]] or kept.isdisjoint(line))}
        return kept - {joint for line in lines if line[0] not in kept for joint in line}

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
            if hand is not None and angle_between(turns[joint], turns[hand]) > POSED_FINGER
        }
        return {joint for joint, hand in hands.items() if hand in posed}
