"""Matches windows of motion to actions, with a few networks whose scores are averaged."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ...core.arrays import Floats
from ...core.errors import ModelError
from ..library.traits import Traits
from ..tensor_file import DamagedFileError, read_verified_tensors, write_tensors
from .actions import GROUPS
from .landmarks import Landmarks
from .network import MotionEncoder, Sizes, describe_windows

WEIGHTS = Path(__file__).with_name("weights.safetensors")
FORMAT = "1"
BATCH = 64


class Matcher(nn.Module):
    """Each member is an encoder, and a layer whose rows are the actions' codes."""

    def __init__(self, actions: Sequence[Traits], sizes: Sizes, members: int) -> None:
        super().__init__()
        self.actions, self.sizes = list(actions), sizes
        self.members = nn.ModuleList(
            nn.ModuleDict({"encoder": MotionEncoder(sizes), "codes": nn.Linear(2 * sizes.width, len(actions))})
            for _ in range(members)
        )
        self.groups = list(dict.fromkeys(GROUPS[action.name] for action in actions))
        self.membership = np.array([[GROUPS[each.name] == group for group in self.groups] for each in actions], float)
        self.eval()

    def forward(self, rows: Tensor, summary: Tensor) -> Tensor:
        scores = [each.codes(each.encoder(rows, summary)) for each in self.members]  # type: ignore[operator]
        return torch.stack(scores).mean(dim=0)

    @torch.inference_mode()
    def predict(self, windows: Sequence[Landmarks]) -> Floats:
        """The chances (windows, actions). The mirror image has a say too, so a mirrored clip gets the same answer."""
        chances = []
        for start in range(0, len(windows), BATCH):
            own = windows[start : start + BATCH]
            scores = self(*describe_windows([*own, *(window.mirror() for window in own)]))
            chances.append(scores.unflatten(0, (2, -1)).mean(dim=0).softmax(dim=-1))
        return torch.cat(chances).double().numpy()

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            file = read_verified_tensors(path)
        except (OSError, DamagedFileError) as error:
            raise ModelError(f"The caption network {path} cannot be read ({error}). Install Rigmate again.") from error
        if (found := file.metadata.get("format")) != FORMAT:
            raise ModelError(f"The caption network {path} has format {found}, not {FORMAT}. Install Rigmate again.")
        config = json.loads(file.metadata["config"])
        matcher = cls([Traits(**each) for each in config["actions"]], Sizes(**config["sizes"]), config["members"])
        matcher.load_state_dict(file.tensors)
        return matcher

    def write(self, path: Path) -> None:
        config = {"actions": list(map(asdict, self.actions)), "sizes": asdict(self.sizes), "members": len(self.members)}
        tensors = {name: tensor.half() for name, tensor in self.state_dict().items()}
        write_tensors(path, tensors, {"format": FORMAT, "config": json.dumps(config, separators=(",", ":"))})


@cache
def load_matcher() -> Matcher:
    return Matcher.read(WEIGHTS)
