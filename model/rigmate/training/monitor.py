"""Shows how a run is doing: a log, its curves, and pictures of what the model makes so far."""

import io
import json
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Floats
from ..core.errors import FileError
from ..core.motion import Motion
from ..core.rotations import rotate, to_quaternions
from ..core.skeleton import Skeleton
from ..formats.disk import write_atomically
from ..formats.preview import contact_sheet
from ..models.builtin.checkpoint import ModelInfo
from ..models.builtin.denoiser import Denoiser
from ..models.builtin.sampler import KeyedSampler
from ..models.features import FPS
from ..models.sampling.conditioning import TextCondition
from ..models.sampling.known_motion import KnownMotion
from ..models.sampling.windows import PromptSegment, fill_clip
from ..network.tensors import to_device
from .batch import Batch, Noise
from .data.body_groups import choose
from .data.corpus import Corpus
from .loader import draw_batch
from .loss import window_losses
from .shards import ShardSource

LOG, CURVES, SAMPLES = "log.jsonl", "curves.png", "samples.png"
HELD_OUT_BATCHES, HELD_OUT_SHARD, HELD_OUT_ROWS = 32, 6, 100
PICTURE_SECONDS = 900
PICTURE_ROWS = 6


def held_out_batches(corpus: Corpus, codes: Mapping[str, Floats], count: int) -> list[Batch]:
    """The same ones every time."""
    if not corpus.held_out:
        return []
    source, rng = ShardSource(corpus.held_out, corpus.actions), np.random.default_rng(0)
    return [draw_batch([source.draw(HELD_OUT_SHARD, rng)], codes, HELD_OUT_ROWS, rng) for _ in range(count)]


@torch.no_grad()
def measure_losses(batches: list[Batch], denoiser: Denoiser) -> dict[str, list[float]]:
    """For each window, by its kind. The noise is the same every time, so that two models can be compared."""
    losses: dict[str, list[float]] = defaultdict(list)
    for seed, batch in enumerate(batches):
        found = window_losses(denoiser, *to_device((batch, Noise.like(batch, seed)), denoiser.device))
        for loss, is_gap, is_guided in zip(found.tolist(), batch.is_gap, batch.is_guided, strict=True):
            losses["in_gaps" if is_gap else "with_example" if is_guided else "without_example"].append(loss)
            losses["held_out_loss"].append(loss)
    return losses


class Monitor:
    def __init__(self, corpus: Corpus, codes: Mapping[str, Floats], folder: Path) -> None:
        self.corpus, self.codes, self.folder = corpus, codes, folder
        self.drawn_at = time.monotonic()

    @torch.no_grad()
    def record(self, denoiser: Denoiser, info: ModelInfo, loss: float, is_last: bool) -> None:
        losses = {
            kind: round(np.mean(each), 4) for kind, each in sorted(measure_losses(self._batches, denoiser).items())
        }
        line = {"step": info.trained_steps, "minutes": info.trained_minutes, "loss": loss}
        with (self.folder / LOG).open("a", encoding="utf-8") as log:
            print(json.dumps(line | losses), file=log)
        if is_last or time.monotonic() - self.drawn_at > PICTURE_SECONDS:
            for draw in (self._draw_curves, partial(self._draw_samples, denoiser)):
                try:
                    draw()
                except FileError as error:  # Windows will not replace a picture that a viewer has open
                    logging.getLogger(__name__).warning("%s Training goes on.", error)
            self.drawn_at = time.monotonic()

    @cached_property
    def _batches(self) -> list[Batch]:
        return held_out_batches(self.corpus, self.codes, min(HELD_OUT_BATCHES, len(self.corpus.held_out)))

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
        """Everyday actions from their words alone, on bodies that are held out if there are any."""
        source, rng = (
            ShardSource(self.corpus.held_out or self.corpus.clips, self.corpus.actions),
            np.random.default_rng(0),
        )
        rows = []
        for _ in range(PICTURE_ROWS):
            body_group = choose(list(source.body_groups.values()), np.sqrt(source.shares), rng)
            body = body_group.draw_body(rng)
            action = body_group.draw_clip(body, rng).action
            sampler = KeyedSampler(denoiser, body, torch.Generator().manual_seed(0))
            segment = PromptSegment(0, TextCondition(self.codes[action][0]))
            rows.append(
                (action, *as_rig(body, fill_clip(sampler, KnownMotion.blank(body, 2 * FPS), [segment]).motion(body)))
            )
        contact_sheet(rows).save(content := io.BytesIO(), "PNG")
        write_atomically(self.folder / SAMPLES, content.getvalue())


def as_rig(body: Body, motion: BodyMotion) -> tuple[Skeleton, Motion]:
    """Lets the previews, which draw rigs, draw a bare body."""
    skeleton = Skeleton([""] * len(body), body.parents, body.heads, body.tips, floor=0.0 if body.legs else None)
    return skeleton, Motion(FPS, to_quaternions(motion.rotations), motion.tips - rotate(motion.rotations, body.vectors))
