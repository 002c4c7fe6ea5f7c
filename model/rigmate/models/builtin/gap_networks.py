"""The two networks that fill short gaps, and their files. One is for any body, and the other only for people."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from torch import nn

from ...anatomy.body import Body
from ...network.gap_mlp import GapMlp, OneKindGapMlp
from ..library.measures import has_an_adults_build
from ..tensor_file import read_tensors, write_tensors
from .checkpoint import WEIGHTS, reading_model
from .gaps import CONFIG
from .slots import PERSON_SLOTS, assign_slots

FORMAT_VERSION = "2"
SHIPPED = Path(__file__).parents[1] / "gap_weights"
PEOPLES_SHARE = 0.8


@dataclass(frozen=True)
class GapDesign:
    file: str
    make: Callable[[], nn.Module]

    def write(self, folder: Path, network: nn.Module, steps: int) -> None:
        tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
        write_tensors(folder / self.file, tensors, {"format_version": FORMAT_VERSION, "trained_steps": str(steps)})

    def read(self, folder: Path) -> tuple[nn.Module, int]:
        """And the steps that it was trained for."""
        with reading_model(folder, self.file):
            file, network = read_tensors(folder / self.file), self.make()
            if (version := file.metadata.get("format_version")) != FORMAT_VERSION:
                raise ValueError(f"it has format version {version}")
            network.load_state_dict(file.tensors)
            return network, int(file.metadata["trained_steps"])


FOR_ANY_BODY = GapDesign(WEIGHTS, lambda: GapMlp(CONFIG))
FOR_PEOPLE = GapDesign("people.safetensors", lambda: OneKindGapMlp(replace(CONFIG, width=512, blocks=4), PERSON_SLOTS))


def load_gap_networks(body: Body) -> dict[nn.Module, float]:
    """The shipped ones that know this body, with their shares of the answer. They stay on the CPU."""
    # A cartoon's gaps are filled no better by what captures taught.
    is_a_person = has_an_adults_build(body) and assign_slots(body)[:, PERSON_SLOTS].any(axis=1).all()
    shares = {FOR_ANY_BODY: 1 - PEOPLES_SHARE, FOR_PEOPLE: PEOPLES_SHARE} if is_a_person else {FOR_ANY_BODY: 1.0}
    return {_load_shipped(design): share for design, share in shares.items()}


@cache
def _load_shipped(design: GapDesign) -> nn.Module:
    return design.read(SHIPPED)[0].eval()
