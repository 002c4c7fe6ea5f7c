"""Shows how a run is doing: a log, its curves, and pictures of what the model makes so far."""

import io
import json
import logging
import time
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from ..anatomy.body import Body, BodyMotion
from ..core.errors import FileError
from ..core.motion import Motion
from ..core.rotations import rotate, to_quaternions
from ..core.skeleton import Skeleton
from ..formats.disk import write_atomically
from ..formats.preview import contact_sheet
from ..models import features
from ..models.builtin.checkpoint import ModelInfo
from ..models.builtin.denoiser import Denoiser
from ..models.builtin.sampler import KeyedSampler
from ..models.features import FPS
from ..models.sampling.known_motion import KnownMotion
from ..models.sampling.windows import PromptSegment, fill_clip
from ..network.tensors import to_device
from .data.body_groups import choose
from .data.corpus import Corpus
from .dataset import ExampleSource
from .loader import Batch, Noise
from .loss import flow_loss

LOG, CURVES, SAMPLES = "log.jsonl", "curves.png", "samples.png"
HELD_OUT_BATCHES, TOKENS = 12, 600
PICTURE_SECONDS = 900
PICTURE_ROWS = 6


def held_out_batches(corpus: Corpus, count: int) -> list[Batch]:
    """The same ones every time."""
    if not corpus.held_out:
        return []
    source, rng = ExampleSource(corpus.held_out, corpus), np.random.default_rng(0)
    return [Batch.of(source.draw([source.subject(rng)], TOKENS, rng)) for _ in range(count)]


@torch.no_grad()
def measure_losses(batches: list[Batch], denoiser: Denoiser) -> list[float]:
    """Under the same noise every time, so that a curve is smooth and two models can be compared batch by batch."""
    noisy = ((batch, Noise.like(batch, seed)) for seed, batch in enumerate(batches))
    return [flow_loss(denoiser, *to_device(each, denoiser.device)).item() for each in noisy]


class Monitor:
    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self.corpus, self.folder = corpus, folder
        self.drawn_at = time.monotonic()

    @torch.no_grad()
    def record(self, denoiser: Denoiser, info: ModelInfo, loss: float, is_last: bool) -> None:
        losses = measure_losses(self._batches, denoiser)
        line = {"step": info.trained_steps, "minutes": info.trained_minutes, "loss": loss}
        with (self.folder / LOG).open("a", encoding="utf-8") as log:
            print(json.dumps(line | ({"held_out_loss": np.mean(losses)} if losses else {})), file=log)
        if is_last or time.monotonic() - self.drawn_at > PICTURE_SECONDS:
            for draw in (self._draw_curves, partial(self._draw_samples, denoiser)):
                try:
                    draw()
                except FileError as error:  # Windows will not replace a picture that a viewer has open
                    logging.getLogger(__name__).warning("%s Training goes on.", error)
            self.drawn_at = time.monotonic()

    @cached_property
    def _batches(self) -> list[Batch]:
        return held_out_batches(self.corpus, HELD_OUT_BATCHES)

    def _draw_curves(self) -> None:
        text = (self.folder / LOG).read_text(encoding="utf-8")
        lines = [json.loads(line) for line in text.splitlines() if line.endswith("}") and line.count("{") == 1]
        figure = Figure(figsize=(7, 4), layout="tight")
        axes = figure.add_subplot(xlabel="step", ylabel="loss", yscale="log")
        for field, label in (("loss", "training"), ("held_out_loss", "held out, averaged weights")):
            axes.plot([line["step"] for line in lines], [line.get(field) for line in lines], ".-", label=label)
        axes.legend()
        figure.savefig(content := io.BytesIO(), format="png")
        write_atomically(self.folder / CURVES, content.getvalue())

    def _draw_samples(self, denoiser: Denoiser) -> None:
        """Everyday actions, on bodies that are held out if there are any."""
        source, rng = ExampleSource(self.corpus.held_out or self.corpus.clips, self.corpus), np.random.default_rng(0)
        rows = []
        for _ in range(PICTURE_ROWS):
            body_group = choose(list(source.body_groups.values()), np.sqrt(source.shares).tolist(), rng)
            body = body_group.draw_body(rng)
            if clip := body_group.draw_clip(body, 36, rng):
                code = denoiser.text_adapter(torch.tensor(self.corpus.wordings[clip.action][0], device=denoiser.device))
                sampler = KeyedSampler(denoiser, body, torch.Generator().manual_seed(0))
                blank = KnownMotion.blank(body, 2 * features.FPS)
                buffer = fill_clip(sampler, blank, [PromptSegment(0, code.cpu().numpy())])
                rows.append((clip.action, *as_rig(body, buffer.motion(body))))
        contact_sheet(rows).save(content := io.BytesIO(), "PNG")
        write_atomically(self.folder / SAMPLES, content.getvalue())


def as_rig(body: Body, motion: BodyMotion) -> tuple[Skeleton, Motion]:
    """Lets the previews, which draw rigs, draw a bare body."""
    skeleton = Skeleton([""] * len(body), body.parents, body.heads, body.tips, floor=0.0 if body.legs else None)
    return skeleton, Motion(FPS, to_quaternions(motion.rotations), motion.tips - rotate(motion.rotations, body.vectors))
