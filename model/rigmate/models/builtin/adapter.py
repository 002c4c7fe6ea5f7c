"""What `finetune` makes: a small change to the built-in model. Its folder has adapter.json and adapter.safetensors."""

import hashlib
import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Floats, unit
from ...core.errors import ModelError
from ...core.progress import Progress, silent
from ...formats.disk import as_file_error, make_folder, write_atomically
from ...network.lora import merge
from .. import store
from ..sampling.conditioning import TextCondition
from ..tensor_file import read_tensors, write_tensors
from .checkpoint import WEIGHTS, damage_error, read_lexicon, read_model
from .model import BuiltInModel

FORMAT_VERSION = 1
TENSORS = "adapter.safetensors"
SAME_ACTION = 0.92  # the cosine between the built-in model's codes for two wordings of an action that it knows
SAME_WORDS, SIMILAR_WORDS = 0.97, 0.7  # and between embeddings; the second for an action that it does not know
ENOUGH = 0.5
ARRAYS = ("embedding", "usual_code", "code")


@dataclass(frozen=True, eq=False)
class LearnedPrompt:
    """A prompt that was taught: how the built-in model encodes it, and the code under which it was learned."""

    prompt: str
    is_known: bool
    is_mirrored: bool
    tempo: float
    embedding: Floats
    usual_code: Floats
    code: Floats
    is_reversed: bool = False

    def is_meant_by(self, embedding: Floats, usual: TextCondition) -> bool:
        if self.is_known and usual.is_known and unit(self.usual_code) @ unit(usual.code) > SAME_ACTION:
            return True
        return bool(self.embedding @ embedding > (SAME_WORDS if self.is_known else SIMILAR_WORDS))


@dataclass(frozen=True, eq=False)
class Adapter:
    base: str  # the SHA-256 of the weights that it changes
    learned_prompts: list[LearnedPrompt]
    factors: dict[str, Tensor]
    finished: float  # the share of its training that there was time for

    @property
    def warnings(self) -> list[str]:
        if self.finished >= ENOUGH:
            return []
        return [f"This model had time for only {self.finished:.0%} of its learning. Teach it again, with more minutes."]

    def write(self, folder: Path) -> None:
        make_folder(folder)
        tensors = {
            f"cues.{name}": torch.tensor(np.stack([getattr(learned, name) for learned in self.learned_prompts]))
            for name in ARRAYS
        }
        halved = {name: each.half() for name, each in (tensors | self.factors).items()}
        learned_prompts = [
            {name: value for name, value in vars(learned).items() if name not in ARRAYS}
            for learned in self.learned_prompts
        ]
        index = {
            "format_version": FORMAT_VERSION,
            "base": self.base,
            "finished": self.finished,
            "cues": learned_prompts,
        }
        write_tensors(folder / TENSORS, halved)
        write_atomically(folder / store.ADAPTER, (json.dumps(index, indent=2) + "\n").encode())

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        try:
            index = json.loads((folder / store.ADAPTER).read_text(encoding="utf-8"))
            if (version := index["format_version"]) != FORMAT_VERSION:
                raise ModelError(f"The adapter in {folder} has format version {version}. Update Rigmate to use it.")
            file = read_tensors(folder / TENSORS)
            factors = file.tensors
            file.check_zero_runs([name for name in factors if name.endswith(".up")])
            arrays = zip(*(factors.pop(f"cues.{name}").double().numpy() for name in ARRAYS), strict=True)
            learned_prompts = [
                LearnedPrompt(
                    str(learned["prompt"]),
                    bool(learned["is_known"]),
                    bool(learned["is_mirrored"]),
                    float(learned["tempo"]),
                    embedding,
                    usual_code,
                    code,
                    bool(learned.get("is_reversed")),
                )
                for learned, (embedding, usual_code, code) in zip(index["cues"], arrays, strict=True)
            ]
            return cls(bytes.fromhex(index["base"]).hex(), learned_prompts, factors, float(index["finished"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"The adapter in {folder} is damaged. Remove it, and teach it again.") from error


class AdaptedModel(BuiltInModel):
    def __init__(self, folder: Path, device: torch.device) -> None:
        adapter, shipped = Adapter.read(folder), store.find_model(store.BUILT_IN)
        bases = [
            each for each in (shipped, _kept_base(adapter.base)) if each.is_dir() and hash_of(each) == adapter.base
        ]
        base = next(iter(bases), shipped)
        self.learned_prompts = adapter.learned_prompts
        self._warnings = adapter.warnings
        if not bases and (kept := _kept_base(adapter.base)).is_dir():
            raise damage_error(kept / WEIGHTS)
        if not bases:
            self._warnings.append("This model was taught with other built-in weights. Teach it again for its best.")
        denoiser, info = read_model(base)
        try:
            merge(denoiser.tadit, adapter.factors)
        except (AttributeError, KeyError, RuntimeError) as error:
            raise ModelError(f"The adapter in {folder} does not fit the built-in model. Teach it again.") from error
        super().__init__(denoiser, replace(info, name=folder.resolve().name), read_lexicon(base), device)

    @property
    def warnings(self) -> list[str]:
        return [*self._warnings, *super().warnings]

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        usual = super().encode_prompt(prompt, body, progress)
        if not prompt.strip():
            return usual
        embedding = self.embedding_of(prompt)
        meant = [learned for learned in self.learned_prompts if learned.is_meant_by(embedding, usual)]
        if not meant:
            return usual
        learned = max(meant, key=lambda learned: float(learned.embedding @ embedding))
        return TextCondition(
            learned.code,
            usual.tempo / learned.tempo,
            is_mirrored=usual.is_mirrored != learned.is_mirrored,
            is_reversed=usual.is_reversed != learned.is_reversed,
        )


def hash_of(model: Path) -> str:
    with as_file_error(model / WEIGHTS):
        return hashlib.sha256((model / WEIGHTS).read_bytes()).hexdigest()


def keep_base(model: Path) -> str:
    """An update brings other built-in weights. One copy of these stays, for all the adapters that were made on them."""
    kept = _kept_base(digest := hash_of(model))
    if kept.is_dir() and not ((kept / WEIGHTS).is_file() and hash_of(kept) == digest):
        shutil.rmtree(kept, ignore_errors=True)  # a damaged copy
    if not kept.is_dir():
        make_folder(kept.parent)
        with as_file_error(kept, "write"), TemporaryDirectory(dir=kept.parent) as scratch:
            Path(shutil.copytree(model, Path(scratch, digest))).rename(kept)
    return digest


def _kept_base(digest: str) -> Path:
    return store.home() / ".bases" / digest[:16]
