"""What `finetune` makes: an animator's own clips, as examples for the built-in model.

Its folder has adapter.json and examples.safetensors. They hold no weights, so they go on working with better ones.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...core.errors import ModelError
from ...formats.disk import make_folder, write_atomically
from .. import store
from ..library.library import Entry, Library, read_entries, write_entries
from ..library.traits import Traits
from .checkpoint import read_model
from .interpreter import Taught
from .model import BuiltInModel, read_library

FORMAT_VERSION = 2
EXAMPLES = "examples.safetensors"


def write_adapter(folder: Path, actions: list[Traits], entries: list[Entry], taught: list[Taught]) -> None:
    make_folder(folder)
    write_entries(folder / EXAMPLES, actions, entries, {"embeddings": np.stack([each.embedding for each in taught])})
    prompts = [{"name": each.name, "replaces": each.replaces} for each in taught]
    index = {"format_version": FORMAT_VERSION, "actions": prompts}
    write_atomically(folder / store.ADAPTER, (json.dumps(index, indent=2) + "\n").encode())


def read_adapter_version(folder: Path) -> int:
    try:
        version = json.loads((folder / store.ADAPTER).read_text(encoding="utf-8"))["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damage_error(folder) from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise ModelError(f"The adapter in {folder} has format version {version}. Update Rigmate to use it.")
    return int(version)


def read_adapter(folder: Path, device: torch.device) -> BuiltInModel:
    base = store.find_model(store.BUILT_IN)
    (denoiser, info), usual = read_model(base), read_library(base)
    try:
        actions, entries, arrays = read_entries(folder / EXAMPLES)
        embeddings, index = arrays["embeddings"], json.loads((folder / store.ADAPTER).read_text(encoding="utf-8"))
        taught = [
            Taught(action.name, embedding, listed["replaces"])
            for action, embedding, listed in zip(actions, embeddings, index["actions"], strict=True)
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damage_error(folder) from error
    with torch.no_grad():  # codes belong to the weights, which may be newer than the adapter
        codes = torch.nn.functional.normalize(denoiser.text_adapter(torch.from_numpy(embeddings))).numpy()
    library = Library(
        [*usual.actions, *actions],
        np.concatenate([usual.codes, codes]),
        usual.vocabulary,
        [*usual.entries, *(replace(entry, is_own=True) for entry in entries)],
        usual.keywords,
    )
    model = BuiltInModel(denoiser, replace(info, name=folder.resolve().name), library, device)
    model.taught = tuple(taught)
    return model


def _damage_error(folder: Path) -> ModelError:
    return ModelError(f"The adapter in {folder} is damaged. Remove it, and teach it again.")
