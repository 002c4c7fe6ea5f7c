import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import BodyMotion, Part
from rigmate.anatomy.leg_ik import measure_bends, place_ankles, sockets_of
from rigmate.anatomy.understand import understand
from rigmate.cleanup.clean import clean
from rigmate.cleanup.collider import Collider
from rigmate.cleanup.contacts import release_keyed_feet
from rigmate.cleanup.floor import lift_body, lift_limbs
from rigmate.cleanup.foot_locking import plant_feet
from rigmate.cleanup.root_motion import make_in_place
from rigmate.core.arrays import length
from rigmate.core.rotations import about_y, from_vectors, rotation_between
from rigmate.models.base import Sample
from rigmate.tasks.pipeline import synthesis

FPS, FRAMES = 30, 45


@pytest.fixture(params=["person", "dog", "beetle"])
def collider(request, rigs):
    return Collider.of_rig(understand(rigs[request.param]))


def unkeyed(motion, fps, *opinions, **more):
    return Sample(motion, fps, np.zeros(motion.tips.shape[:2], bool), np.zeros(len(motion), bool), *opinions, **more)


def gliding(body, height, distance=0.5, turns=None):
    """The neutral stance, sliding forwards at a constant height."""
    path = body.tips[0] + [0, height, 0] + np.linspace(0, distance, FRAMES)[:, None] * [0, 0, 1]
    return body.forward_kinematics(np.tile(np.eye(3), (FRAMES, len(body), 1, 1)) if turns is None else turns, path)


def all_planted(body):
    return np.tile(np.isin(np.arange(len(body)), body.soles), (FRAMES, 1)).astype(float)


def shuffling(body, frames=91):
    """A walk whose feet scrape the floor, and whose hips travel a third too fast for them."""
    time = np.arange(frames) / FPS
    standing = body.forward_kinematics(
        np.tile(np.eye(3), (frames, len(body), 1, 1)), np.tile(0.96 * body.tips[0], (frames, 1))
    )
    phases = 2 * np.pi * time[:, None] + np.pi * np.array([(n + n // 2) % 2 for n in range(len(body.legs))])
    steps = np.stack([0 * phases, 0.015 * np.maximum(np.cos(phases), 0), 0.16 * np.sin(phases)], axis=-1)
    return place_ankles(body, standing, body.tips[body.ankles] + steps).translate(time[:, None] * [0, 0, 0.85])


@pytest.mark.parametrize("height", [-0.06, 0.06])
def test_planted_feet_stand_still_on_the_floor(collider, height):
    body = collider.body
    soles = clean(collider, unkeyed(gliding(body, height), FPS, all_planted(body))).tips[:, body.soles]
    assert np.ptp(soles, axis=0).max() < 0.01
    np.testing.assert_allclose(soles[0, :, 1], body.tips[body.soles, 1], atol=0.005)


def test_a_standing_body_does_not_spin_on_its_feet(collider):
    body = collider.body
    spinning = gliding(body, 0, 0, np.repeat(about_y(np.linspace(0, 0.4, FRAMES))[:, None], len(body), axis=1))
    cleaned = clean(collider, unkeyed(spinning, FPS, all_planted(body)))
    assert abs(cleaned.rotations[-1, 0, 0, 2]) < 0.06


def test_a_walk_is_planted_without_the_models_help_and_without_pops(collider):
    body, walk = collider.body, shuffling(collider.body)
    cleaned = clean(collider, unkeyed(walk, FPS, is_free=False))
    before, after = (length(collider.slides(each)).min(axis=1) * FPS for each in (walk, cleaned))
    assert np.mean(before > 0.1) > 0.5 and np.mean(after > 0.1) < 0.05
    assert 0.55 * 3 < cleaned.hips[-1, 2] < 0.8 * 3  # its feet push it 0.64 a second
    assert collider.clearances(cleaned).min() > -0.002
    knees = cleaned.tips[:, [leg.upper[0] for leg in body.legs]]
    assert length(np.diff(knees, 2, axis=0)).max() < 0.06


def test_striding_feet_that_hover_all_come_down_and_the_body_does_not_lurch(collider):
    cleaned = clean(collider, unkeyed(shuffling(collider.body).translate(np.array([0, 0.12, 0])), FPS, is_free=False))
    is_planted = (collider.clearances(cleaned)[1:] < 0.01) & (length(collider.slides(cleaned)) * FPS < 0.1)
    assert is_planted.mean(axis=0).min() > 0.35
    speeds = np.diff(cleaned.hips[:, 2])
    assert speeds.std() < 0.1 * speeds.mean()


@pytest.mark.parametrize("says", [True, None])
def test_flight_is_left_alone(collider, says):
    motion = gliding(collider.body, 0.5, 3)
    assert clean(collider, unkeyed(motion, FPS, all_planted(collider.body), is_free=says)) is motion


@pytest.mark.parametrize("height", [-0.2, 0.3])
def test_a_fallen_body_lies_on_the_floor(collider, height):
    body = collider.body
    turns = np.tile(from_vectors(np.array([0, 0, 1.75])), (FRAMES, len(body), 1, 1))
    fallen = body.forward_kinematics(turns, np.zeros((FRAMES, 3)))
    fallen = fallen.translate(np.array([0, height / 2 + collider.depths(fallen).max() * (height > 0), 0]))
    cleaned = clean(collider, unkeyed(fallen, FPS, 0 * all_planted(body), is_free=False))
    assert -0.03 < collider.depths(cleaned).max() < 0.005


def test_a_knee_under_the_floor_is_raised_though_its_foot_is_planted(rigs):
    collider = Collider.of_rig(understand(rigs["person"]))
    body, turns = collider.body, np.zeros((FRAMES, len(collider.body), 3))
    for leg in body.legs:
        turns[:, leg.upper, 0] = -1.0, -2.1
    sitting = gliding(body, -0.85, 0, from_vectors(turns))
    assert sitting.tips[..., 1].min() < -0.1
    assert clean(collider, unkeyed(sitting, FPS, all_planted(body))).tips[..., 1].min() > -0.011


def test_a_body_does_not_jump_when_its_last_foot_lets_go(collider):
    body, is_early = collider.body, np.arange(FRAMES) < 20
    sunk = gliding(body, -0.6, 0)
    raised = lift_body(collider, sunk, np.tile(is_early[:, None], len(body.legs)), FPS)
    assert raised.hips[0, 1] == sunk.hips[0, 1] and collider.depths(raised)[~is_early].max() < 1e-9
    assert np.diff(raised.hips[:, 1]).max() < 0.25


def test_a_tail_bends_up_from_the_floor_and_the_body_stays(rigs, altered):
    dog = rigs["dog"]
    heads, tips = (np.where(points < [-9, -9, -0.4], 2 * points, points) for points in (dog.positions, dog.tips))
    collider = Collider.of_rig(understand(altered(dog, positions=heads, tips=tips)))
    body, tail = collider.body, list(collider.body.bones_of(Part.TAIL))
    turns = np.zeros((FRAMES, len(body), 3))
    turns[:, tail, 0] = -np.linspace(0, 0.9, FRAMES)[:, None]
    drooping = gliding(body, 0, 0, from_vectors(turns))
    cleaned = clean(collider, unkeyed(drooping, FPS, all_planted(body)))
    assert drooping.tips[-1, tail[-1], 1] < -0.2 and cleaned.tips[:, tail, 1].min() > 0
    np.testing.assert_allclose(cleaned.hips, drooping.hips, atol=0.005)
    assert length(np.diff(cleaned.tips[:, tail], 2, axis=0)).max() < 0.02


@pytest.mark.parametrize("neck_ahead", [0.7, 0.0])
def test_a_muzzle_that_points_straight_down_is_raised(rigs, altered, neck_ahead):
    dog = rigs["dog"]
    heads, tips = (points + (points[:, 2:] > 0.4) * [0, 0, 0.25] for points in (dog.positions, dog.tips))
    collider = Collider.of_rig(understand(altered(dog, positions=heads, tips=tips)))
    body, (head,) = collider.body, collider.body.bones_of(Part.HEAD)
    turns, neck = np.tile(np.eye(3), (FRAMES, len(body), 1, 1)), list(body.bones_of(Part.NECK))
    turns[:, neck], turns[:, head] = (
        rotation_between(body.vectors[b], [0, -1, z]) for b, z in ((neck, neck_ahead), (head, 0))
    )
    grazing = gliding(body, -0.2, 0, turns)
    cleaned = lift_limbs(collider, grazing, np.ones((FRAMES, 4), bool), FPS)
    assert grazing.tips[0, head, 1] < -0.05 and cleaned.tips[:, head, 1].min() > 0.03


def test_on_the_spot_drops_the_travel_and_keeps_the_sway():
    time = np.arange(91) / FPS
    hips = np.stack([0.05 * np.sin(2 * np.pi * time), 1 + 0 * time, 1.4 * time], axis=1)
    kept = make_in_place(BodyMotion(np.tile(np.eye(3), (91, 1, 1, 1)), hips[:, None]), FPS).hips
    np.testing.assert_allclose(kept, hips * [1, 1, 0], atol=0.01)


def test_a_straight_leg_shortens_with_its_knee_forwards(rigs):
    body = understand(rigs["person"]).body
    standing = gliding(body, 0)
    targets = standing.tips[:, body.ankles] + np.linspace(0, 0.45, FRAMES)[:, None, None] ** 2 * [0, 1, 0]
    bent = place_ankles(body, standing, targets)
    np.testing.assert_allclose(bent.tips[:, body.ankles], targets, atol=1e-4)
    knee = (bent.tips - standing.tips)[:, body.legs[0].upper[0], 2]
    assert np.diff(knee).min() > 0
    assert np.diff(knee).max() < 0.01


def test_a_nearly_straight_leg_that_wavers_folds_one_way(rigs):
    body = understand(rigs["dog"]).body
    leg, turns = body.legs[-1], np.zeros((FRAMES, len(body), 3))
    straight = rotation_between(body.vectors[list(leg.upper)], np.array([0, -1.0, 0]))
    turns[:, leg.upper[0], 0] = 0.1 * np.sin(np.arange(FRAMES) / 3)
    rotations = from_vectors(turns)
    rotations[:, leg.upper] = rotations[:, leg.upper] @ straight
    standing = gliding(body, 0)
    bent = place_ankles(
        body, body.forward_kinematics(rotations, standing.hips), standing.tips[:, body.ankles] + [0, 0.2, 0]
    )
    assert np.ptp((bent.tips - standing.tips)[:, leg.upper[0], 2]) < 0.02


def test_a_hock_that_was_made_backwards_is_turned_round(rigs):
    body = understand(rigs["dog"]).body
    turns = np.zeros((FRAMES, len(body), 3))
    turns[:, body.legs[0].upper[2], 0] = 1.3
    bent = place_ankles(body, gliding(body, 0, turns=from_vectors(turns)), gliding(body, 0).tips[:, body.ankles])
    _, shin, cannon = np.diff([sockets_of(body, bent)[0, 0], *bent.tips[0, list(body.legs[0].upper)]], axis=0)
    assert np.cross(shin, cannon)[0] < 0


def test_a_leg_keeps_the_way_that_each_of_its_joints_bends(rigs):
    body = understand(rigs["dog"]).body
    standing = gliding(body, 0)
    targets = standing.tips[:, body.ankles] + np.linspace(-0.02, 0.4, FRAMES)[:, None, None] * [0, 1, 0.3]
    bent = place_ankles(body, standing, targets)
    line = np.concatenate([sockets_of(body, bent)[:, :1], bent.tips[:, list(body.legs[0].upper)]], axis=1)
    bones = np.diff(line, axis=1)
    assert (np.sign(np.cross(bones[:, :-1], bones[:, 1:])[..., 0]) == [1, -1]).all()
    np.testing.assert_allclose(bent.tips[:, body.ankles[0]], targets[:, 0], atol=1e-4)


def keyed_at_both_ends(motion, *opinions):
    is_keyed = np.isin(np.arange(len(motion)), [0, len(motion) - 1])
    return Sample(motion, FPS, np.tile(is_keyed[:, None], motion.tips.shape[1]), is_keyed, *opinions, is_free=False)


def test_between_near_keys_the_feet_do_not_drag_the_hips(collider):
    surge = 0.15 * np.sin(np.linspace(0, np.pi, 31))[:, None] * [0, 0, 1]
    motion = shuffling(collider.body, 31).translate(surge)
    drag = length(clean(collider, keyed_at_both_ends(motion)).hips - motion.hips).max()
    assert drag < 0.03


def test_a_body_keyed_clear_of_the_floor_does_not_sag_between_its_keys(collider):
    seated = gliding(collider.body, 0.2, 0)
    np.testing.assert_allclose(clean(collider, keyed_at_both_ends(seated)).hips, seated.hips, atol=1e-3)


def test_between_near_keys_a_slow_foot_does_not_pull_the_hips_down_nor_does_a_body_hover(collider):
    body, rise = collider.body, 0.05 * np.sin(np.linspace(0, np.pi, FRAMES))
    standing, ankles = gliding(body, -0.03, 0), np.tile(body.tips[body.ankles], (FRAMES, 1, 1))
    ankles[:, 0, 1] += rise
    poised = place_ankles(body, standing, ankles)
    cleaned = clean(collider, keyed_at_both_ends(poised, all_planted(body)))
    np.testing.assert_allclose(cleaned.hips, poised.hips, atol=0.01)

    hovering = poised[np.zeros(FRAMES, int)].translate(rise[:, None] * [0, 1, 0])
    cleaned = clean(collider, keyed_at_both_ends(hovering, all_planted(body)))
    assert collider.clearances(cleaned).min(axis=1).max() < 0.01


@pytest.mark.parametrize(("keys", "comes_down"), [([0], True), ([0, FRAMES - 1], False)])
def test_a_foot_that_is_keyed_above_the_others_comes_down_unless_two_keys_hold_it(collider, keys, comes_down):
    body = collider.body
    standing = gliding(body, -0.02, 0)
    ankles = np.tile(body.tips[body.ankles], (FRAMES, 1, 1))
    ankles[:, 0, 1] += 0.06
    is_keyed = np.isin(range(FRAMES), keys)
    poses = np.tile(is_keyed[:, None], len(body))
    sample = Sample(place_ankles(body, standing, ankles), FPS, poses, is_keyed, all_planted(body))
    height = collider.clearances(clean(collider, sample))[8, 0]
    assert height < 0.01 if comes_down else height > 0.03


@pytest.mark.parametrize(("frames", "keys", "stays"), [(61, [0, 60], True), (31, [0, 30], False), (61, [0, 1], False)])
def test_a_foot_that_moves_beside_a_key_is_let_go_only_if_the_keys_say_so(collider, frames, keys, stays):
    legs = len(collider.body.legs)
    motion = gliding(collider.body, 0, 0)[np.zeros(frames, int)].translate(np.arange(frames)[:, None] * [0, 0, 0.02])
    planted = np.tile(np.arange(frames - 1)[:, None] != 15, legs)
    is_keyed = np.tile(np.isin(range(frames), keys)[:, None], legs)
    assert (release_keyed_feet(collider, motion, planted, is_keyed, FPS)[:2] == stays).all()


@pytest.mark.parametrize("prompt", ["walks", "runs"])
def test_a_gait_keeps_the_knees_that_the_model_gave_it(model, rigs, monkeypatch, prompt):
    made, collider = [], Collider.of_rig(understand(rigs["person"]))
    monkeypatch.setattr(synthesis, "clean", lambda collider, sample: made.append(sample) or clean(collider, sample))
    rigmate.generate(model, rigs["person"], prompt, seconds=3, seed=0)
    body, cleaned = collider.body, clean(collider, made[-1])
    before, after = (
        2 * np.arcsin(measure_bends(body, length(each.tips[:, body.ankles] - sockets_of(body, each))))
        for each in (made[-1].motion, cleaned)
    )
    assert abs(np.degrees(after - before)[collider.clearances(cleaned) < 0.02].mean()) < 3


def test_keys_of_a_foot_that_leaves_do_not_move_its_stance_off_the_floor(bodies):
    body = bodies["person"]
    collider, standing = Collider.of_body(body), gliding(body, -0.08, 0)
    ankles = np.tile(body.tips[body.ankles], (FRAMES, 1, 1))
    ankles[31:, 0, 1] += 0.012
    is_keyed = np.arange(FRAMES) >= 30
    sample = Sample(place_ankles(body, standing, ankles), FPS, np.tile(is_keyed[:, None], len(body)), is_keyed)
    planted = plant_feet(collider, sample, np.ones((FRAMES - 1, 2), bool))
    assert np.abs(collider.clearances(planted)[:30]).max() < 0.003


def test_a_foot_that_rocks_as_it_comes_down_does_not_slip(rigs):
    collider = Collider.of_rig(understand(rigs["person"]))
    body, sides = collider.body, (-1.0) ** np.arange(FRAMES)
    turns = np.tile(np.eye(3), (FRAMES, len(body), 1, 1))
    turns[:, body.legs[0].foot] = from_vectors(np.outer(0.3 + 0.3 * sides, [1, 0, 0]))[:, None]
    ankles = np.tile(body.tips[body.ankles], (FRAMES, 1, 1))
    ankles[:, 0, 1] += 0.06 * (sides > 0)
    motion = place_ankles(body, gliding(body, -0.08, 0, turns), ankles)
    planted = plant_feet(collider, unkeyed(motion, FPS), np.ones((FRAMES - 1, 2), bool))
    assert length(collider.slides(planted)[..., [0, 2]]).max() * FPS < 0.05
