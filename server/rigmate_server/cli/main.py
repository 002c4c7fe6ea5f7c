"""The `rigmate` command. Each command imports what it needs when it runs, so that --help is instant."""

import os
import signal
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import rigmate
from rigmate.core.errors import InputError, RigmateError

from .. import console
from . import caption, clips, locomotion, models, training
from .garbage import lasting_objects
from .loading import load_model
from .options import (
    AllowFolderOption,
    ArmatureOption,
    ArmSpacingOption,
    DeviceOption,
    DirectionOption,
    EncodingOption,
    EndOption,
    ExcludeOption,
    FacingOption,
    FingersOption,
    FixedOption,
    FloorOption,
    GroundOption,
    HipsOption,
    InPlaceOption,
    LimbOption,
    LookAtOption,
    ModelOption,
    OutputOption,
    OverlapOption,
    OverwriteOption,
    PinOption,
    PrecisionOption,
    PreviewOption,
    RestOption,
    RigArgument,
    SeatOption,
    SolverOption,
    SpeedOption,
    StartOption,
    SubjectOption,
    TurnOption,
    UpOption,
    VideoOption,
    VideoSpeedOption,
)

INTERRUPTED = 130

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
    from ..api.listener import TOKEN_VARIABLE, Listener

    listener = Listener(host, port, os.environ.get(TOKEN_VARIABLE) or None)
    with lasting_objects():
        from ..api.server import run_server

        load = partial(rigmate.load_model, device=device, solver=solver, precision=precision)
    run_server(listener, model, load, until_stdin_closes)


@app.command()
def animate(
    rig: RigArgument,
    output: OutputOption,
    prompt: Annotated[
        str | None, typer.Option(help='What the rig does, such as "walks forward". Optional with --video.')
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="The clip's length.", show_default="2.5")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same take.", show_default="random")] = None,
    fps: Annotated[float, typer.Option(help="Frames per second.")] = 30,
    in_place: InPlaceOption = False,
    loop: Annotated[bool, typer.Option("--loop", help="End on the first pose, so that the clip repeats.")] = False,
    preview: PreviewOption = None,
    overwrite: OverwriteOption = False,
    fingers: FingersOption = "auto",
    arm_spacing: ArmSpacingOption = 0,
    overlap: OverlapOption = 1,
    video: VideoOption = None,
    start: StartOption = None,
    end: EndOption = None,
    subject: SubjectOption = None,
    video_speed: VideoSpeedOption = None,
    speed: SpeedOption = None,
    direction: DirectionOption = None,
    turn: TurnOption = None,
    pin: PinOption = None,
    look_at: LookAtOption = None,
    ground: GroundOption = None,
    seat: SeatOption = None,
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
    """Animate a rig file from a prompt or a video."""
    numbers = {"seconds": seconds, "speed": speed, "direction": direction, "turn": turn}
    if video:
        places = {"pin": pin or None, "look-at": look_at or None, "ground": ground, "seat": seat}
        _refuse_given(numbers | places, "cannot be used with --video, which sets the length and the way")
    else:
        _refuse_given({"start": start, "end": end, "subject": subject, "video-speed": video_speed}, "needs --video")
        if prompt is None:
            raise typer.BadParameter("give --prompt, --video or both.")
    with lasting_objects():
        from .animate import TakeWriter, animate_file, parse_settings
        from .corrections import NamedCorrections
        from .directing import NamedTargets

    settings = parse_settings(
        prompt=prompt or "",
        fps=fps,
        seed=seed,
        in_place=in_place,
        loop=loop,
        fingers=fingers,
        arm_spacing=arm_spacing,
        overlap=overlap,
        **{name: value for name, value in numbers.items() if value is not None},
    )
    targets = NamedTargets.parse(pin or (), look_at or (), ground, seat, allow_folder or ())
    corrections = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    load = partial(load_model, model, device, solver=solver, precision=precision)
    read_options = {
        "armature": armature,
        "up": up,
        "rest": rest,
        "encoding": encoding,
        "allow_folders": allow_folder or (),
    }
    writer = TakeWriter(output, preview, overwrite)
    if video:
        from .video import animate_from_video, parse_video  # imports PyAV

        footage = parse_video(video, start, end, subject, video_speed)
        animate_from_video(rig, footage, writer, settings, corrections, load, **read_options)
    else:
        animate_file(rig, writer, settings, corrections, targets, load, **read_options)


def _refuse_given(options: Mapping[str, object], fault: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} {fault}.")


@app.command()
def batch(
    manifest: Annotated[Path, typer.Argument(metavar="LIST", help="A .csv or .json of rigs and prompts.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The clips' folder.", show_default="animated, beside LIST")
    ] = None,
    prompt: Annotated[str, typer.Option(help="For rows that have none.")] = "",
    seconds: Annotated[float, typer.Option(help="For rows that give no length.")] = 2.5,
    fps: Annotated[float, typer.Option(help="For rows that give no frame rate.")] = 30,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Make every clip again, whatever is there.")] = False,
    encoding: Annotated[str | None, typer.Option(help="The list's, such as cp1252, if it is not UTF-8.")] = None,
    allow_folder: AllowFolderOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    solver: SolverOption = "euler",
    precision: PrecisionOption = "auto",
) -> None:
    """Animate a list of rig files. Run it again to go on after an interruption, or to retry what failed."""
    from .animate import parse_settings
    from .batch.runner import BatchRunner

    defaults = parse_settings(prompt=prompt, seconds=seconds, fps=fps)
    folder = output or manifest.parent / "animated"
    runner = BatchRunner(manifest, folder, defaults, model or "built-in", overwrite, encoding, allow_folder or ())
    if not runner.run(lambda: load_model(model, device, solver=solver, precision=precision)):
        raise typer.Exit(1)


@app.command()
def inspect(
    rig: RigArgument,
    picture: Annotated[Path | None, typer.Option(help="Also draw it, from the front and the side, as a .png.")] = None,
    overwrite: OverwriteOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print what /v1/inspect would reply.")] = False,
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
    """Show how a rig is understood."""
    from .corrections import NamedCorrections
    from .inspect import inspect_file

    corrections = NamedCorrections.parse(facing, hips, exclude, fixed, limb, up, floor)
    read_options = {
        "armature": armature,
        "up": up,
        "rest": rest,
        "encoding": encoding,
        "allow_folders": allow_folder or (),
    }
    inspect_file(rig, picture, overwrite, as_json, corrections, **read_options)


app.command()(locomotion.locomotion)
app.command()(clips.transfer)
app.command()(clips.match)
app.command()(clips.phases)
app.command()(caption.caption)
app.command()(clips.finetune)
app.add_typer(models.app, name="models")
app.command()(training.corpus)
app.command()(training.train)
app.command()(training.train_parts)
app.command()(training.train_gaps)
app.command()(training.evaluate)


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
