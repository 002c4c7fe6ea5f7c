"""`rigmate caption`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import rigmate
from rigmate.core.errors import InputError

from .. import console
from .options import (
    AllowFolderOption,
    ArmatureOption,
    DeviceOption,
    EncodingOption,
    ExcludeOption,
    FacingOption,
    FixedOption,
    FloorOption,
    HipsOption,
    LimbOption,
    RestOption,
    UpOption,
)


def caption(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An animated glTF, GLB, VRM, BVH, FBX or .blend file.")],
    action: Annotated[str | None, typer.Option(metavar="NAME", help="Which clip.", show_default="all")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every field, as JSON.")] = False,
    vision_model: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FOLDER", help="Show four views to this image-and-text model of Transformers."),
    ] = None,
    device: DeviceOption = "auto",
    facing: FacingOption = None,
    hips: HipsOption = None,
    exclude: ExcludeOption = None,
    fixed: FixedOption = None,
    limb: LimbOption = None,
    floor: FloorOption = None,
    armature: ArmatureOption = None,
    up: UpOption = None,
    rest: RestOption = None,
    encoding: EncodingOption = None,
    allow_folder: AllowFolderOption = None,
) -> None:
    """Say what each clip of a file shows, whatever it is called. Captions are model-labelled."""
    from .clip_inputs import open_clips
    from .corrections import NamedCorrections

    typed = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    reading = {"armature": armature, "up": up, "rest": rest, "encoding": encoding, "allow_folders": allow_folder or ()}
    rig, corrections = open_clips(file, typed, **reading)
    names, mesh = rig.clip_names if action is None else [action], rig.mesh() if vision_model else None
    found, has_failed = [], False
    for name in names:
        try:
            source = rigmate.Source(rig.skeleton, rig.clip(name), corrections)
            if vision_model is None:
                result = rigmate.caption(source)
            else:
                with console.show_progress() as progress:
                    result = rigmate.caption(
                        source, vision_model=vision_model, mesh=mesh, device=device, progress=progress
                    )
        except InputError as error:
            if len(names) == 1:
                raise
            console.fail(f"{name}: {error}")  # one faulty clip does not cost the others their captions
            has_failed = True
            continue
        found.append({"clip": name, **asdict(result)})
        if not as_json:
            console.say(f"{name}: {describe_caption(result)}" if len(names) > 1 else describe_caption(result))
    if as_json:
        print(json.dumps({"format_version": 1, "captions": found}, indent=2))
    if has_failed:
        raise typer.Exit(1)


def describe_caption(found: "rigmate.Caption") -> str:
    notes = [f'name "{found.name}"', f"{found.confidence:.0%}" + ("" if found.is_sure else ", unsure")]
    if found.alternatives and not found.is_sure:
        notes.append(f"or {' or '.join(found.alternatives)}")
    return f"{found.prompt}  ({'; '.join([*notes, 'model-labelled'])})"
