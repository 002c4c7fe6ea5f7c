"""Building a self-contained GLB by appending to what a document already holds."""

import copy
import json
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.skeleton import Skeleton
from ..access import ReadableFolders
from .document import BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK, WIDTHS, Document, Json
from .uris import MAX_BYTES, fetch

FLOAT = 5126
IMAGE_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8": "image/jpeg", b"RIFF": "image/webp", b"\xabKTX": "image/ktx2"}


class GlbBuilder:
    """A copy of a document with its buffers and image files in one binary chunk. Existing indices stay valid."""

    def __init__(self, document: Document) -> None:
        self.json: Json = copy.deepcopy(document.json)
        self.binary, self._source = bytearray(), document
        starts = [self._append(buffer) for buffer in document.buffers]
        for view in self.json.get("bufferViews", []):
            if view["buffer"] != 0:
                view.update(
                    buffer=0, byteOffset=starts[document.index("buffers", view["buffer"])] + view.get("byteOffset", 0)
                )
        for image in self.json.get("images", []):
            if not image.get("uri", "data:").startswith("data:"):
                self._embed(image)

    def add(self, kind: str, entry: Json) -> int:
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def add_accessor(self, values: Floats) -> int:
        """From (count, width) values."""
        values = values.astype("<f4")
        if not np.isfinite(values).all():
            raise FileError("its transforms are too large or too small for glTF's numbers")
        kind = next(kind for kind, width in WIDTHS.items() if width == values.shape[1])
        view = self._add_view(values.tobytes())
        accessor = {"bufferView": view, "componentType": FLOAT, "count": len(values), "type": kind}
        if kind == "SCALAR":  # required of key times
            accessor |= {"min": [float(values.min())], "max": [float(values.max())]}
        return self.add("accessors", accessor)

    def to_document(self) -> Document:
        """One that needs no other file."""
        return replace(self._source, json=self._tree(), buffers=[bytes(self.binary)])

    def to_bytes(self) -> bytes:
        text = json.dumps(self._tree(), separators=(",", ":")).encode()
        body = _chunk(JSON_CHUNK, text, b" ") + _chunk(BINARY_CHUNK, bytes(self.binary), b"\0")
        body += b"".join(_chunk(kind, data, b"\0") for kind, data in self._source.other_chunks)
        return struct.pack("<4sII", GLB_MAGIC, 2, 12 + len(body)) + body

    def _tree(self) -> Json:
        buffer = {key: value for key, value in (self.json.get("buffers") or [{}])[0].items() if key != "uri"}
        return self.json | {"buffers": [buffer | {"byteLength": len(self.binary)}]}

    def _append(self, data: bytes) -> int:
        if len(self.binary) + len(data) > MAX_BYTES:
            raise FileError("its buffers and textures are too large for one GLB")
        self.binary += bytes(-len(self.binary) % 4) + data
        return len(self.binary) - len(data)

    def _add_view(self, data: bytes) -> int:
        return self.add("bufferViews", {"buffer": 0, "byteOffset": self._append(data), "byteLength": len(data)})

    def _embed(self, image: Json) -> None:
        uri = image.pop("uri")
        data = fetch(uri, self._source.folders)
        for signature, media_type in IMAGE_SIGNATURES.items():
            if data.startswith(signature):
                image.update(bufferView=self._add_view(data), mimeType=media_type)
                return
        raise FileError(f"the texture {uri!r} is not a PNG, JPEG, WebP or KTX2 image")


def bare_document(skeleton: Skeleton) -> Document:
    """A skin without a mesh, which importers turn into an armature."""
    builder = GlbBuilder(
        Document({"asset": {"version": "2.0", "generator": "Rigmate"}}, [], ReadableFolders(Path("bare.glb")))
    )
    for name, parent, position, children in zip(
        skeleton.names, skeleton.parents, skeleton.positions, skeleton.children, strict=True
    ):
        offset = position - (skeleton.positions[parent] if parent >= 0 else 0)
        node = {"name": name, "translation": offset.tolist()}
        builder.add("nodes", node | {"children": list(children)} if children else node)
    holder = builder.add("nodes", {"name": "Armature", "children": np.flatnonzero(skeleton.parents < 0).tolist()})
    builder.json["scene"] = builder.add("scenes", {"nodes": [holder]})
    inverse_binds = np.tile(np.eye(4).ravel(), (len(skeleton), 1))
    inverse_binds[:, 12:15] = -skeleton.positions  # column by column, so the translation comes last
    joints = list(range(len(skeleton)))
    builder.add("skins", {"joints": joints, "inverseBindMatrices": builder.add_accessor(inverse_binds)})
    return builder.to_document()


def _chunk(kind: bytes, data: bytes, padding: bytes) -> bytes:
    data += padding * (-len(data) % 4)
    return struct.pack("<I4s", len(data), kind) + data
