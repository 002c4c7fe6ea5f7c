"""A video file as Blender reads it, and an empty that shows one of its frames."""

from dataclasses import dataclass
from math import pi
from pathlib import Path
from typing import Self

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix

from ..errors import RigmateError
from .rotation_flag import read_quarter_turns

HEEDS_ROTATION = bpy.app.version >= (4, 4)


def require_file(file: Path) -> None:
    try:
        is_file = file.is_file()
    except OSError as error:
        raise RigmateError(f"Cannot read {file}: {error.strerror}.") from error
    if not is_file:
        raise RigmateError(f"There is no video at {file}.")


@dataclass(frozen=True)
class Movie:
    """Blender counts its frames at one even rate, whatever the file's own times are."""

    file: Path
    fps: float
    frames: int
    size: tuple[int, int]  # as Blender shows it
    quarter_turns: int  # clockwise, that it needs to be upright

    @classmethod
    def of(cls, file: Path) -> Self:
        require_file(file)
        refusal = RigmateError(f"Blender cannot play {file.name}. Export it as an MP4 with H.264.")
        try:
            clip = bpy.data.movieclips.load(str(file))
        except RuntimeError as error:
            raise refusal from error
        try:
            width, height = clip.size
            if not (clip.source == "MOVIE" and width and clip.fps > 0):
                raise refusal
            turns = 0 if HEEDS_ROTATION else read_quarter_turns(file)
            return cls(file, clip.fps, clip.frame_duration, (width, height), turns)
        finally:
            bpy.data.movieclips.remove(clip)

    @property
    def shape(self) -> tuple[float, float]:
        """Its upright width and height, as shares of the longer."""
        width, height = self.size[:: -1 if self.quarter_turns % 2 else 1]
        return width / max(self.size), height / max(self.size)

    def add_empty(self, name: str, collection: Collection, place: Matrix, longer_side: float) -> Object:
        """Upright in the XY plane of `place`. It shows the frame of its `image_user.frame_offset`, counted from 0."""
        image = bpy.data.images.load(str(self.file))
        image.source = "MOVIE"
        empty = bpy.data.objects.new(name, None)
        empty.empty_display_type, empty.data, empty.empty_display_size = "IMAGE", image, longer_side
        empty.matrix_world = place @ Matrix.Rotation(-self.quarter_turns * pi / 2, 4, "Z")
        player = empty.image_user
        # A cycle of one frame leaves the choice of frame to the offset alone.
        player.frame_start, player.frame_duration, player.use_cyclic, player.use_auto_refresh = 1, 1, True, True
        collection.objects.link(empty)
        return empty


def remove_empty(empty: Object) -> None:
    """With its image, unless something else has come to use that."""
    image = empty.data
    bpy.data.objects.remove(empty)
    if image and not image.users:
        bpy.data.images.remove(image)
