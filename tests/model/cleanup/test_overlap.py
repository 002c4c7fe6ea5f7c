import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.cleanup.overlap import add_overlap
from rigmate.core.arrays import UP, length, smoothstep
from rigmate.core.rotations import about_y, from_quaternions, from_vectors, inverse, rotate, to_vectors


@pytest.fixture(scope="module")
def dog(rigs):
    return understand(rigs["dog"])


def move(binding, yaws, shifts=0.0, wags=0.0):
    body = binding.body
    rotations = np.repeat(about_y(yaws)[:, None], len(body), axis=1)
    rotations[:, list(body.bones_of(Part.TAIL))] = about_y(yaws + wags)[:, None]
    return body.forward_kinematics(rotations, body.tips[0] + shifts + np.zeros((len(yaws), 3)))


def swing(binding, motion, fps=30, amount=1.0, loop=False, held=()):
    """The motion on the rig, without and with overlap."""
    plain, is_held = binding.to_rig(motion, fps), np.zeros((len(motion), len(binding.skeleton)), bool)
    is_held[list(held), binding.skeleton.names.index("tail1")] = True
    return plain, add_overlap(binding, motion, plain, amount, is_held, loop)


def bends(binding, *arguments, **options):
    """(F, J, 3) in degrees, in each joint's own axes."""
    before, after = (from_quaternions(each.rotations) for each in swing(binding, *arguments, **options))
    return np.degrees(to_vectors(inverse(before) @ after))


def turn_and_hop(binding, fps=30):
    time = np.arange(3 * fps + 1) / fps
    share = smoothstep((time - 0.4) / 0.6)
    return move(binding, share, 0.2 * np.sin(np.pi * share)[:, None] ** 2 * UP)


def tips_of(binding, motion):
    skeleton = binding.skeleton
    return motion.positions + rotate(from_quaternions(motion.rotations), skeleton.tips - skeleton.positions)


def test_a_tail_trails_a_turn_swings_past_it_and_settles(dog, sliding_joints):
    tail, motion = [dog.skeleton.names.index(f"tail{n}") for n in range(3)], turn_and_hop(dog)
    bent = bends(dog, motion)
    base, _, end = bent[:, tail, 1].T
    assert end.min() < base.min() < -3
    assert end.argmin() > base.argmin()
    assert end[end.argmin() :].max() > 1
    assert length(bent[[0, 1, -1]]).max() < 0.1
    assert np.delete(length(bent), tail, axis=1).max() < 1e-6
    assert sliding_joints(dog.skeleton, swing(dog, motion)[1]) == {"spine0"}


def test_the_amount_scales_it_from_nothing(dog):
    plain, same = swing(dog, turn_and_hop(dog), amount=0)
    assert same is plain
    half, usual, double = (length(bends(dog, turn_and_hop(dog), amount=each)).max() for each in (0.5, 1, 2))
    assert 1.5 * half < usual < double / 1.5


def test_steady_travel_bends_nothing(dog):
    assert length(bends(dog, move(dog, np.zeros(40), np.outer(np.arange(40), [0, 0, 0.2])))).max() < 1e-4


@pytest.mark.parametrize("fps", [12, 60, 240])
def test_the_frame_rate_hardly_matters(dog, fps):
    usual, other = (bends(dog, turn_and_hop(dog, each), each)[:: each // 6] for each in (30, fps))
    assert length(usual - other).max() < 0.12 * length(usual).max()


def test_the_unit_and_the_facing_do_not_matter(dog):
    skeleton, turn = dog.skeleton, about_y(np.pi / 2)
    other = understand(skeleton.replace(positions=100 * skeleton.positions @ turn.T, tips=100 * skeleton.tips @ turn.T))
    np.testing.assert_allclose(bends(other, turn_and_hop(other)), bends(dog, turn_and_hop(dog)) @ turn.T, atol=0.01)


def test_a_loop_that_turns_and_travels_closes_in_place_and_speed(dog):
    def circle(laps):
        phase = 2 * np.pi * np.arange(24 * laps + 1) / 24
        way = rotate(about_y(phase / 8), np.array([2.0, 0, 0])) + 0.04 * np.sin(2 * phase)[:, None] * UP
        return bends(dog, move(dog, phase / 8 + 0.1 * np.sin(phase), way, 0.2 * np.cos(phase)), loop=True)

    assert length(circle(1)).max() > 5
    np.testing.assert_allclose(circle(1), circle(3)[24:49], atol=1e-3)
    np.testing.assert_allclose(circle(1)[0], circle(1)[-1], atol=1e-6)


@pytest.mark.parametrize("hertz", [1, 3, 5])
def test_a_wag_keeps_its_swing(dog, hertz):
    motion = move(dog, np.zeros(61), wags=0.5 * np.sin(2 * np.pi * hertz * np.arange(61) / 30))
    before, after = (tips_of(dog, each)[15:, dog.skeleton.names.index("tail2"), 0].std() for each in swing(dog, motion))
    assert 0.8 * before < after < 1.05 * before


def test_a_held_chain_stays_and_is_eased_into(dog):
    free, held = (length(bends(dog, turn_and_hop(dog), held=frames)).max(axis=1) for frames in ([], [25]))
    assert free[25] > 10
    assert held[25] < 1e-6
    assert held[[24, 26]].max() < 1
    assert held[40] == pytest.approx(free[40])


def test_a_low_tail_is_not_thrown_into_the_floor(dog):
    """The body lies with its legs tucked up, and jolts."""
    jolts = 0.1 * np.sin(np.arange(60) / 2)
    motion = move(dog, 0 * jolts, jolts[:, None] * UP)
    rotations = motion.rotations.copy()
    rotations[:, [b for leg in dog.body.legs for b in (*leg.upper, *leg.foot)]] = from_vectors(np.array([-1.5, 0, 0]))
    motion = dog.body.forward_kinematics(rotations, motion.hips)
    before, after = (tips_of(dog, each)[:, dog.skeleton.names.index("tail2"), 1] for each in swing(dog, motion))
    assert (after - before).max() > 0.03
    assert (after - before).min() > -0.015


def test_hair_is_not_thrown_into_the_body(rigs):
    binding = understand(rigs["person with pigtails"])
    body, time = binding.body, np.arange(60)
    hips = body.tips[0] + 0.3 * np.sin(time / 4)[:, None] * np.array([1, 0, 0])
    motion = body.forward_kinematics(np.tile(np.eye(3), (60, len(body), 1, 1)), hips)
    plain = binding.to_rig(motion, 30)
    swung = add_overlap(binding, motion, plain, 2.0, np.zeros(plain.positions.shape[:2], bool), False)
    lock = [joint for joint, name in enumerate(binding.skeleton.names) if name.startswith("lock")]
    assert length(swung.positions - plain.positions)[:, lock].max() > 0.15
    assert length((swung.positions[:, lock] - swung.positions[:, :1]) * [1, 0, 1]).min() > 0.085


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 20), st.sampled_from([1, 30, 240]), st.booleans(), st.integers(0, 99))
def test_no_motion_makes_it_blow_up(dog, frames, fps, loop, seed):
    random = np.random.default_rng(seed)
    motion = move(dog, random.normal(0, 3, frames), random.normal(0, 1e3, (frames, 3)))
    assert length(bends(dog, motion, fps, 2.0, loop)).max() < 110


def test_a_generated_loop_has_it_and_only_the_tail_changes(model, rigs):
    dog = rigs["dog"]
    plain, swung = (rigmate.generate(model, dog, "runs", seconds=1, seed=0, loop=True, overlap=x) for x in (0, 1))
    differs = np.abs(plain.motion.rotations - swung.motion.rotations).max(axis=(0, 2)) > 0.01
    assert [dog.names[joint] for joint in np.flatnonzero(differs)] == ["tail0", "tail1", "tail2"]
    np.testing.assert_allclose(swung.motion.rotations[0], swung.motion.rotations[-1], atol=1e-4)
    assert swung.warnings == plain.warnings


@pytest.mark.parametrize("wags", [False, True])
def test_a_transfer_has_it_unless_the_source_moves_that_chain(dog, wags):
    motion = turn_and_hop(dog)
    motion = move(dog, np.linspace(0, 1, 40), wags=np.sin(np.arange(40))) if wags else motion
    source = rigmate.Source(dog.skeleton, dog.to_rig(motion, 30))
    plain, swung = (rigmate.transfer(source, dog.skeleton, overlap=amount).motion for amount in (0, 1))
    assert np.array_equal(plain.rotations, swung.rotations) == wags
