"""Several clips that are saved to one file."""

from dataclasses import dataclass
from typing import Any

from ..core.arrays import Floats
from ..core.motion import GroundPath, Motion
from ..core.rotations import about_y, rotate

ROOT_NAME = "Root"


@dataclass(frozen=True, eq=False)
class NamedClip:
    name: str
    motion: Motion
    path: GroundPath
    notes: dict[str, Any]  # plain JSON, which the file keeps with it

    def carry(self, point: Floats) -> Floats:
        """(F, 3): where a root bone that rests at that point goes."""
        return self.path.positions + rotate(about_y(self.path.headings), point - self.path.positions[0])
