"""Contact sheets of skinned meshes: a labelled row of poses for each take."""

import tempfile
from collections.abc import Sequence
from ctypes.util import find_library
from pathlib import Path
from sys import platform

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import rigmate
from rigmate.core.arrays import Floats
from rigmate.core.errors import InputError
from rigmate.formats import RigFile, read_rig

INK = (30, 30, 40)
LABEL_SIZE, TIME_SIZE, LINE, INDENT = 21, 16, 26, 8  # pixels


def require_renderer() -> None:
    if platform == "linux" and not find_library("EGL"):  # Blender would abort without a word
        raise InputError("Workbench needs EGL. On Debian or Ubuntu: sudo apt-get install libegl1 libgl1-mesa-dri")


def worst_pop(skeleton: rigmate.Skeleton, motion: rigmate.Motion) -> str:
    """Stills cannot show a pop, so each row names the sharpest turn of any joint from one frame to the next."""
    cosines = np.abs((motion.rotations[1:] * motion.rotations[:-1]).sum(axis=-1))
    frame, joint = np.unravel_index(cosines.argmin(), cosines.shape)
    degrees = np.degrees(2 * np.arccos(min(cosines.min(), 1)))
    return f"Sharpest turn in a frame: {degrees:.0f}°, {skeleton.names[joint]} at {frame / motion.fps:.2f} s."


def render_rows(rig: RigFile, takes: Sequence["rigmate.Take"], moments: Sequence[Floats]) -> list[Image.Image]:
    """Each take's poses at its moments, which are in seconds and equally many for all."""
    from .workbench import CELL, FPS, render_poses  # bpy only once the options have been checked

    frames = [np.round(each * take.motion.fps).astype(int) for take, each in zip(takes, moments, strict=True)]
    rotations = np.concatenate([take.motion.rotations[each] for take, each in zip(takes, frames, strict=True)])
    positions = np.concatenate([take.motion.positions[each] for take, each in zip(takes, frames, strict=True)])
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        # One short clip of just the poses that are shown, so that Blender imports once and little.
        rig.save(glb := Path(scratch) / "poses.glb", rigmate.Motion(FPS, rotations, positions), "poses")
        rows = render_poses(glb, read_rig(glb).clip_names[-1], len(takes), len(frames[0]), takes[0].understanding)
    font = ImageFont.load_default(TIME_SIZE)
    for row, each in zip(rows, moments, strict=True):
        for column, moment in enumerate(each):
            ImageDraw.Draw(row).text((column * CELL[0] + INDENT, LINE + 2), f"{moment:.2f} s", INK, font)
    return rows


def labelled(row: Image.Image, text: str) -> Image.Image:
    """A row has room for one line, and grows upwards for more."""
    font, lines = ImageFont.load_default(LABEL_SIZE), [""]
    for word in text.split():
        if lines[-1] and font.getlength(lines[-1] + word) > row.width - 2 * INDENT:
            lines.append("")
        lines[-1] += f"{word} "
    taller = Image.new("RGB", (row.width, row.height + LINE * (len(lines) - 1)), row.getpixel((0, 0)))
    taller.paste(row, (0, taller.height - row.height))
    for number, line in enumerate(lines):
        ImageDraw.Draw(taller).text((INDENT, number * LINE + 2), line, INK, font)
    return taller


def stack(rows: Sequence[Image.Image]) -> Image.Image:
    return Image.fromarray(np.concatenate([np.asarray(row) for row in rows]))
