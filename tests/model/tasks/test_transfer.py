"""Moving a clip from one rig to another."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import rigmate
from rigmate import Mix, Motion, Source
from rigmate.anatomy.local_poses import to_local, to_world
from rigmate.anatomy.understand import understand
from rigmate.cleanup import loops
from rigmate.cleanup.collider import Collider
from rigmate.core.errors import InputError
from rigmate.core.rotations import about_y, from_quaternions, from_vectors, to_quaternions
from rigmate.retargeting.source_clip import trim_contacts


@pytest.fixture(scope="module")
def source(rigs, walk):
    return Source(rigs["person"], walk)


def on_body(skeleton, motion):
    return understand(skeleton).to_body(motion)


def posed(skeleton, rotations, hips):
    """From its body's."""
    binding = understand(skeleton)
    return Source(skeleton, binding.to_rig(binding.body.forward_kinematics(rotations, hips), 30))


def with_turn(source, name, vectors):
    """That joint turns so against its parent."""
    binding, motion = understand(source.skeleton), source.motion
    turns, offsets = to_local(binding.links, from_quaternions(motion.rotations), motion.positions)
    turns[:, source.skeleton.names.index(name)] = from_vectors(vectors)
    return Source(source.skeleton, to_world(binding, turns, offsets, motion.fps))


def own_turns(skeleton, motion, name):
    joint, rotations = skeleton.names.index(name), from_quaternions(motion.rotations)
    return rotations[:, skeleton.parents[joint]].swapaxes(1, 2) @ rotations[:, joint]


def with_jaw(skeleton, altered):
    return altered(
        skeleton,
        names=[*skeleton.names, "jaw"],
        parents=[*skeleton.parents, skeleton.names.index("spine4")],
        positions=[*skeleton.positions, (0, 1.62, 0.03)],
        tips=[*skeleton.tips, (0, 1.6, 0.1)],
        weights=None,
        can_translate=None,
    )


@pytest.mark.parametrize("method", ["direct", "parts"])
@pytest.mark.parametrize("name", ["long-backed person", "dog", "beetle"])
def test_a_walk_stays_a_walk_with_planted_feet(rigs, source, sliding_joints, name, method):
    take, binding = rigmate.transfer(source, rigs[name], method=method), understand(rigs[name])
    given, made = on_body(source.skeleton, source.motion), binding.to_body(take.motion)
    assert (take.model, len(take.motion)) == (method, len(source.motion))
    assert 0.8 < (made.hips[-1, 2] - made.hips[0, 2]) / (given.hips[-1, 2] - given.hips[0, 2]) < 1.5
    assert np.ptp((made.tips - made.hips[:, None])[:, binding.body.ankles, 2], axis=0).min() > 0.6
    stillest = np.linalg.norm(Collider.of_rig(binding).slides(made), axis=-1).min(axis=1)
    assert np.percentile(stillest, 90) * 30 < 0.1
    assert made.tips[..., 1].min() > -0.03
    assert sliding_joints(rigs[name], take.motion) <= {"spine0"}


def test_a_persons_walk_makes_a_dog_trot(rigs, source):
    body = understand(rigs["dog"]).body
    made = on_body(rigs["dog"], rigmate.transfer(source, rigs["dog"], method="direct").motion)
    reach = {
        (c.side, c.rank): (made.tips[:, c.bones[-1]] - made.hips)[:, 2] for c in body.chains if c.part.name == "LEG"
    }
    assert np.corrcoef(reach[1, 0], reach[-1, 1])[0, 1] > 0.9 > -0.5 > np.corrcoef(reach[1, 0], reach[1, 1])[0, 1]


def test_a_person_who_falls_backwards_lays_a_dog_on_its_side(rigs):
    shares, bones = np.minimum(np.arange(40) / 25, 1), len(understand(rigs["person"]).body)
    tilt = from_vectors(np.outer(-np.pi / 2 * shares, [1, 0, 0]))
    fall = posed(rigs["person"], np.repeat(tilt[:, None], bones, 1), tilt[:, :, 1] * [1, 0.88, 1] + [0, 0.12, 0])
    made = on_body(rigs["dog"], rigmate.transfer(fall, rigs["dog"], method="direct").motion)
    assert abs(made.rotations[-1, 0, 1, 0]) > 0.9
    assert made.hips[-1, 1] < 0.4 < 0.8 < made.hips[0, 1]


@settings(max_examples=4, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.floats(0.01, 100), st.sampled_from([0, 1, 2, 3]))
def test_a_copy_of_the_rig_gets_the_very_same_clip_whatever_its_size_and_facing(source, altered, scale, quarters):
    rig, turn = source.skeleton, about_y(quarters * np.pi / 2)
    copy = altered(rig, positions=scale * rig.positions @ turn.T, tips=scale * rig.tips @ turn.T)
    stretched = source.motion.positions + np.outer(np.arange(len(rig)) % 3, [0.01, 0, 0.02])
    take = rigmate.transfer(Source(rig, Motion(30, source.motion.rotations, stretched)), copy)
    np.testing.assert_allclose(take.motion.positions / scale, stretched @ turn.T, atol=1e-6)


def test_a_cycle_in_place_stays_a_cycle_in_place(rigs, source):
    binding = understand(source.skeleton)
    lap = loops.make_loop_in_place(loops.close_seam(binding.body, binding.to_body(source.motion)[10:46]))
    motion = rigmate.transfer(Source(source.skeleton, binding.to_rig(lap, 30)), rigs["dog"], method="direct").motion
    np.testing.assert_allclose(motion.positions[-1], motion.positions[0], atol=2e-3)
    assert rigmate.phases(Source(rigs["dog"], motion)) == [rigmate.Phase(0, 0)]
    assert np.ptp(motion.positions[:, rigs["dog"].names.index("hind3.L"), 2]) > 0.2


@pytest.mark.parametrize(("frames", "fps"), [(2, 30), (3, 1), (9, 240)])
@pytest.mark.parametrize("name", ["dog", "eel", "lamp"])
def test_any_length_and_rate_on_any_body(rigs, source, frames, fps, name):
    short = Source(source.skeleton, Motion(fps, source.motion.rotations[:frames], source.motion.positions[:frames]))
    take = rigmate.transfer(short, rigs[name])
    assert (len(take.motion), take.motion.fps) == (frames, fps)
    assert np.isfinite(take.motion.positions).all()
    assert any("no steps" in warning for warning in take.warnings) == (name != "dog")


def test_auto_keeps_direct_between_similar_bodies(rigs, source):
    assert rigmate.transfer(source, rigs["long-backed person"]).model == "direct"


def test_a_jaw_follows_its_namesake_and_is_told_to_be_animated(rigs, walk, altered):
    theirs, ours = with_jaw(rigs["person"], altered), with_jaw(rigs["person in a cape"], altered)
    binding, opening = understand(theirs), np.outer(np.linspace(0, 0.5, 10), [1, 0, 0])
    still = Source(theirs, binding.to_rig(on_body(rigs["person"], walk)[:10], 30))
    take = rigmate.transfer(with_turn(still, "jaw", opening), ours, method="direct")
    np.testing.assert_allclose(own_turns(ours, take.motion, "jaw"), from_vectors(opening), atol=1e-6)
    assert take.understanding.joints[-1].animated


def test_mixing_takes_only_the_chosen_parts_from_the_second_clip(rigs, source):
    dog, sway = rigs["dog"], np.outer(0.6 * np.sin(np.linspace(0, 2 * np.pi, 16)), [0, 1, 0])
    standing = Source(dog, Motion(30, to_quaternions(np.tile(np.eye(3), (16, len(dog), 1, 1))), [dog.positions] * 16))
    plain = rigmate.transfer(source, dog, method="direct").motion
    mixed = rigmate.transfer(source, dog, method="direct", mix=Mix(with_turn(standing, "tail0", sway), ["tail"])).motion
    others = [joint for joint, name in enumerate(dog.names) if not name.startswith("tail")]
    np.testing.assert_allclose(mixed.positions[:, others], plain.positions[:, others], atol=1e-6)
    np.testing.assert_allclose(own_turns(dog, mixed, "tail0")[45:60], from_vectors(sway[:15]), atol=1e-3)


def test_the_bone_map_is_what_transfer_follows_and_can_be_corrected(rigs, source):
    theirs, ours = source.skeleton, rigs["long-backed person"]
    found = {ours.names[pair.target]: theirs.names[pair.source] for pair in rigmate.match(theirs, ours)}
    assert (found["arm1.L"], found["leg0.R"]) == ("arm1.L", "leg0.R")
    bone_map = {ours.names.index("arm2.L"): None, ours.names.index("leg0.L"): theirs.names.index("leg1.R")}
    motion = rigmate.transfer(source, ours, bone_map=bone_map).motion
    assert np.ptp(own_turns(ours, motion, "arm2.L"), axis=0).max() < 1e-6
    left, right = (motion.positions[:, ours.names.index(f"leg2.{side}"), 2] for side in "LR")
    assert np.abs(left - right).max() < 0.1


def test_inner_features_pair_a_persons_arms_with_a_dogs_forelegs(rigs, altered):
    dog, person = rigs["dog"], rigs["person"]
    nameless = (altered(rig, names=[""] * len(rig)) for rig in (dog, person))
    pairs = [
        (person.names[each.target], dog.names[each.source]) for each in rigmate.match(*nameless, features_only=True)
    ]
    limbs = {(own[:3], own[-1], other[:4], other[-1]) for own, other in pairs if "." in own}
    assert limbs == {(own, side, other, side) for own, other in (("arm", "fore"), ("leg", "hind")) for side in "LR"}
    assert {pair.by for pair in rigmate.match(dog, person) if person.names[pair.target] == "arm1.L"} == {"features"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "method must be one of auto, direct, parts"),
        ({"bone_map": {999: 0}}, "pairs 999 with 0"),
        ({"bone_map": {0: 0}, "method": "parts"}, "follow no bone map"),
        ({"parts": ["wheels"]}, "one or more of head"),
        ({"parts": "tail"}, "one or more of head"),
        ({"parts": ["arms"]}, "has no arms"),
        ({"fingers": "claws"}, "fingers must be"),
    ],
)
def test_faulty_options_are_refused(rigs, source, options, message):
    options = {"mix": Mix(source, options["parts"])} if "parts" in options else options
    with pytest.raises(InputError, match=message):
        rigmate.transfer(source, rigs["dog"], **options)


def test_a_clip_that_is_not_its_rigs_is_refused(rigs, walk):
    with pytest.raises(InputError, match="rotations of the source must be"):
        rigmate.transfer(Source(rigs["dog"], walk), rigs["person"])
    with pytest.raises(InputError, match="at least two frames"):
        rigmate.phases(Source(rigs["person"], Motion(30, walk.rotations[:1], walk.positions[:1])))


def test_phases_start_where_the_action_changes(source):
    frames = np.r_[np.zeros(45, int), 0:76]
    both = Source(source.skeleton, Motion(30, source.motion.rotations[frames], source.motion.positions[frames]))
    first, second = rigmate.phases(both, 2)
    assert (first.frame, first.kind, second.kind) == (0, 0, 1)
    assert second.frame == pytest.approx(45, abs=9)
    still = Motion(24, both.motion.rotations[:30], both.motion.positions[:30])
    assert rigmate.phases(Source(source.skeleton, still)) == [rigmate.Phase(0, 0)]


def test_a_long_walk_is_one_phase_and_not_one_for_each_step(model, rigs):
    walk = rigmate.generate(model, rigs["person"], "walks", seconds=6, seed=0).motion
    assert len(rigmate.phases(Source(rigs["person"], walk))) == 1


def test_a_foot_is_not_planted_while_it_lands_or_leaves():
    speeds = np.array([[3, 1.3, 0.1, 0, 0.9, 0, 0.1, 1, 3], [2, 2, 2, 2.2, 2, 2, 1.9, 2, 2]]).T
    planted = np.tile(np.array([0, 1, 1, 1, 1, 1, 1, 1, 0], bool)[:, None], 2)
    stepping, sliding = trim_contacts(planted, speeds).T
    assert stepping.tolist() == [0, 0, 1, 1, 1, 1, 1, 0, 0]
    assert sliding.tolist() == planted[:, 1].tolist()


def test_part_tokens_keep_a_clips_path_on_its_own_rig(source):
    """Even if its feet slide: planting them would shorten the way."""
    extra = np.linspace(0, 0.3, len(source.motion))[:, None, None] * [0, 0, 1]
    sliding = Motion(source.motion.fps, source.motion.rotations, source.motion.positions + extra)
    back = rigmate.transfer(Source(source.skeleton, sliding), source.skeleton, method="parts").motion
    assert np.linalg.norm(back.positions - sliding.positions, axis=-1).mean() < 0.04
    np.testing.assert_allclose(back.positions[-1, 0], sliding.positions[-1, 0], atol=0.03)
