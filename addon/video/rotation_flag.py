"""Reads how a phone was held, from an MP4 or MOV file. Blender before 4.4 does not."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from math import atan2, pi
from pathlib import Path
from typing import BinaryIO

MATRIX_FROM_END = 44  # bytes of a track's header, which ends with a matrix of 3 by 3, the width and the height


def read_quarter_turns(path: Path) -> int:
    """Clockwise, that its first track with a picture needs. 0 for any other kind of file."""
    with suppress(OSError, struct.error), path.open("rb") as file:
        for end in _find_boxes(file, 0, path.stat().st_size, (b"moov", b"trak", b"tkhd")):
            file.seek(end - MATRIX_FROM_END)
            cosine, sine, *_, width, _height = struct.unpack(">11i", file.read(MATRIX_FROM_END))
            if width:
                return round(atan2(sine, cosine) / (pi / 2)) % 4
    return 0


def _find_boxes(file: BinaryIO, start: int, end: int, kinds: tuple[bytes, ...]) -> Iterator[int]:
    """The end of each box of the last kind that lies in boxes of the others."""
    while start < end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if size < 8:
            return
        if kind == kinds[0]:
            yield from _find_boxes(file, file.tell(), start + size, kinds[1:]) if kinds[1:] else [start + size]
        start += size
