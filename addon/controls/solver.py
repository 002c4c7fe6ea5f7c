"""The channels of a rig's controls for a clip."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, compose
from ..rig.locks import Locks
from ..rig.rest import read_matrices
from .body import Body
from .goals import Clip, Goals
from .graph import reach
from .pose_error import PoseError
from .rig_graph import RigGraph
from .sandbox import Sandbox, ik_amounts, sandbox_of
from .solver_step import PoseEstimate, SolverStep

SETTLED = 0.01  # radians; a round that corrects less than this leaves far less to correct
MOST_ROUNDS = 24  # a chain of controls that add to one another settles at one link a round
SWIVEL_ROUNDS = range(1, 7)  # before these, the limbs are not yet in place
FRAMES_AT_ONCE = 240  # bounds the memory that a long clip takes


@dataclass(frozen=True, eq=False)
class Solution:
    bases: dict[int, Floats]  # each keyed control's `matrix_basis`, (F, 4, 4)
    scales: dict[int, Floats]  # (3)
    misses: PoseError  # as forecast
    unmatched: list[int]  # bones of limbs in FK whose IK controls cannot give the same pose


def solve(rig: Object, scene: Scene, graph: RigGraph, body: Body, clip: Clip) -> Solution:
    """Changes nothing in the file.

    Every limb is solved in IK, which can do less, and its FK controls then copy the result. A limb that was left in
    FK gives up that match only if its IK cannot follow the clip.
    """
    if graph.is_plain:
        return _solve(rig, graph, body, clip, None)
    amounts = ik_amounts(graph)
    with sandbox_of(rig, scene) as sandbox:
        solution = _solve(rig, sandbox.switch_to_ik(graph, amounts), body, clip, sandbox)
    above = reach(solution.misses.missed, graph.sources.__getitem__)
    in_fk = {switch for switch, amount in amounts.items() if amount == 0}
    failing = in_fk.intersection(link.switch for bone in above for link in graph.links[bone])
    if not failing:
        return solution
    with sandbox_of(rig, scene) as sandbox:
        retry = _solve(rig, sandbox.switch_to_ik(graph, amounts.keys() - failing), body, clip, sandbox)
    mended = sorted(set(solution.misses.missed) - set(retry.misses.missed))
    return replace(retry, unmatched=mended) if mended else solution


def _solve(rig: Object, graph: RigGraph, body: Body, clip: Clip, sandbox: Sandbox | None) -> Solution:
    goals = Goals(rig, graph, body, clip)
    bone_locks = {control: Locks.of(rig.pose.bones[control]) for control in goals.keyed}
    keeping_scale = {body.bones[joint] for joint in clip.roots} | clip.resized | goals.detached.keys()
    scales = {
        control: np.where(locks.can_scale & (control not in keeping_scale), 1.0, locks.scale)
        for control, locks in bone_locks.items()
    }
    step = SolverStep(graph, goals, bone_locks, scales)
    if sandbox:
        sandbox.keep_only(reach([*goals.involved, *goals.keyed], graph.influences))

    start = _starting_bases(rig, goals, bone_locks, scales)
    bases, misses = [], PoseError(graph, body, clip)
    for first in range(0, len(clip), FRAMES_AT_ONCE):
        part = clip.during(slice(first, first + FRAMES_AT_ONCE))
        estimate = PoseEstimate(*(np.repeat(each[:, None], len(part), axis=1) for each in (start, graph.rest.matrices)))
        wanted, changes = goals.matrices(part), goals.changes(part)
        step.begin(estimate, wanted, guesses={bone: changes[goals.paired[bone]] for bone in goals.in_chains})
        if sandbox:
            settle(estimate, step, goals, wanted, changes, sandbox)
        misses.add(part, estimate.poses)
        step.match(estimate, goals.idle_matrices(part, estimate.poses))
        bases.append(estimate.bases[goals.keyed])
    return Solution(dict(zip(goals.keyed, np.concatenate(bases, axis=1), strict=True)), scales, misses, [])


def _starting_bases(rig: Object, goals: Goals, bone_locks: dict[int, Locks], scales: dict[int, Floats]) -> Floats:
    """(B, 4, 4). What is keyed starts from rest, and everything else stays as the animator left it."""
    bases = read_matrices(rig.pose.bones, "matrix_basis")
    bases[goals.keyed] = np.eye(4)
    for control in goals.neutral:
        rotation = bone_locks[control].nearest_rotation(np.eye(3))
        bases[control] = compose(rotation * scales[control], bone_locks[control].nearest_location(np.zeros(3)))
    return bases


def settle(
    estimate: PoseEstimate,
    step: SolverStep,
    goals: Goals,
    wanted: dict[int, Floats],
    changes: dict[int, Floats],
    sandbox: Sandbox,
) -> None:
    """Correct, evaluate, and repeat on the frames that are still changing."""
    frames = np.arange(estimate.poses.shape[1])
    for number in range(MOST_ROUNDS):
        bases = estimate.bases[:, frames]
        unsettled = PoseEstimate(bases, sandbox.evaluate(bases))
        if number in SWIVEL_ROUNDS:
            goals.correct_swivels(wanted, changes, unsettled.poses)
        is_changing = step.correct(unsettled, wanted, estimate.poses[:, frames]) > SETTLED
        estimate.bases[:, frames], estimate.poses[:, frames] = unsettled.bases, unsettled.poses
        if not is_changing.any():
            return
        frames = frames[is_changing]
        wanted, changes = ({bone: rows[is_changing] for bone, rows in each.items()} for each in (wanted, changes))
