"""Reads a folder in UniMate's released layout. None of the code that a pickle can name is run."""

import json
import pickle
import re
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...core.errors import FileError
from ...formats.disk import as_file_error
from ...network.config import TaditConfig
from ...network.tadit import Tadit
from .features import CHANNELS, Statistics

CONFIG, STATISTICS, CHECKPOINTS = "config.json", "dataset_stats.npy", "checkpoints"
TEXT_ENCODER, TEXT_REVISION = "google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
SWITCHED_ON = (
    "use_spectral_rope",
    "use_signnet",
    "use_joint_name_emb",
    "use_depth_emb",
    "use_graph_attn_bias",
    "concat_parent_features",
    "inject_tpos_to_adaln",
)
REQUIRED: dict[str, dict[str, object]] = {
    "model": {"attention": "graph", "text_cond": "adaln", "cond_mode": "text", "text_encoder_version": TEXT_ENCODER}
    | dict.fromkeys(SWITCHED_ON, True)
    | dict.fromkeys(("use_graph_emb", "share_graph_attn_bias"), False),
    "dataset": {"feature_len": CHANNELS, "topology_condition_type": "tpos"},
    "training": {"diff_model": "flow"},
}
ALIAS = ".s_attn.rope."  # each block's name for the one SignNet


@dataclass(frozen=True, eq=False)
class Checkpoint:
    network: Tadit
    joints: int  # the most that it was trained on
    guidance: float
    statistics: dict[str, Statistics]  # for each of its data sets


def is_released_layout(folder: Path) -> bool:
    return (folder / CHECKPOINTS).is_dir() or (folder / STATISTICS).exists()


def read_checkpoint(folder: Path) -> Checkpoint:
    """Of several checkpoints, the latest; and of its two sets of weights, the averaged ones."""
    with as_file_error(folder / CONFIG):
        config = json.loads((folder / CONFIG).read_bytes())
        sizes = _parse_sizes(config)
        joints, guidance = int(config["dataset"]["max_joints"]), float(config["sampling"]["cfg_scale"])
        if not (joints > 1 and np.isfinite(guidance)):
            raise FileError("its max_joints or cfg_scale is out of range")
    statistics, path = read_statistics(folder / STATISTICS), latest_checkpoint(folder)
    with as_file_error(path):
        return Checkpoint(build_network(sizes, _read_ema_weights(path)), joints, guidance, statistics)


def latest_checkpoint(folder: Path) -> Path:
    steps = {re.fullmatch(r"checkpoint_step_(\d+)\.pt", file.name): file for file in folder.glob(f"{CHECKPOINTS}/*")}
    if not (files := {int(step[1]): file for step, file in steps.items() if step}):
        raise FileError(f"{folder} has no {CHECKPOINTS}/checkpoint_step_N.pt.")
    return files[max(files)]


def build_network(sizes: TaditConfig, weights: dict[str, Tensor]) -> Tadit:
    if sizes.blocks > len(weights):
        raise FileError("it has fewer blocks than the config says")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise FileError("it is damaged: some of its weights are not finite")
    try:
        with torch.device("meta"):
            network = Tadit(sizes)
        network.load_state_dict({name: tensor.float() for name, tensor in weights.items()}, assign=True)
    except (RuntimeError, AssertionError) as error:
        raise FileError("its tensors are not those of the network that the config describes") from error
    return network


def read_statistics(path: Path) -> dict[str, Statistics]:
    with as_file_error(path), path.open("rb") as file:
        version = np.lib.format.read_magic(file)
        (np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0)(file)
        try:
            families = _ArraysOnly(file).load().item()
        except pickle.UnpicklingError as error:
            raise FileError(f"it is damaged ({error})") from error
        return parse_statistics(
            {
                name: [[own[f"{x}_{of}"] for of in ("root", "local")] for x in ("mean", "std")]
                for name, own in families.items()
            }
        )


def parse_statistics(tables: dict[str, Any]) -> dict[str, Statistics]:
    arrays = {str(name): np.array(table, float) for name, table in tables.items()}
    if not arrays or any(each.shape != (2, 2, CHANNELS) or not np.isfinite(each).all() for each in arrays.values()):
        raise FileError(f"its statistics are not {CHANNELS} finite numbers each")
    return {name: Statistics(*each) for name, each in arrays.items()}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in ("numpy.core.multiarray", "numpy._core.multiarray") and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]  # NumPy 1 and 2 keep it in different modules
        if module == "numpy" and name in ("ndarray", "dtype"):
            return getattr(np, name)
        raise FileError(f"it asks to run {module}.{name}, which statistics have no need of")


def _parse_sizes(config: dict[str, Any]) -> TaditConfig:
    for section, fields in REQUIRED.items():
        for name, wanted in fields.items():
            if (found := config[section][name]) != wanted:
                raise FileError(f"Rigmate runs models whose {section}.{name} is {wanted!r}, not {found!r}")
    model, data = config["model"], config["dataset"]
    sizes = {
        "width": model["latent_dim"],
        "blocks": model["num_layers"],
        "heads": model["num_heads"],
        "ff_size": model["ff_size"],
        "eigenvectors": model["max_freqs"],
        "summary_queries": model["num_tpos_queries"],
        "max_depth": data["max_depth"],
        "max_rows": data["max_motion_length"],
    }
    if not all(type(size) is int and size > 0 for size in sizes.values()) or sizes["width"] % (2 * sizes["heads"]):
        raise FileError("the network's sizes must be whole numbers above 0, with an even width for each head")
    return TaditConfig(**sizes)


def _read_ema_weights(path: Path) -> dict[str, Tensor]:
    """They are stored without names, in the order of the plain ones."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # PyTorch does not look at the checksums
                raise FileError("it is damaged: its checksums do not match")
        # Windows would not delete a refused file while the error's traceback keeps it mapped.
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=sys.platform != "win32")
    except pickle.UnpicklingError as error:
        raise FileError("it holds more than tensors, and nothing else is loaded") from error
    except (RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise FileError("it is cut short or damaged, or is no PyTorch checkpoint") from error
    names = [name for name in state["model_state_dict"] if ALIAS not in name]
    return {name: each.clone() for name, each in zip(names, state["ema_state_dict"]["shadow_params"], strict=True)}
