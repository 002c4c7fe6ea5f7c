"""An action's phases, as timeline markers."""

import numpy as np
from bpy.types import Context, Object, Scene

from ..client.http import Address
from ..client.messages.clips import Phase
from ..errors import RigError
from ..generate.base_job import Outcome, ServerCall
from ..rig.actions import active_owner
from ..rig.nla import StripTime
from ..stored import phase_markers, store_phase_markers
from .sources import Source


class PhaseMarkingJob(ServerCall[list[Phase]]):
    """Within the action's frames, it replaces the markers that it set before and that nobody has changed."""

    def __init__(self, context: Context, rig: Object, address: Address, count: int) -> None:
        if not active_owner(rig):
            raise RigError(f"'{rig.name}' plays no action.")
        source = Source.of(rig, None)
        self._frames, clip = StripTime.of(rig).in_scene(np.array(source.frames, dtype=float)), source.read(context)
        super().__init__(address, "Finding phases", lambda client: client.phases(clip, count or None))

    def finish(self, scene: Scene) -> Outcome:
        phases, markers = self.answer.result(), scene.timeline_markers
        ours = phase_markers(scene)
        for marker in [each for each in markers if (each.name, each.frame) in ours and each.camera is None]:
            if self._frames[0] - 1 < marker.frame < self._frames[-1] + 1:
                markers.remove(marker)
        present = {(each.name, each.frame) for each in markers}
        new = [(f"Phase {chr(ord('A') + phase.kind)}", round(self._frames[phase.frame])) for phase in phases]
        new = [each for each in new if each not in present]
        for name, frame in new:
            markers.new(name, frame=frame)
        store_phase_markers(scene, [*(ours & present), *new])
        return Outcome(
            f"Marked {len(phases)} phases." if len(phases) > 1 else "The action is one phase throughout.", []
        )
