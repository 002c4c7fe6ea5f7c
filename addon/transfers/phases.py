"""An action's phases, as timeline markers."""

import re

import numpy as np
from bpy.types import Context, Object, Scene

from ..errors import RigError
from ..rig.actions import active_owner
from ..rig.layers import Clock
from ..server.client import Address
from ..server.clips import Phase
from ..takes.run import Errand, Outcome
from .sources import Source

OURS = re.compile(r"Phase [A-Z]")


class Marking(Errand[list[Phase]]):
    """Within the action's frames, it replaces markers that are named as it names them, but for a camera's."""

    def __init__(self, context: Context, rig: Object, address: Address, count: int) -> None:
        if not active_owner(rig):
            raise RigError(f"'{rig.name}' plays no action.")
        source = Source.of(rig, None)
        self._frames, clip = Clock.of(rig).in_scene(np.array(source.frames, dtype=float)), source.read(context)
        super().__init__(address, "Finding phases", lambda client: client.phases(clip, count or None))

    def finish(self, scene: Scene) -> Outcome:
        phases, markers = self.answer.result(), scene.timeline_markers
        within = (each for each in markers if self._frames[0] - 1 < each.frame < self._frames[-1] + 1)
        for marker in [each for each in within if OURS.fullmatch(each.name) and each.camera is None]:
            markers.remove(marker)
        for phase in phases:
            markers.new(f"Phase {chr(ord('A') + phase.kind)}", frame=round(self._frames[phase.frame]))
        return Outcome(
            f"Marked {len(phases)} phases." if len(phases) > 1 else "The action is one phase throughout.", []
        )
