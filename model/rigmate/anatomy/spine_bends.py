"""Spreads each bend of the body evenly over the joints of a long spine, neck or tail."""

import numpy as np
from scipy.interpolate import make_interp_spline

from ..core.arrays import Floats
from ..core.rotations import from_columns, rotate, rotation_between, to_columns
from .body import Chain, Part
from .core_bones import CoreBones

BENDING = (Part.SPINE, Part.NECK, Part.TAIL)


def spread_rotations(core: CoreBones, bone_rotations: Floats) -> dict[int, Floats]:
    """(F, 3, 3) for each core joint, from (F, B, 3, 3). In limbs, the joints of one bone turn as one."""
    rotations = {joint: bone_rotations[:, bone] for joint, bone in core.bone_of.items()}
    for chain in core.body.chains:
        if chain.part in BENDING:
            rotations |= _bend_evenly(core, chain, bone_rotations)
    return rotations


def _bend_evenly(core: CoreBones, chain: Chain, bone_rotations: Floats) -> dict[int, Floats]:
    """Rotations are interpolated between the bones' middles. Then each bone's joints are aimed where the bone is."""
    bones = [int(core.body.parents[chain.bones[0]]), *chain.bones]
    knots = np.arange(len(bones), dtype=float)
    knots[0] = 0.5 - 0.5 / len(core.segments[chain.bones[0]])  # the parent counts as one more joint
    shares_at = make_interp_spline(knots, np.eye(len(bones)), k=1)
    columns = to_columns(bone_rotations[:, bones])
    thighs = [joint for leg in core.body.legs for joint in core.joints_of(leg.upper[0])[:1]]
    sockets = {core.hosts[core.tree.parents[thigh]] for thigh in thighs}
    rotations: dict[int, Floats] = {}
    for place, bone in enumerate(chain.bones, start=1):
        segment, whole = core.segments[bone], bone_rotations[:, bone]
        # A joint that holds legs must keep the bone's place and rotation, or their planted feet would slide.
        free = next((i for i, joint in enumerate(segment.joints) if joint in sockets), len(segment))
        if free < 2:
            continue
        run = segment[:free]
        middles = place - 0.5 + (np.cumsum(run.lengths) - run.lengths / 2) / segment.length
        smooth = from_columns(np.einsum("jb,fbc->fjc", shares_at(middles), columns))
        aim = rotation_between(rotate(smooth, run.vectors).sum(axis=1), rotate(whole, run.chord))
        rotations |= {joint: aim @ smooth[:, step] for step, joint in enumerate(run.joints)}
    return rotations
