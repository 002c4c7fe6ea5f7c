"""`generate_from_video` with the shipped weights, on cutouts of a rendered figure. Cutting out is tested apart."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import unit
from rigmate.core.errors import InputError
from rigmate.core.rasteriser import rasterise
from rigmate.core.video import CUTOUT_SIZE, Cutouts
from rigmate.formats import read_rig
from rigmate.formats.video import probe_video
from rigmate.models import features
from rigmate.models.video.patches import Patches, load_image_encoder
from rigmate.models.video.skin import Camera, Skin, find_square
from rigmate.tasks import video as task

FPS = 10


@pytest.fixture(scope="module")
def skin(rigs, capsules):
    return Skin.of(understand(rigs["person"]), rigs["person"], capsules(rigs["person"]))


def cut_out(skin, clip, yaw):
    motion = features.decode(skin.body, clip)[:: features.FPS // FPS]
    camera, count = Camera.orbit(skin.body.tips[0], 100, yaw, 0.1), len(motion)
    pictures, masks = (
        np.zeros((count, CUTOUT_SIZE, CUTOUT_SIZE, 3), np.uint8),
        np.zeros((count, CUTOUT_SIZE, CUTOUT_SIZE), bool),
    )
    squares = np.zeros((count, 3))
    for frame in range(count):
        middle, side = find_square(seen := camera.project(skin.pose(motion, frame)))
        fragments = rasterise(((seen - middle) / side + 0.5) * CUTOUT_SIZE, skin.triangles, CUTOUT_SIZE)
        a, b, c = seen[fragments.corners.T]
        colours = fragments.interpolate(skin.colours) * (0.4 + 0.6 * np.abs(unit(np.cross(b - a, c - a))[:, 2:]))
        masks[frame], squares[frame] = fragments.mask, [*middle[:2], side]
        pictures[frame, fragments.mask] = (255 * colours).clip(0, 255)
    frames = np.arange(count)
    return Cutouts(
        (count - 1) / FPS,
        frames / FPS,
        frames + 1,
        pictures,
        masks,
        squares,
        np.zeros((count, 2)),
        frames < 0,
        "person",
    )


@pytest.fixture
def follow(model, counting_video, monkeypatch):
    def generate(cutouts, skeleton, speed=1.0, **options):
        monkeypatch.setattr(task, "cut_out", lambda *_: cutouts)
        video = rigmate.Video(counting_video(frames=len(cutouts), fps=FPS), speed=speed)
        return rigmate.generate_from_video(model, skeleton, video, seed=0, **options)

    return generate


@pytest.fixture(scope="module")
def stride(skin, actor):
    return cut_out(skin, actor.walk(46), np.pi / 2)


@pytest.fixture(scope="module")
def mannequin(shared, actor):
    """A held-out character: its skin, and its actor."""
    rig = read_rig(shared / "corpus" / "gdquest_mannequin" / "mannequiny.glb")
    skin = Skin.of(understand(rig.skeleton), rig.skeleton, rig.mesh())
    return skin, type(actor)(skin.body)


@pytest.fixture(scope="module")
def walk(mannequin):
    return cut_out(mannequin[0], mannequin[1].walk(46), 1.3)


@pytest.mark.parametrize(("side", "raised", "lowered"), [(1, "arm3.L", "arm3.R"), (-1, "arm3.R", "arm3.L")])
def test_the_arm_that_waves_in_the_video_waves(follow, mannequin, rigs, capsules, side, raised, lowered):
    rig, (skin, actor) = rigs["person"], mannequin
    take = follow(cut_out(skin, actor.wave(side)[:31], 0.2), rig, mesh=capsules(rig) if side > 0 else None)
    heights = dict(zip(rig.names, take.motion.positions[-1, :, 1], strict=True))
    assert heights[raised] > 1.5 and heights[lowered] < 1.1
    assert take.video_range == pytest.approx((0, 1)) and len(take.motion) == 31


def test_a_walk_travels_by_its_feet_in_the_videos_rhythm(follow, walk, mannequin, rigs):
    rig, (skin, actor) = rigs["person"], mannequin
    take = follow(walk, rig)
    positions, true = take.motion.positions, features.decode_tips(skin.body, actor.walk(46))
    gaps = positions[:, rig.names.index("leg2.L"), 2] - positions[:, rig.names.index("leg2.R"), 2]
    left, right = (skin.body.bones_of(Part.LEG, side)[-1] for side in (1, -1))
    assert np.corrcoef(gaps, true[:, left, 2] - true[:, right, 2])[0, 1] > 0.9
    assert 1.0 < positions[-1, 0, 2] - positions[0, 0, 2] < 2.6 and not take.warnings


def test_a_loop_in_place_is_a_lap_of_the_range(follow, walk, rigs):
    take = follow(walk, rigs["person"], loop=True, in_place=True)
    assert np.ptp(take.video_range) == pytest.approx(1, abs=0.15) == take.motion.seconds
    np.testing.assert_allclose(take.motion.positions[0], take.motion.positions[-1], atol=1e-3)


def test_a_loop_goes_straight_ahead_and_keeps_time_with_the_footage(follow, walk, rigs):
    whole, lap = (follow(walk, rigs["person"], loop=loop) for loop in (False, True))
    x, _, z = lap.motion.positions[-1, 0] - lap.motion.positions[0, 0]
    assert abs(x) < 0.01 < z
    ours, theirs = (np.array([pdist(pose) for pose in take.motion.positions]) for take in (lap, whole))
    misses = [np.abs(theirs[start : start + len(ours)] - ours).mean() for start in range(len(theirs) - len(ours) + 1)]
    assert np.argmin(misses) == round(30 * lap.video_range[0])


def test_keys_are_met_at_another_speed_and_frame_rate(follow, stride, rigs):
    rig = rigs["person"]
    key = rigmate.Key(9, np.tile([0.0, 0, 0, 1], (len(rig), 1)), rig.positions + np.array([0.5, 0, 1]))
    take = follow(stride, rig, speed=2.0, fps=24, keys=[key], prompt="walks")
    assert len(take.motion) == 19
    np.testing.assert_allclose(take.motion.positions[9], key.positions, atol=1e-6)


@pytest.mark.parametrize("name", ["dog", "eel"])
def test_a_person_drives_another_build(follow, stride, rigs, name):
    take = follow(stride, rigs[name])
    assert np.isfinite(take.motion.positions).all() and np.ptp(take.motion.rotations, axis=0).max() > 0.01
    assert any("no steps" in warning for warning in take.warnings) == (name == "eel")


def test_a_blot_gets_a_warning_that_names_its_frames(follow, walk, rigs):
    masks, pictures = walk.masks.copy(), walk.pictures.copy()
    masks[4:9] = np.hypot(*(np.indices(masks.shape[1:]) - 112)) < 100
    pictures[4:9] = np.random.default_rng(0).integers(256, size=pictures[4:9].shape)
    take = follow(replace(walk, masks=masks, pictures=pictures), rigs["person"])
    assert [warning for warning in take.warnings if "hard to read in frames 5 to 9" in warning]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"triangles": np.array([[0, 1, 10**6]])}, "corner"),
        ({"colours": np.zeros((3, 3))}, "needs a place, a colour"),
        ({"triangles": np.zeros((0, 3), int)}, "from 1 to"),
    ],
)
def test_a_faulty_mesh_is_refused_before_any_work(model, rigs, capsules, counting_video, change, message):
    mesh = replace(capsules(rigs["person"]), **change)
    with pytest.raises(InputError, match=message):
        rigmate.generate_from_video(model, rigs["person"], rigmate.Video(counting_video()), mesh=mesh)


def test_the_skin_moves_on_the_body_as_the_mesh_does_on_the_rig(rigs, capsules, skin, actor):
    rig, motion = rigs["person"], features.decode(actor.body, actor.wave()[30:32])
    binding = understand(rig)
    true = binding.to_body_space(capsules(rig).pose(rig, binding.to_rig(motion, 30), 0))
    assert np.linalg.norm(skin.pose(motion)[:, None] - true, axis=-1).min(axis=1).max() < 0.01


@pytest.mark.slow
def test_with_every_patch_the_encoder_agrees_with_transformers():
    from transformers import AutoModel

    from rigmate.network.dinov2 import DEVIATION, MEAN

    pictures = torch.randint(256, (1, CUTOUT_SIZE, CUTOUT_SIZE, 3), generator=torch.Generator().manual_seed(0))
    encoder, patches = load_image_encoder(torch.device("cpu")), Patches.cut(pictures, pictures[..., 0] >= 0)
    (ours,) = encoder.encode(patches.pixels, patches.places, encoder.merge()).float()
    pixels = ((pictures / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)).permute(0, 3, 1, 2)
    theirs = AutoModel.from_pretrained("facebook/dinov2-small")(pixels).last_hidden_state[0]
    assert torch.cosine_similarity(ours, theirs).mean() > 0.995


def test_a_slower_take_uses_the_frames_of_fast_footage(counting_video):
    path = counting_video(frames=25, fps=120)
    assert [probe_video(rigmate.Video(path, speed=speed)).frames for speed in (1, 0.25)] == [7, 25]
