"""BVH text to a `Document`."""

import codecs
import json
import math
import re
from collections import deque
from contextlib import suppress

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.limits import MAX_JOINTS
from ..text import EncodingError, decode_text, split_lines
from .document import POSITION_CHANNELS, ROTATION_CHANNELS, Document, Joint

USUAL_FPS = 30.0
# A byte that was not decoded keeps the brace after it, which in Shift JIS, GBK or Big5 is half of a character.
WORD = re.compile(r"[{}]|(?:[\udc80-\udcff][{}]?|[^\s{}])+")


class _Words:
    """The header word by word, with the number of the current line for messages."""

    def __init__(self, lines: list[str], encoding: str) -> None:
        self.lines, self.encoding = lines, encoding
        self.unreadable_line: int | None = None
        self.line_number = 0
        self.rest_of_line: deque[str] = deque()

    def is_exhausted(self) -> bool:
        while not self.rest_of_line and self.line_number < len(self.lines):
            line = self.lines[self.line_number]
            self.line_number += 1
            if not _is_comment(line):
                self.rest_of_line.extend(WORD.findall(line))
        return not self.rest_of_line

    def take(self, expected: str) -> str:
        if self.is_exhausted():
            raise self.error(f"the file ends where {expected} should follow")
        return self.rest_of_line.popleft()

    def expect(self, keyword: str) -> None:
        """Reads a keyword in any case. Its colon may be missing, stand apart or touch the value."""
        word = self.take(keyword)
        head, _, tail = word.partition(":")
        if head.upper() != keyword.upper():
            raise self.error(f"expected {keyword}, found {word[:40]!r}")
        if tail:
            self.rest_of_line.appendleft(tail)
        elif self.rest_of_line and self.rest_of_line[0] == ":":
            self.rest_of_line.popleft()

    def number(self) -> float:
        return _parse_number(self.take("a number"), self.line_number)

    def name(self) -> tuple[str, bytes]:
        """The name to show, and its bytes. Reads through the opening brace: names may hold spaces."""
        words, line_number = [], self.line_number
        while self.rest_of_line and self.rest_of_line[0] != "{":
            words.append(self.rest_of_line.popleft())
        if words and words[-1].endswith("{") and not self.is_exhausted() and self.rest_of_line[0] != "{":
            words[-1] = words[-1][:-1]  # it was no half of a character after all
        else:
            self.expect("{")
        name = " ".join(words)
        spaced = len(words) > 1 and re.search(r"\s+".join(map(re.escape, words)), self.lines[line_number - 1])
        name_bytes = (spaced[0] if spaced else name).encode(self.encoding, "surrogateescape")
        unescaped = name.encode(errors="surrogateescape")
        try:
            return unescaped.decode(), name_bytes
        except UnicodeDecodeError:
            self.unreadable_line = self.unreadable_line or line_number
            return unescaped.decode("ascii", "backslashreplace"), name_bytes

    def error(self, cause: str) -> FileError:
        return FileError(f"line {self.line_number}: {cause}")


def parse(content: bytes, encoding: str | None = None) -> Document:
    """Only the names need the file's `encoding`. Without it they keep their bytes, and are shown with escapes."""
    form = json.detect_encoding(content)
    try:
        text = decode_text(content, encoding)
    except EncodingError:
        if encoding or not form.startswith("utf-8"):
            raise
        text = content.removeprefix(codecs.BOM_UTF8).decode("ascii", "surrogateescape")
    lines = split_lines(text.rstrip("\0\x1a").rstrip())  # padding, and the end mark of DOS
    words = _Words(lines, encoding if encoding and form == "utf-8" else "utf-8")
    if words.is_exhausted():
        raise FileError("the file is empty")
    words.expect("HIERARCHY")
    joints = _parse_hierarchy(words)
    if not joints:
        raise words.error("the hierarchy has no ROOT")
    width = sum(len(joint.channels) for joint in joints)
    fps, frames = (USUAL_FPS, np.zeros((0, width))) if words.is_exhausted() else _parse_motion(words, width)
    return Document(joints, fps, frames, words.unreadable_line)


def _parse_hierarchy(words: _Words) -> list[Joint]:
    """Reads through the word MOTION, if there is one."""
    joints: list[Joint] = []
    open_joints: list[int] = []
    while open_joints or not words.is_exhausted():
        word = words.take("a closing brace")
        match word.upper(), bool(open_joints):
            case ("ROOT", False) | ("JOINT", True):
                if len(joints) == MAX_JOINTS:
                    raise words.error(f"there are more than {MAX_JOINTS} joints, which is the limit")
                name, name_bytes = words.name()
                parent = open_joints[-1] if open_joints else -1
                joints.append(Joint(name or f"joint_{len(joints)}", parent, name_bytes=name_bytes))
                open_joints.append(len(joints) - 1)
            case "OFFSET", True:
                joints[open_joints[-1]].offset = _parse_vector(words)
            case "CHANNELS", True:
                if open_joints[-1] != len(joints) - 1:
                    raise words.error("a joint's CHANNELS must come before its children")
                joints[-1].channels = _parse_channels(words)
            case "END" | "ENDSITE" | "END_SITE", True:
                words.name()
                words.expect("OFFSET")
                joints[open_joints[-1]].end_site = _parse_vector(words)
                words.expect("}")
            case "}", True:
                open_joints.pop()
            case "HIERARCHY", False:  # some tools repeat it before each ROOT
                pass
            case "MOTION" | "MOTION:", False:
                break
            case "MOTION", True:
                raise words.error(f"joint {joints[open_joints[-1]].name!r} has no closing brace")
            case _:
                expected = "OFFSET, CHANNELS, JOINT, End Site or }" if open_joints else "ROOT or MOTION"
                raise words.error(f"expected {expected}, found {word[:40]!r}")
    return joints


def _parse_vector(words: _Words) -> Floats:
    return np.array([words.number() for _ in range(3)])


def _parse_channels(words: _Words) -> tuple[str, ...]:
    count = words.number()
    if count not in range(10):
        raise words.error(f"a joint cannot have {count:g} channels")
    channels = tuple(words.take("a channel").capitalize() for _ in range(int(count)))
    for channel in channels:
        if channel not in (*POSITION_CHANNELS, *ROTATION_CHANNELS, "Xscale", "Yscale", "Zscale"):
            raise words.error(f"expected a channel such as Xrotation, found {channel[:40]!r}")
        if channels.count(channel) > 1:
            raise words.error(f"the channel {channel} is listed twice")
    return channels


def _parse_motion(words: _Words, width: int) -> tuple[float, Floats]:
    """The frames that are there count, whatever number the header states."""
    words.expect("Frames")
    stated = words.number()
    if stated == 0 and words.is_exhausted():
        return USUAL_FPS, np.zeros((0, width))
    words.expect("Frame")
    words.expect("Time")
    frame_time = words.number()
    lines = [" ".join(words.rest_of_line), *words.lines[words.line_number :]]
    rows = {number: line for number, line in enumerate(lines, words.line_number) if _has_values(line)}
    frames = _parse_table(rows, width, stated)
    if not 1e-6 <= frame_time <= 1:  # zero, or a rate in its place; the skeleton is of use all the same
        return USUAL_FPS if len(frames) < 2 else math.nan, frames
    fps = 1 / frame_time  # 0.033333 means 30 a second, and must not drift over a long clip
    return (round(fps) if math.isclose(fps, round(fps), rel_tol=5e-4) else fps), frames


def _parse_table(rows: dict[int, str], width: int, stated_frames: float) -> Floats:
    if not rows:
        return np.zeros((0, width))
    with suppress(ValueError):
        table = np.loadtxt(list(rows.values()), ndmin=2, comments=None)
        if table.shape[1] == width and np.isfinite(table).all():
            return table
    # Slow, but finds the faulty line.
    values = {number: [_parse_number(word, number) for word in line.split()] for number, line in rows.items()}
    count = sum(map(len, values.values()))
    if count != stated_frames * width or count % width:  # if the total is right, the lines are merely wrapped
        for number, row in values.items():
            if len(row) != width:
                cut = "; the file is cut short" if number == max(rows) and len(row) < width else ""
                raise FileError(f"line {number}: the frame has {len(row)} values, but there are {width} channels{cut}")
    return np.concatenate(list(values.values())).reshape(-1, width)


def _parse_number(word: str, line_number: int) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    advice = "; use a decimal point, and spaces between values" if "," in word else ""
    raise FileError(f"line {line_number}: expected a number, found {word[:40]!r}{advice}")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def _has_values(line: str) -> bool:
    return bool(line.strip()) and not _is_comment(line)
