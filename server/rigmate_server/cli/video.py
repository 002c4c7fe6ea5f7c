"""`rigmate animate --video`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import rigmate
from rigmate.core.errors import InputError
from rigmate.formats import RigFile

from .. import console
from ..schemas.generate import Settings
from ..video import check_video, generate_video_take
from .animate import TakeWriter, name_clip
from .blender import open_rig, resolve_corrections
from .corrections import NamedCorrections
from .directing import parse_typed_numbers


def parse_video(
    path: Path, start: float | None, end: float | None, subject: str | None, speed: float | None
) -> rigmate.Video:
    video = rigmate.Video(path, start or 0.0, end, speed=1.0 if speed is None else speed)
    if subject is not None:
        x, y = parse_typed_numbers(subject, 2, "--subject takes a point such as 0.3,0.6")
        video = replace(video, subject=(x, y))
    video.check()
    return video


def animate_from_video(
    source: Path,
    video: rigmate.Video,
    writer: TakeWriter,
    settings: Settings,
    typed_corrections: NamedCorrections,
    load_model: Callable[[], "rigmate.Model"],
    **read_options: Any,
) -> None:
    writer.check_names(source)
    rig, file = open_rig(source, **read_options), Path(video.path)
    corrections = resolve_corrections(rig, typed_corrections)
    check_video(video, rig.skeleton, settings)
    writer.check(rig, video=file)
    writer.doubts.tell_of_rig(rig.skeleton, corrections)
    mesh = read_usable_mesh(rig)
    with console.show_progress() as progress:
        progress("Loading the model", 0)
        take = generate_video_take(load_model(), rig.skeleton, video, mesh, settings, corrections, progress)
    start, end = take.video_range or (video.start, video.end)
    name = name_clip(settings, take.model, unprompted=file.stem.encode(errors="replace").decode())
    origin = f"seed {take.seed}, from {start:.2f} to {end:.2f} s of {video.title}"
    # It keeps the end that was asked for, so that the frame nearest to the take's last is within the range.
    writer.save(rig, take, name, origin, replace(video, start=start))


def read_usable_mesh(rig: RigFile) -> rigmate.Mesh | None:
    """It only helps, so a rig whose mesh is too large or damaged is animated without it."""
    try:
        if mesh := rig.mesh():
            mesh.check(rig.skeleton)
    except InputError as error:
        console.warn(f"The video is followed without the rig's mesh. {error}")
        return None
    return mesh
