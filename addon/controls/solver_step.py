"""One step of the solver: every control is moved towards its goal, on all frames at once.

Blender's evaluation says where each bone is. Going down the rig, a control is corrected by what separates it from
its goal, and the bones that depend on it are expected to shift with it. Without that forecast, a step would settle
only one level of the hierarchy. With it, a rig without constraints needs no evaluation at all.
"""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ..arrays import (
    Floats,
    compose,
    coordinates,
    inverse_rotation,
    length,
    rotate,
    rotation_of,
    transform,
    transform_about,
)
from ..rig.locks import Locks
from .goals import Goals
from .graph import topological_order
from .links import Effect
from .rig_graph import RigGraph

STILL = np.eye(4)
TYPICAL_BONE = 0.1  # of the rig's size; it turns a step into an angle
AS_FORECAST = 1e-5  # a control that came out this near to where it was expected needs no second look


@dataclass(frozen=True, eq=False)
class PoseEstimate:
    """B bones on F frames, each (B, F, 4, 4): their `matrix_basis`, and the `matrix` that comes of it."""

    bases: Floats
    poses: Floats


class SolverStep:
    def __init__(
        self,
        graph: RigGraph,
        goals: Goals,
        bone_locks: dict[int, Locks],
        scales: dict[int, Floats],
        placed: Container[int] = (),
    ) -> None:
        """A control that is not in `scales` keeps the scale that it starts with, and one in `placed` its location."""
        self._graph, self._rest, self._goals = graph, graph.rest, goals
        self._bone_locks, self._scales, self._placed = bone_locks, scales, placed
        self._units = np.array([1, 1, 1, self._rest.size])
        self._leaders = [
            (graph.leader(bone, Effect.ROTATION), graph.leader(bone, Effect.LOCATION))
            for bone in range(len(graph.links))
        ]
        self._order = topological_order([*goals.keyed, *goals.paired.values(), *goals.matchers.values()], self._needs)

    def _needs(self, bone: int) -> list[int]:
        parent = [self._rest.parents[bone]] if bone in self._bone_locks else []
        return [each for each in (*self._leaders[bone], *parent) if each is not None]

    def begin(self, estimate: PoseEstimate, wanted: dict[int, Floats], guesses: dict[int, Floats]) -> None:
        """From any pose. `guesses` are the shifts of bones that IK will move, which the forecast cannot know."""
        shifts: dict[int | None, Floats] = {}
        for bone in self._order:
            shift = self._inherited_shift(bone, shifts, estimate.poses[bone])
            if bone in wanted:
                shift = self._move(estimate, bone, self._before_move(estimate, bone, shift), wanted[bone])[0] @ shift
            shifts[bone] = guesses.get(bone, shift)
            estimate.poses[bone] = shifts[bone] @ estimate.poses[bone]

    def correct(self, estimate: PoseEstimate, wanted: dict[int, Floats], forecast: Floats) -> Floats:
        """From evaluated poses. Says how much it changed on each frame, in radians."""
        shifts: dict[int | None, Floats] = {}
        largest = np.zeros(estimate.poses.shape[1])
        for bone in self._order:
            shift = self._inherited_shift(bone, shifts, estimate.poses[bone])
            if bone in wanted:
                now = self._before_move(estimate, bone, shift)
                if bone in self._goals.swivels or np.abs((now - forecast[bone]) / self._units).max() > AS_FORECAST:
                    own, amount = self._move(estimate, bone, now, wanted[bone])
                    shift, largest = own @ shift, np.maximum(largest, amount)
            if shift is not STILL:
                shifts[bone], estimate.poses[bone] = shift, shift @ estimate.poses[bone]
        return largest

    def match(self, estimate: PoseEstimate, wanted: dict[int, Floats]) -> None:
        """Set the controls that are switched off. They take scale too, since IK may have stretched the limb."""
        rest, moved = self._rest, set()
        for bone in self._order:
            is_carried = rest.parents[bone] in moved and self._leaders[bone][0] == rest.parents[bone]
            if bone in wanted:
                self._move(estimate, bone, self._unconstrained(estimate, bone), wanted[bone])
                if bone in self._goals.matchers and self._bone_locks[bone].can_scale.all():
                    stretch = _scale_of(wanted[bone]) / np.maximum(
                        _scale_of(self._unconstrained(estimate, bone)), 1e-30
                    )
                    estimate.bases[bone, :, :3, :3] *= stretch
            if bone in wanted or is_carried:
                estimate.poses[bone] = self._unconstrained(estimate, bone)
                moved.add(bone)

    def _inherited_shift(self, bone: int, shifts: dict[int | None, Floats], pose: Floats) -> Floats:
        """A bone may take its rotation from one bone and its place from another: it turns as one, about the other."""
        turner, placer = self._leaders[bone]
        turning, placing = shifts.get(turner, STILL), shifts.get(placer, STILL)
        if turning is placing:
            return placing
        return transform_about(turning[..., :3, :3], pose[:, :3, 3], transform(placing, pose[:, :3, 3]))

    def _before_move(self, estimate: PoseEstimate, bone: int, shift: Floats) -> Floats:
        return self._unconstrained(estimate, bone) if bone in self._graph.overridden else shift @ estimate.poses[bone]

    def _move(self, estimate: PoseEstimate, bone: int, now: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """Set the basis that takes the bone from `now` to `wanted`. Returns the shift that it gives, and its size."""
        locks, basis, scale = self._bone_locks[bone], estimate.bases[bone], self._scales.get(bone)
        old_rotation, old_location = rotation_of(basis), basis[:, :3, 3]
        # M's rotation is F Q, where the frame F is whatever parents and constraints put ahead of the bone's own Q.
        # So F = rot(now) Q_old⁻¹, and the rotation that reaches the goal is Q = F⁻¹ rot(wanted).
        frame = rotation_of(now) @ inverse_rotation(old_rotation)
        rotation = old_rotation if bone in self._goals.poles else inverse_rotation(frame) @ rotation_of(wanted)
        rotation = locks.nearest_rotation(rotation)

        # The head is h + A t, for a fixed h and the location's axes A. So t = t_old + A⁻¹ (wanted head - head).
        axes, head = self._location_axes(estimate, bone), now[:, :3, 3]
        is_pinned = bone in self._goals.pinned or not locks.can_move.any()
        location = old_location * 0 if is_pinned else old_location + coordinates(axes, wanted[:, :3, 3] - head)
        location = old_location if bone in self._placed else locks.nearest_location(location)
        step = rotate(axes, location - old_location)

        if scale is None:
            growth, scaled = 1.0, rotation @ inverse_rotation(old_rotation) @ basis[:, :3, :3]
        else:
            growth = np.cbrt(abs(scale.prod()) / max(abs(np.linalg.det(basis[0, :3, :3])), 1e-30))
            scaled = rotation * scale
        # The shift S takes the old M to the new one, S M. It turns by (F Q)(F Q_old)⁻¹ about the head, and then steps.
        turn = frame @ rotation @ inverse_rotation(frame @ old_rotation)
        estimate.bases[bone] = compose(scaled, location)
        amount = np.maximum(
            np.abs(rotation - old_rotation).max(axis=(1, 2)), length(step) / (TYPICAL_BONE * self._rest.size)
        )
        return transform_about(turn * growth, head, head + step), amount

    def _parent_change(self, estimate: PoseEstimate, bone: int) -> Floats:
        """The parent's D."""
        parent = self._rest.parents[bone]
        return STILL if parent is None else estimate.poses[parent] @ self._rest.inverses[parent]

    def _location_axes(self, estimate: PoseEstimate, bone: int) -> Floats:
        """A, along which the location channels move the head: the axes of D_parent R."""
        rest, parent = self._rest, self._rest.parents[bone]
        # Without Local Location, the R is the parent's. A Child Of or Armature constraint puts its target's D in front.
        axes_of = bone if rest.has_local_location[bone] else parent
        axes = self._parent_change(estimate, bone) @ (STILL if axes_of is None else rest.matrices[axes_of])
        for link in self._graph.links[bone]:
            if link.takes is Effect.PARENTING and link.is_full:
                axes = estimate.poses[link.target] @ rest.inverses[link.target] @ axes
        return axes[..., :3, :3]

    def _unconstrained(self, estimate: PoseEstimate, bone: int) -> Floats:
        """The matrix that its parent and its channels alone give a bone."""
        rest, basis = self._rest, estimate.bases[bone]
        # Blender poses a bone as M = D_parent R B. Without Inherit Rotation, D_parent moves the head but not the axes.
        carried = self._parent_change(estimate, bone) @ rest.matrices[bone]
        axes = carried if rest.inherits_rotation[bone] else rest.matrices[bone]
        if not rest.inherits_scale[bone]:
            # A mechanism that inherits none usually copies it from elsewhere, so what it showed is kept.
            axes = rotation_of(axes) * (1.0 if bone in self._bone_locks else _scale_of(estimate.poses[bone]))
        head = carried[..., :3, 3] + rotate(self._location_axes(estimate, bone), basis[:, :3, 3])
        return compose(axes[..., :3, :3] @ basis[:, :3, :3], head)


def _scale_of(matrices: Floats) -> Floats:
    """Along the bone, as (F, 1, 1)."""
    return length(matrices[:, :3, 1])[:, None, None]
