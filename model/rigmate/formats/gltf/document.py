"""A glTF file's JSON and buffers."""

import json
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ..access import ReadableFolders
from .schema import Root, check
from .uris import MAX_BYTES, fetch, locate

Json = dict[str, Any]
Chunk = tuple[bytes, bytes]  # its kind and its content

GLB_MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
COMPONENT_TYPES = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MAX_BUFFERS = 10_000
MAX_UNBACKED_VALUES = 4_000_000  # an accessor with no buffer view costs the file nothing, whatever its count


@dataclass(frozen=True)
class Document:
    """`folders` is where its URIs may lead. `other_chunks` are those of a GLB that only an extension understands."""

    json: Json
    buffers: list[bytes]
    folders: ReadableFolders
    other_chunks: tuple[Chunk, ...] = ()

    def list_files(self, kind: str) -> list[Path]:
        """Those of its "buffers" or "images", whether or not they exist."""
        uris = dict.fromkeys(entry["uri"] for entry in self.all(kind) if "uri" in entry)
        return [file for uri in uris if (file := locate(uri, self.folders))]

    def all(self, kind: str) -> list[Json]:
        return self.json.get(kind) or []

    def index(self, kind: str, index: object) -> int:
        """The reference, once it is known to be valid."""
        if not isinstance(index, int) or not 0 <= index < len(self.all(kind)):
            raise FileError(f"it refers to {kind}[{index!r}], which does not exist")
        return int(index)

    def item(self, kind: str, index: object) -> Json:
        return self.all(kind)[self.index(kind, index)]

    def array(self, index: int, width: int) -> Floats:
        """An accessor's values, (count, width)."""
        accessor = self.item("accessors", index)
        if WIDTHS.get(accessor["type"]) != width or accessor["componentType"] not in COMPONENT_TYPES:
            raise FileError(f"accessor {index} has the wrong type for its use")
        count, dtype = accessor["count"], np.dtype(COMPONENT_TYPES[accessor["componentType"]])
        if not count:
            raise FileError(f"accessor {index} is empty")
        if "bufferView" in accessor:
            values = self._view(accessor, count, width, dtype).astype(np.float64)
        elif count * width <= MAX_UNBACKED_VALUES:
            values = np.zeros((count, width))
        else:
            raise FileError(f"accessor {index} claims {count} values but has no data")
        if sparse := accessor.get("sparse"):
            row_type = np.dtype(COMPONENT_TYPES[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], sparse["count"], 1, row_type)[:, 0]
            if rows.max() >= count:
                raise FileError(f"accessor {index} has a sparse index beyond its {count} values")
            values[rows] = self._view(sparse["values"], sparse["count"], width, dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            values = np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def _view(self, source: Json, count: int, width: int, dtype: np.dtype) -> np.ndarray:
        view = self.item("bufferViews", source["bufferView"])
        start, row_bytes = view.get("byteOffset", 0), width * dtype.itemsize
        data = memoryview(self.buffers[self.index("buffers", view["buffer"])])[start : start + view["byteLength"]]
        offset, stride = source.get("byteOffset", 0), view.get("byteStride") or row_bytes
        if stride < row_bytes or offset + (count - 1) * stride + row_bytes > len(data):
            raise FileError(f"an accessor does not fit in buffer view {source['bufferView']}")
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))


def load(path: Path, allow_folders: Iterable[str | Path] = ()) -> Document:
    content, folders = path.read_bytes(), ReadableFolders(path, allow_folders)
    if not content:
        raise FileError("the file is empty")
    chunks, other_chunks = _split_chunks(content) if content.startswith(GLB_MAGIC) else ({JSON_CHUNK: content}, [])
    try:
        tree = json.loads(chunks.get(JSON_CHUNK, b"").rstrip(b"\0"))
    except (RecursionError, ValueError) as error:
        raise FileError(f"it is neither a GLB nor valid glTF JSON ({error})") from error
    asset = tree.get("asset") if isinstance(tree, dict) else None
    if not isinstance(asset, dict) or not str(asset.get("version")).startswith("2"):
        raise FileError("it is not glTF 2.0")
    check(tree, Root)
    if any("meshopt_compression" in name for name in tree.get("extensionsUsed", [])):
        raise FileError("it uses meshopt compression; export it again without compression")
    buffers: list[bytes] = []
    for index, buffer in enumerate(tree.get("buffers", [])):
        size = buffer["byteLength"]
        if "uri" not in buffer and index > 0:
            raise FileError(f"buffer {index} has no uri")
        data = fetch(buffer["uri"], folders, size) if "uri" in buffer else chunks.get(BINARY_CHUNK, b"")
        if len(data) < size:
            raise FileError(f"buffer {index} is cut short: it has {len(data)} of {size} bytes")
        buffers.append(data[:size])
        if sum(map(len, buffers)) > MAX_BYTES or index >= MAX_BUFFERS:
            raise FileError("its buffers are too many or too large for one GLB")
    return Document(tree, buffers, folders, tuple(other_chunks))


def _split_chunks(content: bytes) -> tuple[dict[bytes, bytes], list[Chunk]]:
    """The JSON and the binary chunk, and all others."""
    if len(content) < 20:
        raise FileError("the file is cut short inside its header")
    version, size = struct.unpack_from("<II", content, 4)
    if version != 2:
        raise FileError(f"it is GLB version {version}; only version 2 is supported")
    if len(content) < size:
        raise FileError(f"the file is cut short: it has {len(content)} of {size} bytes")
    chunks: dict[bytes, bytes] = {}
    others: list[Chunk] = []
    cursor = 12
    while cursor + 8 <= size:
        chunk_size, kind = struct.unpack_from("<I4s", content, cursor)
        data = content[cursor + 8 : cursor + 8 + chunk_size]
        if kind in (JSON_CHUNK, BINARY_CHUNK):
            chunks.setdefault(kind, data)
        elif data:
            others.append((kind, data))
        cursor += 8 + chunk_size
    return chunks, others
