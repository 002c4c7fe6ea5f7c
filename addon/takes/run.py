"""What every kind of run shares: a request that is sent at once, and keys that are written when it is answered."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import bpy
from bpy.types import Object, Scene

from ..errors import RigError
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..server.client import Address
from ..server.messages import Request
from ..server.workers import RemoteJob
from .credits import Credit
from .reading import Reading


@dataclass(frozen=True)
class Outcome:
    summary: str
    warnings: list[str]


class Run(ABC):
    """Starts on creation, and changes nothing in Blender until `finish`.

    The animator keeps working meanwhile, so it holds no reference to Blender data: undo would leave it dangling.
    """

    def __init__(self, rig: Object, reading: Reading, address: Address, request: Request) -> None:
        self._rig_uid, self._rig_name, self._reading = rig.session_uid, rig.name, reading
        self.request = request
        self.job = RemoteJob(address, request)

    def finish(self, scene: Scene) -> Outcome:
        """Wait for the reply and key it, wholly or not at all."""
        reply = self.job.reply.result()
        rig = next((each for each in bpy.data.objects if each.session_uid == self._rig_uid), None)
        if rig is None or not rig.users_collection:
            raise RigError(f"'{self._rig_name}' is gone, so its motion was dropped.")
        with out_of_edit_mode(animatable_rig(rig)):
            rest = RestPose.of(rig)
            if not rest.has_same_joints(self._reading.rest):
                raise RigError(f"The bones of '{rig.name}' changed while its motion was being made. Generate again.")
            outcome = self._key(rig, scene, rest)
        warnings = reply.warnings + outcome.warnings
        if self._reading.placement.is_stretched:
            warnings.append(f"'{rig.name}' is scaled unevenly, which distorts the motion. Apply its scale.")
        return Outcome(outcome.summary, warnings)

    @property
    def _credit(self) -> Credit:
        return Credit(self.job.reply.result().model, self.job.model is not None and self.job.model.is_non_commercial)

    @abstractmethod
    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome: ...
