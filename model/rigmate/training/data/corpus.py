"""Builds the training corpus from a folder of clips, and stores it."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.progress import Progress, silent
from ...formats.disk import as_file_error, make_folder
from ...models.builtin.checkpoint import TEXT_ENCODER
from ...models.library.clip import Clip
from ...models.library.clip_file import ClipFile
from .body_groups import derive_clips
from .catalogue import Action, Catalogue
from .collector import ClipCollector
from .holdout import choose_held_out
from .sources import write_table
from .text_embeddings import embed_texts

FORMAT_VERSION = 3
CLIPS, TEXTS, INFERRED = "clips.safetensors", "texts.npz", "inferred-clips.csv"


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    held_out: list[Clip]  # never trained on
    actions: dict[str, Action]  # those of the clips
    wordings: dict[str, Floats]  # for each action, the embeddings of its captions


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
    held_out = {entry for entry in collector.clips if entry.held_out} or choose_held_out(
        {entry: clips[0] for entry, clips in collector.clips.items()}
    )
    if collector.inferred:
        notes = {replace(entry, held_out=entry in held_out): note for entry, note in collector.inferred.items()}
        write_table(folder / INFERRED, notes, source_folder)
    trained = [clip for entry, clips in collector.clips.items() if entry not in held_out for clip in clips]
    if not trained:
        reasons = collector.left_out + Counter({"held out": len(held_out)})
        counts = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        advice = f" Each clip is in {folder / INFERRED}." if collector.inferred else ""
        raise FileError(f"No clip in {source_folder} can be trained on: {counts}.{advice}")
    if not held_out:
        warn("No clip is held out, so `rigmate evaluate` will not run. It needs two clips of one action.")
    kept_out = [clip for entry, clips in collector.clips.items() if entry in held_out for clip in clips]
    save_corpus(trained + derive_clips(trained), kept_out, folder)
    load_corpus(folder, progress)  # embeds the captions now, and proves that it loads
    return Report(len(trained), len(kept_out), collector.left_out, folder / INFERRED if collector.inferred else None)


def save_corpus(trained: list[Clip], held_out: list[Clip], folder: Path) -> None:
    ClipFile(trained + held_out, {"format_version": FORMAT_VERSION, "trained": len(trained)}, {}).write(folder / CLIPS)


def load_corpus(folder: Path, progress: Progress = silent) -> Corpus:
    try:
        with as_file_error(folder / CLIPS):
            file = ClipFile.read(folder / CLIPS)
            if file.notes["format_version"] != FORMAT_VERSION:
                raise FileError("it is from another version of Rigmate")
    except FileError as error:
        raise FileError(f"{error} Prepare the corpus with `rigmate corpus`.") from error
    catalogue, clips, count = Catalogue(), list(file.clips), file.notes["trained"]
    actions = {name: catalogue.named(name) for name in sorted({clip.action for clip in clips})}
    texts = {name: catalogue.wordings(action) for name, action in actions.items()}
    known = embed_texts([text for each in texts.values() for text in each], TEXT_ENCODER, folder / TEXTS, progress)
    wordings = {name: np.stack([known[text] for text in each]) for name, each in texts.items()}
    return Corpus(clips[:count], clips[count:], actions, wordings)
