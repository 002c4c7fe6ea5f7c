"""Requests to follow a video."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from rigmate.core import limits
from rigmate.core.constraints import Key
from rigmate.core.errors import InputError
from rigmate.core.mesh import Mesh
from rigmate.core.parsing import parse_numbers
from rigmate.core.skeleton import Skeleton
from rigmate.core.video import Video

from .base import ByFrame, JointIndex, StrictModel, T, Vector
from .generate import KeyBody, TakeSettings
from .skeleton import InspectRequest

MAX_MESH_VERTICES = 3 * limits.MAX_MESH_TRIANGLES
MAX_VERTEX_WEIGHTS = 4
GREY = 0.8

Share = Annotated[float, Field(ge=0, le=1)]
VertexIndex = Annotated[int, Field(ge=0, lt=MAX_MESH_VERTICES)]
Triangle = Annotated[list[VertexIndex], Field(min_length=3, max_length=3)]
ByVertex = Annotated[list[T], Field(min_length=1, max_length=MAX_MESH_VERTICES, fail_fast=True)]
ByWeight = Annotated[list[T], Field(min_length=1, max_length=MAX_VERTEX_WEIGHTS)]


class MeshBody(StrictModel):
    """The rig's skin at rest, in its skeleton's space."""

    vertices: ByVertex[Vector]
    triangles: list[Triangle] = Field(min_length=1, max_length=limits.MAX_MESH_TRIANGLES, fail_fast=True)
    joints: ByVertex[ByWeight[JointIndex]]
    weights: ByVertex[ByWeight[Share]]
    colours: ByVertex[Vector] | None = Field(default=None, description="sRGB, from 0 to 1. Null is grey.")

    def to_mesh(self, skeleton: Skeleton) -> Mesh:
        vertices = parse_numbers(self.vertices, "The mesh's vertices")
        joints = parse_numbers(self.joints, "The mesh's joints").astype(int)
        weights = parse_numbers(self.weights, "The mesh's weights")
        if not (totals := weights.sum(axis=1, keepdims=True)).all():
            raise InputError(f"Vertex {totals.argmin()} of the mesh has no weight.")
        colours = np.array(self.colours) if self.colours else np.full_like(vertices, GREY)
        mesh = Mesh(vertices, np.array(self.triangles), joints, weights / totals, colours)
        mesh.check(skeleton)
        return mesh


class VideoBody(StrictModel):
    """What is asked of the file."""

    start: float = Field(default=0.0, ge=0, description="In the file's seconds.")
    end: float | None = Field(default=None, gt=0, description="Null is the file's end.")
    subject: Annotated[list[Share], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="A point on it in the range's first frame: from the left, and from the top."
    )
    speed: float = Field(
        default=1.0,
        ge=1 / limits.MAX_VIDEO_SPEED,
        le=limits.MAX_VIDEO_SPEED,
        description="How many times faster than the file the take is.",
    )

    def to_video(self, path: Path, name: str = "") -> Video:
        subject = (self.subject[0], self.subject[1]) if self.subject else None
        return Video(path, self.start, self.end, subject, self.speed, name)


class VideoRequest(TakeSettings, InspectRequest):
    video: VideoBody = VideoBody()
    mesh: MeshBody | None = None
    model: str | None = Field(default=None, max_length=255, description="One of health's models; null is the first.")
    keys: ByFrame[KeyBody] = Field(default=[])

    def to_keys(self) -> list[Key]:
        return [key.to_key() for key in self.keys]

    def to_settings(self) -> TakeSettings:
        """A copy without the joints, which are bulky to keep in a queue."""
        return TakeSettings(**self.model_dump(include=set(TakeSettings.model_fields)))
