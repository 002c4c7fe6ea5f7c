"""How far the body's bones are from a clip, at their worst."""

import numpy as np

from ..arrays import Floats, Y, angle_between, inverse_rotation, length, rotation_about, rotation_of, twist
from .body import Body
from .goals import Clip
from .graph import chain
from .links import Effect
from .rig_graph import RigGraph

# Distance in sizes of the rig, and angle. Blender's IK solver stops a little short, so it gets more room.
KEYED_TOLERANCES = 1e-3, np.radians(0.5)
SOLVED_TOLERANCES = 5e-3, np.radians(3.0)
UNSEEN_ROLL = np.radians(5.0)  # of a bone that no control can roll


class PoseError:
    def __init__(self, graph: RigGraph, body: Body, clip: Clip) -> None:
        self._rest, self._joints = graph.rest, clip.followed
        self._bones = [body.bones[joint] for joint in self._joints]
        self._only_aimed = [row for row, bone in enumerate(self._bones) if _is_only_aimed(graph, body, bone)]
        self._tolerances = KEYED_TOLERANCES if graph.is_plain else SOLVED_TOLERANCES
        self.distances, self.angles = np.zeros((2, len(self._bones)))

    def add(self, clip: Clip, poses: Floats) -> None:
        """`poses` is (B, F, 4, 4), every bone's matrix on the clip's frames."""
        wanted, shown = clip.changes[self._joints] @ self._rest.matrices[self._bones, None], poses[self._bones]
        distances = length(shown[..., :3, 3] - wanted[..., :3, 3]) / self._rest.size
        self.distances = np.maximum(self.distances, distances.max(axis=1))
        wanted, shown, aimed = rotation_of(wanted), rotation_of(shown), self._only_aimed
        roll = twist(inverse_rotation(shown[aimed]) @ wanted[aimed], axis=1)
        shown[aimed] = shown[aimed] @ rotation_about(Y, np.where(np.abs(roll) < UNSEEN_ROLL, roll, 0))
        self.angles = np.maximum(self.angles, angle_between(shown, wanted).max(axis=1))

    @property
    def missed(self) -> list[int]:
        is_near = (self.distances <= self._tolerances[0]) & (self.angles <= self._tolerances[1])
        return [self._bones[row] for row in np.flatnonzero(~is_near)]


def _is_only_aimed(graph: RigGraph, body: Body, bone: int) -> bool:
    """Does it point at a control and take its roll from another part, as the first bone of a Rigify finger does?"""
    is_aimed = False
    for each in chain(bone, lambda turned: graph.leader(turned, Effect.ROTATION)):
        if each in body.pairing.paired:
            return is_aimed and body.pairing.paired[each] != bone
        is_aimed |= any(link.takes is Effect.AIM and link.is_full for link in graph.links[each])
    return False
