"""The labeller's weights file, which also says how much training they have had."""

from dataclasses import asdict, astuple, dataclass, fields
from operator import add, sub
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save

from ...anatomy.labeller.network import FORMAT_VERSION, load_weights
from ...formats.disk import write_atomically
from .network import Labeller


@dataclass(frozen=True)
class History:
    steps: int = 0
    drawn: int = 0  # samples
    learned: int = 0  # samples, counted each time that they were in a batch
    seconds: int = 0

    def __add__(self, other: "History") -> "History":
        return History(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: "History") -> "History":
        return History(*map(sub, astuple(self), astuple(other)))


def load_or_start(path: Path, members: int) -> tuple[Labeller, History]:
    """Saved weights keep their own number of members."""
    if not path.exists():
        return Labeller(members), History()
    weights = load_weights.__wrapped__(path)  # not from the cache, since the file changes
    network = Labeller(len(weights["link"]))
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    with safe_open(path, "np") as file:
        return network, History(*(int(file.metadata().get(each.name, 0)) for each in fields(History)))


def save_checkpoint(path: Path, network: Labeller, history: History) -> None:
    weights = {name: tensor.half().cpu() for name, tensor in network.state_dict().items()}
    metadata = {name: str(count) for name, count in asdict(history).items()} | {"format_version": FORMAT_VERSION}
    write_atomically(path, save(weights, metadata), overwrite=True)
