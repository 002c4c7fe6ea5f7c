"""From a rig file to an animated one."""

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

import rigmate
from rigmate.core.errors import InputError
from rigmate.formats import RigFile
from rigmate.formats.preview import check_preview, write_preview
from rigmate.models.store import BUILT_IN

from . import console
from .blender_files import check_output, corrections_for, open_rig
from .correcting import NamedCorrections
from .schemas import Settings
from .validation import fault_of
from .work import generate_take

NAME_BYTES = 59  # Blender keeps 63, of which a taken name needs 4
UNPROMPTED_CLIP_NAME = "Rigmate"


def parse_settings(**options: object) -> Settings:
    try:
        return Settings.model_validate(options)
    except ValidationError as error:
        finding = error.errors()[0]
        option = str(finding["loc"][0]).replace("_", "-")
        raise InputError(f"--{option} {fault_of(finding)}.") from error


def clip_name(settings: Settings, model: str) -> str:
    """Another model's licence may bind the clip, and a name is the one record that survives every importer."""
    name = settings.prompt.strip() or UNPROMPTED_CLIP_NAME
    if model == BUILT_IN:
        return name
    credit = f" ({model})"
    return name.encode()[: max(NAME_BYTES - len(credit.encode()), 1)].decode(errors="ignore") + credit


def animate_file(
    source: Path,
    output: Path,
    preview: Path | None,
    settings: Settings,
    named: NamedCorrections,
    load_model: Callable[[], "rigmate.Model"],
    **reading: str | None,
) -> None:
    check_output(source, output)
    if preview:
        check_preview(preview)
    rig = open_rig(source, **reading)
    corrections = corrections_for(rig, named)
    with console.show_progress() as progress:
        progress("Loading the model", 0)
        take = generate_take(load_model(), rig.skeleton, settings, progress, corrections)
    save_take(rig, take, clip_name(settings, take.model), output, preview, f"seed {take.seed}")


def save_take(rig: RigFile, take: "rigmate.Take", name: str, output: Path, preview: Path | None, origin: str) -> None:
    for warning in take.warnings:
        console.warn(warning)
    rig.save(output, take.motion, name)
    console.say(f"Wrote {output}: {len(take.motion)} frames at {take.motion.fps:g} fps, {origin}.")
    if preview:
        with console.show_progress() as progress:
            progress("Drawing the preview", 0)
            write_preview(preview, rig.skeleton, take.motion, name)
        console.say(f"Wrote {preview}.")
