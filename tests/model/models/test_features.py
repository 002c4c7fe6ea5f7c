import numpy as np
import pytest
import torch

from rigmate.anatomy.body import MIRROR
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import about_y, from_vectors
from rigmate.models import features
from rigmate.models.builtin import spline
from rigmate.models.sampling.conditioning import Example, KeyCondition

FRAMES = 48


@pytest.fixture(scope="module", params=["person", "dog", "eel"])
def body(request, rigs):
    return understand(rigs[request.param]).body


def swaying_along_a_curve(body):
    rng, time = np.random.default_rng(0), np.arange(FRAMES) / features.FPS
    sway = rng.normal(0, 0.2, (len(body), 3)) * np.sin(5 * time)[:, None, None]
    hips = body.tips[0] + np.stack([time**2, 0.1 * np.sin(4 * time), time], axis=1)
    return body.forward_kinematics(about_y(time**2)[:, None] @ from_vectors(sway), hips)


def test_decoding_gives_the_motion_back_up_to_its_starting_heading(body):
    motion = swaying_along_a_curve(body)
    decoded = features.decode(body, features.encode(body, motion))
    turn = motion.rotations[0, 0] @ decoded.rotations[0, 0].T
    assert turn[1, 1] == pytest.approx(1)
    np.testing.assert_allclose(decoded.tips @ turn.T, motion.tips, atol=1e-6)


def test_features_ignore_place_and_facing(body):
    motion, turn = swaying_along_a_curve(body), about_y(2.9)
    elsewhere = body.forward_kinematics(turn @ motion.rotations, motion.hips @ turn.T + [5, 0, -7])
    np.testing.assert_allclose(features.encode(body, elsewhere), features.encode(body, motion), atol=1e-6)


def test_mirrored_features_decode_to_the_mirror_image(body):
    encoded = features.encode(body, swaying_along_a_curve(body))
    mirrored = features.decode(body.mirror(), features.mirror(encoded))
    np.testing.assert_allclose(mirrored.tips * MIRROR, features.decode(body, encoded).tips, atol=1e-6)


def test_a_somersault_does_not_spin_the_heading(body):
    flip = from_vectors(np.linspace(0, 2 * np.pi, FRAMES)[:, None, None] * np.tile([1, 0, 0.02], (len(body), 1)))
    encoded = features.encode(body, body.forward_kinematics(flip, np.tile(body.tips[0], (FRAMES, 1))))
    assert np.abs(features.Trajectory.of(encoded).heading).max() < 0.2


def test_the_spline_holds_a_fast_gait():
    wave = torch.sin(torch.arange(FRAMES) / features.FPS * 2 * torch.pi * 3).view(1, -1, 1, 1)
    assert (spline.to_frames(spline.to_tokens(wave)) - wave).square().mean().sqrt() < 0.02


def test_keys_reveal_the_keyed_poses_and_places_and_nothing_between(body):
    encoded = features.encode(body, swaying_along_a_curve(body))
    keyed = np.isin(np.arange(FRAMES), [0, 20, FRAMES - 1])
    poses = np.tile(keyed[:, None], len(body))
    guide = KeyCondition.from_features(encoded, poses, keyed).guide
    np.testing.assert_allclose(*(features.decode_poses(body, each).tips[keyed] for each in (guide, encoded)), atol=1e-6)
    for field in ("ground", "heading"):
        paths = (getattr(features.Trajectory.of(each), field)[keyed] for each in (guide, encoded))
        np.testing.assert_allclose(*paths, atol=1e-6)

    encoded[~keyed, 1:] = 99
    np.testing.assert_array_equal(KeyCondition.from_features(encoded, poses, keyed).guide, guide)


def test_the_guide_leaves_a_run_of_keys_at_its_speed_and_the_leeway_opens_from_there(body):
    encoded = features.encode(body, swaying_along_a_curve(body))
    keyed = (np.arange(FRAMES) < 10) | (np.arange(FRAMES) == 40)
    keys = KeyCondition.from_features(encoded, np.tile(keyed[:, None], len(body)), keyed)
    before, after = np.diff(keys.guide[8:11, 1:], axis=0)
    assert np.abs(after - before).mean() < 0.3 * np.abs((encoded[40, 1:] - encoded[9, 1:]) / 31 - before).mean()
    assert (np.diff(keys.leeway[9:24, 1, 0]) > 0).all() and keys.leeway[40, 1, 0] < 0.1
    np.testing.assert_allclose(keys.features_of(keys.residual_of(encoded)), encoded, atol=1e-12)


def test_with_an_example_keys_still_reveal_nothing_between(body):
    encoded, rng = features.encode(body, swaying_along_a_curve(body)), np.random.default_rng(0)
    poses, path = rng.random(encoded.shape[:2]) < 0.1, np.zeros(FRAMES, bool)
    example = Example(rng.normal(size=encoded.shape), rng.random(poses.shape) < 0.5, 0.3)
    keys = KeyCondition.from_features(encoded, poses, path, example)
    np.testing.assert_array_equal(keys.guided, example.mask & ~poses)
    for mask, shown in ((poses, encoded), (keys.guided, example.features)):
        np.testing.assert_allclose(keys.guide[mask][:, features.ROTATION], shown[mask][:, features.ROTATION])
    np.testing.assert_allclose(keys.leeway[keys.guided].max(), 0.3)

    encoded[~poses] = encoded[:, 0, features.PATH] = encoded[..., features.CONTACT] = 99
    example.features[~example.mask] = 99
    again = KeyCondition.from_features(encoded, poses, path, example)
    np.testing.assert_array_equal([again.guide, again.leeway], [keys.guide, keys.leeway])


def test_a_keyed_path_overrules_an_examples(body):
    encoded = features.encode(body, swaying_along_a_curve(body))
    poses, path = np.zeros(encoded.shape[:2], bool), np.ones(FRAMES, bool)
    keys = KeyCondition.from_features(encoded, poses, path, Example(0 * encoded, ~poses, 0.3))
    np.testing.assert_allclose(keys.guide[:, 0, features.PATH], encoded[:, 0, features.PATH], atol=1e-6)
