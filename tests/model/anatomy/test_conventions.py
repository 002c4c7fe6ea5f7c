import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.name_hints import Hint, read_hints
from rigmate.anatomy.understand import understand
from rigmate.core.rotations import about_y

from .conventions import CONVENTIONS, PLACES, rig


def assert_is_the_person(skeleton, turn):
    binding = understand(skeleton)
    np.testing.assert_allclose(binding.facing, turn, atol=1e-6)
    assert rigmate.inspect(skeleton).summary == "An upright body with 2 legs, 2 arms and a head."
    for part, places in ((Part.LEG, ("hip", "knee", "ankle")), (Part.ARM, ("shoulder", "elbow", "wrist"))):
        upper, lower = (binding.core.segments[bone].points for bone in binding.body.bones_of(part, side=1))
        np.testing.assert_allclose([upper[0], lower[0], lower[-1]] @ turn, [PLACES[p] for p in places], atol=1e-6)
    (head,) = binding.body.bones_of(Part.HEAD)
    np.testing.assert_allclose(binding.core.segments[head].points[0] @ turn, PLACES["head"], atol=1e-6)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("degrees", [0, 180, 63])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_tool_rigs_the_same_person(altered, convention, degrees, weighted):
    skeleton, turn = rig(convention, weighted), about_y(np.radians(degrees))
    assert_is_the_person(altered(skeleton, positions=skeleton.positions @ turn.T), turn)


@pytest.mark.parametrize("convention", [name for name, (_, chains, _) in CONVENTIONS.items() if "skirt" not in chains])
def test_names_are_not_needed(altered, convention):
    skeleton, turn = rig(convention), about_y(np.pi)
    names = [f"Bone.{joint:03}" for joint in range(len(skeleton))]
    assert_is_the_person(altered(skeleton, names=names, positions=skeleton.positions @ turn.T), turn)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_roles(convention):
    sides, _, expected = CONVENTIONS[convention]
    skeleton = rig(convention)
    found = dict(zip(skeleton.names, rigmate.inspect(skeleton).joints, strict=True))
    for word, side in zip(sides.split(), ("left", "right"), strict=True):
        assert {name: found[name.replace("#", word)].role for name in expected} == expected
        assert all(found[name.replace("#", word)].side == side for name in expected if "#" in name)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_sides_are_read_from_names(convention):
    skeleton = rig(convention)
    for hint, x in zip(read_hints(skeleton.names), skeleton.positions[:, 0], strict=True):
        assert Hint.LEFT not in hint or x > 0
        assert (Hint.RIGHT in hint) == (x < 0)


@pytest.mark.parametrize("axis", [(0, 1, 0), (0, 0, -1)])
@pytest.mark.parametrize("convention", ["Unreal", "VRoid", "3ds Max Biped"])
def test_the_tails_that_an_importer_made_up_are_ignored(altered, convention, axis):
    skeleton = rig(convention)
    assert_is_the_person(altered(skeleton, tips=skeleton.positions + 0.3 * np.array(axis)), np.eye(3))


def test_a_word_in_every_name_is_the_characters_own(altered):
    skeleton = rig("Unreal")
    assert_is_the_person(altered(skeleton, names=[f"RedCoat_{name}" for name in skeleton.names]), np.eye(3))
