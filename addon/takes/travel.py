"""Setting a reply down where the character stands, and handing its travel to the hips, the root bone or the object.

All of it happens in the server's space, where Y is up.
"""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..arrays import Floats, Y, about, from_quaternions, moving, transform
from ..controls.body import Body
from ..controls.goals import Clip
from ..controls.readback import listed
from ..rig.skin import left_behind_by
from ..server.messages import Reply, Understanding
from ..stored import Heights
from .footing import Footing
from .options import Options, RootMotion
from .reading import Reading
from .sizes import Sizes
from .stance import Stance

TRAVELLING_CHANNELS = ("location", "rotation_")


@dataclass(frozen=True, eq=False)
class Placed:
    clip: Clip
    object_bases: Floats | None  # (F, 4, 4) the object's `matrix_basis`, if it travels
    first_sway: Floats
    heights: Heights | None
    warnings: list[str]


def roots_of(body: Body, understanding: Understanding) -> list[int]:
    """The helpers above the hips, nearest first."""
    return [joint for joint in body.ancestry(understanding.hips)[1:] if not understanding.animated[joint]]


def footing_for(rig: Object, reading: Reading, stance: Stance, understanding: Understanding) -> Footing:
    sizes = Sizes.of(rig, reading.body, understanding)
    return Footing.of(reading, stance, understanding, roots_of(reading.body, understanding), sizes.hips)


def place(rig: Object, reading: Reading, stance: Stance, reply: Reply, options: Options) -> Placed:
    body, placement, understanding = reading.body, reading.placement, reply.understanding
    hips, pivots = understanding.hips, transform(placement.to_server, body.pivots)
    present = placement.changes_for_server(stance.changes[body.bones])
    roots, sizes = roots_of(body, understanding), Sizes.of(rig, body, understanding)
    footing = footing_for(rig, reading, stance, understanding)
    start, onset = footing.start, footing.onset(options.path, understanding)
    ground = moving(about(Y, reply.headings), reply.path[0], reply.path)

    asked = RootMotion.HIPS if understanding.is_fixed else options.root_motion
    obstacle = obstacle_to(rig, asked, understanding.root)
    carrier = RootMotion.HIPS if obstacle else asked
    changes = moving(from_quaternions(reply.rotations), pivots, reply.positions).swapaxes(0, 1)
    first_sway = placement.changes_for_armature(changes[hips, 0])
    changes = (start @ np.linalg.inv(ground) if carrier is RootMotion.OBJECT else onset) @ changes
    # A root bone that is animated already has the travel: the hips are connected to it.
    root = understanding.root if carrier is RootMotion.ROOT and understanding.root in roots else None
    standing = roots if root is None else roots[roots.index(root) :]
    changes[standing] = present[standing, None]
    if root is not None:
        changes[root] = onset @ ground
    _carry_along(changes, body, {hips, *standing, *np.flatnonzero(understanding.animated)})
    sizes.grow_heads(changes, body, pivots)

    kept = stance.kept_joints(body, understanding, options.fingers)
    clip = Clip(placement.changes_for_armature(changes), kept, set(roots), stance.changes, sizes.controls)
    object_bases = None
    if carrier is RootMotion.OBJECT:
        object_bases = stance.object_basis @ placement.changes_for_armature(onset @ ground @ np.linalg.inv(start))
    warnings = [f"{obstacle}, so the hips carry the travel."] if obstacle else []
    if footing.is_dropped:
        warnings.append(
            f"'{rig.name}' is in mid-air, so the clip starts on the floor. To start higher, raise the object."
        )
    return Placed(clip, object_bases, first_sway, footing.heights_of(changes), warnings)


def _carry_along(changes: Floats, body: Body, placed: set[int]) -> None:
    """The other joints are rigid with the nearest above them that has been placed."""
    for joint in set(range(len(changes))) - placed:
        carrier = next((each for each in body.ancestry(joint) if each in placed), None)
        changes[joint] = np.eye(4) if carrier is None else changes[carrier]


def obstacle_to(rig: Object, root_motion: RootMotion, root: int | None) -> str | None:
    if root_motion is RootMotion.ROOT and root is None:
        return f"'{rig.name}' has no root bone that is free to move"
    if root_motion is not RootMotion.OBJECT:
        return None
    if any([*rig.lock_location, *rig.lock_rotation]):
        return f"'{rig.name}' has a locked location or rotation"
    if any(each.enabled and each.influence for each in rig.constraints):
        return f"Constraints place '{rig.name}'"
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    if any(each.data_path.startswith(TRAVELLING_CHANNELS) and not each.mute for each in drivers):
        return f"Drivers place '{rig.name}'"
    if loose := left_behind_by(rig):
        return f"'{rig.name}' is not the parent of its skin ({listed(each.name for each in loose)})"
    return None
