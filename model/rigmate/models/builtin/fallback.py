"""What the built-in model shares with those of the earlier format."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

import torch
from torch import nn

from ...anatomy.body import Body
from ...network.device import explain_fallback
from .. import features
from ..base import Model
from ..sampling.buffer import FeatureBuffer
from ..text_encoder import load_encoder
from .checkpoint import ModelInfo

T = TypeVar("T")
Network = TypeVar("Network", bound=nn.Module)


class FallbackModel(Model, Generic[Network]):
    """When a GPU runs out of memory or fails, it goes on with the CPU, for good, and says so in `warnings`."""

    def __init__(self, denoiser: Network, info: ModelInfo, device: torch.device) -> None:
        self.name = info.name
        # A copy stays here, since a GPU that has failed may not give the weights back.
        self.denoiser = self._cpu_denoiser = denoiser.eval().requires_grad_(False)
        self._fallback_warning: str | None = None
        if device.type != "cpu":
            try:
                self.denoiser = copy.deepcopy(denoiser).to(device)
            except RuntimeError as error:
                self._fall_back(error)
        super().__init__(partial(load_encoder, info.text_encoder))

    @property
    def device(self) -> torch.device:
        return next(self.denoiser.parameters()).device

    @property
    def warnings(self) -> list[str]:
        return [self._fallback_warning] if self._fallback_warning else []

    def run_with_fallback(self, work: Callable[[], T]) -> T:
        if self.denoiser is not self._cpu_denoiser:
            try:
                return work()
            except RuntimeError as error:
                self._fall_back(error)
            with suppress(RuntimeError):  # a GPU that has failed refuses this too
                torch.cuda.empty_cache()
        return work()

    def _fall_back(self, error: RuntimeError) -> None:
        """Each of the takes that are sampled together comes here."""
        if not (warning := explain_fallback(error)):
            raise error
        if self._fallback_warning is None:
            self.denoiser, self._fallback_warning = self._cpu_denoiser, warning

    def _is_free(self, body: Body, buffer: FeatureBuffer) -> bool | None:
        freedom = buffer.features[buffer.sampled][:, features.flight_flag_bones(body), features.CONTACT]
        return bool(freedom.mean() > 0.5) if freedom.size else None
