"""A loaded model, of any kind: it samples motion of any length for a body."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Bools, Floats
from ..core.progress import Progress, silent
from ..network.text import TextEncoder
from . import features
from .library.library import Library
from .sampling.buffer import FeatureBuffer
from .sampling.conditioning import TextCondition
from .sampling.known_motion import KnownMotion, snap_to_keys
from .sampling.loops import fill_loop
from .sampling.windows import PromptSegment, Sampler, fill_clip

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    motion: BodyMotion
    fps: float
    pose_mask: Bools  # (F, B) and
    root_mask: Bools  # (F,) as in its `KnownMotion`: what clean-up must leave alone
    # What the model itself says, if it can:
    contacts: Floats | None = None  # (F, B) from 0 to 1: how firmly each bone's tip is planted
    is_free: bool | None = None  # whether the body flies or swims
    is_aloft: Bools | None = None  # (F,) where it is meant to be clear of the floor, though it keeps still
    has_its_turn: bool = False  # it turns as far as was asked, and clean-up must leave that


class Model(ABC):
    name: str
    fps = features.FPS
    library: Library | None = None  # of examples, which it can be given
    looseness = 0.0  # with which it follows them

    def __init__(self, load_encoder: Callable[[Progress], TextEncoder]) -> None:
        self._load_encoder = load_encoder
        self._encoder: TextEncoder | None = None
        self._encoder_lock = threading.RLock()

    @property
    @abstractmethod
    def device(self) -> torch.device: ...

    @property
    def warnings(self) -> list[str]:
        """About how it runs."""
        return []

    def warnings_for(self, body: Body) -> list[str]:
        return []

    def prepare(self, progress: Progress = silent) -> TextEncoder:
        """Loads the text encoder, downloading it on first use. Encoding a prompt does so itself when it has to."""
        with self._encoder_lock:
            if self._encoder is None:
                self._encoder = self._load_encoder(progress)
                self._warm_up()
            return self._encoder

    @abstractmethod
    def encode_prompt(self, prompt: str, body: Body, progress: Progress = silent) -> TextCondition: ...

    @abstractmethod
    def sampler(self, body: Body, generator: torch.Generator) -> Sampler:
        """The generator is on the CPU, so that every device starts from the same noise."""

    def run_with_fallback(self, work: Callable[[], T]) -> T:
        """Does work that makes and uses a sampler. If the device fails, a model may start it again on another."""
        return work()

    def sample(
        self, body: Body, segments: Sequence[PromptSegment], known: KnownMotion, seed: int, progress: Progress = silent
    ) -> Sample:
        """As long as the known motion. Where that has no root key, the body starts at the origin, facing +Z."""

        def sample_buffer() -> FeatureBuffer:
            sampler = self.sampler(body, torch.Generator().manual_seed(seed))
            return (fill_loop if known.loop else fill_clip)(sampler, known, segments, progress)

        buffer = self.run_with_fallback(sample_buffer)
        return Sample(
            motion=snap_to_keys(body, buffer.motion(body), known.motion, known.pose_mask, known.root_mask),
            fps=self.fps,
            pose_mask=known.pose_mask,
            root_mask=known.root_mask,
            contacts=features.contacts(body, buffer.features),
            is_free=self._is_free(body, buffer),
        )

    def _is_free(self, body: Body, buffer: FeatureBuffer) -> bool | None:
        return None

    def _warm_up(self) -> None:
        return None
