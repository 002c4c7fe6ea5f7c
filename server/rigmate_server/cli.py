"""The `rigmate` command. Each command imports what it needs when it runs, so that --help is instant."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import rigmate
from rigmate.core.errors import RigmateError

from . import console, model_commands, training_commands

INTERRUPTED = 130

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

READING, CORRECTING = "Reading the file", "Correcting how the rig is understood"
ArmatureOption = Annotated[
    str | None, typer.Option(help="Which armature, if a .fbx or .blend has several.", rich_help_panel=READING)
]
UpOption = Annotated[
    str | None, typer.Option(metavar="y|z", help="A BVH file's up axis, if it is misjudged.", rich_help_panel=READING)
]
RestOption = Annotated[
    str | None, typer.Option(metavar="offsets|first-frame", help="A BVH file's rest pose.", rich_help_panel=READING)
]
FacingOption = Annotated[
    str | None,
    typer.Option(
        metavar="AXIS_OR_DEGREES",
        help="+x, -x, +z or -z, with Y up; or degrees from +z towards +x.",
        rich_help_panel=CORRECTING,
    ),
]
HipsOption = Annotated[
    str | None, typer.Option(metavar="BONE", help="The bone that the body moves about.", rich_help_panel=CORRECTING)
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BONE", help="No part of the body, with all below it. Repeatable.", rich_help_panel=CORRECTING
    ),
]
FixedOption = Annotated[
    bool | None, typer.Option("--fixed/--free", help="Whether its base stays where it is.", rich_help_panel=CORRECTING)
]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def print_version(wanted: bool) -> None:
    if wanted:
        console.say(f"rigmate {rigmate.__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Text to keyframes for any armature."""


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[str, typer.Option(help="Any other address needs a token, in RIGMATE_TOKEN.")] = "127.0.0.1",
    until_stdin_closes: Annotated[
        bool, typer.Option("--until-stdin-closes", help="Stop with the program that holds the other end.")
    ] = False,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    solver: SolverOption = "euler",
    precision: PrecisionOption = "auto",
) -> None:
    """Run the server that the Blender add-on talks to."""
    from .door import TOKEN_VARIABLE, Door

    door = Door(host, port, os.environ.get(TOKEN_VARIABLE) or None)
    from .serving import run_server

    load = partial(rigmate.load_model, device=device, solver=solver, precision=precision)
    run_server(door, model, load, until_stdin_closes)


@app.command()
def animate(
    rig: RigArgument,
    prompt: Annotated[str, typer.Option(help='What the rig does, such as "walks forward".')],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .glb or .bvh; or a .vrm, .fbx or .blend, as RIG.")],
    seconds: Annotated[float, typer.Option(help="The clip's length.")] = 2.5,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same take.", show_default="random")] = None,
    fps: Annotated[float, typer.Option(help="Frames per second.")] = 30,
    in_place: Annotated[bool, typer.Option("--in-place", help="Keep the rig on the spot.")] = False,
    loop: Annotated[bool, typer.Option("--loop", help="End on the first pose, so that the clip repeats.")] = False,
    preview: Annotated[Path | None, typer.Option(help="Also draw the clip, as a .gif or a .png contact sheet.")] = None,
    fingers: Annotated[str, typer.Option(metavar="relaxed|fist|rest", help="The pose of the fingers.")] = "relaxed",
    arm_spacing: Annotated[float, typer.Option(help="Degrees by which hanging arms keep clear of the body.")] = 0,
    facing: FacingOption = None,
    hips: HipsOption = None,
    exclude: ExcludeOption = None,
    fixed: FixedOption = None,
    armature: ArmatureOption = None,
    up: UpOption = None,
    rest: RestOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    solver: SolverOption = "euler",
    precision: PrecisionOption = "auto",
) -> None:
    """Animate a rig file from a prompt."""
    from .animating import animate_file, parse_settings
    from .correcting import NamedCorrections

    settings = parse_settings(
        prompt=prompt,
        seconds=seconds,
        fps=fps,
        seed=seed,
        in_place=in_place,
        loop=loop,
        fingers=fingers,
        arm_spacing=arm_spacing,
    )
    corrections = NamedCorrections.parse(facing, hips, exclude, fixed)

    def load() -> "rigmate.Model":
        return rigmate.load_model(model, device, solver=solver, precision=precision)

    animate_file(rig, output, preview, settings, corrections, load, armature=armature, up=up, rest=rest)


@app.command()
def batch(
    listing: Annotated[Path, typer.Argument(metavar="LIST", help="A .csv or .json of rigs and prompts.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The clips' folder.", show_default="animated, beside LIST")
    ] = None,
    prompt: Annotated[str, typer.Option(help="For rows that have none.")] = "",
    seconds: Annotated[float, typer.Option(help="For rows that give no length.")] = 2.5,
    fps: Annotated[float, typer.Option(help="For rows that give no frame rate.")] = 30,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Make every clip anew, whatever is there.")] = False,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    solver: SolverOption = "euler",
    precision: PrecisionOption = "auto",
) -> None:
    """Animate a list of rig files. Run it again to go on after an interruption, or to retry what failed."""
    from .animating import parse_settings
    from .batch.running import Batch

    defaults = parse_settings(prompt=prompt, seconds=seconds, fps=fps)
    work = Batch(listing, output or listing.parent / "animated", defaults, model or "built-in", overwrite)
    if not work.run(lambda: rigmate.load_model(model, device, solver=solver, precision=precision)):
        raise typer.Exit(1)


@app.command()
def inspect(
    rig: RigArgument,
    picture: Annotated[Path | None, typer.Option(help="Also draw it, from the front and the side, as a .png.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what /v1/inspect would reply.")] = False,
    facing: FacingOption = None,
    hips: HipsOption = None,
    exclude: ExcludeOption = None,
    fixed: FixedOption = None,
    armature: ArmatureOption = None,
    up: UpOption = None,
    rest: RestOption = None,
) -> None:
    """Show how a rig is understood."""
    from .correcting import NamedCorrections
    from .inspecting import inspect_file

    corrections = NamedCorrections.parse(facing, hips, exclude, fixed)
    inspect_file(rig, picture, as_json, corrections, armature=armature, up=up, rest=rest)


app.add_typer(model_commands.app, name="models")
app.command()(training_commands.corpus)
app.command()(training_commands.train)
app.command()(training_commands.evaluate)


def main() -> None:
    try:
        app(prog_name="rigmate")
    except RigmateError as error:
        console.fail(str(error))
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # torch takes a second to unload, and a second Ctrl-C would print a traceback
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise
