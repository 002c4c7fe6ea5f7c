"""A rig on disk, whatever its format."""

import lzma
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..core.errors import FileError, InputError
from ..core.limits import MAX_FPS, MIN_FPS
from ..core.motion import Motion
from ..core.skeleton import Skeleton
from .bvh import play as bvh_play
from .bvh import record as bvh_record
from .bvh.document import Document as BvhDocument
from .bvh.document import skeleton_of
from .bvh.parse import parse
from .bvh.write import to_bytes
from .disk import blaming, check_destination, write_atomically
from .gltf import play as gltf_play
from .gltf import record as gltf_record
from .gltf.armature import Armature
from .gltf.document import load
from .gltf.write import bare_document
from .names import distinct, unused

OUTPUT_SUFFIXES = (".glb", ".bvh")


class RigFile(ABC):
    """A skeleton and its clips. A BVH file's one clip is named ""."""

    path: Path
    skeleton: Skeleton
    clip_names: tuple[str, ...]

    def clip(self, name: str, fps: float = 30.0) -> Motion:
        """The clip from 0 s to its last key, in `round(seconds * fps) + 1` frames."""
        if not MIN_FPS <= fps <= MAX_FPS:
            raise InputError(f"The frame rate must be between {MIN_FPS:g} and {MAX_FPS:g}, not {fps:g}.")
        if name not in self.clip_names:
            known = ", ".join(map(repr, self.clip_names)) or "none"
            raise FileError(f"{self.path} has no clip named {name!r}. Its clips: {known}.")
        with blaming(self.path):
            motion = self._play(self.clip_names.index(name), fps)
            if not _is_finite(motion):
                raise FileError(f"the clip {name!r} has values that are not finite")
        return motion

    def save(self, path: Path, motion: Motion, name: str) -> None:
        """Writes this rig with `motion`, as the suffix says.

        A .glb keeps all that a glTF source held and gains a clip called `name`, numbered if that is
        taken. A .bvh has room for the skeleton and this motion only.
        """
        check_destination(path, OUTPUT_SUFFIXES)
        shape = (len(motion), len(self.skeleton))
        if not len(motion) or motion.rotations.shape != (*shape, 4) or motion.positions.shape != (*shape, 3):
            raise InputError(f"The motion does not have a pose for each of the {shape[1]} joints of {self.path}.")
        if not _is_finite(motion) or not motion.fps > 0:
            raise InputError("The motion has values that are not finite, or no frame rate.")
        with blaming(self.path, "save the rig from"):
            if path.suffix.lower() == ".glb":
                content = self._as_glb(motion, unused(name or "animation", self.clip_names))
            else:
                content = to_bytes(self._as_bvh(motion), self.skeleton.size)
        write_atomically(path, content)

    @abstractmethod
    def _play(self, clip: int, fps: float) -> Motion: ...

    @abstractmethod
    def _as_glb(self, motion: Motion, name: str) -> bytes: ...

    @abstractmethod
    def _as_bvh(self, motion: Motion) -> BvhDocument: ...


class _BvhFile(RigFile):
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self.path = path
        self._document = parse(lzma.decompress(content) if path.suffix.lower() == ".xz" else content)
        self.skeleton = skeleton_of(self._document.joints)
        self.clip_names = ("",) if len(self._document.frames) else ()

    def _play(self, clip: int, fps: float) -> Motion:
        return bvh_play.play(self._document, fps)

    def _as_glb(self, motion: Motion, name: str) -> bytes:
        document = bare_document(self.skeleton)
        return gltf_record.record(document, Armature(document), motion, name)

    def _as_bvh(self, motion: Motion) -> BvhDocument:
        return bvh_record.record(self._document.joints, motion, self.skeleton.size)


class _GltfFile(RigFile):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._document = load(path)
        self._armature = Armature(self._document)
        self.skeleton = self._armature.skeleton
        animations = enumerate(self._document.all("animations"))
        self.clip_names = distinct(str(clip.get("name") or f"animation_{index}") for index, clip in animations)

    def _play(self, clip: int, fps: float) -> Motion:
        return gltf_play.play(self._document, self._armature, self._document.item("animations", clip), fps)

    def _as_glb(self, motion: Motion, name: str) -> bytes:
        return gltf_record.record(self._document, self._armature, motion, name)

    def _as_bvh(self, motion: Motion) -> BvhDocument:
        return bvh_record.record_on_new_hierarchy(self.skeleton, motion)


_READERS: dict[str, Callable[[Path], RigFile]] = {
    ".glb": _GltfFile,
    ".gltf": _GltfFile,
    ".vrm": _GltfFile,
    ".bvh": _BvhFile,
    ".bvh.xz": _BvhFile,
}


def read_rig(path: Path) -> RigFile:
    """Opens a .glb, .gltf, .vrm, .bvh or .bvh.xz file. Any fault in it is a `FileError`."""
    reader = _reader_for(path)
    with blaming(path):
        return reader(path)


def check_output(source: Path, output: Path) -> None:
    """Refuses, before any long work, to save the rig in `source` where `RigFile.save` would refuse."""
    _reader_for(source)
    check_destination(output, OUTPUT_SUFFIXES)


def _reader_for(path: Path) -> Callable[[Path], RigFile]:
    for suffix, reader in _READERS.items():
        if path.name.lower().endswith(suffix):
            return reader
    raise FileError(f"Cannot read {path}: a rig's name must end in one of {', '.join(_READERS)}.")


def _is_finite(motion: Motion) -> bool:
    return bool(np.isfinite(motion.positions).all() and np.isfinite(motion.rotations).all())
