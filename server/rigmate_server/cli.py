"""The `rigmate` command. Each command imports what it needs when it runs, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import rigmate
from rigmate.core.errors import RigmateError

from . import console, training_commands

ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FOLDER", help="The model to use.", show_default="the built-in one")
]
DeviceOption = Annotated[str, typer.Option(help="auto, cuda, mps or cpu. Auto tries them in that order.")]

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
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")] = 8765,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Run the server that the Blender add-on talks to."""
    from .serving import run_server

    run_server(port, model, device)


@app.command()
def animate(
    rig: Annotated[Path, typer.Argument(metavar="RIG", help="A rigged glTF, GLB, VRM, BVH, FBX or .blend file.")],
    prompt: Annotated[str, typer.Option(help='What the rig does, such as "walks forward".')],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .glb or .bvh; or a .vrm, .fbx or .blend, as RIG.")],
    seconds: Annotated[float, typer.Option(help="The clip's length.")] = 2.5,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same take.", show_default="random")] = None,
    fps: Annotated[float, typer.Option(help="Frames per second.")] = 30,
    in_place: Annotated[bool, typer.Option("--in-place", help="Keep the rig on the spot.")] = False,
    preview: Annotated[Path | None, typer.Option(help="Also draw the clip, as a .gif or a .png contact sheet.")] = None,
    armature: Annotated[str | None, typer.Option(help="Which armature, if a .fbx or .blend has several.")] = None,
    up: Annotated[str | None, typer.Option(metavar="y|z", help="A BVH file's up axis, if it is misjudged.")] = None,
    rest: Annotated[str | None, typer.Option(metavar="offsets|first-frame", help="A BVH file's rest pose.")] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Animate a rig file from a prompt."""
    from .animating import animate_file, parse_settings

    settings = parse_settings(prompt=prompt, seconds=seconds, fps=fps, seed=seed, in_place=in_place)
    animate_file(rig, output, preview, settings, model, device, armature=armature, up=up, rest=rest)


app.command()(training_commands.corpus)
app.command()(training_commands.train)


def main() -> None:
    try:
        app(prog_name="rigmate")
    except RigmateError as error:
        console.fail(str(error))
        sys.exit(1)
