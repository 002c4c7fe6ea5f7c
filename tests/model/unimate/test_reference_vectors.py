"""Against the outputs of UniMate's own code. Its motion is laid out (J, 12, T), and its quaternions w first."""

import json
import zlib
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import laplacian

from rigmate import Skeleton
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import HORIZONTAL, UP
from rigmate.core.rotations import from_quaternions, inverse, rotate
from rigmate.models.unimate import features
from rigmate.models.unimate.body_mapping import BodyMapping
from rigmate.models.unimate.checkpoint import ALIAS, build_network, latest_checkpoint, read_statistics
from rigmate.models.unimate.tree import JointTree, facing_of
from rigmate.network import cpu_inference, flow
from rigmate.network.cfg import GuidedNetwork
from rigmate.network.config import TaditConfig

CPU = torch.device("cpu")


def assert_near(found, expected, tolerance):
    assert_allclose(found, expected, atol=tolerance, rtol=0)


def matrices(quaternions):
    return from_quaternions(np.roll(quaternions, -1, axis=-1))


def grid(values):
    return torch.tensor(values).permute(2, 0, 1)[None]


def against_parents(tree, rotations):
    return np.concatenate([rotations[:, :1], (inverse(rotations[:, tree.parents]) @ rotations)[:, 1:]], axis=1)


class Rig:
    def __init__(self, name, vectors, model):
        self.skeleton, self.motion, self.forward, self.sample = (
            vectors(f"{name}_{part}") for part in ("skeleton", "motion", "forward", "sample")
        )
        given = self.skeleton
        labels = given["labels"][np.argsort(given["order"])].tolist()
        self.tree = JointTree.of(given["raw_parents"], given["raw_world_pos"], labels)
        self.statistics = model.checkpoint.statistics[str(given["family"])]
        self.own_topology = model.topology_of(self.tree, self.statistics)
        # Where eigenvalues repeat, the basis is that of the machine that made the vectors.
        self.topology = replace(self.own_topology, spectrum=torch.tensor(given["eigvecs"])[None])


@pytest.fixture(scope="module", params=["biped", "quadruped", "chain"])
def rig(request, vectors, tiny):
    return Rig(request.param, vectors, tiny)


def test_skeleton(rig):
    tree, given, topology = rig.tree, rig.skeleton, rig.own_topology
    assert_array_equal([tree.order, tree.parents], [given["order"], given["parents"]])
    assert (list(tree.pair), tree.is_axial) == (given["face_pair"].tolist(), given["body_axis"])
    assert_near([tree.scale, tree.ground], [given["scale"], given["ground"]], 1e-6)
    assert_near(tree.rest, given["rest_pos"], 1e-6)
    assert_near((tree.rest - tree.rest[tree.parents])[1:], given["offsets"][1:], 1e-6)
    assert_near(tree.turn @ matrices(given["raw_world_quat"])[tree.order], matrices(given["rest_global_quat"]), 1e-6)
    for name in ("depths", "distances", "relations"):
        assert_array_equal(getattr(topology, name)[0], given[name])
    assert_near(topology.rest[0], given["rest_norm"], 1e-6)
    assert_near(topology.rest[0, topology.parents[0, 1:]], given["rest_parent_norm"][1:], 1e-6)
    assert_near(topology.labels[0], given["label_emb"], 1e-5)

    spectrum, matrix = topology.spectrum[0].numpy(), laplacian(1.0 * (given["distances"] == 1), normed=True)
    assert_near(matrix @ spectrum, spectrum * given["eigvals"], 1e-6)
    assert_near(spectrum.T @ spectrum, np.diag(np.arange(8) < len(tree) - 1), 1e-6)


def test_a_nameless_mixamo_rig_gets_the_tree_and_labels_of_the_mixamo_model(vectors):
    given = vectors("biped_skeleton")
    body = understand(Skeleton([""] * 22, given["raw_parents"], given["raw_world_pos"])).body
    tree = BodyMapping.of(body, 22).tree
    ours, theirs = (
        sorted((labels[joint], labels[parent]) for joint, parent in enumerate(parents[1:], 1))
        for labels, parents in ((tree.labels, tree.parents), (given["labels"], given["parents"]))
    )
    assert ours == theirs


def test_encoding(rig):
    tree, skeleton, given = rig.tree, rig.skeleton, rig.motion
    world = matrices(given["raw_local_quat"])[:, tree.order]
    for joint, parent in enumerate(tree.parents[1:], 1):
        world[:, joint] = world[:, parent] @ world[:, joint]
    rotations = world @ inverse(matrices(skeleton["rest_global_quat"]))
    root = tree.scale * (given["raw_root_pos"] - given["raw_root_pos"][0] * HORIZONTAL)
    root -= tree.forward_kinematics(rotations, root)[..., 1].min() * UP

    facings = facing_of(tree.forward_kinematics(rotations, root), tree.pair, tree.is_axial)
    assert_near(rotate(facings[0], tree.forward_kinematics(rotations, root)), given["canonical_pos"], 1e-6)
    assert_near(facings @ facings[0].T, given["facing"], 1e-6)
    assert_near(against_parents(tree, facings[0] @ rotations), given["rel_rot"], 1e-6)
    encoded = features.encode(tree, rotations, root)
    assert_near(encoded, given["features"], 1e-6)
    assert_near(rig.statistics.normalise(encoded), given["features_norm"], 1e-6)
    assert_near(features.encode(tree, rotations[3:], root[3:]), given["realigned_from_3"], 1e-6)


@pytest.mark.parametrize("kind", ["", "noisy_"])
def test_decoding(rig, kind):
    tree, given = rig.tree, rig.motion
    rotations, root = features.decode(tree, given[f"{kind}features"])
    assert_near(against_parents(tree, rotations), given[f"{kind}dec_rot"], 1e-6)
    assert_near(root, given[f"{kind}dec_root"], 1e-6)
    assert_near(tree.forward_kinematics(rotations, root), given[f"{kind}dec_pos_fk"], 1e-6)
    # Rigmate reads no joint's position directly, since that would stretch bones. It does read this facing and root.
    facings, places = features.rotations_in(given[f"{kind}features"])[:, :1], given[f"{kind}features"][..., :3]
    direct = rotate(inverse(facings), places) + root[:, None] * HORIZONTAL
    assert_near(direct[:, 1:], given[f"{kind}dec_pos_direct"][:, 1:], 1e-6)


def assert_forward_matches(guided, topology, given):
    network, x, text = guided.network, grid(given["x"]), torch.tensor(given["caption_emb"])[None]
    t, rows, skeleton = float(given["t"]), given["frame_index"], network.encode_skeleton(topology)
    assert_near(skeleton.rope[0][0, 0, 0].chunk(2, -1)[0], np.cos(given["angles"]), 1e-4)
    assert_near(network.embed(x, skeleton)[0, rows], given["tokens_embedded"], 1e-4)
    if "tokens_input" in given:
        assert_near(network.embed(x, skeleton)[0, rows] - skeleton.identity, given["tokens_input"], 1e-4)

    seen, block, add_to = [], network.transformer_blocks[0].block, cpu_inference._add_to

    def watched(tokens, norm, *others):
        add_to(tokens, norm, *others)
        if norm in (block.norm_s, block.norm_t, block.norm_mlp):
            seen.append((tokens.transpose(1, 2) if norm is block.norm_t else tokens).clone())

    with (
        block.adaLN_modulation.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])),
        mock.patch.object(cpu_inference, "_add_to", watched),
    ):
        outputs = [guided.velocity(topology, text * on, 1.0, [t])(x, t) for on in (1, 0)]
    assert_near(seen[0], [given["y_cond"], given["y_uncond"]], 1e-4)
    stages = dict(zip(("after_spatial0", "after_temporal0", "tokens_block0"), seen[1:], strict=False))
    for name, tokens in (stages | {"tokens_block0_uncond": seen[-1]}).items():
        if name in given:
            assert_near(tokens[0, rows], given[name], 1e-4)
    expected = [grid(given["out_cond"]), grid(given["out_uncond"])]
    print(f"worst error {(torch.cat(outputs) - torch.cat(expected)).abs().max():.1e}")
    assert_near(torch.cat(outputs), torch.cat(expected), 1e-4)


def test_forward(tiny, rig):
    guided, given = tiny.solver.network, rig.forward
    assert_forward_matches(guided, rig.topology, given)
    velocity = guided.velocity(rig.topology, torch.tensor(given["caption_emb"])[None], 1.0, [])
    assert_near(velocity(grid(given["x"][..., :40]), float(given["t"])), grid(given["out_cond_length40"]), 1e-4)


def test_forward_with_the_weights_that_were_not_averaged(shared, tiny, rig):
    given, state = rig.forward, torch.load(latest_checkpoint(shared / "unimate" / "tiny"), weights_only=True)
    weights = {name: tensor for name, tensor in state["model_state_dict"].items() if ALIAS not in name}
    guided = GuidedNetwork(build_network(tiny.solver.network.network.config, weights), CPU)
    velocity = guided.velocity(rig.topology, torch.tensor(given["caption_emb"])[None], 1.0, [])
    assert_near(velocity(grid(given["x"]), float(given["t"])), grid(given["out_cond_raw_weights"]), 1e-4)


def recipe_weights(name, shape):
    u = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape) - 1
    if name.endswith("bias"):
        return 0.1 * u
    if len(shape) == 1:
        return 1 + 0.25 * u
    if "embedding" in name or name.endswith("queries"):
        return u
    return u * np.sqrt(3 / shape[-1]) * (3 if "spectral_encoder" in name else 1)


@pytest.mark.slow
def test_forward_at_full_size(shared, vectors, tiny):
    released = json.loads((shared / "unimate" / "tensors.json").read_text())["parameters"]
    network = build_network(TaditConfig(), {name: torch.tensor(recipe_weights(name, size)) for name, size in released})
    assert list(network.state_dict()) == [name for name, _ in released]
    assert_forward_matches(GuidedNetwork(network, CPU), Rig("biped", vectors, tiny).topology, vectors("full_forward"))


@pytest.mark.parametrize("kind", ["euler", "inbetween", "edit"])
def test_sampling(tiny, rig, kind):
    given = rig.sample
    is_known = np.zeros(given["known"].shape, bool)
    is_known[..., given["keep_frames"]] |= kind == "inbetween"
    is_known[given["keep_joints"]] |= kind == "edit"
    solver = replace(tiny.solver, steps=int(given["steps"]), guidance=float(given["guidance"]))
    text = torch.tensor(given["caption_emb"])[None]
    take = solver.solve(rig.topology, text, grid(given["noise"]), grid(given["known"]), grid(is_known))
    assert_near(take, grid(given[kind]), 2e-4)


def test_the_terms_of_the_released_loss(tiny, rig):
    given, t = rig.sample, float(rig.sample["loss_t"])
    data, noise, text = grid(given["known"]), grid(given["noise"]), torch.tensor(given["caption_emb"])[None]
    x = flow.add_noise(data, noise, torch.tensor([t]))
    velocity = tiny.solver.network.velocity(rig.topology, text, 1.0, [t])(x, t)
    estimate, truth = (rig.statistics.denormalise(each[0].numpy()) for each in (x + (1 - t) * velocity, data))
    cosines = ((features.rotations_in(estimate) * features.rotations_in(truth)).sum((-1, -2)) - 1) / 2
    angle, jerk = np.arccos(cosines.clip(1e-6 - 1, 1 - 1e-6)).mean(), np.diff(estimate[..., features.STEP], axis=0)
    assert_allclose([(velocity - data + noise).square().mean(), angle, (jerk**2).mean()], given["losses"], rtol=1e-4)


def test_text(tiny, vectors):
    given = vectors("text")
    assert_near(tiny.embed(given["texts"].tolist()), given["pooled"], 1e-5)
    tokens = tiny.prepare()._network._tokenizer(given["texts"].tolist(), padding=True)
    assert_array_equal(tokens["input_ids"], given["input_ids"])


def test_statistics_of_both_numpy_versions(shared, tiny, vectors):
    for family, statistics in tiny.checkpoint.statistics.items():
        for name, found in (("mean", statistics.means), ("std", statistics.spreads)):
            assert_array_equal(found, [vectors("stats")[f"{family}_{name}_{of}"] for of in ("root", "local")])
    assert len(read_statistics(shared / "unimate" / "dataset_stats_pooled_example.npy")) == 3
