"""Requests to follow a video."""

from dataclasses import dataclass
from math import floor, log10
from pathlib import Path
from typing import ClassVar

from ...arrays import Floats, Ints
from .requests import Request
from .skeleton import Json

MOST_VIDEO_BYTES = 2**30
MOST_VIDEO_SECONDS = 60
MOST_VIDEO_SPEED = 16
DOWNLOAD_MEGABYTES = 410  # of the vision models
MESH_DECIMALS = 4  # of the rig's size


@dataclass(frozen=True)
class Video:
    """A range of a file, in its own seconds. `subject` is from 0 to 1: from the left, and from the top."""

    file: Path
    start: float = 0.0
    end: float | None = None
    subject: tuple[float, float] | None = None
    speed: float = 1.0

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "file" and value is not None}


@dataclass(frozen=True, eq=False)
class Mesh:
    """A skin at rest, in the server's space."""

    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3)
    joints: Ints  # (V, 4)
    weights: Floats  # (V, 4)
    colours: Floats  # (V, 3) sRGB

    def to_json(self, size: float) -> Json:
        vertices = self.vertices.round(MESH_DECIMALS - floor(log10(size)))
        rounded = {"vertices": vertices, "weights": self.weights.round(3), "colours": self.colours.round(2)}
        return {name: array.tolist() for name, array in (vars(self) | rounded).items()}


@dataclass(frozen=True, kw_only=True)
class VideoRequest(Request):
    """Its length is not sent."""

    route: ClassVar[str] = "/v1/videos"

    video: Video
    mesh: Mesh | None = None

    def to_json(self) -> Json:
        data = super().to_json() | {"video": self.video.to_json()}
        del data["seconds"]
        return data | ({"mesh": self.mesh.to_json(self.skeleton.size)} if self.mesh else {})
