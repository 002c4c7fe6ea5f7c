"""Builds the training corpus from a folder of clips, and stores it."""

import json
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...anatomy.binding import Binding
from ...anatomy.body import FEWEST_BONES, Body, BodyMotion, Chain, Part, Plan
from ...anatomy.understand import understand
from ...core.arrays import Floats, length, unit
from ...core.errors import FileError
from ...core.progress import Progress, silent
from ...formats import RigFile, read_rig
from ...formats.disk import blaming, make_folder, write_atomically
from ...formats.rig_file import INPUT_SUFFIXES
from ...models.builtin.checkpoint import TEXT_ENCODER
from ...models.builtin.lexicon import words_of
from ...models.features import FPS, ROTATION
from .archives import read_arrays, write_arrays
from .body_groups import kind_of
from .captions import Captioner
from .catalogue import Action, Catalogue, side_of, swap_sides
from .clips import Clip, UnusableClip, prepare
from .sources import TABLE, ClipEntry, infer_sources, list_sources, unlisted_files, write_table
from .synthetic import RECIPES
from .text_embeddings import embeddings_of
from .windows import fits

SHARE = 0.1
SAME_RHYTHM = 0.95  # a correlation
SHORTEST = 2 * FPS  # frames: what an evaluation compares


def choose_held_out(clips: dict[ClipEntry, Clip]) -> set[ClipEntry]:
    """Clips, not families: a studio wants each of its characters learned. For the same reason, and so that it can be
    evaluated, a clip is held out only if another of its action and kind of body is left to train on.

    A clip's copies on other rigs go with it, or the model would be measured on what it has seen.
    """
    groups = {source: (kind_of(clip), clip.action) for source, clip in clips.items() if fits(clip, SHORTEST)}
    left = Counter(groups.values())
    chosen: set[ClipEntry] = set()
    for copies in sorted(_group_copies(clips), key=lambda copies: (len(copies), min(map(_lot, copies)))):
        taken = Counter(groups[source] for source in copies if source in groups)
        is_spare = bool(taken) and all(left[group] > count for group, count in taken.items())
        if len(chosen) < SHARE * len(clips) and is_spare and all(source.held_out is None for source in copies):
            left -= taken
            chosen.update(copies)
    return chosen


def _group_copies(clips: dict[ClipEntry, Clip]) -> list[list[ClipEntry]]:
    """Copies have one action and length, and move in one rhythm, whatever their bones."""
    rhythms = {source: _measure_rhythm(clip) for source, clip in clips.items()}
    alike: dict[tuple[str, int], list[ClipEntry]] = defaultdict(list)
    for source, clip in clips.items():
        alike[clip.action, len(clip.features)].append(source)
    groups = []
    for sources in alike.values():
        stacked = np.stack([rhythms[source] for source in sources])
        count, labels = connected_components(stacked @ stacked.T > SAME_RHYTHM, directed=False)
        groups += [[sources[index] for index in np.flatnonzero(labels == label)] for label in range(count)]
    return groups


def _measure_rhythm(clip: Clip) -> Floats:
    """How far each frame's pose is from the first's, as a vector of length 1."""
    rotations = clip.features[..., ROTATION].astype(float).reshape(len(clip.features), -1)
    distances = length(rotations - rotations[0])
    return unit(distances - distances.mean())


def _lot(source: ClipEntry) -> int:
    """By name, so that the choice mostly stands when clips are added or the folder is moved."""
    return zlib.crc32(ascii((source.path.name, source.animation, source.start)).encode())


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


FORMAT_VERSION = 2
INDEX, FEATURES, TEXTS = "corpus.json", "features.npz", "texts.npz"
INFERRED = "inferred-clips.csv"


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    held_out: list[Clip]  # never trained on
    actions: dict[str, Action]  # those of the clips, of their variants, and of their mirror images
    wordings: dict[str, Floats]  # for each action, the embeddings of its captions
    sides: dict[str, list[int]]  # whether each caption says left (1) or right (-1)
    words: dict[str, Floats]  # and of each of their words alone


@dataclass(frozen=True)
class Report:
    kept: int
    held_out: int
    left_out: Counter[str]  # how many, for each reason
    inferred: Path | None  # the table that was written for the files that had none


def build_corpus(
    source_folder: Path,
    folder: Path,
    progress: Progress = silent,
    warn: Callable[[str], None] = warnings.warn,
    allow_folders: Sequence[Path] = (),
) -> Report:
    intake = Intake(source_folder, warn, allow_folders)
    make_folder(folder)
    intake.run(progress)
    held_out = {source for source in intake.clips if source.held_out} or choose_held_out(intake.clips)
    if intake.inferred:
        notes = {replace(source, held_out=source in held_out): note for source, note in intake.inferred.items()}
        write_table(folder / INFERRED, notes, source_folder)
    trained = [clip for source, clip in intake.clips.items() if source not in held_out]
    if not trained:
        reasons = intake.left_out + Counter({"held out": len(held_out)})
        counts = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        advice = f" Each clip is in {folder / INFERRED}." if intake.inferred else ""
        raise FileError(f"No clip in {source_folder} can be trained on: {counts}.{advice}")
    if not held_out:
        warn("No clip is held out, so `rigmate evaluate` will not run. It needs two clips of one action.")
    _save(trained, [clip for source, clip in intake.clips.items() if source in held_out], folder)
    load_corpus(folder, progress)  # embeds the captions now, and proves that it loads
    return Report(len(trained), len(held_out), intake.left_out, folder / INFERRED if intake.inferred else None)


def load_corpus(folder: Path, progress: Progress = silent) -> Corpus:
    try:
        clips, held_out = _load_clips(folder)
    except FileError as error:
        raise FileError(f"{error} Prepare the corpus with `rigmate corpus`.") from error
    catalogue = Catalogue()
    own = {clip.action for clip in (*clips, *held_out)}
    own |= {name for name, (sources, _) in RECIPES.items() if own.intersection(sources)}
    names = sorted(own | set(map(swap_sides, own)))
    actions = {name: catalogue.named(name) for name in names}
    texts = {name: catalogue.wordings(action) for name, action in actions.items()}
    captions = [text for each in texts.values() for text in each]
    words = sorted({word for caption in captions for word in words_of(caption)})
    known = embeddings_of(captions + words, TEXT_ENCODER, folder / TEXTS, progress)
    wordings = {name: np.stack([known[text] for text in each]) for name, each in texts.items()}
    sides = {name: list(map(side_of, each)) for name, each in texts.items()}
    return Corpus(clips, held_out, actions, wordings, sides, {word: known[word] for word in words})


def _save(trained: list[Clip], held_out: list[Clip], folder: Path) -> None:
    clips = trained + held_out
    numbers = {body: number for number, body in enumerate(dict.fromkeys(clip.body for clip in clips))}
    entries = [
        {key: value for key, value in vars(clip).items() if key != "features"} | {"body": numbers[clip.body]}
        for clip in clips
    ]
    index = {"format_version": FORMAT_VERSION, "bodies": [asdict(body) for body in numbers], "clips": entries}
    index["trained"] = len(trained)  # the others are held out
    write_arrays(folder / FEATURES, {f"arr_{number}": clip.features for number, clip in enumerate(clips)})
    write_atomically(folder / INDEX, json.dumps(index, default=np.ndarray.tolist).encode())


def _load_clips(folder: Path) -> tuple[list[Clip], list[Clip]]:
    with blaming(folder / INDEX):
        index = json.loads((folder / INDEX).read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise FileError("it is from another version of Rigmate")
    features = read_arrays(folder / FEATURES)
    with blaming(folder / INDEX):
        bodies = [_body_from(entry) for entry in index["bodies"]]
        clips = [
            Clip(**entry | {"body": bodies[entry["body"]], "features": features[f"arr_{number}"]})
            for number, entry in enumerate(index["clips"])
        ]
        return clips[: index["trained"]], clips[index["trained"] :]


def _body_from(entry: dict[str, Any]) -> Body:
    chains = tuple(Chain(Part(c["part"]), tuple(c["bones"]), c["side"], c["rank"]) for c in entry["chains"])
    return Body(Plan(entry["plan"]), chains, *(np.array(entry[field]) for field in ("parents", "heads", "tips")))
