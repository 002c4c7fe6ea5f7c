"""A labelled clip, kept in about 40 bytes a frame."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from ...anatomy.body import Body
from ...core.arrays import UP, Floats
from ...core.rotations import from_columns, from_vectors, to_columns, to_vectors
from .. import features
from ..features import CONTACT, PATH, Trajectory

ANGLE_STEP, HEIGHT_STEP, PATH_STEP = 1 / 512, 1 / 1024, 1 / 128
SLOWEST_TEMPO = 0.85


@dataclass(frozen=True)
class PackedMotion:
    """Every `stride`th frame and the last: rotation vectors, the hips' height, the path, and contacts.

    They are rounded, and the changes from frame to frame are deflated.
    """

    frames: int
    stride: int
    data: bytes

    @classmethod
    def of(cls, body: Body, clip: Floats, stride: int = 1) -> "PackedMotion":
        kept = clip[_kept_frames(len(clip), stride)].astype(float)
        poses = features.decode(body, kept, Trajectory(np.zeros((len(kept), 3)), np.zeros(len(kept))))
        angles = to_vectors(poses.rotations).reshape(len(kept), -1) / ANGLE_STEP
        values = [angles, poses.hips[:, 1:2] / HEIGHT_STEP, kept[:, 0, PATH] / PATH_STEP, kept[:, body.soles, CONTACT]]
        changes = np.diff(np.hstack(values).round().clip(-16_000, 16_000), axis=0, prepend=0).astype(int).T
        zigzag = np.ascontiguousarray(2 * np.abs(changes) - (changes < 0), "<u2")  # small values have a zero high byte
        return cls(len(clip), stride, zlib.compress(zigzag.view(np.uint8).reshape(-1, 2).T.tobytes(), 9))

    def unpack(self, body: Body) -> Floats:
        kept = _kept_frames(self.frames, self.stride)
        low, high = np.frombuffer(zlib.decompress(self.data), np.uint8).reshape(2, -1, len(kept)).astype(int)
        zigzag = low + 256 * high
        values = np.where(zigzag % 2, -(zigzag + 1) // 2, zigzag // 2).cumsum(axis=1).T.astype(float)
        angles, others = np.split(values, [3 * len(body)], axis=1)
        rotations = from_vectors(angles.reshape(len(kept), -1, 3) * ANGLE_STEP)
        if len(kept) < self.frames:
            frames = np.arange(self.frames)
            rotations = from_columns(CubicSpline(kept, to_columns(rotations))(frames))
            others = CubicSpline(kept, others)(frames)
        clip = features.encode_poses(body, body.forward_kinematics(rotations, others[:, :1] * HEIGHT_STEP * UP))
        clip[:, 0, PATH], clip[:, body.soles, CONTACT] = others[:, 1:4] * PATH_STEP, others[:, 4:] > 0.55
        return clip


@dataclass(frozen=True, eq=False)
class Clip:
    body: Body
    motion: PackedMotion
    action: str
    source: str = ""  # its file and stretch, by which a take names it
    family: str = ""
    morphology: str = ""
    captured: bool = False
    beyond_ends: str = "cut"  # "loop", "hold" (it is at rest at both) or "cut" (nothing is known)
    is_free: bool = False  # it flies or swims, and the floor is nothing to it
    weight: float = 1.0

    def __len__(self) -> int:
        return self.motion.frames

    @cached_property
    def features(self) -> Floats:
        """In half precision: a corpus has a million frames."""
        return self.motion.unpack(self.body).astype(np.float16)

    def fills(self, frames: int) -> bool:
        """Whether a window of that length can be made of it, if it is slowed a little."""
        return self.beyond_ends != "cut" or len(self) >= SLOWEST_TEMPO * frames

    def with_features(self, clip: Floats, body: Body | None = None) -> "Clip":
        body = body or self.body
        return replace(self, body=body, motion=PackedMotion.of(body, clip, self.motion.stride))


def _kept_frames(frames: int, stride: int) -> list[int]:
    return [*range(0, frames - 1, stride), frames - 1]
