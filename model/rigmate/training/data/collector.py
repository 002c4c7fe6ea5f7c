"""Turns a folder's files into clips. One that cannot be read is reported, and the work goes on."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import FEWEST_BONES, BodyMotion, Plan
from ...anatomy.understand import understand
from ...core.errors import FileError
from ...core.progress import Progress
from ...formats import RigFile, read_rig
from ...formats.disk import blaming
from ...formats.rig_file import INPUT_SUFFIXES
from ...models.features import FPS
from .captions import Captioner
from .catalogue import Catalogue
from .clips import Clip, UnusableClip, prepare
from .sources import TABLE, ClipEntry, infer_sources, list_sources, unlisted_files

TO_EXPORT = (".fbx", ".blend")
UNREADABLE_FILE, UNREADABLE_CLIP = "a file that cannot be read", "a clip that cannot be read"
PLANS = {  # a rig that was understood as anything else would teach the wrong thing
    "biped": {Plan.HUMANOID, Plan.TWO_LEGS},
    "quadruped": {Plan.FOUR_LEGS},
    "marine": {Plan.LEGLESS},
    "serpentine": {Plan.LEGLESS},
}


class Intake:
    """A faulty table, or a folder with nothing to read, is refused at once. `run` does the long work."""

    def __init__(self, folder: Path, warn: Callable[[str], None], allow_folders: Sequence[Path] = ()) -> None:
        self.clips: dict[ClipEntry, Clip] = {}
        self.left_out: Counter[str] = Counter()
        self.inferred: dict[ClipEntry, str] = {}  # what became of each clip that no table lists
        self._readable, self._warn, self._catalogue = [folder, *allow_folders], warn, Catalogue()
        self._captioner = Captioner(self._catalogue)
        self._bindings: dict[str, Binding] = {}  # a thousand captures share one skeleton

        self._listed: dict[Path, list[ClipEntry]] = defaultdict(list)
        for source in list_sources(folder):
            self._listed[source.path].append(source)
        unlisted = unlisted_files(folder)
        self._paths = sorted({*self._listed, *(p for p in unlisted if p.name.lower().endswith(INPUT_SUFFIXES))})
        if others := [path for path in unlisted if path.suffix.lower() in TO_EXPORT]:
            warn(f"FBX and .blend files are not read; export them as GLB. There are {len(others)}, such as {others[0]}")
        if not self._paths:
            raise FileError(f"{folder} holds no clips: no {', '.join(INPUT_SUFFIXES)} file, or none in its {TABLE}.")

    def run(self, progress: Progress) -> None:
        for number, path in enumerate(self._paths):
            progress("Preparing clips", number / len(self._paths))
            try:
                rig = read_rig(path, allow_folders=self._readable)
                binding = self._binding(rig)
            except FileError as error:
                self._warn(str(error))
                self.left_out[UNREADABLE_FILE] += len(self._listed.get(path, [path]))
                continue
            for source in self._listed.get(path, ()):
                self._take(source, rig, binding)
            if path not in self._listed:
                for source in infer_sources(rig, binding, self._captioner):
                    self.inferred[source] = self._take(source, rig, binding)
                if not rig.clip_names:
                    self.left_out["a file with no animation"] += 1

    def _binding(self, rig: RigFile) -> Binding:
        shape = json.dumps(vars(rig.skeleton), default=np.ndarray.tolist)
        if shape not in self._bindings:
            with blaming(rig.path, "understand the rig in"):
                self._bindings[shape] = understand(rig.skeleton)
        return self._bindings[shape]

    def _take(self, source: ClipEntry, rig: RigFile, binding: Binding) -> str:
        """Says what became of it."""
        try:
            clip = self.clips[source] = self._clip(source, rig, binding)
            return f"action: {clip.action}" if clip.action in self._catalogue.actions else "an action of its own"
        except UnusableClip as error:
            reason = str(error)
        except FileError as error:
            self._warn(str(error))
            reason = UNREADABLE_CLIP
        self.left_out[reason] += 1
        return f"left out: {reason}"

    def _clip(self, source: ClipEntry, rig: RigFile, binding: Binding) -> Clip:
        body, action = binding.body, self._catalogue.classify(source.caption, source.morphology)
        if action is None:
            raise UnusableClip("a fragment, or no caption")
        if body.plan not in PLANS.get(source.morphology, Plan) or len(body) < FEWEST_BONES:
            raise UnusableClip("a rig that was not understood")
        names = {name.strip(): name for name in rig.clip_names}  # a table's cells lose their outer spaces
        motion = rig.clip(names.get(source.animation, source.animation), FPS)
        with blaming(rig.path, f"prepare the clip {source.animation!r} of"):
            whole = binding.to_body(motion)
            span = slice(round(source.start * FPS), None if source.end is None else round(source.end * FPS) + 1)
            features, ends = prepare(body, BodyMotion(whole.rotations[span], whole.tips[span]), action, source.captured)
        is_free = action.free or (source.morphology in ("marine", "avian") and not body.legs)
        facts = source.family, source.morphology, source.captured, ends, is_free
        return Clip(body, features.astype(np.float16), action.name, *facts)
