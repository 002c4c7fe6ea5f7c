"""A binary FBX file as a tree of elements, read and written by Blender's own codec."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from io_scene_fbx import encode_bin, parse_fbx
from io_scene_fbx.parse_fbx import FBXElem as Element

NODE_ID = "rigmate_node"  # the custom property that leads from an imported bone back to its node
ENCODERS = {
    **{"B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64"},
    **{"F": "float32", "D": "float64", "R": "bytes", "S": "string"},
    **{"b": "bool_array", "c": "byte_array", "i": "int32_array", "l": "int64_array"},
    **{"f": "float32_array", "d": "float64_array"},
}


def element(name: bytes, types: str = "", *values: Any, children: list[Element] | None = None) -> Element:
    """`types` has one of FBX's type letters for each value."""
    return Element(name, list(values), bytearray(types.encode()), children or [])


def find(parent: Element, name: bytes, *first_values: Any) -> Element | None:
    matches = (child for child in parent.elems if child.id == name)
    return next((child for child in matches if tuple(child.props[: len(first_values)]) == first_values), None)


def ensure(parent: Element, name: bytes, types: str = "", *values: Any) -> Element:
    if (child := find(parent, name, *values)) is None:
        parent.elems.append(child := element(name, types, *values))
    return child


def value_at(parent: Element, *names: bytes) -> Any:
    for name in names:
        if (parent := find(parent, name)) is None:
            return None
    return parent.props[0]


class Tree:
    def __init__(self, path: str) -> None:
        self.root, self.version = parse_fbx.parse(path)
        self.objects, self.connections = ensure(self.root, b"Objects"), ensure(self.root, b"Connections")
        self.nodes = {node.props[0]: node for node in self.objects.elems if node.id == b"Model"}
        taken = {entry.props[0] for entry in self.objects.elems}
        self._free_ids: Iterator[int] = (number for number in count(1_000_000) if number not in taken)

    @property
    def ticks_per_second(self) -> int:
        """FBX 2019.5 brought a new tick, which a file may choose in its header."""
        choice = value_at(self.root, b"FBXHeaderExtension", b"OtherFlags", b"TCDefinition")
        is_old = self.version < 8000 if choice is None else choice == 127
        return 46_186_158_000 if is_old else 141_120_000

    def properties(self, node: int) -> dict[bytes, list[Any]]:
        """The node's own, over the file's defaults."""
        template = find(self._definition(b"Model"), b"PropertyTemplate")
        tables = [find(owner, b"Properties70") for owner in (template, self.nodes[node]) if owner]
        return {entry.props[0]: entry.props[4:] for table in tables if table for entry in table.elems}

    def add_object(self, kind: bytes, name: bytes, children: list[Element]) -> int:
        number, label = next(self._free_ids), name + b"\x00\x01" + kind.replace(b"Animation", b"Anim")
        self.objects.elems.append(element(kind, "LSS", number, label, b"", children=children))
        for definition in (ensure(self.root, b"Definitions"), self._definition(kind)):
            if find(definition, b"Count") is None:
                definition.elems.insert(0, element(b"Count", "I", 0))
            ensure(definition, b"Count").props[0] += 1
        return number

    def connect(self, child: int, parent: int, channel: bytes | None = None) -> None:
        link = ("SLLS", b"OP", child, parent, channel) if channel else ("SLL", b"OO", child, parent)
        self.connections.elems.append(element(b"C", *link))

    def take_names(self) -> set[bytes]:
        return {entry.props[1].partition(b"\x00")[0] for entry in self.objects.elems if entry.id == b"AnimationStack"}

    def keep_only_take(self, take: int) -> None:
        entries = self.objects.elems
        entries[:] = [entry for entry in entries if entry.id != b"AnimationStack" or entry.props[0] == take]

    def write(self, path: str, as_probe: bool = False) -> None:
        """A probe's nodes carry their ids through the importer, which shortens and renumbers names."""
        tables = {number: ensure(node, b"Properties70").elems for number, node in self.nodes.items() if as_probe}
        for number, table in tables.items():
            table.append(element(b"P", "SSSSS", NODE_ID.encode(), b"KString", b"", b"U", str(number).encode()))
        encode_bin.write(path, _encode(self.root), self.version)
        for table in tables.values():
            table.pop()

    def _definition(self, kind: bytes) -> Element:
        return ensure(ensure(self.root, b"Definitions"), b"ObjectType", "S", kind)


def _encode(source: Element) -> encode_bin.FBXElem:
    target = encode_bin.FBXElem(source.id)
    for letter, value in zip(source.props_type.decode(), source.props, strict=True):
        getattr(target, f"add_{ENCODERS[letter]}")(value)
    target.elems.extend(map(_encode, source.elems))
    return target
