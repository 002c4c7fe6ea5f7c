"""A rig on disk, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.errors import FileError, InputError
from ..core.limits import MAX_FPS, MIN_FPS
from ..core.mesh import Mesh
from ..core.motion import Motion
from ..core.skeleton import Skeleton
from .access import ReadableFolders
from .bvh import motion_export as bvh_export
from .bvh import motion_import as bvh_import
from .bvh.parse import parse
from .bvh.rest_pose import REST_POSES, UP_AXES, find_rest_pose
from .bvh.write import to_bytes
from .disk import as_file_error, check_destination, is_same_file, read_unpacked, write_atomically
from .gltf import motion_export as gltf_export
from .gltf import motion_import as gltf_import
from .gltf.armature import Armature
from .gltf.characters import ALL_AS_ONE
from .gltf.clips import list_own_clips, sample_poses
from .gltf.document import Document, load
from .gltf.mesh import read_mesh
from .gltf.write import GlbBuilder, bare_document
from .named_clips import NamedClip
from .text import check_encoding
from .unique_names import make_all_unique, make_unique

BVH_SUFFIXES = (".bvh", ".bvh.xz")
INPUT_SUFFIXES = (".glb", ".gltf", ".vrm", *BVH_SUFFIXES)
COMMON_OUTPUTS = (".glb", ".bvh")


class RigFile(ABC):
    """A skeleton and its clips. A BVH file's one clip is named "".

    `files` are the others that it refers to, such as buffers and textures. They need not exist.
    """

    path: Path
    skeleton: Skeleton
    folders: ReadableFolders
    files: tuple[Path, ...] = ()
    clip_names: tuple[str, ...] = ()

    def clip(self, name: str, fps: float = 30.0) -> Motion:
        """The clip from 0 s to its last key, in `round(seconds * fps) + 1` frames."""
        if not MIN_FPS <= fps <= MAX_FPS:
            raise InputError(f"The frame rate must be between {MIN_FPS:g} and {MAX_FPS:g}, not {fps:g}.")
        if name not in self.clip_names:
            known = ", ".join(map(repr, self.clip_names)) or "none"
            raise FileError(f"{self.path} has no clip named {name!r}. Its clips: {known}.")
        with as_file_error(self.path):
            motion = self._import_motion(self.clip_names.index(name), fps)
            if not _is_finite(motion):
                raise FileError(f"the clip {name!r} has values that are not finite")
        return motion

    def mesh(self) -> Mesh | None:
        """Its skin at rest, if it has one."""
        return None

    def save(self, path: str | Path, motion: Motion, name: str, *, overwrite: bool = True) -> None:
        """Writes this rig with `motion`, as the suffix says.

        A .glb or .vrm keeps all that a glTF source held and gains a clip called `name`, numbered if that is
        taken. A .bvh has room for the skeleton and this motion only.
        """
        path = Path(path)
        write_atomically(path, self.encode(path, motion, name), overwrite=overwrite or self.is_extended_by(path))

    def encode(self, path: Path, motion: Motion, name: str) -> bytes:
        """What `save` would write."""
        self.check_output(path)
        self._check_motion(motion)
        with as_file_error(self.path, "save the rig from"):
            return self._encode(path, motion, name or "animation")

    def save_clips(
        self, path: str | Path, clips: Sequence[NamedClip], *, adds_root: bool = False, overwrite: bool = False
    ) -> None:
        """Like `save`, into another file than the rig's own. With `adds_root`, a new root bone carries their paths."""
        path = Path(path)
        self.check_clips_output(path)
        for clip in clips:
            self._check_motion(clip.motion)
        with as_file_error(self.path, "save the rig from"):
            content = self._encode_clips(path, clips, adds_root)
        write_atomically(path, content, overwrite=overwrite)

    def check_clips_output(self, path: Path) -> None:
        """Refuses, before any long work, what `save_clips` would refuse."""
        self.check_output(path)
        if _is_bvh(path):
            raise FileError(f"Cannot write {path}: a BVH file holds one clip. Write a .glb.")
        if is_same_file(path, self.path):
            raise FileError(f"Cannot write {path}: it is the rig's own file. Choose another name.")

    def _check_motion(self, motion: Motion) -> None:
        shape = (len(motion), len(self.skeleton))
        if not len(motion) or motion.rotations.shape != (*shape, 4) or motion.positions.shape != (*shape, 3):
            raise InputError(f"The motion does not have a pose for each of the {shape[1]} joints of {self.path}.")
        if not _is_finite(motion) or not motion.fps > 0:
            raise InputError("The motion has values that are not finite, or no frame rate.")

    def check_output(self, path: Path) -> None:
        """Refuses, before any long work, what `save` would refuse. It checks the files that the output will hold."""
        self._check_destination(path)
        if any(is_same_file(path, file) for file in self.files):
            raise FileError(f"Cannot write {path}: it is a file that {self.path} uses. Choose another name.")
        if is_same_file(path, self.path) and not self.is_extended_by(path):
            cause = "a BVH file holds one clip" if _is_bvh(path) else "it cannot keep all that it holds"
            raise FileError(f"Cannot write {path}: it is the rig's own file, and {cause}. Choose another name.")
        if path.suffix.lower() != ".bvh":
            with as_file_error(self.path):
                self._check_content(path.suffix.lower())

    def list_files_read(self, suffix: str) -> list[Path]:
        """Those of `files` whose content has a part in such an output."""
        return []

    def is_extended_by(self, path: Path) -> bool:
        """Whether saving there only adds a clip to the rig's own file."""
        return False

    def _check_destination(self, path: Path) -> None:
        check_output(self.path, path)

    @abstractmethod
    def _check_content(self, suffix: str) -> None:
        """For an output that holds more than a skeleton and its clip."""

    @abstractmethod
    def _import_motion(self, clip: int, fps: float) -> Motion: ...

    @abstractmethod
    def _encode(self, path: Path, motion: Motion, name: str) -> bytes:
        """What the file at `path` is to hold."""

    @abstractmethod
    def _encode_clips(self, path: Path, clips: Sequence[NamedClip], adds_root: bool) -> bytes: ...


class _BvhFile(RigFile):
    def __init__(self, path: Path, up: str | None, rest: str | None, encoding: str | None) -> None:
        self.path, self.folders = path, ReadableFolders(path)
        self._document = parse(read_unpacked(path), encoding)
        self._rest_pose = find_rest_pose(self._document, up, rest)
        self.skeleton = self._rest_pose.skeleton
        self.clip_names = ("",) if len(self._document.frames) else ()

    def _check_content(self, suffix: str) -> None:
        if line := self._document.unreadable_line:
            raise FileError(
                f"the name on line {line} is not UTF-8 text, which a {suffix} needs. "
                "Save the file as UTF-8, or name its encoding, as in --encoding cp1252"
            )

    def _import_motion(self, clip: int, fps: float) -> Motion:
        return self._rest_pose.from_file(bvh_import.import_motion(self._document, fps))

    def _encode(self, path: Path, motion: Motion, name: str) -> bytes:
        if path.suffix.lower() == ".bvh":
            recorded = bvh_export.export_motion(
                self._document.joints, self._rest_pose.to_file(motion), self.skeleton.size
            )
            return to_bytes(recorded, self.skeleton.size)
        document = bare_document(self.skeleton)
        return gltf_export.export_motion(document, Armature(document, ALL_AS_ONE), motion, name)

    def _encode_clips(self, path: Path, clips: Sequence[NamedClip], adds_root: bool) -> bytes:
        document = bare_document(self.skeleton)
        return gltf_export.export_clips(document, Armature(document, ALL_AS_ONE), clips, adds_root)


class _GltfFile(RigFile):
    def __init__(self, path: Path, armature: str | None, allow_folders: Iterable[str | Path]) -> None:
        self.path, self._document, self._choice = path, load(path, allow_folders), armature
        self.folders, self.files = self._document.folders, tuple(self.list_files_read(".glb"))
        self._armature = Armature(self._document, armature)
        self._clips = list_own_clips(self._document, self._armature)
        self.skeleton = self._armature.skeleton.replace(poses=sample_poses(self._document, self._armature, self._clips))
        animations = enumerate(self._document.all("animations"))
        names = [str(clip.get("name") or f"animation_{index}") for index, clip in animations]
        self.clip_names = make_all_unique(names[clip] for clip in self._clips)
        self._taken_names = {*names, *self.clip_names}

    def mesh(self) -> Mesh | None:
        with as_file_error(self.path):
            return read_mesh(self._document, self._armature)

    def list_files_read(self, suffix: str) -> list[Path]:
        return self._document.list_files("buffers") + ([] if suffix == ".bvh" else self._document.list_files("images"))

    def is_extended_by(self, path: Path) -> bool:
        return path.suffix.lower() in (".glb", ".vrm") and is_same_file(path, self.path)

    def _check_content(self, suffix: str) -> None:
        _ = self._embedded

    @cached_property
    def _embedded(self) -> Document:
        """With its textures read, so that none can go missing between the check and the save."""
        return GlbBuilder(self._document).to_document()

    def _read_again(self) -> "_GltfFile":
        """The file may have gained clips since it was read, and they must not be lost."""
        now = _GltfFile(self.path, self._choice, self.folders.allowed)
        ours, theirs = self.skeleton, now.skeleton
        is_same_tree = ours.names == theirs.names and np.array_equal(ours.parents, theirs.parents)
        if not is_same_tree or not np.allclose(ours.positions, theirs.positions, rtol=0, atol=1e-4 * ours.size):
            raise FileError("its skeleton has changed since it was read")
        return now

    def _import_motion(self, clip: int, fps: float) -> Motion:
        animation = self._document.item("animations", self._clips[clip])
        return gltf_import.import_motion(self._document, self._armature, animation, fps)

    def _encode(self, path: Path, motion: Motion, name: str) -> bytes:
        if path.suffix.lower() == ".bvh":
            return as_new_bvh(self.skeleton, motion)
        rig = self._read_again() if self.is_extended_by(path) and path.exists() else self
        return gltf_export.export_motion(rig._embedded, rig._armature, motion, make_unique(name, rig._taken_names))

    def _encode_clips(self, path: Path, clips: Sequence[NamedClip], adds_root: bool) -> bytes:
        named = [replace(clip, name=make_unique(clip.name, self._taken_names)) for clip in clips]
        return gltf_export.export_clips(self._embedded, self._armature, named, adds_root)


def read_rig(
    path: str | Path,
    *,
    armature: str | None = None,
    up: str | None = None,
    rest: str | None = None,
    encoding: str | None = None,
    allow_folders: Iterable[str | Path] = (),
) -> RigFile:
    """Opens a .glb, .gltf, .vrm, .bvh or .bvh.xz file. Any fault in it is a `FileError`.

    A BVH file states neither its `up` axis (as "z" or "-x") nor its `rest` pose ("offsets" or "first-frame"). They are
    told from its content unless given. `encoding` is that of its names, if not UTF-8.

    `armature` names one of several characters in a glTF file, or is "*" for all as one. Such a file's buffers and
    textures must be in its own folder, or in one of `allow_folders`.
    """
    path = Path(path)
    check_source(path, INPUT_SUFFIXES)
    check_bvh_options(path, up, rest, encoding)
    if armature is not None and _is_bvh(path):
        raise InputError(f"An armature cannot be chosen in a BVH file; {path} is animated as a whole.")
    with as_file_error(path):
        return _BvhFile(path, up, rest, encoding) if _is_bvh(path) else _GltfFile(path, armature, allow_folders)


def check_output(source: str | Path, output: str | Path) -> None:
    """Refuses, without reading the rig in `source`, an output of the wrong kind or in a place that takes none."""
    source = Path(source)
    check_source(source, INPUT_SUFFIXES)
    check_destination(Path(output), (*COMMON_OUTPUTS, ".vrm") if source.suffix.lower() == ".vrm" else COMMON_OUTPUTS)


def check_source(path: Path, suffixes: tuple[str, ...]) -> None:
    if not path.name.lower().endswith(suffixes):
        raise FileError(f"Cannot read {path}: a rig's name must end in one of {', '.join(suffixes)}.")


def check_bvh_options(path: Path, up: str | None, rest: str | None, encoding: str | None) -> None:
    if encoding is not None and not _is_bvh(path):
        raise InputError(f"The encoding can be chosen for BVH files only; {path} states its own.")
    check_encoding(encoding)
    for meaning, value, choices in (("up axis", up, UP_AXES), ("rest pose", rest, REST_POSES)):
        if value is not None and not _is_bvh(path):
            raise InputError(f"The {meaning} can be chosen for BVH files only; {path} states its own.")
        if value is not None and value.lower() not in choices:
            raise InputError(f"The {meaning} must be {' or '.join(choices)}, not {value!r}.")


def as_new_bvh(skeleton: Skeleton, motion: Motion) -> bytes:
    """For a rig from another format."""
    return to_bytes(bvh_export.export_with_new_hierarchy(skeleton, motion), skeleton.size)


def _is_bvh(path: Path) -> bool:
    return path.name.lower().endswith(BVH_SUFFIXES)


def _is_finite(motion: Motion) -> bool:
    return bool(np.isfinite(motion.positions).all() and np.isfinite(motion.rotations).all())
