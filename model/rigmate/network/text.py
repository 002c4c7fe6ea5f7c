"""Sentence embeddings from a pretrained encoder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..core.errors import TextEncoderError
from ..core.progress import Progress, silent

LOADING = "Loading the text encoder"
BATCH = 64


class TextEncoder:
    """It runs on the CPU, where a prompt takes a tenth of a second, and leaves a GPU's memory to the network."""

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        """`folder` is a snapshot in Hugging Face's cache."""
        progress(LOADING, 0.0)
        from transformers import (  # takes seconds
            AutoConfig,
            AutoModel,
            AutoModelForTextEncoding,
            AutoTokenizer,
            logging,
        )

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
            has_decoder = AutoConfig.from_pretrained(folder, local_files_only=True).is_encoder_decoder
            kind = AutoModelForTextEncoding if has_decoder else AutoModel
            self._encoder = kind.from_pretrained(folder, local_files_only=True).eval()
        except Exception as error:
            raise TextEncoderError(
                f"The text encoder in {folder} is damaged ({error}). Delete {folder.parents[1]} to download it again."
            ) from error

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """The means, at length 1."""
        return torch.nn.functional.normalize(self.means(texts, progress))

    @torch.no_grad()
    def means(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """(N, size): the mean of each text's final states."""
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # so that little is padded
        embeddings = torch.empty(len(texts), self._encoder.config.hidden_size)
        for start in range(0, len(texts), BATCH):
            batch = by_length[start : start + BATCH]
            tokens = self._tokenizer(
                [texts[index] for index in batch], padding=True, truncation=True, return_tensors="pt"
            )
            states = self._encoder(**tokens).last_hidden_state
            is_real = tokens["attention_mask"][..., None]
            embeddings[batch] = (states * is_real).sum(1) / is_real.sum(1)
            progress("Encoding text", (start + len(batch)) / len(texts))
        return embeddings
