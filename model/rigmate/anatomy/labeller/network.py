"""The labeller's forward pass. It is in NumPy, so that reading a rig does not wait for torch to load."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy.special import log_softmax

from ...core.arrays import Floats
from ...core.errors import ModelError
from .features import Features

WEIGHTS = Path(__file__).with_name("weights.safetensors")
FORMAT_VERSION = "1"
WIDTH, BLOCKS, HEADS, PAIR_WIDTH = 96, 5, 4, 24
PAIR_GAIN = 4.0  # lets a head attend to one relative, such as the parent, after few steps of training
AXES = np.concatenate([np.eye(3), -np.eye(3)])
Weights = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Prediction:
    """Log probabilities, for the N joints of some `Features`.

    kinds        (N, len(Kind))
    holders      (N, N) that the row's joint hangs from the column's; from itself, if it is the top of a body
    up, forward  (6,) over `AXES`
    fixed        the log odds that the rig is an object on a base
    unposed      the log odds that its bones rest along their own axes, in no pose of the body
    """

    joints: list[int]
    kinds: Floats
    holders: Floats
    up: Floats
    forward: Floats
    fixed: float
    unposed: float


def predict(features: Features, weights: Weights | None = None) -> Prediction:
    own, count = weights or load_weights(), len(features.joints)

    def linear(name: str, x: Floats) -> Floats:
        flat = x.reshape(-1, x.shape[-1]) @ own[f"{name}.weight"].T + own[f"{name}.bias"]
        return flat.reshape(*x.shape[:-1], -1)

    def mlp(name: str, x: Floats) -> Floats:
        return linear(f"{name}.2", np.maximum(linear(f"{name}.0", x), 0))

    x = mlp("embed", features.by_joint)
    for block in range(BLOCKS):
        bias = PAIR_GAIN * np.moveaxis(linear(f"blocks.{block}.bias", features.by_pair), -1, 0)
        q, k, v = linear(f"blocks.{block}.qkv", _normalise(x)).reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5 + bias
        attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = attention @ v / attention.sum(axis=-1, keepdims=True)
        x = x + linear(f"blocks.{block}.proj", mixed.swapaxes(0, 1).reshape(count, -1))
        x = x + mlp(f"blocks.{block}.mlp", _normalise(x))

    x = _normalise(x)
    child, holder, query, key = np.split(linear("link_ends", x), 4, axis=-1)
    pairs = np.maximum(PAIR_GAIN * linear("link_pairs", features.by_pair) + child[:, None] + holder, 0)
    holders = linear("link", pairs)[..., 0] + query @ key.T * PAIR_WIDTH**-0.5
    whole = mlp("whole", np.concatenate([x.mean(axis=0), x.max(axis=0)]))
    scores = linear("kinds", x), holders, whole[:6], whole[6:12]
    kinds, holders, up, forward = (log_softmax(each.astype(float), axis=-1) for each in scores)
    return Prediction(features.joints, kinds, holders, up, forward, *whole[12:].tolist())


@cache
def load_weights(path: Path = WEIGHTS) -> Weights:
    try:
        with safe_open(path, "np") as file:
            if (file.metadata() or {}).get("format_version") != FORMAT_VERSION:
                raise ModelError(f"The rig labeller in {path} is for another version of Rigmate.")
            return {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The rig labeller in {path} is missing or damaged. Install Rigmate again.") from error


def _normalise(x: Floats) -> Floats:
    x = x - x.mean(axis=-1, keepdims=True)
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)
