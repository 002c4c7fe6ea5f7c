"""An adapter of format 1: a low-rank change to the weights in this folder, which were Rigmate 0.1's built-in ones."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...core.errors import ModelError
from ...core.progress import Progress, silent
from .. import store
from ..sampling.conditioning import TextCondition
from ..tensor_file import read_tensors
from .checkpoint import read_model
from .model import Format4Model

FORMAT_VERSION = 1
BASE = Path(__file__).with_name("weights")
BASE_HASH = "f84b8a4273a929fcb79293bbb64f7152b649c111b87e7d37434a843f40ef1902"  # the SHA-256 of those weights
TENSORS = "adapter.safetensors"
SAME_WORDS, SIMILAR_WORDS = 0.97, 0.7  # cosines between embeddings; the second for an action that the base lacks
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


class Format4Adapter(Format4Model):
    def __init__(self, folder: Path, device: torch.device) -> None:
        denoiser, info, lexicon = read_model(BASE)
        try:
            self.learned_prompts, factors, self._warnings = _read_adapter(folder)
            for name in (name.removesuffix(".up") for name in factors if name.endswith(".up")):
                change = factors[f"{name}.up"].float() @ factors[f"{name}.down"].float()
                denoiser.tadit.get_parameter(f"{name}.weight").data.add_(change)
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
            raise ModelError(f"The adapter in {folder} is damaged. Remove it, and teach it again.") from error
        super().__init__(denoiser, replace(info, name=folder.resolve().name), lexicon, device)

    @property
    def warnings(self) -> list[str]:
        return [*self._warnings, *super().warnings]

    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition:
        usual = super().encode_prompt(prompt, body, progress)
        if not prompt.strip():
            return usual
        with self._encoder_lock:
            embedding = self.prepare().embed([prompt])[0].double().numpy()
        meant = [learned for learned in self.learned_prompts if self._means(learned, embedding, usual)]
        if not meant:
            return usual
        learned = max(meant, key=lambda learned: float(learned.embedding @ embedding))
        is_mirrored = usual.is_mirrored != learned.is_mirrored
        return TextCondition(learned.code, usual.tempo / learned.tempo, is_mirrored=is_mirrored)

    def _means(self, learned: LearnedPrompt, embedding: Floats, usual: TextCondition) -> bool:
        lexicon = self.lexicon if learned.is_known and usual.is_known else None
        if lexicon and lexicon.action_of(learned.usual_code) == lexicon.action_of(usual.code):
            return True
        return bool(learned.embedding @ embedding > (SAME_WORDS if learned.is_known else SIMILAR_WORDS))


def _read_adapter(folder: Path) -> tuple[list[LearnedPrompt], dict[str, Tensor], list[str]]:
    """Its prompts, its factors, and the warnings about it."""
    index, file = json.loads((folder / store.ADAPTER).read_text(encoding="utf-8")), read_tensors(folder / TENSORS)
    file.check_zero_runs([name for name in file.tensors if name.endswith(".up")])
    arrays = zip(*(file.tensors.pop(f"cues.{name}").double().numpy() for name in ARRAYS), strict=True)
    prompts = [
        LearnedPrompt(str(cue["prompt"]), bool(cue["is_known"]), bool(cue["is_mirrored"]), float(cue["tempo"]), *own)
        for cue, own in zip(index["cues"], arrays, strict=True)
    ]
    warnings = []
    if (finished := float(index["finished"])) < ENOUGH:
        warnings.append(f"This model had time for only {finished:.0%} of its learning. Teach it again.")
    if bytes.fromhex(index["base"]).hex() != BASE_HASH:
        warnings.append("This model was taught with other built-in weights. Teach it again for its best.")
    return prompts, file.tensors, warnings
