"""World-space motion to BVH channels: the reverse of `motion_import`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, rotate
from ...core.skeleton import Skeleton
from ..unique_names import make_all_unique, make_unique
from .document import POSITION_CHANNELS, ROTATION_CHANNELS, Document, Joint

TOLERANCE = 1e-5  # in radians or rig sizes: less than this is rounding, and earns no new channel


def export_motion(joints: Sequence[Joint], motion: Motion, size: float) -> Document:
    """The joints keep their channels, and gain only those without which the motion could not be played."""
    rotations = from_quaternions(motion.rotations)
    reached = np.empty_like(motion.positions)  # where the file puts each joint, so that rounding does not add up
    recorded, columns = [], []
    for index, joint in enumerate(joints):
        is_root = joint.parent < 0
        parent_rotation = np.eye(3) if is_root else rotations[:, joint.parent]
        parent_position = np.zeros(3) if is_root else reached[:, joint.parent]
        # R = R_parent · turn  and  p = p_parent + R_parent · offset,  so
        #   turn = R_parent⁻¹ · R        offset = R_parent⁻¹ · (p - p_parent)
        turns = inverse(parent_rotation) @ rotations[:, index]
        offsets = rotate(inverse(parent_rotation), motion.positions[:, index] - parent_position)

        channels = joint.channels
        if np.abs(offsets - joint.offset).max() > TOLERANCE * size:
            channels = _missing(POSITION_CHANNELS, channels) + channels
        else:
            offsets = np.broadcast_to(joint.offset, offsets.shape)
        reached[:, index] = parent_position + rotate(parent_rotation, offsets)

        spare = _missing(ROTATION_CHANNELS, channels)
        order = [channel for channel in channels + spare if channel in ROTATION_CHANNELS]
        angles = dict(zip(order, euler_angles(turns, "".join(channel[0] for channel in order)).T, strict=True))
        if any(np.abs(angles[channel]).max() > TOLERANCE for channel in spare):
            channels += spare

        values = {channel: np.degrees(column) for channel, column in angles.items()}
        values.update(zip(POSITION_CHANNELS, offsets.T, strict=True))
        columns += [values.get(channel, np.ones(len(motion))) for channel in channels]  # scale channels get 1
        recorded.append(replace(joint, channels=channels))
    return Document(recorded, motion.fps, np.reshape(columns, (-1, len(motion))).T)


def export_with_new_hierarchy(skeleton: Skeleton, motion: Motion) -> Document:
    """For a rig from another format. Most programs read one ROOT only, so several roots get a common one."""
    if (skeleton.parents < 0).sum() > 1:
        skeleton, motion = _add_common_root(skeleton, motion)
    order, waiting = [], [skeleton.order[0]]
    while waiting:  # depth first, as the text nests
        order.append(waiting.pop())
        waiting.extend(reversed(skeleton.children[order[-1]]))
    names = make_all_unique("_".join(name.replace("{", "(").replace("}", ")").split()) for name in skeleton.names)
    joints = []
    for index in order:
        parent, position, tip = skeleton.parents[index], skeleton.positions[index], skeleton.tips[index]
        if parent < 0:
            joint = Joint(names[index], -1, position, POSITION_CHANNELS + ROTATION_CHANNELS)
        else:
            joint = Joint(names[index], order.index(parent), position - skeleton.positions[parent], ROTATION_CHANNELS)
        if not skeleton.children[index]:
            joint.end_site = np.nan_to_num(tip - position)
        joints.append(joint)
    return export_motion(
        joints, Motion(motion.fps, motion.rotations[:, order], motion.positions[:, order]), skeleton.size
    )


def euler_angles(rotations: Floats, axes: str) -> Floats:
    """Radians (F, 3) with R = R_i(a) · R_j(b) · R_k(c) for axes "IJK", each frame's nearest to those before."""
    i, j, k = map("XYZ".index, axes)
    sign = 1 if (j - i) % 3 == 1 else -1
    cos_b = np.hypot(rotations[:, i, i], rotations[:, i, j])
    a = np.arctan2(-sign * rotations[:, j, k], rotations[:, k, k])
    b = np.arctan2(sign * rotations[:, i, k], cos_b)
    c = np.arctan2(-sign * rotations[:, i, j], rotations[:, i, i])

    # In gimbal lock only a ± c is determined, so c keeps its last free value.
    locked = cos_b < 1e-6
    c = np.append(c, 0)[np.maximum.accumulate(np.where(locked, -1, np.arange(len(c))))]
    a = np.where(locked, np.arctan2(sign * rotations[:, k, j], rotations[:, j, j]) - rotations[:, i, k] * c, a)

    # (a + π, π - b, c + π) is the same rotation. Change between the two forms wherever that is the shorter step.
    usual, other = np.stack([a, b, c], axis=1), np.stack([a + np.pi, np.pi - b, c + np.pi], axis=1)
    changes = _distance(other[1:], usual[:-1]) < _distance(usual[1:], usual[:-1])
    starts_in_other = _distance(other[:1], np.zeros(3)) < _distance(usual[:1], np.zeros(3))
    in_other = np.logical_xor.accumulate(np.concatenate([starts_in_other, changes]))
    return np.unwrap(_wrap(np.where(in_other[:, None], other, usual)), axis=0)


def _wrap(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _distance(first: Floats, second: Floats) -> Floats:
    return np.abs(_wrap(first - second)).sum(axis=1)


def _missing(wanted: tuple[str, ...], channels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(channel for channel in wanted if channel not in channels)


def _add_common_root(skeleton: Skeleton, motion: Motion) -> tuple[Skeleton, Motion]:
    """With one more joint, last, that stays at the origin."""
    rooted = Skeleton(
        [*skeleton.names, make_unique("Root", skeleton.names)],
        [*np.where(skeleton.parents < 0, len(skeleton), skeleton.parents), -1],
        np.vstack([skeleton.positions, np.zeros(3)]),
        np.vstack([skeleton.tips, np.full(3, np.nan)]),
    )
    rotations = np.insert(motion.rotations, len(skeleton), [0, 0, 0, 1], axis=1)
    return rooted, Motion(motion.fps, rotations, np.insert(motion.positions, len(skeleton), 0, axis=1))
