"""The channels of a rig's controls for a clip that runs through poses of the animator's.

Many settings of the controls give one pose: a foot may be tilted by its own control, or rolled on its heel. Left to
itself the solver would choose another than the animator did, and the controls would jump at each key. So every control
keeps the offset from its goal that it has in the held poses, blended from one to the next.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, angle_between, compose, inverse_rotation, length, rigid, rotation_of, transform
from ..interpolation import Blend
from ..rig.locks import Locks
from ..rig.playback import EvaluatedPoses
from ..rig.span import Span
from .body import Body
from .goals import Clip, Goals
from .graph import reach
from .links import Effect, Setting
from .rig_graph import RigGraph
from .sandbox import Sandbox, ik_amounts, sandbox_of
from .solver import FRAMES_AT_ONCE, settle
from .solver_step import PoseEstimate, SolverStep

OUT_OF_REACH = 1e-3  # of the rig's size
MATCHED = 0.01, np.radians(5)  # of the rig's size, and an angle


@dataclass(frozen=True, eq=False)
class KeyedPoses:
    span: Span
    shown: EvaluatedPoses  # every bone on the span's frames, as the action has them now
    settings: dict[str, Floats]  # animated custom properties on the held frames, by data path
    unmoved: set[int]  # bones that must stay as they are, with all that moves them
    animated: set[int]  # bones that have curves
    detached: set[int]  # those of `Goals.detached` that may be keyed


def solve_through_keys(
    rig: Object, scene: Scene, graph: RigGraph, body: Body, clip: Clip, keyed: KeyedPoses
) -> dict[int, Floats]:
    """The `matrix_basis` of each control that needs keys. Limbs are solved as they are switched, in IK or in FK."""
    if graph.is_plain:
        return _solve(rig, graph, body, clip, keyed, None, set())
    switches = {link.switch.path for link in graph.all_links if link.switch} & keyed.settings.keys()
    states: defaultdict[tuple[float, ...], list[int]] = defaultdict(list)
    for row in range(len(keyed.span.held)):
        states[tuple(keyed.settings[path][row] for path in switches)].append(row)
    with sandbox_of(rig, scene) as sandbox:
        graphs = [
            (sandbox.with_settings(graph, {path: each[rows[0]] for path, each in keyed.settings.items()}), rows)
            for rows in reversed(states.values())  # which leaves the first pose's settings in place
        ]
        # A limb that is in neither, or that changes over, needs both sets of controls to give the pose.
        amounts = [ik_amounts(each) for each, _ in graphs]
        mixed = {switch for switch in amounts[0] if {each[switch] for each in amounts} not in ({0.0}, {1.0})}
        solved = _solve(rig, sandbox.switch_to_ik(graph, mixed), body, clip, keyed, sandbox, mixed)
    for each, rows in graphs if mixed else ():
        # Where a control is off it may be anywhere, and easing from there would show as it takes over.
        held = [keyed.span.held[row] for row in rows]
        for control in _idle(each, Goals(rig, each, body, clip)) & solved.keys():
            solved[control][held] = keyed.shown.bases[control, held]
    return solved


def _solve(
    rig: Object,
    graph: RigGraph,
    body: Body,
    clip: Clip,
    keyed: KeyedPoses,
    sandbox: Sandbox | None,
    mixed: set[Setting],
) -> dict[int, Floats]:
    goals, span, rest = Goals(rig, graph, body, clip), keyed.span, graph.rest
    own_bases, own_poses = (each[:, span.held].astype(float) for each in (keyed.shown.bases, keyed.shown.poses))
    in_both = _in_limbs_with(graph, goals, mixed)
    idle = _idle(graph, goals) - in_both
    neutral = goals.neutral - idle - reach(keyed.unmoved, graph.influences).keys()
    spreaders = body.pairing.spreaders & goals.followers
    bone_locks = {control: Locks.of(rig.pose.bones[control]) for control in goals.keyed}
    step = SolverStep(graph, goals, bone_locks, {}, spreaders)
    overreach = _overreach(graph, goals, clip.during(span.held), own_poses)
    for control, excess in overreach.items():
        own_poses[control, :, :3, 3] -= excess
    # On a held frame the animator's M is the goal G times an offset, G⁻¹ M. Between, M = G times the blended offset.
    offsets = {
        control: np.linalg.pinv(rigid(goal)) @ rigid(own_poses[control])
        for control, goal in goals.matrices(clip.during(span.held)).items()
        if control not in idle and control not in in_both and control not in graph.overridden
    }
    if sandbox:
        sandbox.keep_only(reach([*goals.involved, *goals.keyed], graph.influences))

    parts = []
    for first in range(0, len(clip), FRAMES_AT_ONCE):
        rows = slice(first, first + FRAMES_AT_ONCE)
        part, blend, bases = clip.during(rows), Blend(span.poses, span.frames[rows]), keyed.shown.bases[:, rows]
        bases = bases.astype(float)
        for control in neutral | spreaders:
            scale = inverse_rotation(rotation_of(bases[control])) @ bases[control, :, :3, :3]
            bases[control] = blend.transforms(own_bases[control]) @ compose(scale, np.zeros(3))
        estimate = PoseEstimate(bases, sandbox.evaluate(bases) if sandbox else keyed.shown.poses[:, rows].astype(float))
        wanted, changes = goals.matrices(part), goals.changes(part)
        wanted |= {control: rigid(wanted[control]) @ blend.transforms(offsets[control]) for control in offsets}
        # IK should bring a bone to D R, so its shift from the present M is D R M⁻¹.
        guesses = {
            bone: rigid(changes[goals.paired[bone]] @ rest.matrices[bone]) @ np.linalg.pinv(rigid(estimate.poses[bone]))
            for bone in goals.in_chains
        }
        step.begin(estimate, wanted, guesses)
        if sandbox:
            settle(estimate, step, goals, wanted, changes, sandbox)
        step.match(estimate, goals.idle_matrices(part, estimate.poses))
        parts.append(estimate.bases[goals.keyed])

    solved = dict(zip(goals.keyed, np.concatenate(parts, axis=1), strict=True))
    # IK overrules the keys of its own bones. They only tell it which way to bend, which easing to them would spoil.
    twisters = {each for each in solved if each in goals.swivels and bone_locks[each].can_turn.sum() == 1}
    for control in (overreach.keys() | (graph.chained & solved.keys()) - twisters) - idle:
        solved[control][span.held] = own_bases[control]
    left = (goals.neutral - neutral) | (goals.detached.keys() - keyed.detached)
    # Controls that are switched off are kept in step only if the animator has keyed them so.
    left |= idle - keyed.animated
    left |= {control for control in idle if not _match(solved[control][span.held], own_bases[control], rest.size)}
    return {control: bases for control, bases in solved.items() if control not in left}


def _overreach(graph: RigGraph, goals: Goals, clip: Clip, poses: Floats) -> dict[int, Floats]:
    """How far IK controls lie beyond their straightened limbs. Kept through a gap, that would lock the knee."""
    rest, changes, found = graph.rest, goals.changes(clip), {}
    for link in (each for each in graph.all_links if each.takes is Effect.REACH and graph.chains[each.owner]):
        control = next((each for each in graph.holders(link.target) if each in goals.followers), None)
        if control is not None and link.influence:
            target, last = poses[link.target, :, :3, 3], graph.chains[link.owner][-1]
            excess = target - transform(poses[last] @ rest.inverses[last], rest.tails[last])
            # A foot that hangs from its control has gone with it, and the server knows.
            past_the_foot = target - transform(changes[goals.paired[control]], rest.heads[link.target])
            counts = (length(excess) > OUT_OF_REACH * rest.size) & (length(past_the_foot - excess) < length(excess) / 2)
            if counts.any():
                found[control] = excess * counts[:, None]
    return found


def _idle(graph: RigGraph, goals: Goals) -> set[int]:
    """Controls that move nothing, as the switches stand."""

    def movers(bone: int) -> list[int]:
        on = {link.target for link in graph.links[bone] if link.influence} | {graph.rest.parents[bone]}
        off = {link.target for link in graph.links[bone]} - on
        return [each for each in graph.influences(bone) if each not in off]

    live = reach(goals.paired.values(), movers)
    return {*goals.matchers, *(each for each in goals.keyed if each not in live and each not in goals.detached)}


def _in_limbs_with(graph: RigGraph, goals: Goals, switches: set[Setting]) -> set[int]:
    switched = {link.owner for link in graph.all_links if link.switch in switches}
    paired = goals.paired | {pole: limb.deforming[0] for pole, limb in goals.poles.items()}
    below = {bone for bone in set(paired.values()) if switched and switched & reach([bone], graph.influences).keys()}
    return {control for control, bone in paired.items() if bone in below}


def _match(a: Floats, b: Floats, size: float) -> bool:
    is_near = length(a[:, :3, 3] - b[:, :3, 3]).max() < MATCHED[0] * size
    return bool(is_near and angle_between(rotation_of(a), rotation_of(b)).max() < MATCHED[1])
