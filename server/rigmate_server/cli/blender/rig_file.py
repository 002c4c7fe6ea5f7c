"""Opens a rig file: .fbx and .blend through Blender, and the rest through the library."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rigmate import Corrections, formats
from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.core.rotations import about_y, from_quaternions
from rigmate.core.skeleton import Skeleton
from rigmate.formats import RigFile, read_rig
from rigmate.formats.access import ReadableFolders, is_on_network
from rigmate.formats.disk import as_file_error, check_destination, is_same_file
from rigmate.formats.gltf.characters import ALL_AS_ONE
from rigmate.formats.named_clips import NamedClip
from rigmate.formats.rig_file import COMMON_OUTPUTS, INPUT_SUFFIXES, as_new_bvh, check_bvh_options, check_source

from ... import console
from ...schemas.skeleton import BindPoseBody, JointBody, PosesBody, SkeletonBody
from ..corrections import NamedCorrections, is_read_upright, parse_up
from .bone_motion import Bone, match_exported_bones, move_bones
from .process import run_in_blender

BLENDER_SUFFIXES = (".fbx", ".blend")
ORIGIN = np.zeros(3)


class BlenderFile(RigFile):
    """One armature of the file. Its existing clips are kept when it is saved, but not offered for reading.

    armature     the object's name; for parented parts, that of the first
    fps          the file's own frame rate
    corrections  those that the add-on saved with it
    warnings     about saved corrections that cannot be used
    """

    def __init__(self, path: Path, armature: str | None, allow_folders: Iterable[str | Path] = ()) -> None:
        self.path, self.folders = path, ReadableFolders(path, allow_folders)
        with as_file_error(path):
            path.open("rb").close()  # the system names a missing or forbidden file better, and sooner
            description = run_in_blender("describe", source=str(path.absolute()), armature=armature)
            self._links: dict[str, list[str]] = description["files"]
            self._require_readable("libraries")
            self.skeleton = _to_skeleton(description["skeleton"])
        files = map(Path, self._links["all"])
        self.files = tuple(file for file in files if not is_on_network(file) or self.folders.contains(file))
        self._missing: set[str] = set()
        self.armature: str = description["armature"]
        self.fps: float = description["fps"]
        self.corrections = NamedCorrections.from_indices(_to_corrections(description["corrections"]), self.skeleton)
        self.warnings: list[str] = description["warnings"]
        self._bones = {name: Bone(**bone) for name, bone in description["bones"].items()}
        self._export_options = {name: description[name] for name in ("world", "is_made_of_parts")}

    def list_files_read(self, suffix: str) -> list[Path]:
        embedded = {".glb": self._links["exported"], ".blend": self._links["packed"]}.get(suffix, [])
        return sorted(map(Path, {*self._links["libraries"], *embedded}))

    def export_clips(self) -> RigFile:
        """The armature with its clips, as Blender's glTF exporter bakes them. It is only for reading those."""
        with as_file_error(self.path), TemporaryDirectory(prefix="rigmate-") as folder:
            self._check_exported_files()
            self._run("export_glb", path := Path(folder, "clips.glb"), **self._export_options)
            exported = read_rig(path, armature=ALL_AS_ONE)
        exported.path = self.path  # for messages
        return exported

    def _check_destination(self, path: Path) -> None:
        _check_blender_output(self.path, path)

    def _check_content(self, suffix: str) -> None:
        """A .fbx or .blend only points to its other files, unless it packs them. A .glb embeds them."""
        if suffix == ".blend":
            self._require_readable("packed")
        if suffix != ".glb":
            return
        self._check_exported_files()
        for file in (*self._links["libraries"], *self._links["exported"]):
            if not os.path.exists(file) and file not in self._missing:  # noqa: PTH110 - never raises
                self._missing.add(file)
                console.warn(f"{self.path} uses {file}, which is missing. The .glb will be without it.")

    def _check_exported_files(self) -> None:
        if groups := self._links["computed"]:
            raise FileError(f"the nodes of {groups[0]!r} work out which file to import. Apply that modifier first")
        self._require_readable("exported")

    def _require_readable(self, kind: str) -> None:
        """A missing file, as from another computer, is allowed: nothing can leak from it."""
        for file in map(Path, self._links[kind]):
            if is_on_network(file) or os.path.exists(file):  # noqa: PTH110 - never raises
                self.folders.require(file, str(file))

    def _import_motion(self, clip: int, fps: float) -> Motion:
        raise FileError("clips are not read from .fbx and .blend files")

    def _encode(self, path: Path, motion: Motion, name: str) -> bytes:
        suffix = path.suffix.lower()
        if suffix == ".bvh":
            return as_new_bvh(self.skeleton, motion)
        with TemporaryDirectory(prefix="rigmate-") as folder:
            temporary = Path(folder, f"draft{suffix}")
            if suffix == ".glb":
                exported, bones = self._export_glb(temporary)
                exported.save(temporary, move_bones(self.skeleton, motion, bones), name)
            else:
                arrays = Path(folder, "motion.npz")
                self._write_arrays(arrays, motion)
                arguments = {"motion": str(arrays), "name": name, "output_folder": str(path.absolute().parent)}
                textures = {"textures": self._links["all"]} if suffix == ".fbx" else {}
                self._run(f"animate_{suffix[1:]}", temporary, **arguments, **textures)
            return temporary.read_bytes()

    def _encode_clips(self, path: Path, clips: Sequence[NamedClip], adds_root: bool) -> bytes:
        with TemporaryDirectory(prefix="rigmate-") as folder:
            temporary = Path(folder, f"draft{path.suffix.lower()}")
            if temporary.suffix == ".glb":
                exported, bones = self._export_glb(Path(folder, "rig.glb"))
                moved = [replace(clip, motion=move_bones(self.skeleton, clip.motion, bones)) for clip in clips]
                exported.save_clips(temporary, moved, adds_root=adds_root)
            elif temporary.suffix == ".fbx":
                takes = []
                for number, clip in enumerate(clips):
                    arrays = Path(folder, f"{number}.npz")
                    self._write_arrays(arrays, clip.motion, turns=about_y(clip.path.headings), way=clip.carry(ORIGIN))
                    takes.append({"name": clip.name, "motion": str(arrays), "notes": clip.notes})
                places = {"output_folder": str(path.absolute().parent), "textures": self._links["all"]}
                self._run("add_fbx_takes", temporary, takes=takes, adds_root=adds_root, **places)
            else:
                raise FileError("several clips can be written only to a .glb or an .fbx")
            return temporary.read_bytes()

    def _export_glb(self, path: Path) -> tuple[RigFile, list[Bone]]:
        """And a bone for each of its joints."""
        for warning in self._run("export_glb", path, **self._export_options):
            console.warn(f"{self.path}: {warning}")
        exported = read_rig(path, armature=ALL_AS_ONE)
        return exported, match_exported_bones(self.skeleton, self._bones, exported.skeleton)

    def _write_arrays(self, path: Path, motion: Motion, **more: Any) -> None:
        heads = move_bones(self.skeleton, motion, [self._bones[bone] for bone in self.skeleton.names]).positions
        rotations = from_quaternions(motion.rotations)
        np.savez(path, names=self.skeleton.names, rotations=rotations, heads=heads, fps=motion.fps, **more)

    def _run(self, function: str, output: Path, **arguments: Any) -> Any:
        return run_in_blender(
            function, source=str(self.path.absolute()), armature=self.armature, output=str(output), **arguments
        )


def open_rig(
    path: str | Path,
    armature: str | None = None,
    *,
    up: str | None = None,
    rest: str | None = None,
    encoding: str | None = None,
    allow_folders: Iterable[str | Path] = (),
) -> formats.RigFile:
    """The options are those of `read_rig`. For any file but a BVH, `up` is left to the corrections."""
    path = Path(path)
    up = parse_up(up) if is_read_upright(path) else None
    if _needs_blender(path):
        check_bvh_options(path, up, rest, encoding)
        return BlenderFile(path, armature, allow_folders)
    return formats.read_rig(path, armature=armature, up=up, rest=rest, encoding=encoding, allow_folders=allow_folders)


def resolve_corrections(rig: formats.RigFile, typed: NamedCorrections) -> Corrections:
    """Those that were typed override those that the file has saved. Warns of saved corrections that cannot be used."""
    if not isinstance(rig, BlenderFile):
        return typed.to_corrections(rig.skeleton, rig.path)
    for warning in rig.warnings:
        console.warn(warning)
    return typed.override(rig.corrections).to_corrections(rig.skeleton, rig.path)


def check_output(source: str | Path, output: str | Path) -> None:
    """Refuses, without opening the rig in `source`, an output of the wrong kind or in a place that takes none."""
    source, output = Path(source), Path(output)
    if _needs_blender(source):
        _check_blender_output(source, output)
    else:
        formats.check_output(source, output)


def _needs_blender(path: Path) -> bool:
    check_source(path, INPUT_SUFFIXES + BLENDER_SUFFIXES)
    return path.suffix.lower() in BLENDER_SUFFIXES


def _to_skeleton(sent: dict[str, Any]) -> Skeleton:
    """Not validated as a request, so that a rig beyond the limits gets the library's own message."""
    joints = [JointBody.model_construct(**joint) for joint in sent["joints"]]
    poses = PosesBody.model_construct(**sent["poses"]) if "poses" in sent else None
    bind_pose = BindPoseBody.model_construct(**sent["bind_pose"]) if "bind_pose" in sent else None
    body = SkeletonBody.model_construct(joints=joints, aliases=sent.get("aliases"), poses=poses, bind_pose=bind_pose)
    return body.to_skeleton()


def _to_corrections(sent: dict[str, Any]) -> Corrections:
    """Not checked, since what is typed may yet replace some."""
    limbs = {limb["joint"]: limb["kind"] for limb in sent.get("limbs", ())}
    return Corrections(limbs=limbs, **{name: value for name, value in sent.items() if name != "limbs"})


def _check_blender_output(source: Path, output: Path) -> None:
    check_destination(output, (*COMMON_OUTPUTS, source.suffix.lower()))
    with as_file_error(output, "write"):
        if is_same_file(output, source):
            raise FileError("it is the rig's own file, which is never changed; choose another name")
