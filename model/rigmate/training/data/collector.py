"""Turns a folder's files into clips. One that cannot be read is reported, and the work goes on."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import FEWEST_BONES, Body, BodyMotion, Plan
from ...anatomy.understand import understand
from ...core.arrays import Floats
from ...core.errors import ArmatureChoiceError, FileError
from ...core.progress import Progress
from ...formats import RigFile, read_rig
from ...formats.disk import as_file_error
from ...formats.rig_file import INPUT_SUFFIXES
from ...models.features import CHANNELS, FPS
from ...models.library.clip import Clip, PackedMotion
from ...models.library.signals import find_bouts
from ...models.library.tracks import Tracks
from .captions import Captioner
from .catalogue import Action, Catalogue
from .clips import CONTRADICTED, UnusableClip, cut_excerpts, prepare_captured, prepare_keyframed
from .sources import TABLE, ClipEntry, caption_entry, infer_entries, list_entries, unlisted_files

TO_EXPORT = (".fbx", ".blend")
UNREADABLE_FILE, UNREADABLE_CLIP = "a file that cannot be read", "a clip that cannot be read"
SAME_PLACE = 20  # frames
PLANS = {  # a rig that was understood as anything else would teach the wrong thing
    "biped": {Plan.HUMANOID, Plan.TWO_LEGS},
    "quadruped": {Plan.FOUR_LEGS},
    "marine": {Plan.LEGLESS},
    "serpentine": {Plan.LEGLESS},
}


class ClipCollector:
    """A faulty table, or a folder with nothing to read, is refused at once. `run` does the long work."""

    def __init__(self, folder: Path, warn: Callable[[str], None], allow_folders: Sequence[Path] = ()) -> None:
        self.clips: dict[ClipEntry, list[Clip]] = {}
        self.left_out: Counter[str] = Counter()
        self.inferred: dict[ClipEntry, str] = {}  # what became of each clip that no table lists
        self._readable, self._warn, self._catalogue = [folder, *allow_folders], warn, Catalogue()
        self._captioner = Captioner(self._catalogue)
        self._bindings: dict[str, Binding] = {}  # a thousand captures share one skeleton
        self._motions: dict[str, BodyMotion] = {}  # of the file in hand, which may have many rows
        self._seen: set[tuple[str, Path, str, int, int]] = set()  # rows overlap, and so find the same excerpts

        self._listed: dict[Path, list[ClipEntry]] = defaultdict(list)
        for entry in list_entries(folder):
            self._listed[entry.path].append(entry)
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
                binding = self._understand(rig)
            except FileError as error:
                if isinstance(error, ArmatureChoiceError):
                    error.advice = "export each to a file of its own:"
                self._warn(str(error))
                self.left_out[UNREADABLE_FILE] += len(self._listed.get(path, [path]))
                continue
            self._motions.clear()
            for entry in self._listed.get(path, ()):
                self._collect(entry, rig, binding)
            if path not in self._listed:
                for entry in infer_entries(rig, binding, self._captioner):
                    for each in [entry] if entry.caption else self._caption(entry, rig, binding):
                        label = "model-labelled; " * each.is_model_labelled
                        self.inferred[each] = label + self._collect(each, rig, binding)
                if not rig.clip_names:
                    self.left_out["a file with no animation"] += 1

    def _understand(self, rig: RigFile) -> Binding:
        shape = json.dumps(vars(rig.skeleton) | {"poses": None}, default=np.ndarray.tolist)
        if shape not in self._bindings:
            with as_file_error(rig.path, "understand the rig in"):
                self._bindings[shape] = understand(rig.skeleton)
        return self._bindings[shape]

    def _caption(self, entry: ClipEntry, rig: RigFile, binding: Binding) -> list[ClipEntry]:
        """If its motion does not say what it is either, it stays without a caption."""
        try:
            return caption_entry(entry, rig, binding) or [entry]
        except FileError as error:
            self._warn(str(error))
            return [entry]

    def _collect(self, entry: ClipEntry, rig: RigFile, binding: Binding) -> str:
        """Says what became of it."""
        try:
            clip, *_ = self.clips[entry] = self._prepare(entry, rig, binding)
            return f"action: {clip.action}" if clip.action in self._catalogue.actions else "an action of its own"
        except UnusableClip as error:
            reason = str(error)
        except FileError as error:
            self._warn(str(error))
            reason = UNREADABLE_CLIP
        self.left_out[reason] += 1
        return f"left out: {reason}"

    def _prepare(self, entry: ClipEntry, rig: RigFile, binding: Binding) -> list[Clip]:
        body, actions = binding.body, self._catalogue.candidates(entry.caption, entry.morphology)
        if not actions:
            raise UnusableClip("a fragment, or no caption")
        if body.plan not in PLANS.get(entry.morphology, Plan) or len(body) < FEWEST_BONES:
            raise UnusableClip("a rig that was not understood")
        names = {name.strip(): name for name in rig.clip_names}  # a table's cells lose their outer spaces
        given = None if entry.animation in self._motions else rig.clip(names.get(entry.animation, entry.animation), FPS)
        with as_file_error(rig.path, f"prepare the clip {entry.animation!r} of"):
            if given is not None:
                self._motions[entry.animation] = binding.to_body(binding.stance.from_rig(given))
            return self._cut(entry, body, self._motions[entry.animation], actions)

    def _cut(self, entry: ClipEntry, body: Body, whole: BodyMotion, actions: list[Action]) -> list[Clip]:
        """Its clips of the first of those actions that it shows, and of any that are sought in it."""
        first = round(entry.start * FPS)
        motion = whole[first : None if entry.end is None else round(entry.end * FPS) + 1]
        take, reason = prepare_captured(body, motion) if entry.captured else None, CONTRADICTED
        sought, clips, is_shown = self._catalogue.sought_in(entry.caption, entry.morphology), [], False
        for action in dict.fromkeys(each.name for each in (*actions, *sought)):
            traits = self._catalogue.named(action)
            if is_shown and traits not in sought:
                continue
            if (
                traits not in actions
                and traits.signal
                and find_bouts(Tracks(body, np.zeros((2, len(body), CHANNELS))), traits.signal) is None
            ):
                continue  # this body could never show it
            try:
                found = (
                    [(0, *prepare_keyframed(body, motion, traits))]
                    if take is None
                    else cut_excerpts(body, take, traits)
                )
            except UnusableClip as error:
                found, reason = [], str(error)
            is_shown |= bool(found)
            for start, features, ends in found:
                middle = (first + start + len(features) // 2) // SAME_PLACE
                if (
                    key := (action, entry.path, entry.animation, middle, len(features) // SAME_PLACE)
                ) not in self._seen:
                    self._seen.add(key)
                    clips.append(_make_clip(entry, body, traits, first + start, features, ends))
        if not clips:
            raise UnusableClip("a stretch that another row has" if is_shown else reason)
        return clips


def _make_clip(entry: ClipEntry, body: Body, action: Action, start: int, features: Floats, ends: str) -> Clip:
    """Captured motion is smooth, so every second frame of it will do."""
    stretch = f"{start / FPS:.1f}-{(start + len(features)) / FPS:.1f} s" if entry.captured else entry.animation.strip()
    return Clip(
        body,
        PackedMotion.of(body, features, 1 + entry.captured),
        action.name,
        f"{entry.path.parent.name}/{entry.path.name.partition('.')[0]}, {stretch}",
        entry.family,
        entry.morphology,
        entry.captured,
        ends,
        is_free=action.free or (entry.morphology in ("marine", "avian") and not body.legs),
    )
