"""For code that runs in a `bpy` process of its own: the demo and the add-on's tests."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import bpy


def install_extension(archive: Path) -> None:
    """Install and enable a zip, as dragging it into Blender does."""
    if not os.environ.get("BLENDER_USER_RESOURCES"):
        raise RuntimeError("Set BLENDER_USER_RESOURCES to a temporary folder, to keep out of your own profile.")
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)


def run_and_exit(main: Callable[[], None]) -> NoReturn:
    """bpy can hang or crash while shutting down, so leave without letting it."""
    status = 0
    try:
        main()
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
