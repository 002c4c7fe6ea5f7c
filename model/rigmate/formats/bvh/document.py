"""What a BVH file holds."""

from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Floats

POSITION_CHANNELS = ("Xposition", "Yposition", "Zposition")
ROTATION_CHANNELS = ("Zrotation", "Xrotation", "Yrotation")  # in the commonest order


@dataclass
class Joint:
    """`offset` leads from the parent to this joint, and `end_site` from this joint to its tip.

    `name` is fit to show. `name_bytes` is the name as its file spelled it, and is what is written back.
    """

    name: str
    parent: int
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: tuple[str, ...] = ()
    end_site: Floats | None = None
    name_bytes: bytes = b""

    def axes(self, kind: str) -> str:
        """The axes of the "position" or "rotation" channels in the file's order, such as "ZXY"."""
        return "".join(channel[0] for channel in self.channels if channel.endswith(kind))


@dataclass(frozen=True)
class Document:
    """Joints with parents before children, and one row of channel values per frame, angles in degrees.

    `fps` is NaN if the file has no usable frame time. `unreadable_line` is the first with a name that is not text in
    the encoding that the file was read in.
    """

    joints: list[Joint]
    fps: float
    frames: Floats
    unreadable_line: int | None = None
