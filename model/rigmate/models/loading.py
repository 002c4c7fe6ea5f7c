"""Loads a model of any kind."""

from pathlib import Path

from ..core.errors import FileError, InputError, ModelError
from ..network.cpu_inference import Precision
from ..network.device import choose_device
from .base import Model
from .builtin import adapter, checkpoint
from .builtin.model import BuiltInModel
from .format4.adapter import Format4Adapter
from .format4.checkpoint import read_model
from .format4.model import Format4Model
from .parts.checkpoint import GENERATOR
from .parts.model import PartsModel
from .store import ADAPTER, BUILT_IN, PARTS, SHIPPED, find_model
from .unimate.converted import has_either_layout, read_either_layout
from .unimate.model import UniMateModel
from .unimate.sampler import STEPS

SOLVERS = {"euler": STEPS, "adaptive": None}


def load_model(
    name_or_folder: str | Path | None = None, device: str = "auto", *, solver: str = "euler", precision: str = "auto"
) -> Model:
    """A shipped model, an installed one, or a folder's. `solver` and `precision` are for UniMate's models."""
    if solver not in SOLVERS:
        raise InputError(f"The solver must be {' or '.join(SOLVERS)}, not {solver!r}.")
    if precision not in list(Precision):
        raise InputError(f"The precision must be one of {', '.join(Precision)}, not {precision!r}.")
    folder, chosen = find_model(name_or_folder or BUILT_IN), choose_device(device)
    if (folder / ADAPTER).exists():
        is_current = adapter.read_adapter_version(folder) == adapter.FORMAT_VERSION
        return adapter.read_adapter(folder, chosen) if is_current else Format4Adapter(folder, chosen)
    name = (folder if folder.is_symlink() else folder.resolve()).name
    if (folder / GENERATOR).exists():
        return PartsModel.read(PARTS if folder == SHIPPED[PARTS] else name, folder, chosen)
    if not has_either_layout(folder):
        is_current = checkpoint.read_config(folder)[0] == checkpoint.FORMAT_VERSION
        return BuiltInModel.read(folder, chosen) if is_current else Format4Model(*read_model(folder), chosen)
    if precision == Precision.INT8 and chosen.type != "cpu":
        raise InputError("int8 is for the CPU. Choose that device, or another precision.")
    try:
        converted = read_either_layout(folder)
    except FileError as error:
        raise ModelError(str(error)) from error
    return UniMateModel(name, converted, chosen, SOLVERS[solver], Precision(precision))


def is_non_commercial(model: Model) -> bool:
    """A folder does not say whose weights it holds, so all of UniMate's kind count as its authors'."""
    return isinstance(model, UniMateModel)
