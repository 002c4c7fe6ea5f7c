"""The two networks that fill short gaps, and their files. One is for any body, and the other only for people."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from torch import nn

from ...anatomy.body import Body, Plan
from ...network.gap_mlp import GapMlp, OneKindGapMlp
from ..library.measures import is_blocky
from ..tensor_file import read_tensors, write_tensors
from .checkpoint import WEIGHTS, reading_model
from .gaps import CONFIG
from .slots import PERSON_SLOTS, assign_slots

FORMAT_VERSION = "2"
SHIPPED = Path(__file__).parents[1] / "gap_weights"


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


def load_gap_networks(body: Body) -> list[nn.Module]:
    """The shipped ones that know this body. They are so small that they stay on the CPU."""
    is_a_person = body.plan == Plan.HUMANOID and not is_blocky(body)
    is_a_person &= bool(assign_slots(body)[:, PERSON_SLOTS].any(axis=1).all())
    return [_load_shipped(design) for design in (FOR_ANY_BODY, FOR_PEOPLE)[: 1 + is_a_person]]


@cache
def _load_shipped(design: GapDesign) -> nn.Module:
    return design.read(SHIPPED)[0].eval()
