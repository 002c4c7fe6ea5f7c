"""Which files a command may write: never an input, and an existing file only with the user's consent."""

import os
import sys
from collections.abc import Hashable, Iterable
from pathlib import Path

import typer

from rigmate.core.errors import FileError
from rigmate.formats import RigFile
from rigmate.formats.disk import identify

from .. import console


class InputFiles:
    """The files that a command reads, recognised under any path or link."""

    def __init__(self) -> None:
        self._roles: dict[Hashable, str] = {}

    def add(self, path: Path, role: str) -> None:
        """`role` completes "it is ..."."""
        self._roles.setdefault(identify(path), role)

    def add_rig(self, rig: RigFile, role: str) -> None:
        self.add(rig.path, role)
        self.add_files_of(rig)

    def add_files_of(self, rig: RigFile) -> None:
        for file in rig.files:
            self.add(file, f"a file that {rig.path} uses")

    def check_not_input(self, output: Path) -> None:
        if role := self._roles.get(identify(output)):
            raise FileError(f"Cannot write {output}: it is {role}, and would be lost. Choose another name.")


def check_outputs(outputs: Iterable[Path], inputs: InputFiles, overwrite: bool) -> set[Path]:
    """Call it before the slow step. Returns the outputs that may be replaced."""
    named: dict[Hashable, Path] = {}
    for output in outputs:
        inputs.check_not_input(output)
        if (file := identify(output)) in named:
            raise FileError(f"Cannot write both {named[file]} and {output}: they are one file.")
        named[file] = output
    if overwrite:
        return set(named.values())
    existing = [output for output in named.values() if os.path.lexists(output)]
    for output in existing:
        if not ask_to_replace(output):
            raise FileError(f"{output} exists. Choose another name, or pass --overwrite to replace it.")
    return set(existing)


def ask_to_replace(path: Path) -> bool:
    """No, unless somebody is at a terminal and says yes."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    return typer.confirm(console.printable(f"{path} exists. Replace it?", console.err), err=True)
