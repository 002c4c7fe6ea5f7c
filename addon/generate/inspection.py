"""Asking the server how it reads a rig, for the panel."""

import time
from collections.abc import Hashable, Iterable
from concurrent.futures import Future

import numpy as np
from bpy.types import Object

from ..arrays import Y, angle_about
from ..client.http import Address
from ..client.jobs import inspect
from ..client.messages.replies import Doubt, Limb, Understanding
from ..errors import RigmateError, ServerError
from ..rig.rest import read_matrices
from ..rig.skin import Skin
from .bone_marks import MARKS, declared_bones
from .rig_snapshot import AXES, STEEPEST_FACING, RigSnapshot, world_axis
from .sample_poses import own_actions
from .stance import stand_up

RETRY_SECONDS = 5.0


class Inspection:
    """Starts on creation. A rig that cannot be read fails as the request would, when its result is asked for."""

    def __init__(self, rig: Object, address: Address, earlier: "Inspection | None" = None) -> None:
        self.question, self._bones = inspection_key(rig, address), _bones_of(rig)
        self._asked_at = time.monotonic()
        # Summing a dense mesh's weights is the slow part, and a correction does not change them.
        self._skin: Skin = earlier._skin if earlier and earlier._bones == self._bones else Skin.of(rig)
        self.understanding: Future[Understanding] = Future()
        try:
            self.snapshot = RigSnapshot.of(rig, self._skin)
            self.understanding = inspect(address, self.snapshot.skeleton)
        except RigmateError as error:
            self.understanding.set_exception(error)

    def is_about(self, rig: Object) -> bool:
        return self._bones == _bones_of(rig)

    @property
    def is_worth_retrying(self) -> bool:
        """The server may have been started since."""
        has_failed = self.understanding.done() and isinstance(self.understanding.exception(), ServerError)
        return has_failed and time.monotonic() - self._asked_at > RETRY_SECONDS

    @property
    def is_answered(self) -> bool:
        return self.understanding.done() and not self.understanding.exception()

    @property
    def limbs(self) -> list[Limb]:
        """Empty until there is an answer."""
        return self.understanding.result().limbs if self.is_answered else []

    @property
    def doubts(self) -> list[Doubt]:
        """Likewise."""
        return self.understanding.result().doubts if self.is_answered else []

    def name_of(self, joint: int) -> str:
        return self.snapshot.skeleton.joints[joint].name

    def bones_of(self, joints: Iterable[int]) -> set[str]:
        """The joints' own bones and their controls."""
        body, wanted = self.snapshot.body, set(joints)
        return {name for bone, name in enumerate(self.snapshot.rest.names) if body.joint_of(bone) in wanted}

    def up(self) -> str:
        """The nearest of the object's own axes."""
        return max(AXES, key=lambda name: world_axis(name, self.snapshot.placement) @ self.understanding.result().up)

    def facing(self) -> tuple[str, float]:
        """The nearest of the object's own axes, and the turn from it."""
        understanding = self.understanding.result()
        forward, upright = np.array(understanding.forward), stand_up(np.array(understanding.up))
        axes = {name: upright @ world_axis(name, self.snapshot.placement) for name in AXES}
        turns = {
            name: float(angle_about(Y, axis, forward)) for name, axis in axes.items() if abs(axis[1]) <= STEEPEST_FACING
        }
        return min(turns.items(), key=lambda item: abs(item[1]))


def inspection_key(rig: Object, address: Address) -> Hashable:
    """Changes when the answer may. It is cheap enough for every redraw, and walking or turning leaves it alone."""
    marks = np.empty((2, len(rig.pose.bones)), dtype=bool)
    for row, mark in zip(marks, MARKS, strict=True):
        rig.pose.bones.foreach_get(mark, row)
    up = tuple(round(value, 2) for value in rig.matrix_world.to_3x3()[2].normalized())
    axes = rig.rigmate_facing, rig.rigmate_facing_turn, rig.rigmate_up
    floor = rig.rigmate_floor if rig.rigmate_use_floor else None
    corrections = axes, floor, rig.rigmate_base, marks.tobytes(), tuple(declared_bones(rig).items())
    actions = tuple((action.session_uid, slot) for action, slot in own_actions(rig))
    return address, _bones_of(rig), up, corrections, actions


def _bones_of(rig: Object) -> Hashable:
    return rig.session_uid, tuple(rig.pose.bones.keys()), read_matrices(rig.data.bones, "matrix_local").tobytes()
