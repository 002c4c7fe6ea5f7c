"""A reading that may be wrong says so, and a plain one does not."""

from dataclasses import replace

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.labeller.features import Features
from rigmate.anatomy.labeller.network import AXES, predict
from rigmate.anatomy.links import link
from rigmate.anatomy.orientation import Up
from rigmate.anatomy.pruning import prune

from ..conftest import RIGS, build_rig

person = build_rig(RIGS["person"])
tree = prune(person, np.zeros(len(person), bool), [])


def topics(skeleton, **corrections):
    return [doubt.topic for doubt in rigmate.inspect(skeleton, rigmate.Corrections(**corrections)).doubts]


@pytest.mark.parametrize("body", list(RIGS))
def test_a_plain_rig_gets_no_doubt(body):
    assert topics(build_rig(RIGS[body])) == []


def test_twins_that_start_unlike_are_doubted_until_they_are_declared():
    collar, upper = (person.names.index(name) for name in ("arm0.L", "arm1.L"))
    kept = [joint for joint in range(len(person)) if joint != collar]
    parents = np.where(person.parents == collar, person.parents[collar], person.parents)[kept]
    names = np.take(person.names, kept).tolist()
    lopsided = rigmate.Skeleton(names, parents - (parents > collar), person.positions[kept], person.tips[kept])
    assert "do not start alike" in " ".join(rigmate.inspect(lopsided).warnings)
    assert topics(lopsided, limbs={kept.index(upper): "arm"}) == []


def test_a_second_look_may_doubt_the_up_axis_unless_it_is_vouched_for():
    unsure = replace(predict(Features.of(tree)), up=np.log(np.full(len(AXES), 1 / len(AXES))))
    assert Up(AXES[1], 1.0, is_vouched_for=False).reconsider([unsure]) < 0.2
    assert Up(AXES[1], 1.0, is_vouched_for=True).reconsider([unsure]) == 1


def test_a_limb_for_which_no_holder_is_likely_stays_on_its_own_parent():
    prediction, thigh = predict(Features.of(tree)), person.names.index("leg0.L")
    prediction.holders[prediction.joints.index(thigh)] = -20
    linked = link(tree, prediction, [], None)
    assert (linked.body.parents, linked.others) == (tree.parents, [])
