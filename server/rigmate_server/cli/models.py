"""`rigmate models`: listing, downloading, importing and removing models."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from rigmate.core.errors import InputError
from rigmate.models.releases import LICENCE, RELEASES

from .. import console

app = typer.Typer(no_args_is_help=True, help="List, download, import and remove models.")


@app.command("list")
def list_models() -> None:
    """Show the models that are installed, and those that can be downloaded."""
    from rigmate.models import store

    installed = store.installed()
    for name in dict.fromkeys([*installed, *RELEASES]):
        release = RELEASES.get(name)
        state = f"{release.megabytes:,} MB to download" if release and name not in installed else "installed"
        console.say(f"{name:16} {state:22} {f'{release.title}; non-commercial' if release else ''}".rstrip())
    console.say(f"They are kept in {store.home()}")


@app.command()
def pull(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(RELEASES)}.")],
    accept_licence: Annotated[bool, typer.Option("--accept-licence", help="Do not ask.")] = False,
) -> None:
    """Download one of UniMate's released models. If it is interrupted, the same command goes on."""
    from rigmate.models import store
    from rigmate.models.unimate import installer

    store.check_release(name)
    if name not in store.installed():
        console.say(LICENCE)
        console.say("The first clip also fetches a text encoder of about 1 GB.")
        question = f"Download {RELEASES[name].megabytes:,} MB on these terms?"
        if not (accept_licence or (sys.stdin.isatty() and typer.confirm(question))):
            raise InputError("Nothing was downloaded. To agree to the licence, add --accept-licence.")
        with console.show_progress() as progress:
            installer.pull(name, progress)
    console.say(f"{name} is installed. Use it with --model {name}")


@app.command("import")
def import_model(
    folder: Annotated[Path, typer.Argument(help="With config.json, dataset_stats.npy and checkpoints/, as released.")],
    name: Annotated[str | None, typer.Option(help="What to call it.", show_default="as the folder")] = None,
) -> None:
    """Install a UniMate model that is on this computer already. The folder is not needed afterwards."""
    from rigmate.models.unimate import installer

    name = name or _derive_name(folder)
    with console.show_progress() as progress:
        progress("Converting", 0)
        installer.install(folder, name)
    console.say(LICENCE)
    console.say(f"{name} is installed. Use it with --model {name}")


@app.command()
def remove(name: str) -> None:
    """Delete an installed model, or what a download of it has left."""
    from rigmate.models import store

    store.remove(name)
    console.say(f"Removed {name}.")


def _derive_name(folder: Path) -> str:
    from rigmate.models import store

    own = folder.resolve().name.lower()
    known = (name for name, release in RELEASES.items() if release.folder == own)
    name = next(known, re.sub(r"[^a-z0-9_]+", "-", own).strip("-_"))
    if not store.NAME.fullmatch(name):
        raise InputError(f"No name can be made of {own!r}. Give one with --name.")
    return name
