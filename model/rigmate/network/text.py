"""Sentence embeddings from a pretrained encoder, which is downloaded by name on first use."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from torch import Tensor
from tqdm import tqdm

from ..core.errors import TextEncoderError
from ..core.progress import Progress, silent

DOWNLOADING = "Downloading the text encoder"
LOADING = "Loading the text encoder"
WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)
BATCH = 64


class TextEncoder:
    def __init__(
        self, name: str, device: torch.device, progress: Progress = silent, revision: str | None = None
    ) -> None:
        folder = _cached(name, revision) or _download(name, revision, progress)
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
            self._encoder = kind.from_pretrained(folder, local_files_only=True).to(device).eval()
        except Exception as error:
            raise TextEncoderError(
                f"The text encoder in {folder} is damaged ({error}). Delete {folder.parents[1]} to download it again."
            ) from error

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """The means, at length 1."""
        return torch.nn.functional.normalize(self.means(texts, progress))

    @torch.no_grad()
    def means(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        """(N, size) on the CPU: the mean of each text's final states."""
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # so that little is padded
        embeddings = torch.empty(len(texts), self._encoder.config.hidden_size)
        for start in range(0, len(texts), BATCH):
            batch = by_length[start : start + BATCH]
            tokens = self._tokenizer(
                [texts[index] for index in batch], padding=True, truncation=True, return_tensors="pt"
            )
            states = self._encoder(**tokens.to(self._encoder.device)).last_hidden_state
            is_real = tokens["attention_mask"][..., None]
            embeddings[batch] = ((states * is_real).sum(1) / is_real.sum(1)).cpu()
            progress("Encoding text", (start + len(batch)) / len(texts))
        return embeddings


def _cached(name: str, revision: str | None) -> Path | None:
    """The encoder's folder if all of it is here, found without touching the network."""
    paths = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(name: str, revision: str | None, progress: Progress) -> Path:
    class Interrupted(BaseException):
        """Carries what `progress` raised past the handlers for network errors."""

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            try:
                progress(DOWNLOADING, min(1.0, self.n / self.total) if self.total and self.total > 1e7 else 0.0)
            except Exception as reason:
                raise Interrupted(reason) from None

    progress(DOWNLOADING, 0.0)
    try:
        paths = [hf_hub_download(name, file, revision=revision, tqdm_class=Bar) for file in FILES]
    except Interrupted as interruption:
        raise interruption.args[0] from None
    except Exception as error:
        cause = "HF_HUB_OFFLINE is set" if os.environ.get("HF_HUB_OFFLINE", "0") != "0" else type(error).__name__
        raise TextEncoderError(
            f"The text encoder {name} is not on this computer and could not be downloaded ({cause}). "
            "Connect to the internet and try again: it is fetched once, and works offline afterwards. "
            f"Or copy the folder models--{name.replace('/', '--')} from another computer into {constants.HF_HUB_CACHE}."
        ) from error
    return Path(paths[0]).parent
