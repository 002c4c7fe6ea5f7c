"""Builds the training corpus from a folder of clips, and stores it."""

import json
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...anatomy.body import Body, Chain, Part, Plan
from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.progress import Progress, silent
from ...formats.disk import as_file_error, make_folder, write_atomically
from ...models.builtin.checkpoint import TEXT_ENCODER
from ...models.builtin.lexicon import words_of
from .archives import read_arrays, write_arrays
from .catalogue import Action, Catalogue, side_of, swap_sides
from .clips import Clip
from .collector import ClipCollector
from .holdout import choose_held_out
from .sources import write_table
from .synthetic import RECIPES
from .text_embeddings import embed_texts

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
    collector = ClipCollector(source_folder, warn, allow_folders)
    make_folder(folder)
    collector.run(progress)
    held_out = {entry for entry in collector.clips if entry.held_out} or choose_held_out(collector.clips)
    if collector.inferred:
        notes = {replace(entry, held_out=entry in held_out): note for entry, note in collector.inferred.items()}
        write_table(folder / INFERRED, notes, source_folder)
    trained = [clip for entry, clip in collector.clips.items() if entry not in held_out]
    if not trained:
        reasons = collector.left_out + Counter({"held out": len(held_out)})
        counts = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        advice = f" Each clip is in {folder / INFERRED}." if collector.inferred else ""
        raise FileError(f"No clip in {source_folder} can be trained on: {counts}.{advice}")
    if not held_out:
        warn("No clip is held out, so `rigmate evaluate` will not run. It needs two clips of one action.")
    _save(trained, [clip for entry, clip in collector.clips.items() if entry in held_out], folder)
    load_corpus(folder, progress)  # embeds the captions now, and proves that it loads
    return Report(len(trained), len(held_out), collector.left_out, folder / INFERRED if collector.inferred else None)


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
    known = embed_texts(captions + words, TEXT_ENCODER, folder / TEXTS, progress)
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
    with as_file_error(folder / INDEX):
        index = json.loads((folder / INDEX).read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise FileError("it is from another version of Rigmate")
    features = read_arrays(folder / FEATURES)
    with as_file_error(folder / INDEX):
        bodies = [_body_from(entry) for entry in index["bodies"]]
        clips = [
            Clip(**entry | {"body": bodies[entry["body"]], "features": features[f"arr_{number}"]})
            for number, entry in enumerate(index["clips"])
        ]
        return clips[: index["trained"]], clips[index["trained"] :]


def _body_from(entry: dict[str, Any]) -> Body:
    chains = tuple(Chain(Part(c["part"]), tuple(c["bones"]), c["side"], c["rank"]) for c in entry["chains"])
    return Body(Plan(entry["plan"]), chains, *(np.array(entry[field]) for field in ("parents", "heads", "tips")))
