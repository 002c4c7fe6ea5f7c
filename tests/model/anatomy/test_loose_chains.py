import numpy as np
import pytest

from rigmate.anatomy.corrections import Corrections
from rigmate.anatomy.loose_chains import find_loose_chains
from rigmate.anatomy.report import describe
from rigmate.anatomy.understand import understand
from rigmate.core.skeleton import Skeleton

UPRIGHT = np.linspace((0.06, 1.75, 0), (0.12, 2.0, 0), 4)
FORWARD = np.linspace((0, 1.6, 0.03), (0, 1.52, 0.35), 4)
HANGING = np.linspace((0, 1.7, -0.1), (0, 1.25, -0.18), 5)


def add_chain(skeleton, name, points, holder="spine4", **fields):
    count, first = len(points) - 1, len(skeleton)
    return Skeleton(
        [*skeleton.names, *(f"{name}.{number:03}" for number in range(count))],
        [*skeleton.parents, skeleton.names.index(holder), *range(first, first + count - 1)],
        [*skeleton.positions, *points[:-1]],
        [*skeleton.tips, *points[1:]],
        **{field: [1] * first + [value] * count for field, value in fields.items()},
    )


def list_loose(skeleton, **corrections):
    chains = find_loose_chains(understand(skeleton, Corrections(**corrections)))
    return [skeleton.names[joint] for chain in chains for joint in chain.run.joints]


@pytest.mark.parametrize(
    ("name", "points"),
    [("Ear_L", UPRIGHT), ("antenna", UPRIGHT), ("触角", UPRIGHT), ("Hair", HANGING), ("Bone", HANGING)],
)
def test_loose_chains_are_found_and_reported_as_animated(rigs, name, points):
    skeleton = add_chain(rigs["person"], name, points)
    assert list_loose(skeleton) == list(skeleton.names[len(rigs["person"]) :])
    assert describe(understand(skeleton)).joints[-1].animated


@pytest.mark.parametrize(
    ("name", "points"),
    [
        *((name, UPRIGHT) for name in ("Horn_L", "antler", "角", "Bone", "ear_ctrl")),
        *((name, FORWARD) for name in ("jaw", "tongue", "Bone")),
        *((name, HANGING) for name in ("tusk", "sword", "jaw")),
        ("Bone", HANGING[::2]),
        ("hair", HANGING[::4]),  # it may carry the whole scalp
        ("ear.L", np.linspace((0.08, 1.65, 0), (0.1, 1.71, -0.02), 3)),  # a person's
    ],
)
def test_rigid_and_doubtful_chains_are_not(rigs, name, points):
    assert list_loose(add_chain(rigs["person"], name, points)) == []


def test_weightless_posed_and_excluded_chains_are_not(rigs):
    person = rigs["person"]
    assert list_loose(add_chain(person, "hair", HANGING, weights=1))
    assert not list_loose(add_chain(person, "hair", HANGING, weights=0))  # as a VRM's springs are read
    assert not list_loose(add_chain(person, "hair", HANGING, can_swing=False))
    assert not list_loose(add_chain(person, "hair", HANGING), excluded=[len(person)])


def test_locks_swing_from_a_scalp_bone_unless_that_is_posed(rigs):
    skeleton = add_chain(rigs["person"], "hair", HANGING[:2])
    for name, shift in (("hair_l", 0.05), ("hair_r", -0.05)):
        skeleton = add_chain(skeleton, name, HANGING[1:] + np.array([shift, 0, 0]), "hair.000")
    assert sorted(list_loose(skeleton)) == sorted(skeleton.names[-6:])
    assert not list_loose(skeleton.replace(can_swing=np.array(skeleton.names) != "hair.000"))


def test_a_tail_is_loose_unless_the_body_swims_with_it(rigs):
    dog = rigs["dog"]
    assert list_loose(dog) == ["tail0", "tail1", "tail2"]
    assert len(list_loose(dog.replace(names=[""] * len(dog)))) == 3
    assert [list_loose(rigs[name]) for name in ("eel", "cobra", "person", "lamp", "robot arm")] == [[]] * 5
