# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Video sub-panel's fields, saved with the scene, and the video that they or a script's arguments name."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import Context, MovieClip, PropertyGroup, Scene

from ..client.messages.video import MOST_VIDEO_SECONDS, MOST_VIDEO_SPEED, Video
from ..errors import RigmateError
from .arguments import Arguments
from .settings import SAVED

# Files store an item's place in its list, so new ones go last.
SOURCES = (("FILE", "File", "A video file"), ("CLIP", "Movie Clip", "A movie clip of this .blend file"))
MAY_BE_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
SECONDS = {"unit": "TIME_ABSOLUTE", "min": 0.0, "step": 10, "precision": 2, **SAVED}


def _forget_subject(settings: PropertyGroup, _context: Context) -> None:
    """A point in one video means nothing in another."""
    settings.use_subject = False


def _use_subject(settings: PropertyGroup, _context: Context) -> None:
    settings.use_subject = True


class RigmateVideo(PropertyGroup):
    source: EnumProperty(name="Source", items=SOURCES, options=set(), update=_forget_subject)
    filepath: StringProperty(
        name="File",
        description="Footage of a person or an animal",
        subtype="FILE_PATH",
        options=MAY_BE_RELATIVE,
        update=_forget_subject,
    )
    clip: PointerProperty(name="Movie Clip", type=MovieClip, update=_forget_subject)
    start: FloatProperty(name="Start", description="Where the range starts, in the file's seconds", **SECONDS)
    end: FloatProperty(
        name="End",
        description=f"Where the range ends, at most {MOST_VIDEO_SECONDS} s after its start. At 0, with the file",
        **SECONDS,
    )
    speed: FloatProperty(
        name="Speed",
        description="How many times faster than the file the take is. 4 undoes a slow motion of a quarter",
        default=1.0,
        min=1 / MOST_VIDEO_SPEED,
        max=MOST_VIDEO_SPEED,
        step=10,
        **SAVED,
    )
    use_subject: BoolProperty(name="Subject", description="Follow what is at this point, and not a guess", **SAVED)
    subject: FloatVectorProperty(
        name="Subject",
        description="A point on the subject in the range's first frame: X from the left, and Y from the top",
        subtype="XYZ",
        size=2,
        default=(0.5, 0.5),
        min=0.0,
        max=1.0,
        step=1,
        options=set(),
        update=_use_subject,
    )
    use_prompt: BoolProperty(name="Use Prompt", description="Also tell the model the main panel's prompt", **SAVED)
    use_keys: BoolProperty(
        name="Use Selected Keys", description="Pass through the poses of the keys that are selected", **SAVED
    )


def chosen_file(panel: PropertyGroup) -> Path:
    return _file_of(panel.clip) if panel.source == "CLIP" else _locate(panel.filepath)


def read_video(arguments: Arguments, panel: PropertyGroup) -> Video:
    """The panel's range, speed and subject belong to the panel's video, so one that a script names starts afresh."""
    if arguments.is_given("filepath") and arguments.is_given("clip"):
        raise RigmateError("Give either a file or a movie clip.")
    if arguments.is_given("clip") and arguments.get("clip") not in bpy.data.movieclips:
        raise RigmateError(f"There is no movie clip named '{arguments.get('clip')}'.")
    values: dict[str, Any] = {"start": 0.0, "end": 0.0, "speed": 1.0, "subject": None}
    if arguments.is_given("filepath"):
        file = _locate(arguments.get("filepath"))
    elif arguments.is_given("clip"):
        file = _file_of(bpy.data.movieclips[arguments.get("clip")])
    else:
        file, values = chosen_file(panel), {name: getattr(panel, name) for name in values}
        values["subject"] = panel.subject if panel.use_subject else None
    values |= {name: arguments.get(name) for name in values if arguments.is_given(name)}
    # Blender's floats are single precision: 2.1 arrives as 2.0999999.
    start, end, speed = (round(values[name], 5) for name in ("start", "end", "speed"))
    point = values["subject"]
    subject = None if point is None else (round(point[0], 4), round(point[1], 4))
    if end and not end > start:
        raise RigmateError("The video's End must be after its Start, or 0 for the end of the file.")
    return Video(file, start, end or None, subject, speed)


def fill_in_video(panel: PropertyGroup, asked: dict[str, Any], has_prompt: bool) -> None:
    """From a take's settings."""
    panel.source, panel.filepath = "FILE", asked["file"]
    panel.start, panel.end, panel.speed = asked["start"], asked.get("end", 0.0), asked["speed"]
    panel.use_prompt, panel.use_keys = has_prompt, bool(asked["use_keys"])
    if "subject" in asked:
        panel.subject = asked["subject"]


def _file_of(clip: MovieClip | None) -> Path:
    if clip is None:
        raise RigmateError("Choose a movie clip first.")
    if clip.source != "MOVIE":
        raise RigmateError(f"'{clip.name}' is a sequence of pictures. Render it to a video file first.")
    return _locate(clip.filepath, clip.library)


def _locate(filepath: str, library: bpy.types.Library | None = None) -> Path:
    if not filepath:
        raise RigmateError("Choose a video first.")
    return Path(os.path.abspath(bpy.path.abspath(filepath, library=library)))  # noqa: PTH100 - keeps a link's own name


def register_properties() -> None:
    Scene.rigmate_video = PointerProperty(type=RigmateVideo)


def unregister_properties() -> None:
    del Scene.rigmate_video


CLASSES = (RigmateVideo,)
