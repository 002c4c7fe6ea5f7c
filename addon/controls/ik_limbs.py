"""IK chains: which way the knee must point, and where the pole goes for that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..arrays import Floats, angle_about, compose, cross, dot, length, rotate, rotation_about, transform, unit
from .links import Effect
from .rig_graph import RigGraph

# The plane of a nearly straight limb is noise. Under this sine of its bend, the thigh's own twist takes over.
NEARLY_STRAIGHT = 0.3
STRAIGHT = 0.01
NEAREST_POLE = 0.25  # of the limb's length


@dataclass(frozen=True, eq=False)
class Limb:
    """A chain, spoken of as a leg. Points and directions are at rest, in armature space."""

    thigh: int  # the chain's first bone
    deforming: tuple[int, int, int]  # the deforming bones that carry the hip, the knee and the ankle
    points: Floats  # (3, 3) hip, knee, ankle
    hinge: Floats | None  # the knee's only axis; None if it bends any way
    swivel: int | None  # the control whose twist turns the knee while there is no pole
    pole: int | None
    pole_side: Floats  # the direction, fixed to the thigh, that Blender turns towards the pole
    uses_pole: bool

    def posed_points(self, changes: dict[int, Floats]) -> list[Floats]:
        return [transform(changes[bone], point) for bone, point in zip(self.deforming, self.points, strict=True)]

    def twist_to_hinge(self, changes: dict[int, Floats]) -> Floats:
        """The rotation about the thigh that lets a hinge put the ankle where it belongs, as (F, 3, 3)."""
        hip, knee, ankle = self.posed_points(changes)
        along = unit(knee - hip)
        if self.hinge is None:
            return rotation_about(along, np.zeros(len(along)))
        hinge, bend = unit(rotate(changes[self.deforming[0]], self.hinge)), cross(along, unit(ankle - knee))
        # The hinge must be normal to the plane of thigh and shin, so it is turned about the thigh onto their cross
        # product, the bend: by atan2((hinge x bend) . thigh, hinge . bend).
        # A knee that bends backwards must not spin the thigh half way round: hence the absolute value.
        agreement = np.abs(dot(hinge, bend)) + np.maximum(NEARLY_STRAIGHT - length(bend), 0)
        return rotation_about(along, np.arctan2(dot(cross(hinge, bend), along), agreement))

    def thigh_turn(self, changes: dict[int, Floats]) -> Floats:
        return self.twist_to_hinge(changes) @ changes[self.deforming[0]][:, :3, :3]

    def pole_matrix(self, changes: dict[int, Floats], thigh_turn: Floats, at_rest: Floats) -> Floats:
        """Blender spins the chain about the line from hip to ankle, until `pole_side` faces the pole."""
        hip, _, ankle = self.posed_points(changes)
        side = rotate(thigh_turn, self.pole_side)
        line, offset = self.points[2] - self.points[0], at_rest - self.points[0]
        # At rest the pole lies some fraction along that line, and some distance out from it. It keeps both.
        fraction = dot(offset, line) / max(float(dot(line, line)), 1e-30)
        distance = np.maximum(length(offset - fraction * line), NEAREST_POLE * length(line))
        axis = unit(ankle - hip)
        outwards, scale = unit(side - dot(side, axis)[:, None] * axis), length(changes[self.deforming[0]][:, :3, 0])
        # A pole is never turned. These axes are for an offset from here, which then stays in the limb's plane.
        axes = np.stack([outwards, axis, cross(outwards, axis)], axis=-1)
        return compose(axes, hip + fraction * (ankle - hip) + distance * scale[:, None] * outwards)

    def swivel_error(self, changes: dict[int, Floats], thigh_change: Floats) -> Floats:
        """How much further the limb, as Blender solved it, has to spin."""
        assert self.hinge is not None
        hip, _, ankle = self.posed_points(changes)
        wanted = rotate(self.thigh_turn(changes), self.hinge)
        return angle_about(unit(ankle - hip), unit(rotate(thigh_change, self.hinge)), unit(wanted))


def limbs_of(rig: Object, graph: RigGraph, paired: dict[int, int]) -> Iterator[Limb]:
    """Chains that only help to place others, as in a paw or a long neck, need no steering and are left out."""
    rest = graph.rest
    copied = {link.target for link in graph.all_links if Effect.ROTATION in link.takes}
    for owner, bones in graph.chains.items():
        if not (
            bones and all(bone in paired for bone in bones) and (bones[0] in copied or paired[bones[0]] == bones[0])
        ):
            continue
        thigh, shin, last = bones[0], bones[min(1, len(bones) - 1)], bones[-1]
        points = np.array([rest.heads[thigh], rest.tails[thigh], rest.tails[last]])
        pole = next((link for link in graph.links[owner] if link.takes is Effect.POLE), None)
        angle = rig.pose.bones[owner].constraints[pole.constraint].pole_angle if pole else 0.0
        swivel = graph.first_control(thigh)
        yield Limb(
            thigh=thigh,
            deforming=(paired[thigh], paired[shin], paired[last]),
            points=points,
            hinge=_hinge(rig, graph, shin, points) if len(bones) == 2 else None,
            swivel=swivel if swivel is not None and paired.get(swivel) == paired[thigh] else None,
            pole=pole.target if pole and pole.target in graph.controls else None,
            pole_side=rotate(rest.matrices[thigh], np.array([np.cos(angle), 0, np.sin(angle)])),
            uses_pole=pole is not None and pole.influence > 0,
        )


def _hinge(rig: Object, graph: RigGraph, shin: int, points: Floats) -> Floats | None:
    """A shin without IK locks bends as it is keyed. One that takes no keys bends on from its rest pose."""
    bone = rig.pose.bones[shin]
    free_axes = [axis for axis, is_locked in ((0, bone.lock_ik_x), (2, bone.lock_ik_z)) if not is_locked]
    bend = cross(unit(points[1] - points[0]), unit(points[2] - points[1]))
    if len(free_axes) == 1:
        axis = graph.rest.matrices[shin, :3, free_axes[0]]
        return axis if dot(axis, bend) >= 0 else -axis
    is_keyed = shin in graph.controls and not any(bone.lock_rotation)
    return None if is_keyed or length(bend) < STRAIGHT else unit(bend)
