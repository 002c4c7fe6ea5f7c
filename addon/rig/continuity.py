"""Channel values that leave from the animator's keys and arrive at them, however those are written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Euler

from ..arrays import Floats, from_quaternions, inverse_rotation, length, rotation_about, rotation_of, unit
from ..interpolation import Blend
from .channels import OBJECT_GROUP, object_parts, rotation_attribute, rotation_values
from .locks import Locks
from .span import Span

RESCALED = 1e-4
TURN = 2 * np.pi
OTHERWISE_WRITTEN = 0.5  # two sets of values for one rotation are further apart than this, or they are the same

KeyedValues = Callable[[str], Floats]  # from a data path, (held frames, C)


@dataclass(frozen=True, eq=False)
class Track:
    """One property on a span's frames.

    q and -q are one rotation, as are Euler angles a turn apart. If the key that ends a gap is written in the other
    way, `arrivals` has its row, and the same pose as the gap writes it.
    """

    group: str
    data_path: str
    indices: list[int]  # the channels that are free
    values: Floats  # (F, C)
    arrivals: dict[int, Floats]


def bone_tracks(bone: PoseBone, bases: Floats, earlier: Floats, span: Span, keyed: KeyedValues) -> Iterator[Track]:
    """Scale stays the animator's, unless it differs from the `earlier` bases, as where FK copies a stretched limb."""
    locks, scales = Locks.of(bone), length(inverse_rotation(bases[:, :3, :3]))
    if not np.allclose(scales, length(inverse_rotation(earlier[:, :3, :3])), rtol=RESCALED, atol=0):
        yield _vector(bone.name, bone.path_from_id("scale"), locks.can_scale, scales, span, keyed)
    if locks.can_move.any():
        yield _vector(bone.name, bone.path_from_id("location"), locks.can_move, bases[:, :3, 3], span, keyed)
    if locks.can_turn.any():
        yield _rotation(bone, rotation_of(bases[:, :3, :3] * np.where(locks.scale < 0, -1, 1)), locks, span, keyed)


def object_tracks(rig: Object, bases: Floats, span: Span, keyed: KeyedValues) -> Iterator[Track]:
    locations, rotations = object_parts(rig, bases)
    yield _vector(OBJECT_GROUP, "location", np.ones(3, dtype=bool), locations, span, keyed)
    yield _rotation(rig, rotations, None, span, keyed)


def _vector(group: str, path: str, is_free: np.ndarray, values: Floats, span: Span, keyed: KeyedValues) -> Track:
    values = values + span.blend.values(keyed(path) - values[span.held])
    return Track(group, path, np.flatnonzero(is_free).tolist(), values, {})


def _rotation(
    owner: PoseBone | Object, rotations: Floats, locks: Locks | None, span: Span, keyed: KeyedValues
) -> Track:
    attribute, mode = rotation_attribute(owner), owner.rotation_mode
    group, path = (owner.name, owner.path_from_id(attribute)) if locks else (OBJECT_GROUP, attribute)
    own = keyed(path)
    # Whatever the solver leaves between its pose and the animator's is spread over the gap.
    rotations = rotations @ span.blend.rotations(inverse_rotation(rotations[span.held]) @ _matrices(own, mode))
    values, arrivals = span.blend.values(own), {}
    sizes = span.blend.values(length(own))[:, None]  # between two keys, a quaternion is shorter than 1
    for start, end in span.gap_rows:
        rows, is_held = slice(start, end + 1), end <= span.held[-1]
        run = rotation_values(owner, rotations[rows], locks, values[start])
        if mode == "QUATERNION":
            run *= sizes[rows] * (-1 if run[0] @ values[start] < 0 else 1)
        elif mode == "AXIS_ANGLE":
            run *= -1 if run[0, 1:] @ values[start, 1:] < 0 else 1
            run[:, 0] += TURN * np.round((values[start, 0] - run[0, 0]) / TURN)
        else:
            run += TURN * np.round((values[start] - run[0]) / TURN)
            misses = values[[start, end]] - run[[0, -1]]
            misses[np.abs(misses).max(axis=1) > OTHERWISE_WRITTEN] = 0
            frames = span.frames[rows]
            run += Blend(frames[[0, -1]][: 1 + is_held], frames).values(misses)
        if is_held and np.abs(run[-1] - values[end]).max() > OTHERWISE_WRITTEN:
            arrivals[end] = run[-1]
        values[start + 1 : end + (not is_held)] = run[1 : len(run) - is_held]
    is_free = locks.can_turn if locks and len(mode) == 3 else np.ones(values.shape[1], dtype=bool)
    return Track(group, path, np.flatnonzero(is_free).tolist(), values, arrivals)


def _matrices(values: Floats, mode: str) -> Floats:
    if mode == "QUATERNION":
        return from_quaternions(unit(values))
    if mode == "AXIS_ANGLE":
        return rotation_about(unit(values[:, 1:]), values[:, 0])
    return np.array([Euler(angles, mode).to_matrix() for angles in values.tolist()])
