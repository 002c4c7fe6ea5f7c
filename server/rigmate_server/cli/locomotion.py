"""`rigmate locomotion`. It imports what it needs when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated

import typer

from .. import console
from .garbage import lasting_objects
from .loading import load_model
from .options import (
    AllowFolderOption,
    ArmatureOption,
    ArmSpacingOption,
    DeviceOption,
    EncodingOption,
    ExcludeOption,
    FacingOption,
    FingersOption,
    FixedOption,
    FloorOption,
    HipsOption,
    InPlaceOption,
    LimbOption,
    ModelOption,
    OverlapOption,
    OverwriteOption,
    PrecisionOption,
    RestOption,
    RigArgument,
    SolverOption,
    UpOption,
)

SpeedOption = Annotated[
    float | None, typer.Option(help="Forward, in the rig's units a second.", show_default="the gait's own")
]


def locomotion(
    rig: RigArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .glb or .fbx, for all the clips.")],
    style: Annotated[str, typer.Option(help='A word or two, such as "tired".')] = "",
    directions: Annotated[int, typer.Option(metavar="4|8", help="Of the walk and of the run.")] = 4,
    walk_speed: SpeedOption = None,
    run_speed: SpeedOption = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same set.", show_default="random")] = None,
    fps: Annotated[float, typer.Option(help="Frames per second.")] = 30,
    in_place: InPlaceOption = False,
    root_bone: Annotated[
        bool, typer.Option("--root-bone", help="A root bone carries the travel. A rig that has none is given one.")
    ] = False,
    overwrite: OverwriteOption = False,
    fingers: FingersOption = "auto",
    arm_spacing: ArmSpacingOption = 0,
    overlap: OverlapOption = 1,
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
    model: ModelOption = None,
    device: DeviceOption = "auto",
    solver: SolverOption = "euler",
    precision: PrecisionOption = "auto",
) -> None:
    """Make a locomotion set for a game: an idle, walks, runs, a start, a stop, turns and a jump, in one file."""
    with lasting_objects():
        from rigmate.tasks.locomotion.clips import check_legged

        from ..locomotion import generate_set
        from ..schemas.locomotion import LocomotionSettings
        from .animate import parse_options
        from .blender import open_rig, resolve_corrections
        from .blender.clip_sets import ClipSetWriter
        from .corrections import NamedCorrections
        from .doubts import Doubts

    gaits = {"style": style, "directions": directions, "walk_speed": walk_speed, "run_speed": run_speed}
    finish = {"fingers": fingers, "arm_spacing": arm_spacing, "overlap": overlap}
    others = {"fps": fps, "seed": seed, "in_place": in_place, "root_bone": root_bone}
    settings = parse_options(LocomotionSettings, {**gaits, **finish, **others})
    settings.check()
    typed = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    ClipSetWriter.check_name(output)
    file = open_rig(rig, armature, up=up, rest=rest, encoding=encoding, allow_folders=allow_folder or ())
    corrections, doubts = resolve_corrections(file, typed), Doubts()
    writer = ClipSetWriter(file, output, overwrite)
    doubts.tell_of_rig(file.skeleton, corrections)
    check_legged(file.skeleton, corrections)
    with console.show_progress() as progress:
        progress("Loading the model", 0)
        loaded = load_model(model, device, solver=solver, precision=precision)
        made = generate_set(loaded, file.skeleton, settings, corrections, progress)
        progress("Writing", 0)
        writer.save(made)
    doubts.warn(made.warnings)
    added = ", and a new root bone" if made.needs_root else ""
    console.say(f"Wrote {output}: {len(made.clips)} clips at {fps:g} fps{added}, seed {made.seed}.")
    for clip in made.clips:
        speed = f", {clip.speed:.3g} a second" if clip.speed else ""
        console.say(f"  {clip.name}: {len(clip.motion)} frames{speed}")
    for example in made.examples:
        console.say(f"Drew on {example}.")
