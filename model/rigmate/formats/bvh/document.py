"""What a BVH file holds."""

from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Floats
from ...core.skeleton import Skeleton

POSITION_CHANNELS = ("Xposition", "Yposition", "Zposition")
ROTATION_CHANNELS = ("Zrotation", "Xrotation", "Yrotation")  # in the commonest order


@dataclass
class Joint:
    """`offset` leads from the parent to this joint, and `end_site` from this joint to its tip."""

    name: str
    parent: int
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: tuple[str, ...] = ()
    end_site: Floats | None = None

    def axes(self, kind: str) -> str:
        """The axes of the "position" or "rotation" channels in the file's order, such as "ZXY"."""
        return "".join(channel[0] for channel in self.channels if channel.endswith(kind))


@dataclass(frozen=True)
class Document:
    """Joints with parents before children, and one row of channel values per frame, angles in degrees."""

    joints: list[Joint]
    fps: float
    frames: Floats


def skeleton_of(joints: list[Joint]) -> Skeleton:
    """The zero pose."""
    positions, tips = np.zeros((len(joints), 3)), np.full((len(joints), 3), np.nan)
    for index, joint in enumerate(joints):
        positions[index] = joint.offset + (positions[joint.parent] if joint.parent >= 0 else 0)
        if joint.end_site is not None and joint.end_site.any():  # exporters write zeros when they do not know
            tips[index] = positions[index] + joint.end_site
    # Many files leave the root's height to the frames, so that the zero pose hangs through the floor at y = 0.
    hangs = positions[0, 1] == 0 and positions[:, 1].min() < 0 and "Yposition" in joints[0].channels
    return Skeleton(
        [joint.name for joint in joints],
        [joint.parent for joint in joints],
        positions,
        tips,
        can_translate=[bool(joint.axes("position")) for joint in joints],
        floor=0.0 if hangs else None,
    )
