"""Reads the scene for what directs a clip, and turns that into a request's `Directions`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import degrees
from typing import Self

import bpy
import numpy as np
from bpy.types import Context, Object

from ..arrays import Floats, rotate, transform, unit
from ..client.messages.directing import Directions, Seat, Surface, Track
from ..client.messages.requests import MOST_SECONDS, Path, Request
from ..controls.rig_graph import RigGraph
from ..controls.steering import steered_joint
from ..errors import RigError
from ..rig.skin import armature_of
from ..rig.surfaces import read_pieces
from .directing import Directing
from .ground import Region, select_ground
from .rig_snapshot import RigSnapshot
from .seat import read_seat
from .tracks import require_one_at_a_time, sample_targets

# In heights of the hips.
FASTEST, WALKING = 8.0, 2.0  # a second
MARGIN = 3.0  # beside the way, for the legs and for rounded corners


@dataclass(frozen=True, eq=False)
class Way:
    """What is known beforehand of where a clip goes. In the world, with Y up."""

    points: Floats  # (N, 3) a line that the hips keep to, or just where they start
    free_seconds: float  # for which they may go anywhere from its end
    hip_height: float

    @classmethod
    def from_start(cls, start: Floats, path: Path | None, seconds: float, hip_height: float) -> Self:
        if path is None:
            return cls(start[None], seconds, hip_height)
        return cls(np.concatenate([start[None], path.points]), 0.0, hip_height)

    @classmethod
    def through_keys(cls, request: Request, hips: int, hip_height: float) -> Self:
        """A key has every joint's present place, even if it holds only some."""
        points, last = np.array([key.pose.positions[hips] for key in request.keys]), request.keys[-1].frame
        if request.variation:
            return cls(request.variation.poses.positions[:, hips], 0.0, hip_height)
        if request.path:
            return cls(np.concatenate([points, request.path.points]), 0.0, hip_height)
        return cls(points, (count_frames(request) - 1 - last) / request.fps, hip_height)


def count_frames(request: Request) -> int:
    """As the server does. It refuses a clip that is too long, and meanwhile no more than the longest is read."""
    seconds = sum(step.seconds for step in request.sequence) or request.seconds
    return round(round(min(seconds, MOST_SECONDS) if seconds > 0 else 0, 12) * request.fps) + 1


class Stage:
    """In the world, with Y up. It holds no reference to Blender data."""

    def __init__(
        self,
        context: Context,
        rig: Object,
        snapshot: RigSnapshot,
        directing: Directing,
        frames: Floats,
        way: Way,
        free_joints: Collection[int],
    ) -> None:
        """`frames` are the scene's, one for each of the clip's. Only `free_joints` get new motion."""
        self.warnings: list[str] = []
        self._directing = directing
        self._tracks = self._read_tracks(context, rig, snapshot, frames, free_joints)
        self._seat = read_seat(context, directing.seat.find("Seat")) if directing.seat else None
        self.ground: Surface | None = None
        self._region: Region | None = None
        if directing.has_ground:
            wide, narrow = self._regions(way)
            pieces = read_pieces(context, _ground_objects(rig, directing), wide.touches_box)
            self.ground, self._region = select_ground(pieces, wide, narrow)
            if self.ground is None:
                self.warnings.append(f"None of the ground is near '{rig.name}', so the floor is flat.")

    def to_directions(self, to_clip: Floats, lead: int = 0) -> Directions:
        """`to_clip` (F, 4, 4) takes the world to the server's clip on each frame, which starts `lead` frames early."""
        asked, fixed, ground, seat = self._directing, to_clip[0], self.ground, self._seat
        tracks = [
            Track(lead + each.first, transform(to_clip[each.first : each.last + 1], each.points), each.joint)
            for each in self._tracks
        ]
        if seat:
            facing = None if seat.facing is None else unit(rotate(fixed, seat.facing))
            seat = Seat(transform(fixed, seat.position), facing)
        # Blender's floats are single precision: 1.4 arrives as 1.3999999.
        return Directions(
            speed=None if asked.speed is None else float(f"{asked.speed * np.cbrt(np.linalg.det(fixed)):.6g}"),
            direction=None if asked.direction is None else round(degrees(asked.direction), 3),
            turn=None if asked.turn is None else round(degrees(asked.turn), 3),
            pins=[each for each in tracks if each.joint is not None],
            looks=[each for each in tracks if each.joint is None],
            ground=ground and Surface(transform(fixed, ground.vertices), ground.triangles),
            seat=seat,
        )

    def check_way(self, path: Floats) -> list[str]:
        """Warnings about the way that the clip took."""
        if self.ground is None or self._region is None or self._region.contains(path):
            return []
        return ["The character went beyond the part of the ground that was read. Set its Speed, or a path to Follow."]

    def _read_tracks(
        self, context: Context, rig: Object, snapshot: RigSnapshot, frames: Floats, free_joints: Collection[int]
    ) -> list[Track]:
        targets, found = [*self._directing.pins, *self._directing.looks], []
        graph = RigGraph(rig, snapshot.rest) if self._directing.pins else None
        for target, track in zip(targets, sample_targets(rig, context.scene, targets, frames), strict=True):
            if track is None:
                span = f"frames {frames.min():g} to {frames.max():g}"
                self.warnings.append(f"{target.label} is outside {span}, and was left out.")
            elif graph is None or target.bone is None:
                found.append((target, track))
            elif (joint := steered_joint(rig, graph, snapshot.body, target.bone)) in free_joints:
                found.append((target, replace(track, joint=joint)))
            else:
                self.warnings.append(f"{target.label} was left out, because that bone keeps your pose or keys.")
        require_one_at_a_time(found, frames)
        return [track for _, track in found]

    def _regions(self, way: Way) -> tuple[Region, Region]:
        """As far as any gait goes, and as far as a walk does. With a speed, or nowhere to stray, the two are one."""
        margin, speed = MARGIN * way.hip_height, self._directing.speed
        places = [each.points[[0, -1]] for each in self._tracks if each.joint is not None]
        places += [self._seat.position[None]] if self._seat else []
        lines = [(np.concatenate([way.points[-1:], each]), margin) for each in places]
        lines += [(each.points, margin) for each in self._tracks if each.joint is not None]

        def within(pace: float) -> Region:
            return Region([(way.points, margin), (way.points[-1:], margin + pace * way.free_seconds), *lines])

        if speed is not None or not way.free_seconds:
            return (region := within(1.1 * max(speed or 0, 0))), region
        return within(FASTEST * way.hip_height), within(WALKING * way.hip_height)


def _ground_objects(rig: Object, directing: Directing) -> set[Object]:
    """A seat in the collection is no ground, or the feet would step onto it."""
    objects = {each.find("Ground") for each in directing.ground}
    if chosen := directing.ground_collection:
        collection = next(each for each in bpy.data.collections if each.session_uid == chosen.uid)
        seat = directing.seat and directing.seat.find("Seat")
        objects |= set(collection.all_objects) - ({seat, *seat.children_recursive} if seat else set())
    shapes = {bone.custom_shape for bone in rig.pose.bones}
    if not (objects := {each for each in objects - shapes if armature_of(each) != rig}):
        raise RigError(f"Ground has no object, other than those of '{rig.name}' and the seat. Add one, or untick it.")
    return objects
