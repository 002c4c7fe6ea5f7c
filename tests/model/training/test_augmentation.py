import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.anatomy.body import Part, Plan
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import length
from rigmate.models import features
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.library.editing import graft
from rigmate.retargeting.direct import retarget_features
from rigmate.training.augment.key_masks import draw_key_masks, keyed_ends
from rigmate.training.augment.motion import restyle, splice, splice_ending, weave
from rigmate.training.augment.roughening import make_example
from rigmate.training.augment.skeleton import make_legless, reshape_body
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.clips import clearance, prepare_keyframed
from rigmate.training.data.synthetic import RECIPES, derive_missing_actions


@pytest.mark.parametrize("seed", range(5))
def test_a_reposed_walk_stays_on_the_floor(treadmill, seed):
    body, motion = treadmill
    other = reshape_body(body, np.random.default_rng(seed))
    reposed = features.decode(other, retarget_features(features.encode(body, motion), body, other))
    assert np.abs(other.tips[-1] - body.tips[-1]).max() > 0.01
    np.testing.assert_allclose(clearance(other, reposed), clearance(body, motion), atol=0.03)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(rig=st.sampled_from(["person", "dog", "beetle", "eel", "torso"]), seed=st.integers(0, 10**6))
def test_an_invented_body_is_well_formed(rigs, rig, seed):
    source, rng = understand(rigs["person" if rig == "torso" else rig]).body, np.random.default_rng(seed)
    body = make_legless(source, rng) if rig == "torso" else reshape_body(source, rng)
    assert [bone for chain in body.chains for bone in chain.bones] == list(range(len(body)))
    assert (body.parents < np.arange(len(body))).all()
    assert len(body.legs) == len(source.legs) or body.plan == Plan.LEGLESS
    for chain in body.chains:
        np.testing.assert_allclose(body.heads[list(chain.bones[1:])], body.tips[list(chain.bones[:-1])], atol=1e-9)
    assert np.isfinite(retarget_features(np.zeros((3, len(source), features.CHANNELS)), source, body)).all()


def test_joints_are_removed_added_and_pooled(rigs):
    dog, rng = understand(rigs["dog"]).body, np.random.default_rng(0)
    tails = {len(reshape_body(dog, rng).bones_of(dog.chains[4].part)) for _ in range(60)}
    assert tails == {0, 2, 3, 4}


@pytest.fixture(scope="module")
def borrowed(treadmill):
    body, motion = treadmill
    encoded, ends = prepare_keyframed(body, motion, Catalogue().actions["walk"])
    walk = Clip(body, PackedMotion.of(body, encoded), "walk", beyond_ends=ends)
    return {clip.action: clip for clip in (walk, *derive_missing_actions([walk]))}


def sliding(clip):
    tips = features.decode(clip.body, clip.features).tips
    planted = features.contacts(clip.body, clip.features) > 0.5
    return length(np.diff(tips, axis=0))[planted[1:] & planted[:-1]].mean()


@pytest.mark.parametrize("action", ["walk backward", "turn"])
def test_a_variant_keeps_its_feet_planted(borrowed, action):
    assert sliding(borrowed[action]) < sliding(borrowed["walk"]) + 0.002


def test_variants_go_where_their_names_say(borrowed):
    back, left = (features.Trajectory.of(borrowed[name].features) for name in ("walk backward", "turn"))
    assert back.ground[-1, 2] < -1
    assert left.ground[-1, 0] > 0.2 and left.heading[-1] > 0.4
    assert {
        name for action, (sources, _) in RECIPES.items() for name in (action, *sources)
    } <= Catalogue().actions.keys()


def test_every_kind_of_key_is_trained(rigs):
    body, rng = understand(rigs["dog"]).body, np.random.default_rng(0)
    masks = [draw_key_masks(body, 60, rng) for _ in range(300)]
    assert any(path.any() and not poses.any() for poses, path in masks)
    assert any(poses[30].any() and not poses[30].all() for poses, _ in masks)
    assert any(poses[[0, -1]].all() and not path.any() for poses, path in masks)


def test_a_spliced_window_opens_in_one_action_and_ends_in_the_other():
    before, after = np.zeros((60, 3, 10)), np.ones((60, 3, 10)) * np.linspace(1, 2, 60)[:, None, None]
    window = splice(before, after, 12, np.random.default_rng(0))[:, 1, 0]
    assert not window[:12].any() and 0 <= np.diff(window).min() < np.diff(window).max() < 0.2
    np.testing.assert_allclose(window[36:], after[24:48, 1, 0])


def test_a_weaving_walk_turns_and_keeps_its_feet_planted(borrowed):
    walk = borrowed["walk"]
    woven = walk.with_features(weave(walk.features.astype(float), walk.body, np.random.default_rng(2)))
    assert np.ptp(features.Trajectory.of(woven.features).heading) > 0.2
    assert sliding(woven) < sliding(walk) + 0.002


def test_a_window_can_close_in_another_action():
    window, other = (np.full((60, 3, features.CHANNELS), value) for value in (1.0, -1.0))
    window[:, 1, 0] = np.arange(60)
    closed = splice_ending(window, other, 5, np.random.default_rng(0))
    np.testing.assert_allclose(closed[:30], window[:30])
    np.testing.assert_allclose(closed[-5:], other[-5:])


def test_only_keys_at_the_very_ends_count_as_ends():
    def ends(*frames):
        keyed = np.isin(range(10), frames)
        return keyed_ends(np.tile(keyed[:, None], 3), keyed)

    assert [ends(0, 1), ends(0, 8, 9), ends(0, 5, 9), ends()] == [(2, 0), (1, 2), (0, 0), (0, 0)]


def test_new_arms_leave_the_legs_as_they_were(treadmill):
    body, motion = treadmill
    walk = features.encode(body, motion)
    is_arm = np.isin(range(len(body)), [bone for c in body.chains if c.part == Part.ARM for bone in c.bones])
    is_leg = np.isin(range(len(body)), [bone for leg in body.legs for bone in (*leg.upper, *leg.foot)])
    posing = restyle(0 * walk, body, np.random.default_rng(0))
    both = graft(walk, posing, body, is_arm[None])
    assert not posing[:, is_leg].any()
    np.testing.assert_array_equal(both[:, is_leg], walk[:, is_leg])
    assert np.abs(both - walk)[:, is_arm].max() > 0.1


@pytest.mark.parametrize("name", ["person", "eel"])
def test_an_example_is_near_its_window_but_no_copy_and_keeps_clear_of_keys(actors, name):
    actor, rng = actors[name], np.random.default_rng(0)
    window, other, poses = actor.sway(60), actor.sway(60, seed=1), np.zeros((60, len(actor.body)), bool)
    poses[30], before = True, window.copy()
    example = make_example(window, other, actor.body, poses, rng)
    assert 0.01 < np.abs(example.features - window).mean() < np.abs(other - window).mean()
    assert example.mask.any() and not example.mask[25:36].any()
    np.testing.assert_array_equal(window, before)
