"""Bodies that are neither a plain person nor a plain animal."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import from_vectors

from ..conftest import RIGS, build_rig
from .conventions import build

SPINE, ARMS, LEGS = RIGS["person"]
BARREL, TAIL, HIND, FORE = RIGS["dog"]
CREATURES = {
    "An upright body with 2 legs, 2 arms and a head.": [
        SPINE,
        ("arm.L", "spine2", [(0.03, 1.43, 0), (0.25, 1.43, 0), (0.35, 0.9, -0.02), (0.38, 0.4, 0), (0.38, 0.12, 0)]),
        LEGS,
    ],
    "An upright body with 2 legs, 2 arms, 2 wings and a head.": [
        *RIGS["person"],
        ("wing.L", "spine2", [(0.1, 1.4, -0.12), (0.5, 1.6, -0.2), (1.0, 1.75, -0.1), (1.6, 1.7, -0.4)]),
    ],
    "A body with 4 legs, 2 arms, a head and a tail.": [
        ("spine", None, BARREL[2][:4]),
        ("torso", "spine2", [(0, 0.62 + rise, 0.3) for rise in (0, 0.15, 0.32, 0.38, 0.52)]),
        ("arm.L", "torso1", [(0.1, 0.9, 0.3), (0.25, 0.88, 0.29), (0.38, 0.88, 0.3), (0.45, 0.88, 0.3)]),
        *(TAIL, HIND, FORE),
    ],
    "A legless body with 2 arms, a head and a tail.": [
        *(SPINE, ARMS),
        ("tail", "spine0", np.linspace((0, 0.95, 0), (0, 0.15, -0.03), 7)),
        ("fluke.L", "tail5", [(0, 0.15, -0.03), (0.12, 0, -0.03), (0.25, -0.12, -0.03)]),
    ],
}
NAGA = [SPINE, ARMS, ("tail", "spine0", [(0, 0.95, 0), (0, 0.4, 0), *np.linspace((0, 0.05, -0.3), (0, 0.05, -2), 5)])]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("summary", "chains"),
    [*CREATURES.items(), ("A legless body with 2 arms, a head and a tail.", NAGA)],
    ids=["ape", "angel", "centaur", "mermaid", "naga"],
)
def test_the_arms_are_found(altered, summary, chains, named):
    skeleton = build_rig(chains)
    understood = rigmate.inspect(skeleton if named else altered(skeleton, names=[""] * len(skeleton)))
    assert (understood.summary, understood.forward, understood.hips) == (summary, (0, 0, 1), 0)
    assert understood.joints[skeleton.names.index("arm1.L")].role == "arm"


@pytest.mark.parametrize(
    ("points", "thigh"),
    [
        ([(0.03, 0.53, 0.27), (0.25, 0.53, 0.27), (0.25, 0.3, 0.3), (0.25, 0.04, 0.26), (0.25, 0, 0.33)], "fore1.L"),
        ([(0.03, 0.53, 0.27), (0.33, 0.53, 0.27), (0.35, 0.04, 0.26), (0.37, 0, 0.4), (0.37, 0, 0.5)], "fore0.L"),
    ],
    ids=["wide shoulder", "sprawling leg"],
)
def test_a_sideways_bone_is_a_thigh_only_if_the_leg_has_no_other(points, thigh):
    skeleton = build_rig([BARREL, TAIL, HIND, ("fore.L", "spine2", points)])
    binding = understand(skeleton)
    first = binding.body.bones_of(Part.LEG, 1, 1)[0]
    assert skeleton.names[binding.core.segments[first].joints[0]] == thigh


@pytest.mark.parametrize("follower", ["targetL", "strap"])
def test_a_foots_holder_and_an_excluded_strap_go_along(follower):
    chains = """> root@ground! hips@hips chest@chest head@head
        hips > thigh#@hip shin#@knee end#@ankle!
        chest > arm#@shoulder forearm#@elbow hand#@wrist
        root > target#@ankle! foot#@ankle toe#@ball
        root > strap@waist"""
    skeleton = build("L R", chains)
    binding = understand(skeleton, rigmate.Corrections(excluded=[skeleton.names.index("strap")]))
    walked = binding.body.forward_kinematics(
        from_vectors(np.zeros((1, len(binding.body), 3))), binding.body.tips[:1] + 5
    )
    moves = binding.to_rig(walked, 30).positions[0] - skeleton.positions
    assert moves[skeleton.names.index(follower)].min() > 4
