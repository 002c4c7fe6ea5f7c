"""Sitting, lying and flying, on the built-in model."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import from_vectors
from rigmate.models import features
from rigmate.retargeting.animals import retarget_example

from ..conftest import RIGS, build_rig


@pytest.fixture(scope="module")
def bird():
    trunk = [(0, 0.2, -0.08), (0, 0.21, 0.02), (0, 0.23, 0.12), (0, 0.3, 0.18), (0, 0.3, 0.28)]
    return build_rig(
        [
            ("spine", None, trunk),
            ("tail", "spine0", [(0, 0.2, -0.1), (0, 0.19, -0.2), (0, 0.18, -0.3)]),
            ("wing.L", "spine1", [(0.04, 0.24, 0.08), (0.2, 0.24, 0.06), (0.36, 0.24, 0.09), (0.55, 0.24, 0.03)]),
            ("leg.L", "spine0", [(0.04, 0.18, -0.04), (0.04, 0.09, -0.07), (0.04, 0.01, -0.03), (0.04, 0, 0.03)]),
        ]
    )


def heights_of(take):
    """(F, legs): of the joints from which the legs hang, against their first."""
    sockets = [limb.joints[0] for limb in take.understanding.limbs if limb.kind == "leg"]
    heights = take.motion.positions[:, sockets, 1] - take.understanding.floor
    return heights / heights[0]


@pytest.mark.parametrize("seed", range(2))
def test_a_dog_sits_on_the_floor_with_its_shoulders_up(model, rigs, seed):
    take = rigmate.generate(model, rigs["dog"], "sits down", seconds=3, seed=seed)
    last = heights_of(take)[-1]
    assert last.min() < 0.5 and last.max() > 0.75 and not take.warnings


def test_a_dog_that_lies_down_and_goes_to_sleep_stays_down(model, rigs):
    take = rigmate.generate(model, rigs["dog"], "lies down and goes to sleep", seconds=5, seed=0)
    highest = heights_of(take).max(axis=1)
    assert highest[-1] < 0.55 and highest[np.argmax(highest < 0.55) :].max() < 0.7 and not take.warnings


@pytest.mark.parametrize("prompt", ["walks, then stands still", "sits down, then stays seated"])
def test_a_rest_after_another_step_is_no_miss(model, rigs, prompt):
    assert not rigmate.generate(model, rigs["dog"], prompt, seconds=4, seed=0).warnings


@pytest.mark.parametrize("verb", ["howl", "bark"])
def test_a_word_of_a_title_chooses_that_clip(model, rigs, verb):
    assert verb in rigmate.generate(model, rigs["dog"], f"{verb}s", seconds=3, seed=0).examples[0].lower()


@pytest.mark.parametrize(("prompt", "sign"), [("takes off", 1), ("lands", -1)])
def test_a_bird_leaves_the_floor_and_comes_back_to_it(model, bird, prompt, sign):
    take = rigmate.generate(model, bird, prompt, seconds=4, seed=0)
    lowest = (take.motion.positions[..., 1].min(axis=1) - take.understanding.floor) / take.understanding.scale
    grounded, aloft = lowest[[0, -1]][::sign]
    assert abs(grounded) < 0.4 and aloft > 1


def test_a_flying_bird_keeps_its_wings_out_of_the_floor(model, bird):
    take = rigmate.generate(model, bird, "flies", seconds=2, seed=0)
    assert take.motion.positions[..., 1].min() > take.understanding.floor - 0.02 * take.understanding.scale


def test_a_bird_that_is_built_level_does_not_dive_as_it_glides(model, bird):
    positions = rigmate.generate(model, bird, "glides", seconds=2, seed=0).motion.positions
    _, rise, run = (positions[:, bird.names.index("spine2")] - positions[:, bird.names.index("spine0")]).mean(axis=0)
    assert abs(np.degrees(np.arctan2(rise, run))) < 20


@pytest.mark.parametrize(("side", "sign"), [("left", 1), ("right", -1)])
def test_a_bird_dips_its_inner_wing_in_a_turn(model, bird, side, sign):
    positions = rigmate.generate(model, bird, f"glides and turns {side}", seconds=2, seed=0).motion.positions
    left, right = (positions[20:40, bird.names.index(f"wing2.{each}"), 1].mean() for each in "LR")
    assert sign * (right - left) > 0.15


def test_a_dog_that_looks_up_raises_its_muzzle(model, rigs):
    binding = understand(rigs["dog"])
    tips = binding.to_body(rigmate.generate(model, rigs["dog"], "looks up", seconds=2, seed=0).motion).tips
    muzzle = tips[:, binding.body.bones_of(Part.HEAD)[-1], 1]
    assert muzzle[-1] > muzzle[0] + 0.1


def test_a_hanging_tail_does_not_swing_into_the_hindquarters(actors):
    spine, _, *legs = RIGS["dog"]
    tail = ("tail", "spine0", [(0, 0.6, -0.33), (0, 0.5, -0.38), (0, 0.37, -0.39), (0, 0.24, -0.39)])
    source, body = actors["dog"].body, understand(build_rig([spine, tail, *legs])).body
    turns = np.tile(np.eye(3), (20, len(source), 1, 1))
    turns[:, source.bones_of(Part.TAIL)] = from_vectors(np.outer(np.linspace(-1, 1, 20), [1, 0, 0]))[:, None]
    swung = features.encode(source, source.forward_kinematics(turns, np.tile(source.tips[0], (20, 1))))
    end = body.bones_of(Part.TAIL)[-1]
    ahead = features.decode_tips(body, retarget_example(swung, source, body))[:, end, 2] - body.tips[end, 2]
    assert ahead.max() < 0.02 and ahead.min() < -0.2
