"""BVH text to a `Document`."""

import math
import re
from collections import deque

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from .document import POSITION_CHANNELS, ROTATION_CHANNELS, Document, Joint


class _Words:
    """The header word by word, with the number of the current line for messages."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.line_number = 0
        self.rest_of_line: deque[str] = deque()

    def exhausted(self) -> bool:
        while not self.rest_of_line and self.line_number < len(self.lines):
            line = self.lines[self.line_number]
            self.line_number += 1
            if not _is_comment(line):
                self.rest_of_line.extend(re.findall(r"[{}]|[^\s{}]+", line))
        return not self.rest_of_line

    def take(self, expected: str) -> str:
        if self.exhausted():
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
        return _number(self.take("a number"), self.line_number)

    def name(self) -> str:
        """Reads through the opening brace: names may hold spaces."""
        words = []
        while self.rest_of_line and self.rest_of_line[0] != "{":
            words.append(self.rest_of_line.popleft())
        self.expect("{")
        return " ".join(words)

    def error(self, cause: str) -> FileError:
        return FileError(f"line {self.line_number}: {cause}")


def parse(content: bytes) -> Document:
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise FileError(f"line {line_number}: this is not UTF-8 text; save the file as UTF-8") from error
    words = _Words(lines)
    if words.exhausted():
        raise FileError("the file is empty")
    words.expect("HIERARCHY")
    joints = _hierarchy(words)
    width = sum(len(joint.channels) for joint in joints)
    if words.exhausted():
        return Document(joints, 30.0, np.zeros((0, width)))
    return Document(joints, *_motion(words, width))


def _hierarchy(words: _Words) -> list[Joint]:
    """Reads through the word MOTION, if there is one."""
    joints: list[Joint] = []
    open_joints: list[int] = []
    while open_joints or not words.exhausted():
        word = words.take("a closing brace")
        match word.upper(), bool(open_joints):
            case ("ROOT", False) | ("JOINT", True):
                joints.append(Joint(words.name() or f"joint_{len(joints)}", open_joints[-1] if open_joints else -1))
                open_joints.append(len(joints) - 1)
            case "OFFSET", True:
                joints[open_joints[-1]].offset = _vector(words)
            case "CHANNELS", True:
                if open_joints[-1] != len(joints) - 1:
                    raise words.error("a joint's CHANNELS must come before its children")
                joints[-1].channels = _channels(words)
            case "END", True:
                words.name()
                words.expect("OFFSET")
                joints[open_joints[-1]].end_site = _vector(words)
                words.expect("}")
            case "}", True:
                open_joints.pop()
            case "MOTION", False:
                break
            case "MOTION", True:
                raise words.error(f"joint {joints[open_joints[-1]].name!r} has no closing brace")
            case _:
                expected = "OFFSET, CHANNELS, JOINT, End Site or }" if open_joints else "ROOT or MOTION"
                raise words.error(f"expected {expected}, found {word[:40]!r}")
    return joints


def _vector(words: _Words) -> Floats:
    return np.array([words.number() for _ in range(3)])


def _channels(words: _Words) -> tuple[str, ...]:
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


def _motion(words: _Words, width: int) -> tuple[float, Floats]:
    words.expect("Frames")
    promised, promised_on = words.number(), words.line_number
    if promised == 0 and words.exhausted():
        return 30.0, np.zeros((0, width))
    words.expect("Frame")
    words.expect("Time")
    frame_time = words.number()
    lines = [" ".join(words.rest_of_line), *words.lines[words.line_number :]]
    rows = {number: line for number, line in enumerate(lines, words.line_number) if _has_values(line)}
    frames = _table(rows, width)
    if len(frames) < promised and width:  # surplus frames are harmless, but missing ones mean lost data
        raise FileError(
            f"line {promised_on}: {promised:g} frames are promised but {len(frames)} follow; "
            "the file is cut short, or the count needs correcting"
        )
    if len(frames) < 2 and frame_time <= 0:
        return 30.0, frames
    if frame_time < 1e-6:
        raise words.error(f"the frame time must be a positive number of seconds, not {frame_time:g}")
    fps = 1 / frame_time  # 0.033333 means 30 a second, and must not drift over a long clip
    return (round(fps) if math.isclose(fps, round(fps), rel_tol=5e-4) else fps), frames


def _table(rows: dict[int, str], width: int) -> Floats:
    if not rows:
        return np.zeros((0, width))
    try:
        table = np.loadtxt(list(rows.values()), ndmin=2, comments=None)
        if table.shape[1] == width and np.isfinite(table).all():
            return table
    except ValueError:
        pass
    return np.array([_row(line, number, width) for number, line in rows.items()])  # slow, but finds the line


def _row(line: str, line_number: int, width: int) -> list[float]:
    values = [_number(word, line_number) for word in line.split()]
    if len(values) != width:
        raise FileError(f"line {line_number}: the frame has {len(values)} values, but there are {width} channels")
    return values


def _number(word: str, line_number: int) -> float:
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
