"""Sentence embeddings from a pretrained encoder."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..core.errors import TextEncoderError
from ..core.progress import Progress, silent
from .mpnet import Mpnet

LOADING = "Loading the text encoder"
BATCH = 64
CACHED_TEXTS = 512


class TextEncoder:
    """It runs on the CPU, where a prompt takes a tenth of a second, and leaves a GPU's memory to the network."""

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        """`folder` is a snapshot in Hugging Face's cache."""
        progress(LOADING, 0.0)
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self._network = Mpnet(folder, config) if config["model_type"] == "mpnet" else TransformersEncoder(folder)
        except ImportError:
            raise  # the installation's fault, not the download's
        except Exception as error:
            raise TextEncoderError(
                f"The text encoder in {folder} is damaged ({error}). Delete {folder.parents[1]} to download it again."
            ) from error
        self.size = self._network.piece_embeddings.shape[1]
        self._recent: dict[str, Tensor] = {}  # the last used comes last
        self._recent_lock = threading.Lock()

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """The means, at length 1."""
        return torch.nn.functional.normalize(self.means(texts, progress))

    @torch.no_grad()
    def means(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """(N, size): the mean of each text's final states."""
        with self._recent_lock:
            found = {text: self._recent[text] for text in texts if text in self._recent}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        missing.sort(key=len)  # so that little is padded
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            found.update(zip(batch, self._network.means(batch), strict=True))
            progress("Encoding text", (start + len(batch)) / len(missing))
        self._remember(found)
        return torch.stack([found[text] for text in texts]) if texts else torch.empty(0, self.size)

    @torch.no_grad()
    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """(N, size): the mean input embedding of each word's pieces, or zeros if it has none. No layer is run."""
        vectors = torch.zeros(len(words), self.size)
        for index, word in enumerate(words):
            if pieces := self._network.pieces(word):
                vectors[index] = self._network.piece_embeddings[pieces].mean(0)
        return vectors

    def _remember(self, means: dict[str, Tensor]) -> None:
        with self._recent_lock:
            older = {text: mean for text, mean in self._recent.items() if text not in means}
            self._recent = dict([*older.items(), *means.items()][-CACHED_TEXTS:])


class TransformersEncoder:
    """Any encoder but MPNet, such as UniMate's T5."""

    def __init__(self, folder: Path) -> None:
        from transformers import (  # takes seconds
            AutoConfig,
            AutoModel,
            AutoModelForTextEncoding,
            AutoTokenizer,
            logging,
        )

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        has_decoder = AutoConfig.from_pretrained(folder, local_files_only=True).is_encoder_decoder
        kind = AutoModelForTextEncoding if has_decoder else AutoModel
        self._encoder = kind.from_pretrained(folder, local_files_only=True).eval()
        self.piece_embeddings: Tensor = self._encoder.get_input_embeddings().weight

    def pieces(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, truncation=True)["input_ids"]

    def means(self, texts: Sequence[str]) -> Tensor:
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        is_real = tokens["attention_mask"][..., None]
        return ((self._encoder(**tokens).last_hidden_state * is_real).sum(1) / is_real.sum(1)).float()
