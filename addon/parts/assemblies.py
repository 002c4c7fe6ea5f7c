"""Which of a scene's parented parts make up a robot or a prop, and which of those are its joints.

The library has the same rules in `formats/gltf/assemblies.py`. The add-on cannot import it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, length

UP_AXIS = 2
SAME_PLACE = 1e-3  # this and the next two are shares of a part's size
CENTRED = 0.1
FLAT = 0.1
NEAR_SMALLER, NEAR_LARGER = 0.25, 0.1  # the gap between two parts of one body, in the size of either


@dataclass(frozen=True)
class Part:
    """A node of the scene, in world space. `box` (2, 3) has the corners of its own mesh, if it has one."""

    children: Sequence[int]
    origin: Floats
    box: Floats | None
    is_animated: bool


@dataclass(frozen=True)
class Assembly:
    """`members` are the joints, and the nodes that only hold their geometry. Parents come first."""

    joints: list[int]
    members: list[int]


def find_assemblies(parts: Mapping[int, Part]) -> list[Assembly]:
    """`parts` lists parents first. An assembly has joints in at least two places."""
    scene, found = _Scene(parts), []
    held = {child for part in parts.values() for child in part.children}
    tops = [node for node in parts if node not in held and node in scene.boxes]
    for top in tops:
        children = scene.drop_scenery(scene.children[top])
        own = parts[top].box
        if own is not None and not (children and _is_scenery(own, scene.box_around(children))):
            found.append(scene.assemble([top], children))
            continue
        # An empty may be the body's root, or may only group the scene. If it held anything else, that would move too.
        groups = scene.group_by_nearness(children)
        if own is None and len(groups) == 1 and len(children) == len(scene.children[top]) > 1:
            found.append(scene.assemble([top], children))
            continue
        tops += [group[0] for group in groups if len(group) == 1]
        found += [scene.assemble([], group) for group in groups if len(group) > 1]
    return [each for each in found if scene.is_jointed(each)]


class _Scene:
    """Of the nodes that have a mesh or hold one, which leaves out cameras, lights and markers.

    boxes    around each with all below it
    holders  those that are no joint, but only hold geometry of their parent
    rigid    those with no joint below them
    """

    def __init__(self, parts: Mapping[int, Part]) -> None:
        self.parts = parts
        self.children: dict[int, list[int]] = {}
        self.boxes: dict[int, Floats] = {}
        self.holders: set[int] = set()
        self.rigid: set[int] = set()
        for node, part in reversed(list(parts.items())):
            children = self.children[node] = [child for child in part.children if child in self.boxes]
            if boxes := [self.boxes[child] for child in children] + ([] if part.box is None else [part.box]):
                self.boxes[node] = _enclose(boxes)
                leaves = sum(not self.children[child] for child in children)
                self.holders.update(child for child in children if self._only_holds_geometry(child, part, leaves))
                if self.holders.issuperset(children):
                    self.rigid.add(node)

    def box_around(self, nodes: list[int]) -> Floats:
        return _enclose([self.boxes[node] for node in nodes])

    def drop_scenery(self, siblings: list[int]) -> list[int]:
        kept = list(siblings)
        for node in sorted(self.rigid.intersection(siblings), key=lambda node: -_size(self.boxes[node])):
            others = [other for other in kept if other != node]
            if not others or not _is_scenery(self.boxes[node], self.box_around(others)):
                break
            kept = others
        return kept

    def group_by_nearness(self, siblings: list[int]) -> list[list[int]]:
        """Two are of one body if the origin of either is near the other's box."""
        boxes = np.array([self.boxes[node] for node in siblings])
        origins = np.array([self.parts[node].origin for node in siblings])
        sizes, labels = _size(boxes), np.arange(len(siblings))
        for one in range(len(siblings)):
            reach = np.maximum(
                NEAR_SMALLER * np.minimum(sizes, sizes[one]), NEAR_LARGER * np.maximum(sizes, sizes[one])
            )
            labels[np.isin(labels, labels[_gap(origins[one], boxes) <= reach])] = labels[one]
        return [[siblings[one] for one in np.flatnonzero(labels == label)] for label in dict.fromkeys(labels.tolist())]

    def assemble(self, root: list[int], children: list[int]) -> Assembly:
        """Without a root, each of the children is one."""
        below = list(children)
        for node in below:
            below += self.children[node]
        joints = [node for node in below if node not in self.holders or (not root and node in children)]
        return Assembly(root + joints, root + below)

    def is_jointed(self, assembly: Assembly) -> bool:
        """Loose meshes that happen to touch are not."""
        origins = np.array([self.parts[node].origin for node in assembly.joints])
        is_linked = not self.rigid.issuperset(assembly.joints)
        return is_linked and np.ptp(origins, axis=0).max() > SAME_PLACE * _size(self.box_around(assembly.joints))

    def _only_holds_geometry(self, node: int, parent: Part, leaves: int) -> bool:
        """`leaves` counts the parent's meshes that have no children."""
        part, box = self.parts[node], self.boxes[node]
        if part.is_animated or node not in self.rigid:
            return False
        if length(part.origin - parent.origin) <= SAME_PLACE * _size(box):
            return True
        if _gap(part.origin, box) > _size(box):  # its transform was applied, so its origin is no pivot
            return True
        # A pivot is often an empty, with its shapes placed by their centres.
        is_centred = length(part.origin - box.mean(axis=0)) < CENTRED * _size(box)
        return parent.box is None and not self.children[node] and bool(leaves == 1 or is_centred)


def _is_scenery(box: Floats, rest: Floats) -> bool:
    """A floor under the rest, or a room around it."""
    height, width = np.ptp(box, axis=0)[UP_AXIS], np.delete(np.ptp(box, axis=0), UP_AXIS).min()
    is_under = box[1, UP_AXIS] < rest[0, UP_AXIS] + FLAT * np.ptp(rest, axis=0)[UP_AXIS]
    is_floor = is_under and height < FLAT * width and width > 0.75 * _size(rest)
    return bool(is_floor or (_gap(rest, box).max() < FLAT * _size(rest) and min(height, width) > 2 * _size(rest)))


def _enclose(boxes: list[Floats]) -> Floats:
    corners = np.concatenate(boxes)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _size(boxes: Floats) -> Floats:
    return np.ptp(boxes, axis=-2).max(axis=-1)


def _gap(points: Floats, boxes: Floats) -> Floats:
    return length(points - np.clip(points, boxes[..., 0, :], boxes[..., 1, :]))
