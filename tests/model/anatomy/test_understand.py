import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rigmate
from rigmate.anatomy.body import Part, Plan
from rigmate.anatomy.corrections import Declared
from rigmate.anatomy.fingers import Fingers
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import about_y, from_vectors
from rigmate.core.skeleton import Skeleton

quick = settings(max_examples=40, derandomize=True, deadline=None)


def joints_of(binding, part, side=0, rank=0):
    bones = binding.body.bones_of(part, side, rank)
    return [binding.skeleton.names[joint] for bone in bones for joint in binding.core.segments[bone].joints]


def wobble(body, frames=5):
    """Random poses of a body."""
    rng = np.random.default_rng(0)
    return body.forward_kinematics(
        from_vectors(rng.normal(0, 0.3, (frames, len(body), 3))), rng.normal(1, 0.3, (frames, 3))
    )


def with_ik_feet(person, altered):
    """As game rigs often are: a weightless root on the floor holds the hips, the feet and a pole target."""
    parents = [
        len(person) if name in ("spine0", "leg2.L", "leg2.R") else p
        for name, p in zip(person.names, person.parents, strict=True)
    ]
    extra = [[0, 0, 0], [0.1, 0.5, 3]]
    return altered(
        person,
        names=[*person.names, "root", "pole"],
        parents=[*parents, -1, len(person)],
        positions=[*person.positions, *extra],
        tips=[*person.tips, *np.full((2, 3), np.nan)],
        weights=[1] * len(person) + [0, 0],
        can_translate=None,
    )


@pytest.mark.parametrize(
    ("rig", "plan", "legs"),
    [("person", Plan.HUMANOID, 2), ("dog", Plan.FOUR_LEGS, 4), ("beetle", Plan.MANY_LEGS, 6), ("eel", Plan.LEGLESS, 0)],
)
def test_plan(rigs, rig, plan, legs):
    body = understand(rigs[rig]).body
    assert (body.plan, len(body.legs)) == (plan, legs)


def test_parts(rigs):
    person, dog = understand(rigs["person"]), understand(rigs["dog"])
    assert joints_of(person, Part.HEAD) == ["spine4"]
    assert joints_of(person, Part.ARM, side=-1) == ["arm1.R", "arm2.R"]
    assert joints_of(person, Part.FOOT, side=1) == ["leg2.L", "leg3.L"]
    assert joints_of(dog, Part.TAIL) == ["tail0", "tail1", "tail2"]
    assert joints_of(dog, Part.LEG, side=1, rank=1) == ["fore0.L", "fore1.L"]


@quick
@given(
    rig=st.sampled_from(["person", "dog"]),
    degrees=st.sampled_from([0, 20, 45, 90, 137, 180, 250, 270]),
    scale=st.sampled_from([0.01, 1, 100]),
    seed=st.integers(0, 99),
)
def test_the_body_owes_nothing_to_names_order_place_unit_or_facing(rigs, rig, degrees, scale, seed):
    plain, rng, turn = rigs[rig], np.random.default_rng(seed), about_y(np.radians(degrees))
    order, shift = rng.permutation(len(plain)), rng.normal(0, 5, 3)
    parents = np.where(plain.parents < 0, -1, np.argsort(order)[plain.parents])[order]
    heads, tips = (scale * (points[order] @ turn.T + shift) for points in (plain.positions, plain.tips))
    binding = understand(Skeleton([f"Bone.{joint:03}" for joint in order], parents, heads, tips))
    np.testing.assert_allclose(binding.facing, turn, atol=1e-6)
    np.testing.assert_allclose(binding.body.tips, understand(plain).body.tips, atol=1e-6)


def test_t_and_a_poses_give_one_body(rigs, altered):
    person = rigs["person"]
    heads, tips = person.positions.copy(), person.tips.copy()
    for side, sign in (("L", 1), ("R", -1)):
        arm = [person.names.index(f"arm{number}.{side}") for number in (1, 2, 3)]
        shoulder, turn = person.positions[arm[0]], from_vectors(np.array([0, 0, -1.2 * sign]))
        heads[arm], tips[arm] = ((points[arm] - shoulder) @ turn.T + shoulder for points in (heads, tips))
    lowered = understand(altered(person, positions=heads, tips=tips))
    np.testing.assert_allclose(lowered.body.tips, understand(person).body.tips, atol=0.005)


@pytest.mark.parametrize("rig", ["person", "dog", "beetle"])
def test_motion_survives_the_way_to_the_rig_and_back(rigs, rig):
    binding = understand(rigs[rig])
    motion = wobble(binding.body)
    back = binding.to_body(binding.to_rig(motion, 30))
    np.testing.assert_allclose(back.tips, motion.tips, atol=1e-6)
    np.testing.assert_allclose(back.rotations, motion.rotations, atol=1e-6)


def test_ik_feet_stay_on_their_legs(rigs, altered, sliding_joints):
    person, rig = understand(rigs["person"]), with_ik_feet(rigs["person"], altered)
    motion = understand(rig).to_rig(wobble(person.body), 30)
    assert sliding_joints(rig, motion) == {"spine0", "leg2.L", "leg2.R"}
    np.testing.assert_allclose(motion.positions[:, :-2], person.to_rig(wobble(person.body), 30).positions, atol=1e-6)


def test_connected_hips_travel_through_their_root(rigs, altered, sliding_joints):
    rig = with_ik_feet(rigs["person"], altered)
    rig = altered(rig, can_translate=[name != "spine0" for name in rig.names])
    binding = understand(rig)
    motion = binding.to_rig(wobble(binding.body), 30)
    assert sliding_joints(rig, motion) == {"root", "leg2.L", "leg2.R"}
    np.testing.assert_allclose(binding.to_body(motion).tips, wobble(binding.body).tips, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "holder", "points"),
    [
        ("Skirt", "spine0", [(0.15, 0.9, 0.1), (0.2, 0.5, 0.2), (0.3, 0.02, 0.3)]),
        ("J_Sec_Dress", "leg0.{}", [(0.15, 0.9, -0.1), (0.25, 0.4, -0.3), (0.3, 0.02, -0.5)]),
        ("cape", "spine2", [(0.1, 1.4, -0.1), (0.2, 0.9, -0.2), (0.3, 0.3, -0.3)]),
        ("ik_hand", None, [(0.01, 0, 0), (0.7, 1.43, 0), (0.8, 1.43, 0)]),
    ],
)
def test_named_cloth_and_controls_do_not_become_limbs(rigs, name, holder, points):
    person = rigs["person"]
    names, parents, heads, tips = map(list, (person.names, person.parents, person.positions, person.tips))
    for side, sign in (("L", 1), ("R", -1)):
        line = np.array(points) * [sign, 1, 1]
        parents += [names.index(holder.format(side)) if holder else -1, len(names)]
        names += [f"{name}{number}.{side}" for number in (0, 1)]
        heads += list(line[:-1])
        tips += list(line[1:])
    np.testing.assert_allclose(
        understand(Skeleton(names, parents, heads, tips)).body.tips, understand(person).body.tips
    )


@pytest.mark.parametrize(("rig", "role"), [("in a gown", "cloth"), ("in a cape", "cloth"), ("with pigtails", "hair")])
def test_nameless_cloth_and_hair_do_not_become_limbs(rigs, rig, role):
    dressed, bare = rigs[f"person {rig}"], rigs["person"]
    np.testing.assert_allclose(understand(dressed).body.tips, understand(bare).body.tips)
    assert {joint.role for joint in rigmate.inspect(dressed).joints[len(bare) :]} == {role}


@pytest.mark.parametrize(
    ("rig", "plan"),
    [("lamp", "fixed"), ("robot arm", "fixed"), ("pendant", "fixed"), ("cobra", "legless"), ("eel", "legless")],
)
def test_objects_are_fixed_and_creatures_are_not(rigs, altered, rig, plan):
    understood = rigmate.inspect(altered(rigs[rig], names=[""] * len(rigs[rig])))
    assert (understood.plan, understood.forward) == (plan, (0, 0, 1))


def test_the_body_is_found_among_other_roots(rigs, altered):
    person, rope = rigs["person"], np.linspace((3, 0, 0), (3, 0, 9), 30)
    rig = altered(
        person,
        names=[*person.names, *[""] * 29],
        parents=[*person.parents, -1, *range(len(person), len(person) + 28)],
        positions=[*person.positions, *rope[:-1]],
        tips=[*person.tips, *rope[1:]],
        weights=None,
        can_translate=None,
    )
    binding = understand(rig)
    np.testing.assert_allclose(binding.body.tips, understand(person).body.tips)
    assert not np.ptp(binding.to_rig(wobble(binding.body), 30).positions[:, len(person) :], axis=0).any()


def test_a_striding_rest_pose_gives_the_same_body(rigs, altered):
    person = rigs["person"]
    heads, tips = person.positions.copy(), person.tips.copy()
    for limb, first, angle in (("leg", 0, 0.35), ("arm", 1, 0.5)):
        for side, sign in (("L", 1), ("R", -1)):
            joints = [person.names.index(f"{limb}{number}.{side}") for number in range(first, 4)]
            socket = person.positions[joints[0]]
            turn = from_vectors(np.array([sign * angle, 0, 0] if limb == "leg" else [0, angle, -0.6]))
            heads[joints], tips[joints] = ((points[joints] - socket) @ turn.T + socket for points in (heads, tips))
    striding = understand(altered(person, positions=heads, tips=tips))
    np.testing.assert_allclose(striding.body.tips, understand(person).body.tips, atol=0.03)


def test_an_unsure_facing_is_reported(rigs, altered):
    beetle = rigs["beetle"]
    symmetric = altered(
        beetle,
        names=[""] * 13,
        parents=[-1, *np.maximum(beetle.parents[2:] - 1, 0)],
        positions=np.array([(0, 0.2, 0.03), *beetle.positions[2:]])[:, ::-1],
        tips=np.array([(0, 0.3, 0.03), *beetle.tips[2:]])[:, ::-1],
        weights=None,
        can_translate=None,
    )
    assert any("which way" in warning for warning in rigmate.inspect(symmetric).warnings)
    assert not rigmate.inspect(symmetric, rigmate.Corrections(forward=(1, 0, 0))).warnings
    assert not rigmate.inspect(rigs["person"]).warnings


@pytest.mark.parametrize("count", [2, 1000])
def test_the_fewest_and_the_most_joints(count):
    joints = np.arange(count)
    binding = understand(Skeleton([""] * count, joints - 1, joints[:, None] * [0, 0, -1 / count]))
    assert len(binding.body) < 16
    assert binding.to_rig(wobble(binding.body), 30).positions.shape == (5, count, 3)


def test_a_long_tail_shares_each_bend(rigs):
    binding = understand(rigs["eel"])
    body = binding.body
    bends = np.zeros(len(body))
    bends[list(body.bones_of(Part.TAIL))] = 0.3 * np.arange(1, len(body.bones_of(Part.TAIL)) + 1)
    angles = 2 * np.arcsin(
        binding.to_rig(body.forward_kinematics(about_y(bends)[None], body.tips[:1]), 30).rotations[0, :, 1]
    )
    assert np.abs(np.diff(angles)).max() < 0.25


NAMES = ["a", "head", "tail", "L", "wing", "twist", "hair", "finger", "arm"]


@st.composite
def forests(draw):
    """Joints on a coarse grid, so that coincident joints and mirror twins are common."""
    count = draw(st.integers(1, 24))
    points = st.tuples(*[st.integers(-2, 2)] * 3)

    def each(strategy):
        return draw(st.lists(strategy, min_size=count, max_size=count))

    parents = [draw(st.integers(-1, joint - 1)) for joint in range(count)]
    tips = [(0, 3, 0), *each(points | st.just((np.nan,) * 3))[1:]]
    names = [f"{name}.{joint}" for joint, name in enumerate(each(st.sampled_from(NAMES)))]
    return Skeleton(names, parents, each(points), tips, each(st.sampled_from([0, 1, np.nan])), each(st.booleans()))


@settings(quick, max_examples=400)
@given(forests(), st.data())
def test_any_skeleton_gets_finite_motion_and_connected_joints_stay_connected(sliding_joints, skeleton, data):
    joints = st.integers(0, len(skeleton) - 1)
    corrections = rigmate.Corrections(
        forward=data.draw(st.sampled_from([None, None, (1, 0, 1)])),
        hips=data.draw(st.none() | joints),
        excluded=data.draw(st.lists(joints, max_size=1)),
        fixed=data.draw(st.none() | st.booleans()),
        limbs=data.draw(st.dictionaries(joints, st.sampled_from(Declared), max_size=3)),
        up=data.draw(st.sampled_from([None, None, (0, 0, -1)])),
        floor=data.draw(st.sampled_from([None, None, -3.0])),
    )
    left_out = corrections.left_out(skeleton)
    assume(not (left_out.all() or left_out[corrections.named_joints].any() or corrections.hips in corrections.limbs))
    binding, understood = understand(skeleton, corrections), rigmate.inspect(skeleton, corrections)
    assert corrections.hips in (None, understood.hips)
    assert [joint.role == "excluded" for joint in understood.joints] == list(left_out)
    motion = binding.stance.to_rig(binding.to_rig(wobble(binding.body), 30, Fingers.FIST))
    assert np.isfinite(motion.positions).all()
    may_slide = skeleton.can_translate | ((skeleton.parents < 0) & (understood.up != (0, 1, 0)))
    assert all(may_slide[skeleton.names.index(name)] for name in sliding_joints(skeleton, motion))
