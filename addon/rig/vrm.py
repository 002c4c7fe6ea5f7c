"""The humanoid map and springs that the VRM add-on keeps on an armature. That add-on need not be enabled."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Object, bpy_struct

EXTENSION = "vrm_addon_extension"
TRUNK = ("hips", "spine", "chest", "upper_chest", "neck", "head", "jaw")
FINGERS = (
    *(f"thumb_{part}" for part in ("metacarpal", "proximal", "distal")),
    *(
        f"{finger}_{part}"
        for finger in ("index", "middle", "ring", "little")
        for part in ("proximal", "intermediate", "distal")
    ),
)
PAIRED = ("eye", "upper_leg", "lower_leg", "foot", "toes", "shoulder", "upper_arm", "lower_arm", "hand", *FINGERS)


def humanoid_names(rig: Object) -> dict[str, str]:
    """From bones' names to those of VRM 1.0, such as `leftUpperLeg`."""
    if not (extension := _read(rig.data, EXTENSION)):
        return {}
    by_uuid, maps = _list_uuids(rig), []
    for entries in (_list_old(extension), _list_new(extension)):
        names = {_name_of(node, by_uuid): name for name, node in entries}
        maps.append({bone: name for bone, name in names.items() if name and bone in rig.data.bones})
    return max(maps, key=len)


def swinging_names(rig: Object) -> set[str]:
    """Hair, cloth and the like, which the avatar's player simulates: its spring bones, and all below them."""
    if not (extension := _read(rig.data, EXTENSION)):
        return set()
    groups = _read(extension, "vrm0", "secondary_animation", "bone_groups") or ()
    springs = _read(extension, "spring_bone1", "springs") or ()
    nodes = [node for group in groups for node in _read(group, "bones") or ()]
    nodes += [_read(joint, "node") for spring in springs for joint in _read(spring, "joints") or ()]
    bones, by_uuid = rig.data.bones, _list_uuids(rig)
    bearing = {each.name for name in humanoid_names(rig) for each in (bones[name], *bones[name].parent_recursive)}
    listed = {_name_of(node, by_uuid) for node in nodes} - bearing
    return {bone.name for bone in bones if any(each.name in listed for each in (bone, *bone.parent_recursive))}


def _list_uuids(rig: Object) -> dict[str, str]:
    return {_read_text(bone, EXTENSION, "uuid"): bone.name for bone in rig.data.bones} | {"": ""}


def _name_of(node: Any, by_uuid: dict[str, str]) -> str:
    """The add-on refers to a bone by its uuid, so that it can be renamed."""
    return by_uuid.get(_read_text(node, "bone_uuid")) or _read_text(node, "bone_name")


def _list_old(extension: Any) -> Iterator[tuple[str, Any]]:
    for entry in _read(extension, "vrm0", "humanoid", "human_bones") or ():
        name = _read_text(entry, "bone").replace("ThumbProximal", "ThumbMetacarpal")
        yield name.replace("ThumbIntermediate", "ThumbProximal"), _read(entry, "node")


def _list_new(extension: Any) -> Iterator[tuple[str, Any]]:
    bones = _read(extension, "vrm1", "humanoid", "human_bones")
    for name in (*TRUNK, *(f"{side}_{part}" for side in ("left", "right") for part in PAIRED)):
        first, *others = name.split("_")
        yield first + "".join(map(str.title, others)), _read(bones, name, "node")


def _read_text(owner: Any, *path: str) -> str:
    return text if isinstance(text := _read(owner, *path), str) else ""


def _read(owner: Any, *path: str) -> Any:
    """A registered property, or else what is stored under its name. Blender 5 keeps that apart from custom ones."""
    for name in path:
        if isinstance(owner, bpy_struct) and hasattr(owner, name):
            owner = getattr(owner, name)
            continue
        stored = owner.bl_system_properties_get() if hasattr(owner, "bl_system_properties_get") else None
        holder = stored if stored and name in stored else owner
        owner = holder.get(name) if hasattr(holder, "get") else None
    return owner
