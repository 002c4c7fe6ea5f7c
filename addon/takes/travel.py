"""Setting a reply down where the character stands, and handing its travel to the hips, the root bone or the object.

All of it happens in the server's space, where Y is up.
"""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..arrays import Floats, Y, about, from_quaternions, moving, transform, twist
from ..controls.body import Body
from ..controls.goals import Clip
from ..server.messages import Reply
from .options import Options, RootMotion
from .reading import Reading
from .stance import Stance


@dataclass(frozen=True, eq=False)
class Placed:
    clip: Clip
    object_bases: Floats | None  # (F, 4, 4) the object's `matrix_basis`, if it travels
    first_sway: Floats
    warnings: list[str]


def place(rig: Object, reading: Reading, stance: Stance, reply: Reply, options: Options) -> Placed:
    body, placement, understanding = reading.body, reading.placement, reply.understanding
    hips, pivots = understanding.hips, transform(placement.to_server, body.pivots)
    present = placement.changes_for_server(stance.changes[body.bones])
    roots = [joint for joint in body.ancestry(hips)[1:] if not understanding.animated[joint]]
    floor_point = np.array([1, 0, 1]) * pivots[hips] + understanding.floor * Y
    steady_hips = present[hips] @ placement.changes_for_server(np.linalg.pinv(stance.sway))
    start = _start(floor_point, pivots[hips], steady_hips, present[roots[:1]])
    ground = moving(about(Y, reply.headings), reply.path[0], reply.path)

    obstacle = _obstacle(rig, options.root_motion, understanding.root)
    carrier = RootMotion.HIPS if obstacle else options.root_motion
    changes = moving(from_quaternions(reply.rotations), pivots, reply.positions).swapaxes(0, 1)
    first_sway = placement.changes_for_armature(changes[hips, 0])
    changes = start @ (np.linalg.inv(ground) @ changes if carrier is RootMotion.OBJECT else changes)
    # A root bone that is animated already has the travel: the hips are connected to it.
    root = understanding.root if carrier is RootMotion.ROOT and understanding.root in roots else None
    standing = roots if root is None else roots[roots.index(root) :]
    changes[standing] = present[standing, None]
    if root is not None:
        changes[root] = start @ ground
    _carry_along(changes, body, {hips, *standing, *np.flatnonzero(understanding.animated)})

    kept = stance.kept_joints(body, understanding, options.fingers)
    clip = Clip(placement.changes_for_armature(changes), kept, set(roots), stance.changes)
    object_bases = None
    if carrier is RootMotion.OBJECT:
        object_bases = stance.object_basis @ placement.changes_for_armature(start @ ground @ np.linalg.inv(start))
    return Placed(clip, object_bases, first_sway, [f"{obstacle}, so the hips carry the travel."] if obstacle else [])


def _carry_along(changes: Floats, body: Body, placed: set[int]) -> None:
    """The other joints are rigid with the nearest above them that has been placed."""
    for joint in set(range(len(changes))) - placed:
        carrier = next((each for each in body.ancestry(joint) if each in placed), None)
        changes[joint] = np.eye(4) if carrier is None else changes[carrier]


def _start(floor_point: Floats, hips: Floats, hips_change: Floats, root_changes: Floats) -> Floats:
    """From the rest pose's place and heading to the present ones. A posed root bone adds its height and its scale."""
    root = root_changes[0] if len(root_changes) else np.eye(4)
    spot = transform(hips_change, hips)
    spot[1] = transform(root, floor_point)[1]
    scale = np.cbrt(abs(np.linalg.det(root))) or 1.0
    return moving(scale * about(Y, twist(hips_change[:3, :3], axis=1)), floor_point, spot)


def _obstacle(rig: Object, root_motion: RootMotion, root: int | None) -> str | None:
    if root_motion is RootMotion.ROOT and root is None:
        return f"'{rig.name}' has no root bone that is free to move"
    if root_motion is RootMotion.OBJECT and any([*rig.lock_location, *rig.lock_rotation]):
        return f"'{rig.name}' has a locked location or rotation"
    if root_motion is RootMotion.OBJECT and any(each.enabled and each.influence for each in rig.constraints):
        return f"Constraints place '{rig.name}'"
    return None
