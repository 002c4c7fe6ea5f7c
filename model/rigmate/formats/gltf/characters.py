"""The characters in a glTF file, and the choice of one."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArmatureChoiceError, FileError
from ...core.limits import MAX_JOINTS
from ..unique_names import make_all_unique
from .assemblies import find_assemblies
from .bind_pose import rest_pose
from .bodies import WHOLE_BODY, are_bodies, list_branches, share_out
from .document import Document
from .nodes import NodeTree
from .parts import read_parts
from .vrm import humanoid_nodes

ALL_AS_ONE = "*"
MAX_SHARED_JOINTS = 4 * MAX_JOINTS  # more are refused as one skeleton, without a search for bodies
SMALL_PART = 0.2  # of its neighbour's size; a smaller skin is taken for a part of that


@dataclass(frozen=True)
class Character:
    """The nodes of its joints and of its meshes, and its skins. One that is made of parented parts has none."""

    joints: list[int]
    meshes: list[int]
    skins: list[int]
    name: str = ""


def choose_character(document: Document, tree: NodeTree, name: str | None) -> tuple[Character, list[Character]]:
    """The named one, or else the only one that could be meant; and the others.

    The name of a node above several characters chooses them as one. `ALL_AS_ONE` does so for all that have a skin, or
    for all parented parts if none has.
    """
    characters = _name_all(document, tree, _find_skinned(document, tree, as_one=name == ALL_AS_ONE))
    if not characters or name not in (None, ALL_AS_ONE, *(each.name for each in characters)):
        characters = _name_all(document, tree, characters + _find_unskinned(document, tree, characters))
    if not characters:
        raise FileError(
            "it has no skin and no parented parts, so no skeleton; bind the mesh to an armature and export it with "
            "skinning, or parent its parts to each other with their origins at the joints"
        )
    if name == ALL_AS_ONE:
        chosen = characters
    elif name is None:
        chosen = [each for each in characters if each.meshes] or characters
        if len(chosen) > 1:
            raise ArmatureChoiceError("it has several armatures", _describe(characters))
    else:
        chosen = [each for each in characters if each.name == name] or _find_under(document, tree, characters, name)
        if not chosen:
            raise ArmatureChoiceError(f"it has no armature named {name!r}", _describe(characters))
    joined = Character(
        [node for each in chosen for node in each.joints],
        sorted({node for each in chosen for node in each.meshes}),
        sorted({skin for each in chosen for skin in each.skins}),
    )
    return joined, [each for each in characters if each not in chosen]


def _describe(characters: list[Character]) -> list[str]:
    return [f"{each.name!r} ({len(each.joints)} joints)" for each in characters]


def _find_skinned(document: Document, tree: NodeTree, as_one: bool) -> list[Character]:
    """Joints are in the order in which the skins list them. The other bones of a VRM's humanoid come last."""
    skins = [[document.index("nodes", node) for node in skin["joints"]] for skin in document.all("skins")]
    lists, nodes = [*skins, list(humanoid_nodes(document))], document.all("nodes")
    characters = []
    for group in [list(range(len(lists)))] if as_one and any(lists) else _group_lists(document, tree, lists):
        joints = list(dict.fromkeys(node for number in group for node in lists[number]))
        own, others = [number for number in group if number < len(skins)], set(range(len(skins))) - set(group)
        for body in [joints] if as_one else _split_bodies(document, tree, joints, own):
            hanging = tree.hanging_from(body)
            meshes = [
                index
                for index, node in enumerate(nodes)
                if "mesh" in node and (node["skin"] not in others if "skin" in node else index in hanging)
            ]
            characters.append(Character(body, meshes, own))
    return characters


def _split_bodies(document: Document, tree: NodeTree, joints: list[int], skins: list[int]) -> list[list[int]]:
    """The joints of each body that shares those skins. Mostly there is one."""
    if len(joints) <= MAX_SHARED_JOINTS and (branches := list_branches(tree, joints)):
        for pose in (tree.stored, rest_pose(document, tree, skins, joints, joints)):
            positions = {node: world.position for node, world in tree.worlds(pose).items()}
            if are_bodies(branches, positions):
                return share_out(tree, joints, branches, positions)
    return [joints]


def _group_lists(document: Document, tree: NodeTree, lists: list[list[int]]) -> list[list[int]]:
    """The numbers of those lists of joints that are one character's."""
    labels = np.arange(len(lists))

    def join(one: int, other: int) -> None:
        labels[labels == labels[other]] = labels[one]

    def list_groups() -> list[list[int]]:
        groups = (np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels.tolist()))
        return [group for group in groups if lists[group[0]]]

    owners: dict[int, int] = {}  # for each node that is a joint or hangs from one
    for number, joints in enumerate(lists):
        for node in joints:
            join(owners.setdefault(node, number), number)
    for node in tree.order:
        if (above := owners.get(tree.parents[node])) is not None:
            join(above, owners.setdefault(node, above))
            if (skin := document.item("nodes", node).get("skin", -1)) in range(len(lists) - 1) and lists[skin]:
                join(above, skin)

    if len(groups := list_groups()) > MAX_JOINTS:
        raise FileError(f"it has {len(groups)} separate skins; the limit is {MAX_JOINTS}")
    if len(groups) > 1:
        places = tree.worlds(tree.stored)
        figures = []
        for group in groups:
            joints = list({node for number in group for node in lists[number]})
            points = np.array([places[node].position for node in joints])
            names = {name for node in joints if (name := _name_of(document, node))}
            box = np.array([points.min(axis=0), points.max(axis=0)])
            figures.append((group[0], _Figure(len(joints), names, box, [*_list_holders(tree, joints), -1])))
        for (one, first), (other, second) in combinations(figures, 2):
            if first.is_one_body_with(second):
                join(one, other)
    return list_groups()


@dataclass(frozen=True)
class _Figure:
    """Joints that hang from no others. `holders` are the nodes above them all, nearest first, and -1 for the scene."""

    count: int
    names: set[str]
    box: Floats
    holders: list[int]

    def is_one_body_with(self, other: "_Figure") -> bool:
        """Roots under one armature node are, unless that node only groups two whole bodies."""
        shared = next(node for node in self.holders if node in other.holders)
        if shared not in (self.holders[0], other.holders[0]):
            return False
        smaller, larger = sorted(np.ptp(each.box, axis=0).max() for each in (self, other))
        are_whole = min(self.count, other.count) >= WHOLE_BODY and smaller > SMALL_PART * larger
        gap = max((self.box[0] - other.box[1]).max(), (other.box[0] - self.box[1]).max())
        are_apart = gap > 0.1 * larger
        if shared < 0:
            return not (are_whole or are_apart)
        are_alike = 2 * len(self.names & other.names) > min(self.count, other.count)
        return not (are_whole and (are_apart or are_alike))


def _find_unskinned(document: Document, tree: NodeTree, skinned: list[Character]) -> list[Character]:
    parts = read_parts(document, tree, taken={node for each in skinned for node in each.meshes})
    joints = set(tree.leading_to(node for each in skinned for node in each.joints))
    return [
        Character(sorted(each.joints), sorted(node for node in each.members if parts[node].box is not None), [])
        for each in sorted(find_assemblies(parts), key=lambda each: each.joints[0])
        if joints.isdisjoint(each.joints)
    ]


def _name_all(document: Document, tree: NodeTree, characters: list[Character]) -> list[Character]:
    """After the nearest named node that holds it and no other, which Blender makes of an armature; else its root."""
    holders = [_list_holders(tree, each.joints) for each in characters]
    uses = Counter(node for own in holders for node in own)
    names = []
    for character, own in zip(characters, holders, strict=True):
        root = min(character.joints, key=lambda node: len(tree.ancestors(node)))
        known = (_name_of(document, node) for node in (*(node for node in own if uses[node] == 1), root))
        names.append(next(filter(None, known), f"node_{root}"))
    return [replace(each, name=name) for each, name in zip(characters, make_all_unique(names), strict=True)]


def _find_under(document: Document, tree: NodeTree, characters: list[Character], name: str) -> list[Character]:
    named = [node for node in tree.order if name and _name_of(document, node) == name]
    if len(named) != 1:
        return []
    below = tree.hanging_from(named)
    return [each for each in characters if below.issuperset(each.joints)]


def _list_holders(tree: NodeTree, joints: list[int]) -> list[int]:
    """The nodes that are above all the joints, nearest first."""
    own = set(joints)
    lines = [tree.ancestors(node) for node in joints if tree.parents[node] not in own]
    common = set(lines[0]).intersection(*lines)
    return [node for node in lines[0] if node in common]


def _name_of(document: Document, node: int) -> str:
    """Empty if it has none that can be typed."""
    name = str(document.item("nodes", node).get("name") or "").strip()
    return name if name.isprintable() else ""
