"""Keyed feet at the edge of a stair."""

import numpy as np
import pytest

from rigmate.anatomy.leg_ik import place_ankles
from rigmate.anatomy.understand import understand
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import UP
from rigmate.core.rotations import from_vectors
from rigmate.directing.foot_grounding import clear_feet, settle_feet
from rigmate.directing.foot_jolts import ease_feet
from rigmate.directing.footholds import choose_footholds, outline_foot
from rigmate.directing.ground import fit_to_ground
from rigmate.directing.levelling import level_poses
from rigmate.directing.terrain import Surface, Terrain

FPS, FRAMES = 30, 31
DOWN = np.ones((FRAMES, 2), bool)


@pytest.fixture
def collider(rigs):
    return Collider.of_rig(understand(rigs["person"]))


def stand(collider, pitches=0.0, crouch=0.1):
    """On a level floor, with the feet rolled forward by `pitches`."""
    body = collider.body
    turns = np.tile(np.eye(3), (FRAMES, len(body), 1, 1))
    for leg in body.legs:
        turns[:, leg.foot] = from_vectors(np.outer(pitches, [1, 0, 0]))[:, None]
    motion = body.forward_kinematics(turns, np.tile(body.tips[0] - crouch * UP, (FRAMES, 1)))
    return place_ankles(body, motion, motion.tips[:, body.ankles] - collider.clearances(motion)[..., None] * UP)


def step(motion, edge, rise):
    profile = (-9, 0), (edge, 0), (edge + 1e-6, rise), (9, rise)
    vertices = np.array([(x, y, z) for z, y in profile for x in (-9, 9)])
    return Surface.of(Terrain.of(vertices, np.arange(6)[:, None] + [0, 1, 2]), np.zeros(FRAMES), motion.hips, FPS)


def measure_gaps(collider, motion, surface):
    sole = collider.soles[0]
    points = collider.points(motion)[:, sole]
    return (points[..., 1] - collider.heights[sole] - surface.under(points)[0]).min(axis=1)


def behind_the_ball(collider):
    return collider.body.tips[collider.body.ankles[0], 2] + 0.04


def keyed_at(frame, rise=0.0):
    keyed = np.full((FRAMES, 2), np.nan)
    keyed[frame] = rise
    return keyed


def test_toes_that_hang_below_their_stair_are_not_levelled_into_the_floor(collider):
    poses = stand(collider, 0.6)
    poses = poses.translate((collider.body.tips - poses.tips[0])[collider.body.ankles[0], 1] * UP)
    surface = step(poses, behind_the_ball(collider), -0.2)
    assert collider.clearances(level_poses(collider, poses, np.arange(FRAMES), DOWN, surface, FPS)).min() > -0.005


def test_a_keyed_foot_does_not_roll_onto_toes_that_are_in_the_air(collider):
    level = stand(collider, np.linspace(0, 0.7, FRAMES))
    surface = step(level, behind_the_ball(collider), -0.2)
    placed = fit_to_ground(collider, level, DOWN, keyed_at(0), surface, FPS)
    assert np.abs(measure_gaps(collider, placed, surface)).max() < 0.03


def test_a_key_tells_which_stair_bears_its_foot(collider):
    level = stand(collider)
    outlines = [outline_foot(collider, level, leg) for leg in range(2)]
    surface = step(level, outlines[0][0, :, 2].min() + 0.005, -0.2)
    holds = choose_footholds(level, outlines, DOWN, keyed_at(0, -0.2), surface)
    assert holds[0][0].move[1] == pytest.approx(-0.2)


@pytest.mark.parametrize("keys", [[], [0]])
def test_the_body_rises_where_a_leg_cannot_fold_out_of_a_stair(rigs, keys):
    collider, down = Collider.of_rig(understand(rigs["dog"])), np.ones((FRAMES, 4), bool)
    motion = stand(collider, crouch=0.4)
    surface, is_keyed = step(motion, -2, 0.2), down & np.isin(range(FRAMES), keys)[:, None]
    eased = ease_feet(collider, motion, motion, down, is_keyed, surface, FPS)
    cleared = clear_feet(collider, eased, down, is_keyed, surface, FPS)
    np.testing.assert_allclose(cleared.hips[keys], motion.hips[keys])
    assert measure_gaps(collider, cleared, surface)[12:].min() > -0.005


@pytest.mark.parametrize(
    ("is_down", "speed", "keys", "comes_down"),
    [(True, 0, [0], True), (False, 0.3, [], True), (False, 0, [], False), (True, 0, [0, FRAMES - 1], False)],
)
def test_a_still_foot_hovers_only_if_a_standing_body_or_two_keys_hold_it_up(collider, is_down, speed, keys, comes_down):
    body, level = collider.body, stand(collider)
    moved = level.translate(np.outer(np.linspace(-0.5, 0.5, FRAMES), [0, 0, speed]))
    motion = place_ankles(body, moved, level.tips[:, body.ankles] + [[0, 0.08, 0], [0, 0, 0]])
    is_keyed, surface = DOWN & np.isin(range(FRAMES), keys)[:, None], step(motion, 5, 0.2)
    settled = settle_feet(collider, motion, DOWN & [is_down, True], is_keyed, surface, FPS)
    assert measure_gaps(collider, settled, surface)[15] == pytest.approx(0.01 if comes_down else 0.08, abs=0.005)
    np.testing.assert_allclose(settled.tips[keys], motion.tips[keys], atol=1e-4)


def test_the_hips_come_down_to_a_planted_foot_that_a_key_has_lifted_out_of_reach(collider):
    motion = stand(collider, crouch=0).translate(0.05 * UP)
    surface = step(motion, 5, 0.2)
    assert measure_gaps(collider, settle_feet(collider, motion, DOWN, ~DOWN, surface, FPS), surface).max() < 0.02
