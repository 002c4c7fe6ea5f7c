import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.anatomy.body import Part, Plan
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import about_y, from_vectors
from rigmate.core.skeleton import Skeleton
from rigmate.formats import read_rig

quick = settings(max_examples=40, derandomize=True, deadline=None)


def joints_of(binding, part, side=0, rank=0):
    bones = binding.body.bones_of(part, side, rank)
    return [binding.skeleton.names[joint] for bone in bones for joint in binding.core.segments[bone].joints]


def wobble(body, frames=5):
    """Random poses of a body."""
    rng = np.random.default_rng(0)
    return body.posed(from_vectors(rng.normal(0, 0.3, (frames, len(body), 3))), rng.normal(1, 0.3, (frames, 3)))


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


def test_a_long_tail_shares_each_bend(rigs):
    binding = understand(rigs["eel"])
    body = binding.body
    bends = np.zeros(len(body))
    bends[list(body.bones_of(Part.TAIL))] = 0.3 * np.arange(1, len(body.bones_of(Part.TAIL)) + 1)
    angles = 2 * np.arcsin(binding.to_rig(body.posed(about_y(bends)[None], body.tips[:1]), 30).rotations[0, :, 1])
    assert np.abs(np.diff(angles)).max() < 0.25


@st.composite
def forests(draw):
    """Joints on a coarse grid, so that coincident joints and mirror twins are common."""
    count = draw(st.integers(1, 24))
    points = st.tuples(*[st.integers(-2, 2)] * 3)

    def each(strategy):
        return draw(st.lists(strategy, min_size=count, max_size=count))

    parents = [draw(st.integers(-1, joint - 1)) for joint in range(count)]
    tips = [(0, 3, 0), *each(points | st.just((np.nan,) * 3))[1:]]
    names = [f"{name}.{joint}" for joint, name in enumerate(each(st.sampled_from(["a", "head", "tail", "L", "wing"])))]
    return Skeleton(names, parents, each(points), tips, each(st.sampled_from([0, 1, np.nan])), each(st.booleans()))


@settings(quick, max_examples=400)
@given(forests())
def test_any_skeleton_gets_finite_motion_and_connected_joints_stay_connected(sliding_joints, skeleton):
    binding = understand(skeleton)
    motion = binding.to_rig(wobble(binding.body), 30)
    assert np.isfinite(motion.positions).all()
    assert all(skeleton.can_translate[skeleton.names.index(name)] for name in sliding_joints(skeleton, motion))


@pytest.mark.parametrize(
    ("file", "plan"),
    [
        ("kaykit/Knight.glb", Plan.HUMANOID),  # holds a long prop
        ("quaternius_toon_characters/Pirate_Captain_Barbarossa.glb", Plan.HUMANOID),  # a hook and a peg leg
        ("quaternius_animals/Donkey.glb", Plan.FOUR_LEGS),  # each hoof is a root
        ("mesh2motion/spider.glb", Plan.MANY_LEGS),  # each side's legs share a hub
    ],
)
def test_awkward_corpus_rigs(shared, file, plan):
    binding = understand(read_rig(shared / "corpus" / file).skeleton)
    assert binding.body.plan == plan
    np.testing.assert_allclose(binding.facing, np.eye(3), atol=1e-9)
