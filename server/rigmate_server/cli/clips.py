"""`rigmate transfer`, `match`, `phases` and `finetune`: the commands that start from an animator's own clips."""

from pathlib import Path
from typing import Annotated

import typer

import rigmate
from rigmate.core import limits
from rigmate.core.errors import InputError

from .. import console
from .armature_choice import choosing_with
from .options import (
    AllowFolderOption,
    ArmatureOption,
    ArmSpacingOption,
    EncodingOption,
    ExcludeOption,
    FacingOption,
    FingersOption,
    FixedOption,
    FloorOption,
    HipsOption,
    InPlaceOption,
    LimbOption,
    OutputOption,
    OverlapOption,
    OverwriteOption,
    PreviewOption,
    RestOption,
    UpOption,
)

SOURCE_PANEL = "Reading the source"
SourceArgument = Annotated[Path, typer.Argument(help="An animated glTF, GLB, VRM or BVH file.")]
TargetArgument = Annotated[Path, typer.Argument(help="A rigged glTF, GLB, VRM, BVH, FBX or .blend file.")]
ActionOption = Annotated[str | None, typer.Option(help="Which clip, if the source has several.")]
SourceArmatureOption = Annotated[
    str | None, typer.Option(help="Which armature, if the source has several.", rich_help_panel=SOURCE_PANEL)
]
FpsOption = Annotated[float, typer.Option(help="Frames per second.")]


def transfer(
    source: SourceArgument,
    target: TargetArgument,
    output: OutputOption,
    action: ActionOption = None,
    method: Annotated[str, typer.Option(metavar="auto|direct|parts", help="Auto tries both, and measures.")] = "auto",
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="BONE=BONE", help="A target's bone follows that source's bone, or none. Repeatable."),
    ] = None,
    mix: Annotated[
        str | None, typer.Option(metavar="PARTS", help="Such as tail,legs: these follow a second clip.")
    ] = None,
    mix_source: Annotated[Path | None, typer.Option(help="The second clip's file.", show_default="SOURCE")] = None,
    mix_action: Annotated[str | None, typer.Option(help="The second clip's name.")] = None,
    mix_armature: Annotated[str | None, typer.Option(help="The second clip's armature, among several.")] = None,
    fps: FpsOption = 30,
    in_place: InPlaceOption = False,
    preview: PreviewOption = None,
    overwrite: OverwriteOption = False,
    fingers: FingersOption = "auto",
    arm_spacing: ArmSpacingOption = 0,
    overlap: OverlapOption = 1,
    source_armature: SourceArmatureOption = None,
    source_facing: Annotated[str | None, typer.Option(help="As --facing.", rich_help_panel=SOURCE_PANEL)] = None,
    source_limb: Annotated[list[str] | None, typer.Option(help="As --limb.", rich_help_panel=SOURCE_PANEL)] = None,
    source_floor: Annotated[float | None, typer.Option(help="As --floor.", rich_help_panel=SOURCE_PANEL)] = None,
    source_up: Annotated[str | None, typer.Option(help="As --up.", rich_help_panel=SOURCE_PANEL)] = None,
    source_rest: Annotated[str | None, typer.Option(help="As --rest.", rich_help_panel=SOURCE_PANEL)] = None,
    source_encoding: Annotated[str | None, typer.Option(help="As --encoding.", rich_help_panel=SOURCE_PANEL)] = None,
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
    """Move a clip onto another rig. No bone map is needed."""
    from .animate import TakeWriter
    from .blender import open_rig, resolve_corrections
    from .clip_inputs import open_source, parse_bone_map, read_source
    from .corrections import NamedCorrections

    if bool(mix) != bool(mix_source or mix_action is not None or mix_armature is not None):
        raise InputError("To mix, give the parts with --mix, and the second clip with --mix-action or --mix-source.")
    target_corrections = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    source_corrections = NamedCorrections.parse(source_facing, limbs=source_limb, up=source_up, floor=source_floor)
    writer, allowed = TakeWriter(output, preview, overwrite), allow_folder or ()
    writer.check_names(target)
    reading = {"up": source_up, "rest": source_rest, "encoding": source_encoding, "allow_folders": allowed}
    with choosing_with("--source-armature"):
        sources = [open_source(source, armature=source_armature, **reading)]
    name, clip = read_source(sources[0], action, fps, source_corrections)
    second = None
    if mix_source or mix_armature is not None:
        with choosing_with("--mix-armature"):
            sources.append(open_source(mix_source or source, armature=mix_armature, allow_folders=allowed))
        second = read_source(sources[1], mix_action, fps)[1]
    elif mix:
        second = read_source(sources[0], mix_action, fps, source_corrections)[1]
    rig = open_rig(target, armature, up=up, rest=rest, encoding=encoding, allow_folders=allowed)
    writer.check(rig, sources)
    corrections = resolve_corrections(rig, target_corrections)
    writer.doubts.tell_of_rig(rig.skeleton, corrections)
    writer.doubts.tell_of_clip(clip, "the source")
    if second:
        writer.doubts.tell_of_clip(second, "the second clip")
    take = rigmate.transfer(
        clip,
        rig.skeleton,
        method=method,
        bone_map=parse_bone_map(pair or [], clip.skeleton, rig.skeleton),
        mix=rigmate.Mix(second, [part.strip() for part in mix.split(",")]) if mix and second else None,
        in_place=in_place,
        corrections=corrections,
        fingers=fingers,
        arm_spacing=arm_spacing,
        overlap=overlap,
    )
    writer.save(rig, take, name, f"by the {take.model} method")


def match(
    source: TargetArgument,
    target: TargetArgument,
    features_only: Annotated[bool, typer.Option("--features-only", help="Go by the model's features alone.")] = False,
    source_armature: SourceArmatureOption = None,
    armature: ArmatureOption = None,
    allow_folder: AllowFolderOption = None,
) -> None:
    """Show which of the source's bones each of the target's would follow."""
    from .blender import open_rig, resolve_corrections
    from .corrections import NamedCorrections

    with choosing_with("--source-armature"):
        source_rig = open_rig(source, source_armature, allow_folders=allow_folder or ())
    target_rig = open_rig(target, armature, allow_folders=allow_folder or ())
    saved = [resolve_corrections(rig, NamedCorrections()) for rig in (source_rig, target_rig)]
    pairs = rigmate.match(
        source_rig.skeleton,
        target_rig.skeleton,
        source_corrections=saved[0],
        corrections=saved[1],
        features_only=features_only,
    )
    width = max(len(target_rig.skeleton.names[pair.target]) for pair in pairs)
    for pair in pairs:
        found = "-" if pair.source is None else f"{source_rig.skeleton.names[pair.source]}  (by {pair.by})"
        console.say(f"{target_rig.skeleton.names[pair.target]:{width}}  {found}")


def phases(
    source: SourceArgument,
    action: ActionOption = None,
    count: Annotated[int | None, typer.Option(help="How many.", show_default="as many as stand out")] = None,
    fps: FpsOption = 30,
    armature: ArmatureOption = None,
    allow_folder: AllowFolderOption = None,
) -> None:
    """Show where a clip's phases start. Those that are alike share a letter."""
    from .clip_inputs import open_source, read_source

    rig = open_source(source, armature=armature, allow_folders=allow_folder or ())
    for phase in rigmate.phases(read_source(rig, action, fps)[1], count):
        console.say(f"Frame {phase.frame:5}  {phase.frame / fps:7.2f} s  {chr(ord('A') + phase.kind)}")


def finetune(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="One creature's glTF, GLB, VRM or BVH clips.")],
    name: Annotated[str | None, typer.Option(help="Install it as a model of this name.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Or write it to this new folder.")] = None,
    action: Annotated[
        list[str] | None,
        typer.Option(metavar="CLIP[=PROMPT]", help="Learn this clip. Repeatable.", show_default="all, by their names"),
    ] = None,
    minutes: Annotated[
        float, typer.Option(help="No effect: learning takes seconds.", show_default=False)
    ] = limits.LEARNING_MINUTES,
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
    device: Annotated[str, typer.Option(help="No effect: learning needs no GPU.", show_default=False)] = "auto",
) -> None:
    """Teach Rigmate a creature in seconds, by storing a few of its clips as examples. The built-in model stays."""
    from .clip_inputs import read_lessons
    from .corrections import NamedCorrections
    from .doubts import Doubts

    if (destination := name or output) is None or (name and output):
        raise InputError("Give either --name, to install the adapter, or --output, to write it to a folder.")
    read_options = {"armature": armature, "up": up, "rest": rest, "encoding": encoding}
    corrections = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    lessons = read_lessons(files, action or [], corrections, allow_folders=allow_folder or (), **read_options)
    doubts = Doubts()
    for source in {id(lesson.source.skeleton): lesson.source for lesson in lessons}.values():  # once for each file
        doubts.tell_of_rig(source.skeleton, source.corrections)
    with console.show_progress() as progress:
        result = rigmate.finetune(lessons, destination, minutes=minutes, device=device, progress=progress)
    for warning in result.warnings:
        console.warn(warning)
    console.say(f"Learned {', '.join(map(repr, result.prompts))}. Use it with --model {destination}")
