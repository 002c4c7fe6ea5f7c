"""TADiT against the outputs of UniMate's own code."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch

from rigmate.network import flow
from rigmate.network.config import TaditConfig
from rigmate.network.tadit import Tadit
from rigmate.network.topology import Topology

TINY = TaditConfig(width=32, blocks=2, heads=2, ff_size=100, max_depth=6)
RIGS = ["biped", "quadruped", "chain"]


@pytest.fixture(scope="module")
def vectors(shared):
    return lambda name: np.load(shared / "unimate" / "vectors" / f"{name}.npz")


@pytest.fixture(scope="module")
def tiny(shared):
    (file,) = (shared / "unimate" / "tiny" / "checkpoints").glob("*.pt")
    averaged = torch.load(file, weights_only=True)["ema_state_dict"]["shadow_params"]
    network = Tadit(TINY).requires_grad_(False)
    network.load_state_dict(dict(zip(network.state_dict(), averaged, strict=True)))
    return network


def recipe_weights(name, shape):
    u = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape) - 1
    if name.endswith("bias"):
        return 0.1 * u
    if len(shape) == 1:
        return 1 + 0.25 * u
    if "embedding" in name or name.endswith("queries"):
        return u
    return u * np.sqrt(3 / shape[-1]) * (3 if "spectral_encoder" in name else 1)


def topology_of(skeleton):
    return Topology.of_tree(skeleton["parents"], skeleton["rest_norm"], skeleton["label_emb"], 8)


def both_branches(network, skeleton, x, t, caption):
    """The references lay motion out as (J, 12, T), and used their machine's eigenvector basis."""
    topology = replace(topology_of(skeleton), spectrum=torch.tensor(skeleton["eigvecs"])[None])
    text = torch.tensor(np.stack([caption, 0 * caption]))
    grid = torch.as_tensor(x).permute(2, 0, 1).expand(2, -1, -1, -1)
    return network(grid, torch.full((2,), float(t)), text, network.read_skeleton(topology)).permute(0, 2, 3, 1)


def assert_forward_matches(network, skeleton, expected):
    outputs = both_branches(network, skeleton, expected["x"], expected["t"], expected["caption_emb"])
    error = np.abs(outputs.numpy() - [expected["out_cond"], expected["out_uncond"]]).max()
    print(f"worst error {error:.1e}")
    assert error < 1e-4


@pytest.mark.parametrize("rig", RIGS)
def test_graph_inputs(vectors, rig):
    skeleton = vectors(f"{rig}_skeleton")
    topology = topology_of(skeleton)
    for name in ("depths", "distances", "relations"):
        np.testing.assert_array_equal(getattr(topology, name)[0], skeleton[name])


@pytest.mark.parametrize("rig", RIGS)
def test_forward(tiny, vectors, rig):
    assert_forward_matches(tiny, vectors(f"{rig}_skeleton"), vectors(f"{rig}_forward"))


@pytest.mark.parametrize("rig", RIGS)
def test_forward_on_a_shorter_clip(tiny, vectors, rig):
    given = vectors(f"{rig}_forward")
    output, _ = both_branches(tiny, vectors(f"{rig}_skeleton"), given["x"][..., :40], given["t"], given["caption_emb"])
    np.testing.assert_allclose(output, given["out_cond_length40"], atol=1e-4, rtol=0)


def test_forward_at_full_size(shared, vectors):
    network = Tadit(TaditConfig()).requires_grad_(False)
    released = json.loads((shared / "unimate" / "tensors.json").read_text())["parameters"]
    assert [[name, list(weight.shape)] for name, weight in network.named_parameters()] == released
    for name, weight in network.named_parameters():
        weight.copy_(torch.tensor(recipe_weights(name, weight.shape)))
    assert_forward_matches(network, vectors("biped_skeleton"), vectors("full_forward"))


@pytest.mark.parametrize("rig", RIGS)
def test_guided_euler_sampling(tiny, vectors, rig):
    skeleton, given = vectors(f"{rig}_skeleton"), vectors(f"{rig}_sample")

    def velocity(x, t):
        return flow.guided(*both_branches(tiny, skeleton, x, t, given["caption_emb"]), float(given["guidance"]))

    result = flow.sample(velocity, torch.tensor(given["noise"]), np.linspace(0, 1, given["steps"] + 1).tolist())
    np.testing.assert_allclose(result, given["euler"], atol=2e-4, rtol=0)
