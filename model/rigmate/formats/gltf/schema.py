"""The parts of glTF's JSON that Rigmate relies on. They are checked up front, so that a fault is named by its place."""

from functools import cache, reduce
from operator import getitem
from typing import Annotated, Any, Literal, Required

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from ...core.errors import FileError

Natural = Annotated[int, Field(ge=0, lt=2**40)]
Count = Annotated[int, Field(ge=1, lt=2**40)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Vector = Annotated[list[Number], Field(min_length=3, max_length=3)]
Object = dict[str, Any]


class Buffer(TypedDict, total=False):
    byteLength: Required[Natural]
    uri: str


class BufferView(TypedDict, total=False):
    buffer: Required[Natural]
    byteLength: Required[Natural]
    byteOffset: Natural
    byteStride: Natural


class Slice(TypedDict, total=False):
    bufferView: Required[Natural]
    byteOffset: Natural


class SparseIndices(Slice):
    componentType: Literal[5121, 5123, 5125]


class Sparse(TypedDict):
    count: Count
    indices: SparseIndices
    values: Slice


class Accessor(TypedDict, total=False):
    componentType: Required[int]
    count: Required[Natural]
    type: Required[str]
    bufferView: int
    byteOffset: Natural
    sparse: Sparse


class Node(TypedDict, total=False):
    children: list[int]
    mesh: int
    skin: int
    matrix: Annotated[list[Number], Field(min_length=16, max_length=16)]
    rotation: Annotated[list[Number], Field(min_length=4, max_length=4)]
    translation: Vector
    scale: Vector


class Primitive(TypedDict, total=False):
    attributes: Required[dict[str, int]]
    extensions: Object


class Mesh(TypedDict):
    primitives: list[Primitive]


class Skin(TypedDict, total=False):
    joints: Required[list[int]]
    inverseBindMatrices: int


class Image(TypedDict, total=False):
    uri: str


class Root(TypedDict, total=False):
    accessors: list[Accessor]
    animations: list[Object]  # each is checked when it is played: a broken one does not spoil the rig
    buffers: list[Buffer]
    bufferViews: list[BufferView]
    extensions: Object
    extensionsUsed: list[str]
    images: list[Image]
    meshes: list[Mesh]
    nodes: list[Node]
    skins: list[Skin]


class Target(TypedDict, total=False):
    path: Required[str]
    node: int


class Channel(TypedDict):
    sampler: Natural
    target: Target


class Sampler(TypedDict):
    input: int
    output: int


class Animation(TypedDict):
    channels: list[Channel]
    samplers: list[Sampler]


def check(value: Any, shape: type, place: str = "") -> None:
    """`place` is where in the file the value is. An integer that is written as 1.0, as glTF allows, is made an int."""
    try:
        _adapter(shape).validate_python(value, strict=True)
    except ValidationError as error:
        findings = error.errors()
        if whole := [each for each in findings if each["type"] == "int_type" and _is_whole(each["input"])]:
            for each in whole:
                *path, key = each["loc"]
                reduce(getitem, path, value)[key] = int(each["input"])
            return check(value, shape, place)
        finding = findings[0]
        place += "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in finding["loc"])
        fault = "is missing" if finding["type"] == "missing" else f"is invalid ({finding['msg']})"
        raise FileError(f"{place.removeprefix('.')} {fault}") from error


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()


_adapter = cache(TypeAdapter[Any])
