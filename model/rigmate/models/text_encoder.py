"""Finds a text encoder in Hugging Face's cache, and downloads it on first use."""

from pathlib import Path

from ..core.errors import TextEncoderError
from ..core.progress import Progress, silent
from ..network.text import TextEncoder
from .pretrained import WEIGHTS, Pretrained, fetch_pretrained

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)


def load_encoder(name: str, progress: Progress = silent, revision: str | None = None) -> TextEncoder:
    return TextEncoder(fetch_encoder(name, progress, revision), progress)


def fetch_encoder(
    name: str, progress: Progress = silent, revision: str | None = None, partial_folder: Path | None = None
) -> Path:
    encoder = Pretrained(name, "text encoder", files=FILES, error=TextEncoderError)
    return fetch_pretrained(encoder, progress, revision, partial_folder)
