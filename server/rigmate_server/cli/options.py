"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FOLDER", help="The model to use.", show_default="the built-in one")
]
DeviceOption = Annotated[str, typer.Option(help="auto, cuda, mps or cpu. Auto tries them in that order.")]
SolverOption = Annotated[
    str, typer.Option(metavar="euler|adaptive", help="For UniMate's models: 50 steps, or as many as it takes.")
]
PrecisionOption = Annotated[
    str, typer.Option(metavar="auto|float32|int8", help="For UniMate's models. Auto is bfloat16 on a GPU.")
]
RigArgument = Annotated[Path, typer.Argument(metavar="RIG", help="A rigged glTF, GLB, VRM, BVH, FBX or .blend file.")]
OutputOption = Annotated[
    Path, typer.Option("--output", "-o", help="A .glb or .bvh; or a .vrm, .fbx or .blend, as the rig.")
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace existing files, but never an input.")]
InPlaceOption = Annotated[bool, typer.Option("--in-place", help="Keep the rig on the spot.")]
PreviewOption = Annotated[Path | None, typer.Option(help="Also draw the clip, as a .gif or a .png contact sheet.")]
FingersOption = Annotated[str, typer.Option(metavar="auto|relaxed|fist|rest", help="Auto follows the action.")]
OverlapOption = Annotated[float, typer.Option(help="How far tails, ears and hair lag, from 0 to 2.")]
ArmSpacingOption = Annotated[float, typer.Option(help="Degrees by which hanging arms keep clear of the body.")]

VIDEO_PANEL = "Following a video"
VideoOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Take the motion from this footage. The first use downloads 410 MB.",
        rich_help_panel=VIDEO_PANEL,
    ),
]
StartOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Where in the video to start.", rich_help_panel=VIDEO_PANEL)
]
EndOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Where in the video to end.", rich_help_panel=VIDEO_PANEL)
]
SubjectOption = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y",
        help="A point on the subject at the start: 0 to 1 from the left, and from the top.",
        rich_help_panel=VIDEO_PANEL,
    ),
]
VideoSpeedOption = Annotated[
    float | None,
    typer.Option(metavar="FACTOR", help="4 undoes a slow motion of a quarter.", rich_help_panel=VIDEO_PANEL),
]

DIRECTING_PANEL = "Directing, in the rig's units with Y up"
SpeedOption = Annotated[float | None, typer.Option(help="Units a second.", rich_help_panel=DIRECTING_PANEL)]
DirectionOption = Annotated[
    float | None,
    typer.Option(help="Degrees against the facing: 90 strafes left, 180 backs away.", rich_help_panel=DIRECTING_PANEL),
]
TurnOption = Annotated[
    float | None, typer.Option(help="Degrees to the left, over the whole clip.", rich_help_panel=DIRECTING_PANEL)
]
PinOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BONE=X,Y,Z@FIRST-LAST", help="Hold a bone there. Repeatable.", rich_help_panel=DIRECTING_PANEL
    ),
]
LookAtOption = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y,Z@FIRST-LAST", help="Look there. Repeatable.", rich_help_panel=DIRECTING_PANEL),
]
GroundOption = Annotated[
    Path | None, typer.Option(help="A .glb or .gltf of what the feet land on.", rich_help_panel=DIRECTING_PANEL)
]
SeatOption = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y,Z@DEGREES", help="Sit there, facing from +z towards +x.", rich_help_panel=DIRECTING_PANEL
    ),
]

READING_PANEL, CORRECTIONS_PANEL = "Reading the file", "Correcting how the rig is understood"
ArmatureOption = Annotated[
    str | None, typer.Option(help="Which armature, if the file has several.", rich_help_panel=READING_PANEL)
]
UpOption = Annotated[
    str | None,
    typer.Option(
        metavar="x|y|z|-x|-y|-z",
        help="The file's axis along which the rig is upright.",
        rich_help_panel=CORRECTIONS_PANEL,
    ),
]
RestOption = Annotated[
    str | None,
    typer.Option(metavar="offsets|first-frame", help="A BVH file's rest pose.", rich_help_panel=READING_PANEL),
]
EncodingOption = Annotated[
    str | None, typer.Option(help="A BVH file's, such as cp1252, if it is not UTF-8.", rich_help_panel=READING_PANEL)
]
AllowFolderOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="Rigs may use files there, too. Repeatable.", rich_help_panel=READING_PANEL),
]
FacingOption = Annotated[
    str | None,
    typer.Option(
        metavar="AXIS_OR_DEGREES",
        help="+x, -x, +z or -z, with Y up; or degrees from +z towards +x.",
        rich_help_panel=CORRECTIONS_PANEL,
    ),
]
HipsOption = Annotated[
    str | None,
    typer.Option(metavar="BONE", help="The bone that the body moves about.", rich_help_panel=CORRECTIONS_PANEL),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BONE", help="No part of the body, with all below it. Repeatable.", rich_help_panel=CORRECTIONS_PANEL
    ),
]
LimbOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BONE=KIND",
        help="The chain from that bone on is a leg, arm, wing, fin, tail, neck, head or none. Repeatable.",
        rich_help_panel=CORRECTIONS_PANEL,
    ),
]
FloorOption = Annotated[
    float | None,
    typer.Option(metavar="HEIGHT", help="The floor's height, in the rig's units.", rich_help_panel=CORRECTIONS_PANEL),
]
FixedOption = Annotated[
    bool | None,
    typer.Option("--fixed/--free", help="Whether its base stays where it is.", rich_help_panel=CORRECTIONS_PANEL),
]
