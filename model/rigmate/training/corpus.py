"""Builds the training corpus from motion collections, and stores it."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import FEWEST_BONES, Body, BodyMotion, Chain, Part, Plan
from ..anatomy.understand import understand
from ..core.arrays import Floats
from ..core.errors import FileError
from ..core.progress import Progress, silent
from ..formats import RigFile, read_rig
from ..formats.disk import blaming, make_folder, write_atomically
from ..models.features import FPS
from ..models.folder import TEXT_ENCODER
from ..models.lexicon import words_of
from .archives import read_arrays, write_arrays
from .catalogue import Action, Catalogue, side_of, swap_sides
from .clips import Clip, UnusableClip, prepare
from .sources import Source, list_sources
from .texts import embeddings_of
from .variants import RECIPES

FORMAT_VERSION = 2
INDEX, FEATURES, TEXTS = "corpus.json", "features.npz", "texts.npz"
PLANS = {  # a rig that was understood as anything else would teach the wrong thing
    "biped": {Plan.HUMANOID, Plan.TWO_LEGS},
    "quadruped": {Plan.FOUR_LEGS},
    "marine": {Plan.LEGLESS},
    "serpentine": {Plan.LEGLESS},
}


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    held_out: list[Clip]  # never trained on
    actions: dict[str, Action]  # those of the clips, of their variants, and of their mirror images
    wordings: dict[str, Floats]  # for each action, the embeddings of its captions
    sides: dict[str, list[int]]  # whether each caption says left (1) or right (-1)
    words: dict[str, Floats]  # and of each of their words alone


def build_corpus(source_folder: Path, folder: Path, progress: Progress = silent) -> Counter[str]:
    """Returns how many clips were kept, and how many were left out for each reason."""
    catalogue, sources = Catalogue(), list_sources(source_folder)
    make_folder(folder)
    clips: list[Clip] = []
    held_out: list[Clip] = []
    tally: Counter[str] = Counter()
    bindings: dict[str, Binding] = {}  # a thousand captures share one skeleton
    for path, of_file in groupby(sorted(sources, key=lambda source: source.path), key=lambda source: source.path):
        rig = read_rig(path)
        shape = json.dumps(vars(rig.skeleton), default=np.ndarray.tolist)
        if shape not in bindings:
            bindings[shape] = understand(rig.skeleton)
        for source in of_file:
            try:
                (held_out if source.held_out else clips).append(_clip(source, rig, bindings[shape], catalogue))
                tally["held out" if source.held_out else "kept"] += 1
            except UnusableClip as reason:
                tally[str(reason)] += 1
        progress("Preparing clips", tally.total() / len(sources))
    if not clips:
        raise FileError(f"No clip in {source_folder} can be trained on: {dict(tally)}.")
    _save(clips, held_out, folder)
    load_corpus(folder, progress)  # embeds the captions now, and proves that it loads
    return tally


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


def _clip(source: Source, rig: RigFile, binding: Binding, catalogue: Catalogue) -> Clip:
    action = catalogue.classify(source.caption, source.morphology)
    if action is None:
        raise UnusableClip("a fragment, or no caption")
    if binding.body.plan not in PLANS.get(source.morphology, Plan) or len(binding.body) < FEWEST_BONES:
        raise UnusableClip("a rig that was not understood")
    whole = binding.to_body(rig.clip(source.animation, FPS))
    span = slice(round(source.start * FPS), round(source.end * FPS) + 1)
    features, ends = prepare(binding.body, BodyMotion(whole.rotations[span], whole.tips[span]), action, source.captured)
    is_free = action.free or (source.morphology in ("marine", "avian") and not binding.body.legs)
    facts = source.family, source.morphology, source.captured, ends, is_free
    return Clip(binding.body, features.astype(np.float16), action.name, *facts)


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
