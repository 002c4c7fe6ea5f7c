"""A `Document` to BVH text."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats
from .document import Document, Joint

BYTE_FOR_BYTE = "latin-1"  # carries the bytes of names through a text unchanged


def to_bytes(document: Document, size: float) -> bytes:
    """`size` is the rig's: a tiny one needs more decimals."""
    decimals = max(6, 7 - int(np.floor(np.log10(size))))
    lines = [
        "HIERARCHY",
        *_format_hierarchy(document.joints, decimals),
        "MOTION",
        f"Frames: {len(document.frames)}",
        f"Frame Time: {1 / document.fps:.9f}",
        *(_format_numbers(frame, decimals) for frame in document.frames),
    ]
    return "\n".join([*lines, ""]).encode(BYTE_FOR_BYTE)


def _format_hierarchy(joints: list[Joint], decimals: int) -> Iterator[str]:
    open_joints: list[int] = []

    def indent(*lines: str) -> list[str]:
        return ["\t" * len(open_joints) + line for line in lines]

    def close_down_to(parent: int) -> Iterator[str]:
        while open_joints and open_joints[-1] != parent:
            if (end_site := joints[open_joints[-1]].end_site) is not None:
                yield from indent("End Site", "{", f"\tOFFSET {_format_numbers(end_site, decimals)}", "}")
            open_joints.pop()
            yield from indent("}")

    for index, joint in enumerate(joints):
        yield from close_down_to(joint.parent)
        name = (joint.name_bytes or joint.name.encode(errors="replace")).decode(BYTE_FOR_BYTE)
        yield from indent(f"{'JOINT' if open_joints else 'ROOT'} {name}", "{")
        open_joints.append(index)
        channels = " ".join([str(len(joint.channels)), *joint.channels])
        yield from indent(f"OFFSET {_format_numbers(joint.offset, decimals)}", f"CHANNELS {channels}")
    yield from close_down_to(-1)


def _format_numbers(values: Floats, decimals: int) -> str:
    return " ".join(f"{value:z.{decimals}f}" for value in values.tolist())
