from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import rigmate
from rigmate import Key, Step
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import UP
from rigmate.core.rotations import about_y, from_vectors
from rigmate.models import features
from rigmate.models.sampling.buffer import FeatureBuffer
from rigmate.models.sampling.conditioning import TextCondition
from rigmate.models.sampling.known_motion import KnownMotion
from rigmate.models.sampling.windows import PromptSegment, SamplerStart
from rigmate.models.unimate.body_mapping import BodyMapping
from rigmate.models.unimate.captions import make_caption
from rigmate.network import cfg


@pytest.fixture
def quick(tiny, monkeypatch):
    monkeypatch.setattr(tiny, "solver", replace(tiny.solver, steps=2))
    return tiny


@pytest.mark.parametrize(
    ("prompt", "caption"),
    [
        ("The old wolf trotted", "trots forward"),
        ("walk", "walks forward"),
        ("she is running backwards!", "runs backwards"),
        ("A man slowly waves his left hand", "slowly waves his left hand"),
        ("the fly flew away", "flies away"),
        ("they will crouch", "crouches"),
        ("it is sad", "is sad"),
        ("a jester juggles knives", "juggles knives"),
        ("backwards walk", "walks backwards"),
        ("left hand waves", "waves left hand"),
        ("a limping walk", "does a limping walk forward"),
        ("sad slow walk to the left", "does a sad slow walk to the left"),
        ("two dogs fight", "fights"),
        ("a creature with claws and fangs attacks", "attacks"),
        ("a man with a sword in his right hand attacks", "attacks"),
        ("make the wolf run", "runs forward"),
        ("the cat never jumps", "never jumps"),
        ("it doesn't move", "never moves"),
        ("person somersaults and lands", "somersaults and lands"),
    ],
)
def test_a_prompt_is_worded_as_the_captions_were(prompt, caption):
    assert make_caption(prompt) == f"An object {caption}."


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_text_becomes_a_caption(text):
    assert make_caption(text).startswith("An object")


@pytest.mark.parametrize("room", [14, 22, 71])
@pytest.mark.parametrize("name", ["person", "dog", "beetle", "eel", "lamp"])
def test_a_body_fits_the_room_and_comes_back(rigs, name, room):
    body = understand(rigs[name]).body
    mapping = BodyMapping.of(body, room)
    assert len(mapping.tree) <= room and (len(set(mapping.bones)) == len(body) or room < len(body))
    sides = [sum(label.startswith(side) for label in mapping.tree.labels) for side in ("Left", "Right")]
    assert sides[0] == sides[1]

    rng = np.random.default_rng(0)
    motion = body.forward_kinematics(from_vectors(rng.normal(size=(3, len(body), 3))), rng.normal(size=(3, 3)))
    back = mapping.to_body(*mapping.to_tree(motion))
    np.testing.assert_allclose(back.rotations[:, mapping.bones], motion.rotations[:, mapping.bones], atol=1e-9)
    if room >= len(body):
        joints = mapping.tree.forward_kinematics(*mapping.to_tree(motion)) + mapping.tree.ground * UP
        ends = [joint for joint, label in enumerate(mapping.tree.labels) if label.endswith(" End")]
        np.testing.assert_allclose(joints[:, ends] / mapping.tree.scale, motion.tips[:, mapping.bones[ends]], atol=1e-9)


@pytest.mark.slow
def test_what_is_known_of_a_window_comes_back_before_any_mending(quick, model, rigs):
    body = understand(rigs["dog"]).body
    walk = model.sample(
        body, [PromptSegment(0, model.encode_prompt("walks", body))], KnownMotion.blank(body, 60), 0
    ).motion
    posed = np.tile(np.arange(60)[:, None] < 30, len(body))
    buffer = FeatureBuffer.of(body, KnownMotion(walk.rotate(about_y(2.0)), posed, posed[:, 0]))
    sampler = replace(quick.sampler(body, torch.Generator()), mapping=(mapping := BodyMapping.of(body, 71)))
    sampler = replace(sampler, topology=quick.topology_of(mapping.tree, sampler.statistics))
    made = features.decode(body, sampler.window(buffer, TextCondition(np.zeros(768)), SamplerStart()))[:30]
    made = made.rotate(walk.rotations[0, 0] @ made.rotations[0, 0].T)
    np.testing.assert_allclose(made.tips - made.hips[0], walk.tips[:30] - walk.hips[0], atol=1e-3)


@pytest.mark.slow
def test_keys_sequences_loops_paths_and_variations_work_as_with_any_model(quick, model, rigs):
    rig = rigs["person"]
    source = rigmate.generate(model, rig, "walks", seconds=3, seed=0).motion
    keys = [Key(frame, source.rotations[frame], source.positions[frame]) for frame in (0, 20, 90)]
    take = rigmate.generate(quick, rig, [Step("walks", 2), Step("", 1)], keys=keys, seed=0)
    assert (take.model, len(take.motion)) == ("tiny", 91)
    np.testing.assert_allclose(take.motion.positions[[0, 20, 90]], source.positions[[0, 20, 90]], atol=1e-6)

    lap = rigmate.generate(quick, rig, "runs", seconds=1, loop=True, in_place=True, seed=0).motion.positions
    np.testing.assert_allclose(lap[0], lap[-1], atol=1e-6)
    there = rigmate.generate(quick, rig, seconds=1.5, path=rigmate.Path([[0, 0, 0], [2, 0, 0]]), seed=0)
    np.testing.assert_allclose(there.motion.positions[-1, 0, [0, 2]], [2, 0], atol=0.1)
    edited = rigmate.edit(quick, rig, source, "waves", joints=[6, 7], seed=0).motion
    assert np.abs(edited.rotations - source.rotations)[:, 7].max() > 0.05
    np.testing.assert_allclose(edited.positions[:, -5:], source.positions[:, -5:], atol=1e-6)

    def distance(strength):
        varied = rigmate.generate(quick, rig, seconds=3, variation=rigmate.Variation(source, strength), seed=0)
        return np.abs(np.abs(varied.motion.rotations) - np.abs(source.rotations)).mean()

    assert distance(0.05) < distance(1)


@pytest.fixture
def problem(tiny, rigs):
    """Two takes of a few frames."""
    topology = tiny.sampler(understand(rigs["lamp"]).body, torch.Generator()).topology
    noise = torch.randn(2, 6, topology.rest.shape[1], 12, generator=torch.Generator().manual_seed(0))
    texts = torch.tensor(tiny.embed(["An object nods.", "An object bows."]))
    return topology, texts, noise, torch.ones_like(noise), torch.arange(6)[:, None, None] == 0


def test_the_adaptive_solver_ends_where_many_small_steps_do(tiny, problem):
    adaptive, few, many = (replace(tiny.solver, steps=steps).solve(*problem) for steps in (None, 8, 200))
    assert (adaptive - many).abs().mean() < 0.2 * (few - many).abs().mean()
    torch.testing.assert_close(adaptive[:, 0], torch.ones_like(adaptive[:, 0]))


def test_several_takes_in_one_pass_equal_single_ones(quick, problem):
    topology, *each, is_known = problem
    alone = [quick.solver.solve(topology, *(part[[take]] for part in each), is_known) for take in (0, 1)]
    torch.testing.assert_close(quick.solver.solve(*problem), torch.cat(alone), atol=1e-4, rtol=0)


def test_int8_stays_near(shared, quick, problem):
    rough = rigmate.load_model(shared / "unimate" / "tiny", "cpu", precision="int8")
    expected = quick.solver.solve(*problem)
    assert 1e-4 < (replace(rough.solver, steps=2).solve(*problem) - expected).norm() / expected.norm() < 0.1


def test_a_model_of_people_warns_of_other_bodies(tiny, rigs, monkeypatch):
    person, dog = (understand(rigs[name]).body for name in ("person", "dog"))
    assert not tiny.warnings_for(dog)
    monkeypatch.setattr(tiny, "checkpoint", replace(tiny.checkpoint, statistics={"mixamo": None}))
    assert "people alone" in tiny.warnings_for(dog)[0] and not tiny.warnings_for(person)


def test_a_lack_of_memory_before_the_first_pass_is_survived_too(shared, quick, problem):
    def refuse_once(*_):
        hook.remove()
        raise torch.OutOfMemoryError

    network = rigmate.load_model(shared / "unimate" / "tiny", "cpu").solver.network
    hook = network.network.transformer_blocks[0].block.adaLN_modulation.register_forward_pre_hook(refuse_once)
    take = replace(quick.solver, network=network).solve(*problem)
    torch.testing.assert_close(take, quick.solver.solve(*problem), atol=1e-4, rtol=0)
    assert network.warnings == [cfg.ONE_AT_A_TIME]


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_a_lack_of_memory_makes_the_batch_smaller(shared, quick, problem, error):
    def refuse_batches(_, inputs):
        if len(inputs[0]) > 1:
            raise error

    network = rigmate.load_model(shared / "unimate" / "tiny", "cpu").solver.network
    network.network.final_layer.register_forward_pre_hook(refuse_batches)
    take = replace(quick.solver, network=network).solve(*problem)
    torch.testing.assert_close(take, quick.solver.solve(*problem), atol=1e-4, rtol=0)
    assert network.warnings == [cfg.ONE_AT_A_TIME]
