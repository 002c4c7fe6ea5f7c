"""What a VRM avatar, of version 0.x or 1.0, says about its nodes."""

from typing_extensions import TypedDict

from .document import Document
from .nodes import NodeTree
from .schema import check


class _Bone(TypedDict):
    node: int


class _NamedBone(_Bone, total=False):
    bone: object


class _Humanoid0(TypedDict):
    humanBones: list[_NamedBone]


class _BoneGroup(TypedDict, total=False):
    bones: list[int]


class _SecondaryAnimation(TypedDict, total=False):
    boneGroups: list[_BoneGroup]


class _Vrm0(TypedDict, total=False):
    humanoid: _Humanoid0
    secondaryAnimation: _SecondaryAnimation


class _Humanoid1(TypedDict):
    humanBones: dict[str, _Bone]


class _Vrm1(TypedDict, total=False):
    humanoid: _Humanoid1


class _Spring(TypedDict):
    joints: list[_Bone]


class _SpringBone(TypedDict, total=False):
    springs: list[_Spring]


class _Extensions(TypedDict, total=False):
    VRM: _Vrm0
    VRMC_vrm: _Vrm1
    VRMC_springBone: _SpringBone


def humanoid_nodes(document: Document) -> dict[int, str]:
    """The bones of the body, with their names in VRM 1.0. A skin need not list those that move no vertex."""
    extensions = _extensions(document)
    old = extensions.get("VRM", {}).get("humanoid", {"humanBones": []})["humanBones"]
    new = extensions.get("VRMC_vrm", {}).get("humanoid", {"humanBones": {}})["humanBones"]
    named = [(bone["node"], str(bone.get("bone") or "")) for bone in old]
    names = {node: _rename_thumb(name) for node, name in named} | {bone["node"]: name for name, bone in new.items()}
    return {node: names[node] for node in _existing(document, list(names))}


def swinging_nodes(document: Document, tree: NodeTree) -> set[int]:
    """Hair, cloth and the like, which the avatar's player simulates: its spring bones, and all below them."""
    extensions = _extensions(document)
    groups = extensions.get("VRM", {}).get("secondaryAnimation", {}).get("boneGroups", [])
    springs = extensions.get("VRMC_springBone", {}).get("springs", [])
    listed = [node for group in groups for node in group.get("bones", [])]
    listed += [joint["node"] for spring in springs for joint in spring["joints"]]
    return tree.hanging_from(set(_existing(document, listed)) - set(tree.leading_to(humanoid_nodes(document))))


def _rename_thumb(name: str) -> str:
    """The two versions differ only in these names."""
    return name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")


def _extensions(document: Document) -> _Extensions:
    extensions = document.json.get("extensions", {})
    check(extensions, _Extensions, "extensions")
    return extensions


def _existing(document: Document, nodes: list[int]) -> list[int]:
    return [document.index("nodes", node) for node in nodes if node != -1]  # UniVRM writes -1 for "none"
