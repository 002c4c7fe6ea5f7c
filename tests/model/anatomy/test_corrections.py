import numpy as np
import pytest

import rigmate
from rigmate import Corrections

from ..conftest import RIGS, build_rig
from .conventions import rig


def test_facing(rigs):
    person = rigs["person"]
    understood = rigmate.inspect(person, Corrections(forward=(0, 0.2, -5)))
    assert understood.forward == (0, 0, -1)
    assert understood.joints[person.names.index("leg0.L")].side == "right"


def test_hips():
    skeleton = rig("3ds Max Biped")
    pelvis = skeleton.names.index("Bip01 Pelvis")
    assert rigmate.inspect(skeleton).hips != pelvis
    understood = rigmate.inspect(skeleton, Corrections(hips=pelvis))
    assert (understood.hips, understood.plan) == (pelvis, "humanoid")


def test_excluded_bones_take_their_children_along(rigs):
    beetle = rigs["beetle"]
    excluded = [beetle.names.index(f"middle0.{side}") for side in "LR"]
    understood = rigmate.inspect(beetle, Corrections(excluded=excluded))
    assert understood.plan == "four_legs"
    shin = understood.joints[beetle.names.index("middle1.L")]
    assert (shin.role, shin.animated) == ("excluded", False)


def test_fixed(rigs):
    assert rigmate.inspect(rigs["lamp"]).plan == "fixed"
    assert rigmate.inspect(rigs["lamp"], Corrections(fixed=False)).plan == "legless"
    assert rigmate.inspect(rigs["eel"], Corrections(fixed=True)).plan == "fixed"


@pytest.mark.parametrize(
    ("corrections", "cause"),
    [
        (Corrections(forward=(0, 1, 0)), "along the floor"),
        (Corrections(forward=(0, 0, 0)), "along the floor"),
        (Corrections(forward=(np.nan, 0, 1)), "along the floor"),
        (Corrections(forward=(1, 0)), "along the floor"),
        (Corrections(hips=99), "joint 99"),
        (Corrections(hips=1.5), "joint 1.5"),
        (Corrections(excluded=[-1]), "joint -1"),
        (Corrections(excluded=[0]), "leave no body"),
        (Corrections(hips=2, excluded=[1]), "'spine2' cannot be the hips"),
        (Corrections(limbs={99: "leg"}), "joint 99"),
        (Corrections(limbs={5: "paw"}), "not 'paw'"),
        (Corrections(limbs={6: "leg"}, excluded=[5]), "'arm1.L' cannot be declared leg"),
        (Corrections(limbs={0: "leg"}, hips=0), "both the hips"),
        (Corrections(up=(0, 0, 0)), "up axis"),
        (Corrections(up=(0, np.nan, 1)), "up axis"),
        (Corrections(floor=np.inf), "floor"),
    ],
)
def test_a_faulty_correction_is_named(rigs, corrections, cause):
    with pytest.raises(rigmate.RigmateError, match=cause):
        rigmate.inspect(rigs["person"], corrections)


def test_an_excluded_arm_keeps_still_and_its_twin_moves(model):
    skeleton = rig("Mixamo")
    left, right, chest = map(skeleton.names.index, ("m:LeftShoulder", "m:RightForeArm", "m:Spine2"))
    take = rigmate.generate(model, skeleton, "runs", seconds=1, seed=0, corrections=Corrections(excluded=[left]))
    assert take.understanding.summary == "An upright body with 2 legs, 1 arm and a head."
    turns, excluded = take.motion.rotations, [joint.role == "excluded" for joint in take.understanding.joints]
    assert sum(excluded) == 13
    np.testing.assert_allclose(np.abs((turns[:, excluded] * turns[:, [chest]]).sum(-1)), 1, atol=1e-9)
    assert np.abs((turns[:, right] * turns[:, chest]).sum(-1)).max() < 0.95


def declare(skeleton, **kinds):
    """By the stems of the names, on both sides."""
    limbs = {joint: kinds[stem] for joint, name in enumerate(skeleton.names) if (stem := name.split(".")[0]) in kinds}
    return rigmate.inspect(skeleton, Corrections(limbs=limbs))


@pytest.mark.parametrize(
    ("rig", "kinds", "summary"),
    [
        ("person", {"arm0": "wing"}, "An upright body with 2 legs, 2 wings and a head."),
        ("person", {"arm0": "none"}, "An upright body with 2 legs and a head."),
        ("dog", {"fore0": "arm"}, "A level body with 2 legs, 2 arms, a head and a tail."),
        ("dog", {"tail0": "none"}, "A body with 4 legs and a head."),
        ("beetle", {"fore0": "arm"}, "A body with 4 legs, 2 arms and a head."),
        ("person in a cape", {"flap0": "wing"}, "An upright body with 2 legs, 2 arms, 2 wings and a head."),
        ("person in a gown", {"panel2_0": "leg"}, "A body with 4 legs, 2 arms and a head."),
    ],
)
def test_a_chain_is_what_it_is_declared_to_be(rigs, rig, kinds, summary):
    understood = declare(rigs[rig], **kinds)
    assert (understood.summary, understood.warnings) == (summary, ())


def test_a_declared_neck_and_tail(rigs):
    skeleton = build_rig([*RIGS["person"], ("strap", "spine0", np.linspace((0, 0.9, 0.1), (0, 0.4, 0.2), 4))])
    limbs = declare(skeleton, spine2="neck", strap0="tail").limbs
    found = {limb.kind: [skeleton.names[joint] for joint in limb.joints] for limb in limbs}
    assert (found["neck"], found["head"]) == (["spine2", "spine3"], ["spine4"])
    assert found["tail"] == ["strap0", "strap1", "strap2"]


def test_the_floor(model, rigs):
    take = rigmate.generate(model, rigs["person"], "walks", seconds=1, seed=0, corrections=Corrections(floor=-1))
    assert take.understanding.floor == -1
    assert take.motion.positions[..., 1].min() == pytest.approx(-1, abs=0.06)


@pytest.mark.parametrize("floor", [-0.1, 0.1])
def test_a_floor_near_the_feet_is_used_too(model, rigs, floor):
    takes = [
        rigmate.generate(model, rigs["person"], "walks", seconds=1, seed=0, corrections=Corrections(floor=each))
        for each in (0, floor)
    ]
    assert (takes[1].motion.positions - takes[0].motion.positions)[..., 1].mean() == pytest.approx(floor, abs=0.025)


@pytest.mark.parametrize(("first", "last", "kind"), [("leg0", "leg1", "leg"), ("arm0", "arm2", "arm")])
def test_a_limb_ends_at_its_last_declared_bone(rigs, first, last, kind):
    person = rigs["person"]
    limbs = [limb for limb in declare(person, **{first: kind, last: kind}).limbs if limb.kind == kind]
    assert [person.names[limb.joints[-1]] for limb in limbs] == [f"{last}.L", f"{last}.R"]


def test_one_side_declares_the_kind_of_both(rigs):
    person = rigs["person"]
    understood = rigmate.inspect(person, Corrections(limbs={person.names.index("arm1.L"): "wing"}))
    assert (understood.summary, understood.warnings) == ("An upright body with 2 legs, 2 wings and a head.", ())


def test_arms_that_are_declared_legs_are_the_forelegs(rigs):
    assert declare(rigs["person"], arm1="leg").hips == 0


@pytest.mark.parametrize(
    "declared", [{"lock0.L": "tail"}, {"spine0": "leg"}, {"arm1.L": "wing", "arm1.R": "arm"}], ids=str
)
def test_a_declaration_that_cannot_be_used_is_named(rigs, declared):
    skeleton = rigs["person with pigtails"]
    limbs = {skeleton.names.index(name): kind for name, kind in declared.items()}
    doubts = rigmate.inspect(skeleton, Corrections(limbs=limbs)).doubts
    assert any("cannot be used as the declared" in doubt.message and doubt.joints[0] in limbs for doubt in doubts)
