"""Asks any image-and-text model of Transformers about a picture. No code that comes with a model is ever run."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from ...core.errors import ModelError
from ...core.progress import Progress
from ...network.device import choose_device, choose_precision, summarise_error
from ..pretrained import Pretrained, fetch_whole_model

TITLE = "vision model"
MOST_TOKENS = 32


def describe_picture(
    picture: Image.Image, question: str, opening: str, model: str | Path, device: str, progress: Progress
) -> tuple[str, float]:
    """The rest of a sentence that starts with `opening`, and the geometric mean of its tokens' chances."""
    chosen, folder = choose_device(device), _find_folder(model, progress)
    progress(f"Loading the {TITLE}", 0.0)
    processor, network = _load(folder, chosen)

    def report(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        progress("Describing the pictures", (tokens.shape[1] - known) / MOST_TOKENS % 1)
        return scores

    progress("Describing the pictures", 0.0)
    try:
        inputs = processor(text=[_word_request(processor, question, opening)], images=[picture], return_tensors="pt")
        inputs = inputs.to(chosen, network.dtype)
        known = inputs["input_ids"].shape[1] if "input_ids" in inputs else 0
        options = {"do_sample": False, "num_beams": 1, "output_logits": True, "return_dict_in_generate": True}
        with torch.inference_mode():
            reply = network.generate(**inputs, **options, max_new_tokens=MOST_TOKENS, logits_processor=[report])
    except (RuntimeError, TypeError, ValueError) as error:
        raise ModelError(f"The {TITLE} {model} could not describe the clip: {summarise_error(error)}") from error
    tokens = reply.sequences[0, -len(reply.logits) :]
    chances = torch.cat(reply.logits).float().log_softmax(dim=-1).gather(1, tokens[:, None])
    sentence = " ".join(processor.decode(tokens, skip_special_tokens=True).split()).partition(". ")[0]
    return sentence, float(chances.mean().exp())


def _find_folder(model: str | Path, progress: Progress) -> Path:
    if isinstance(model, Path) or Path(model).is_dir():
        if not Path(model, "config.json").is_file():
            raise ModelError(f"{model} is not the folder of a {TITLE}: it has no config.json.")
        return Path(model)
    return fetch_whole_model(Pretrained(model, TITLE), progress)


@lru_cache(maxsize=1)
def _load(folder: Path, device: torch.device) -> tuple[Any, Any]:
    import transformers  # takes seconds

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        network = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, use_safetensors=True, dtype=choose_precision(device), **safely
        )
        processor = transformers.AutoProcessor.from_pretrained(folder, **safely)
        network = network.eval().to(device)
    except Exception as error:  # each architecture has errors of its own
        raise ModelError(
            f"{folder} cannot be loaded as an image-and-text model without code of its own: {summarise_error(error)}"
        ) from error
    if getattr(getattr(processor, "image_processor", None), "do_image_splitting", False):
        processor.image_processor.do_image_splitting = False  # it would enlarge the picture, and read 17 tiles of it
    return processor, network


def _word_request(processor: Any, question: str, opening: str) -> str:
    """A model that was not trained to chat only goes on with the sentence."""
    if not getattr(processor, "chat_template", None):
        return opening
    message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
    request: str = processor.apply_chat_template([message], add_generation_prompt=True)
    return request + " " * (not request[-1].isspace()) + opening
