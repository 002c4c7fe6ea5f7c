"""Where the rig's object was when a run started. The reply is in that place, wherever the object is by now."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats
from ..rig.actions import active_curves
from ..rig.layers import curves_beneath
from ..rig.playback import Player, Shown


@dataclass(frozen=True, eq=False)
class Whereabouts:
    world: Floats  # (N, 4, 4) on the span's first frames

    @classmethod
    def of(cls, rig: Object, player: Player, frames: Floats) -> Self:
        """Frames are the scene's."""
        return cls(player.play(frames if _may_move(rig) else frames[:1], []).world)

    def put_back(self, shown: Shown) -> Shown:
        """Its `object_bases` stay the present ones, so any travel starts from where the object is now."""
        known = min(len(self.world), len(shown.world))
        later = self.world[known - 1] @ np.linalg.pinv(shown.world[known - 1]) @ shown.world[known:]
        return replace(shown, world=np.concatenate([self.world[:known], later]))


def _may_move(rig: Object) -> bool:
    curves = [*active_curves(rig), *curves_beneath(rig), *(rig.animation_data.drivers if rig.animation_data else ())]
    return bool(rig.parent or rig.constraints or any(not each.data_path.startswith("pose.") for each in curves))
