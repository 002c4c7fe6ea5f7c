"""The labeller's forward pass. It is in NumPy, so that reading a rig does not wait for torch to load."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy.special import softmax

from ...core.arrays import Floats
from ...core.errors import ModelError
from .features import Features

WEIGHTS = Path(__file__).with_name("weights.safetensors")
FORMAT_VERSION = "2"
WIDTH, BLOCKS, HEADS, PAIR_WIDTH = 96, 5, 4, 24
PAIR_GAIN = 4.0  # lets a head attend to one relative, such as the parent, after few steps of training
AXES = np.concatenate([np.eye(3), -np.eye(3)])
Weights = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Prediction:
    """Log probabilities, for the N joints of some `Features`. They are the mean of the M members' probabilities.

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
    kinds, holders, whole = run_members(features, weights or load_weights())
    kinds, holders, up, forward = map(_average, (kinds, holders, whole[:, :6], whole[:, 6:12]))
    return Prediction(features.joints, kinds, holders, up, forward, *whole[:, 12:].mean(axis=0).tolist())


def run_members(features: Features, weights: Weights) -> tuple[Floats, Floats, Floats]:
    """The logits of the kinds (M, N, len(Kind)), of the holders (M, N, N), and of the rest (M, 14)."""
    members, count = len(weights["link"]), len(features.joints)
    relations = PAIR_GAIN * features.by_pair.reshape(count * count, -1).T

    def linear(name: str, x: Floats) -> Floats:
        y = x @ weights[f"{name}.weight"]
        y += weights[f"{name}.bias"]
        return y

    def mlp(name: str, x: Floats) -> Floats:
        return linear(f"{name}.2", np.maximum(linear(f"{name}.0", x), 0))

    def weigh_pairs(name: str) -> Floats:
        return (weights[name].reshape(-1, len(relations)) @ relations).reshape(members, -1, count, count)

    def attend(block: str, x: Floats) -> Floats:
        q, k, v = linear(f"{block}.qkv", x).reshape(members, count, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
        scores = q * q.shape[-1] ** -0.5 @ k.swapaxes(2, 3) + weigh_pairs(f"{block}.relations")
        # The floor keeps out subnormal numbers, which are slow to multiply.
        attention = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -30))
        attention /= attention.sum(axis=-1, keepdims=True)
        related = attention.reshape(-1, count, count).swapaxes(0, 1) @ features.by_pair
        mixed = (attention @ v).swapaxes(1, 2), related.reshape(count, members, -1).swapaxes(0, 1)
        return linear(f"{block}.proj", np.concatenate([each.reshape(members, count, -1) for each in mixed], axis=-1))

    x = mlp("embed", features.by_joint)
    for block in (f"blocks.{number}" for number in range(BLOCKS)):
        x += attend(block, _normalise(x))
        x += mlp(f"{block}.mlp", _normalise(x))

    x = _normalise(x)
    child, holder, query, key = np.split(linear("link_ends", x).swapaxes(1, 2).copy(), 4, axis=1)
    pairs = weigh_pairs("link_pairs")
    pairs += child[..., None]
    pairs += holder[:, :, None]
    holders = weights["link"][:, None] @ np.maximum(pairs, 0, out=pairs).reshape(members, PAIR_WIDTH, -1)
    holders = holders.reshape(members, count, count) + query.swapaxes(1, 2) @ key * PAIR_WIDTH**-0.5
    whole = mlp("whole", np.concatenate([x.mean(axis=1), x.max(axis=1)], axis=-1)[:, None])
    return linear("kinds", x), holders, whole[:, 0]


@cache
def load_weights(path: Path = WEIGHTS) -> Weights:
    try:
        with safe_open(path, "np") as file:
            if (file.metadata() or {}).get("format_version") != FORMAT_VERSION:
                raise ModelError(f"The rig labeller in {path} is for another version of Rigmate.")
            return {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The rig labeller in {path} is missing or damaged. Install Rigmate again.") from error


def _average(logits: Floats) -> Floats:
    return np.log(softmax(logits.astype(float), axis=-1).mean(axis=0) + 1e-300)


def _normalise(x: Floats) -> Floats:
    x = x - x.mean(axis=-1, keepdims=True)
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)
