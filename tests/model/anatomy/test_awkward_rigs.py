"""Rigs as files really have them: with parts missing, added, loose or posed."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import from_vectors

from ..conftest import RIGS, build_rig

SPINE, ARMS, LEGS = RIGS["person"]
PERSON, DOG = "An upright body with 2 legs, 2 arms and a head.", "A body with 4 legs, a head and a tail."


def without(skeleton, *names):
    kept = [joint for joint, name in enumerate(skeleton.names) if name not in names]
    parents = [kept.index(parent) if parent in kept else -1 for parent in skeleton.parents[kept]]
    return rigmate.Skeleton(
        np.take(skeleton.names, kept).tolist(), parents, skeleton.positions[kept], skeleton.tips[kept]
    )


def reparented(skeleton, **parents):
    """By the stems of the names, on both sides. None makes a root."""
    indices = {stem: -1 if parent is None else skeleton.names.index(parent) for stem, parent in parents.items()}
    stems = [name.partition(".")[0] for name in skeleton.names]
    return skeleton.replace(parents=[indices.get(stem, own) for stem, own in zip(stems, skeleton.parents, strict=True)])


def turned(skeleton, name, vector):
    top, turn = skeleton.names.index(name), from_vectors(np.array(vector, float))
    is_below = np.array([[top in (joint, *skeleton.ancestors(joint))] for joint in range(len(skeleton))])
    pivot = skeleton.positions[top]
    heads, tips = (
        np.where(is_below, (each - pivot) @ turn.T + pivot, each) for each in (skeleton.positions, skeleton.tips)
    )
    return skeleton.replace(positions=heads, tips=tips)


def person_with(*chains):
    return build_rig([*RIGS["person"], *chains])


person, dog = build_rig(RIGS["person"]), build_rig(RIGS["dog"])
ROOT = ("root", None, [(0, 0, 0), (0, 0, -0.2)])
SPIDER = [
    ("body", None, [(0, 0.25, -0.15), (0, 0.25, 0.15), (0, 0.27, 0.3)]),
    *(
        (f"limb_{letter}.L", "body0", [(0.08, 0.25, z), (0.3, 0.4, 2.5 * z), (0.55, 0.3, 4 * z), (0.7, y, 5 * z)])
        for letter, z, y in zip("abcd", (-0.12, -0.04, 0.04, 0.12), (0.2, 0, 0, 0.25), strict=True)
    ),
]
AWKWARD = {
    "one arm": (without(person, *(f"arm{n}.L" for n in range(4))), "An upright body with 2 legs, 1 arm and a head."),
    "one hand": (without(person, "arm3.R"), PERSON),
    "a pike in one hand": (person_with(("pole", "arm3.L", [(0.78, 1.43, z) for z in (0, 0.5, 1, 1.4)])), PERSON),
    "hair buns": (
        person_with(("puff.L", "spine4", [(0.08, 1.72, -0.02), (0.2, 1.8, -0.04), (0.3, 1.78, -0.06)])),
        PERSON,
    ),
    "antlers": (
        build_rig([*RIGS["dog"], ("rack.L", "spine4", np.linspace((0.03, 0.82, 0.5), (0.25, 1.2, 0.45), 5))]),
        DOG,
    ),
    "a root under the floor": (
        reparented(person_with(("master", None, [(0, -0.8, 0), (0, -0.6, 0)])), spine0="master0"),
        PERSON,
    ),
    "a far helper": (person_with(("marker", None, [(6, 3, -9), (6, 3.2, -9)])), PERSON),
    "paws under the root": (
        reparented(build_rig([*RIGS["dog"], ROOT]), spine0="root0", fore2="root0", hind3="root0"),
        DOG,
    ),
    "loose limbs": (reparented(person, leg0=None, arm0=None, arm1=None), PERSON),
    "a flattened person": (person.replace(parents=[-1] * len(person)), PERSON),
    "a flattened dog": (dog.replace(parents=[-1] * len(dog)), DOG),
    "a lifted knee": (turned(turned(person, "leg0.L", (-1.1, 0, 0)), "leg1.L", (1.4, 0, 0)), PERSON),
    "legs in the air": (build_rig(SPIDER), "A body with 8 legs and a head."),
}


@pytest.fixture(params=[True, False], ids=["named", "nameless"])
def inspect(request):
    return lambda skeleton: rigmate.inspect(skeleton if request.param else skeleton.replace(names=[""] * len(skeleton)))


@pytest.mark.parametrize("fault", AWKWARD)
def test_the_body_is_found(inspect, fault):
    skeleton, summary = AWKWARD[fault]
    understood = inspect(skeleton)
    assert (understood.summary, understood.forward, understood.up, understood.hips) == (
        summary,
        (0, 0, 1),
        (0, 1, 0),
        0,
    )
    assert understood.floor == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize(
    ("fault", "kind", "joints"),
    [
        ("antlers", "head", ["spine4"]),
        ("a pike in one hand", "arm", ["arm0.L", "arm1.L", "arm2.L", "arm3.L"]),
        ("paws under the root", "leg", ["fore0.L", "fore1.L", "fore2.L"]),
    ],
)
def test_a_limb_ends_where_the_body_does(inspect, fault, kind, joints):
    skeleton, _ = AWKWARD[fault]
    limbs = [[skeleton.names[joint] for joint in limb.joints] for limb in inspect(skeleton).limbs if limb.kind == kind]
    assert joints in limbs


@pytest.mark.parametrize("fault", AWKWARD)
def test_every_limb_moves_and_the_body_stays_whole(model, fault):
    skeleton, _ = AWKWARD[fault]
    take = rigmate.generate(model, skeleton, "runs", seconds=1, seed=0)
    for limb in (limb for limb in take.understanding.limbs if limb.side):
        points = take.motion.positions[:, limb.joints]
        spans = np.linalg.norm(np.diff(points, axis=1), axis=-1)
        assert np.ptp(spans, axis=0).max() < 0.02 * skeleton.size
        assert np.ptp(points[:, -1] - points[:, 0], axis=0).max() > 0.03 * take.understanding.scale


def test_a_leg_that_lacks_its_twin_or_its_foot_still_walks(model):
    for missing in (["leg2.L", "leg3.L"], [f"leg{number}.L" for number in range(4)]):
        take = rigmate.generate(model, without(person, *missing), "walks", seconds=1, seed=0)
        assert take.understanding.plan == "humanoid"
        assert np.isfinite(take.motion.positions).all()
        assert take.motion.positions[-1, 0, 2] > 0.5


def test_legs_that_rest_in_the_air_stand_on_the_floor():
    body = understand(AWKWARD["legs in the air"][0]).body
    assert max(body.tips[list(leg.soles), 1].min() for leg in body.legs) < 0.2


def test_of_two_bodies_one_moves_and_the_other_can_be_chosen(inspect):
    count, shift = len(person), np.array([2.0, 0, 0])
    pair = rigmate.Skeleton(
        person.names * 2,
        [*person.parents, *np.where(person.parents < 0, -1, person.parents + count)],
        [*person.positions, *person.positions + shift],
        [*person.tips, *person.tips + shift],
    )
    understood = inspect(pair)
    assert understood.summary == PERSON
    assert [doubt.topic for doubt in understood.doubts] == ["bodies"]
    second = rigmate.inspect(pair, rigmate.Corrections(hips=count, limbs={person.names.index("leg0.L"): "leg"}))
    assert second.summary == PERSON
    assert min(joint for limb in second.limbs for joint in limb.joints) > count


def test_a_humanoid_map_outweighs_the_shape():
    """Its arms reach the floor, as an ape's forelegs would."""
    ape = build_rig([
        ("spine", None, [(0, 0.6, -0.3), (0, 0.7, -0.1), (0, 0.8, 0.1), (0, 0.88, 0.25), (0, 0.95, 0.45)]),
        ("a.L", "spine0", [(0.12, 0.56, -0.3), (0.13, 0.3, -0.2), (0.13, 0.05, -0.32), (0.13, 0, -0.18)]),
        ("b.L", "spine2", [(0.2, 0.8, 0.15), (0.22, 0.42, 0.1), (0.22, 0.06, 0.2), (0.22, 0, 0.3)]),
    ])  # fmt: skip
    limbs = [
        f"{side}{bone}"
        for bones in ("UpperLeg LowerLeg Foot", "UpperArm LowerArm Hand")
        for side in ("left", "right")
        for bone in bones.split()
    ]
    assert rigmate.inspect(ape).plan == "four_legs"
    mapped = ape.replace(aliases=["hips", "spine", "chest", "head", *limbs])
    assert rigmate.inspect(mapped).summary.endswith("with 2 legs, 2 arms and a head.")


def test_a_blob_bends_along_its_head():
    heads = [(0, height, 0) for height in (0, 0.4, 0.9, 1.3)]
    blob = rigmate.Skeleton(["Body", "Head", "Head2", "Head3"], [-1, -1, 1, 2], heads, weights=[40, 400, 150, 60])
    assert len(understand(blob).body) == 4


def test_a_blob_does_not_end_in_an_eyebrow():
    names = ["Body", "Head", "Head2", "Brow.L", "Brow.R"]
    heads = np.array([(0, 0, 0), (0, 0.4, 0), (0, 0.8, 0), (0.35, 1, 0.4), (-0.35, 1, 0.4)])
    blob = rigmate.Skeleton(names, [-1, 0, 1, 1, 1], heads, heads + np.array([0, 0.4, 0]), [40, 400, 150, 20, 20])
    assert {joint for limb in rigmate.inspect(blob).limbs for joint in limb.joints} == {1, 2}


def test_one_part_on_a_root_moves_against_it():
    lever = rigmate.Skeleton(["Root", "Lever"], [-1, 0], [(0, 0, 0), (0, 0.1, 0)], [(0, 0.1, 0), (0, 0.8, 0)], [70, 99])
    understood = rigmate.inspect(lever)
    assert (understood.hips, understood.joints[1].animated) == (0, True)
    assert understood.summary == "An object on a fixed base."


@pytest.mark.parametrize("word", ["cloth", "coat", "ribbon", "hair"])
def test_what_is_named_cloth_is_no_tail(word):
    flap = np.linspace((0, 0.95, -0.1), (0, 0.55, -0.5), 5)
    assert rigmate.inspect(person_with((word, "spine0", flap))).summary == PERSON
    assert "a tail" in rigmate.inspect(person_with(("tail", "spine0", flap))).summary


def test_a_shield_on_a_forearm_is_not_the_hand(inspect):
    armed = person_with(("shield", "arm2.L", [(0.6, 1.48, 0), (0.6, 1.7, 0)]))
    arms = [[armed.names[joint] for joint in limb.joints] for limb in inspect(armed).limbs if limb.kind == "arm"]
    assert ["arm0.L", "arm1.L", "arm2.L", "arm3.L"] in arms
