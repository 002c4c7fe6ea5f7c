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
from ..blending import Blend
from ..rig.freedom import Freedom
from ..rig.playback import Shown
from ..rig.span import Span
from .body import Body
from .goals import Clip, Goals
from .graph import reach
from .links import Setting, Takes
from .posing import Attempt, Poser
from .sandbox import Sandbox, ik_amounts, sandbox_of
from .solver import FRAMES_AT_ONCE, settle
from .wiring import Wiring

OUT_OF_REACH = 1e-3  # of the rig's size
MATCHED = 0.01, np.radians(5)  # of the rig's size, and an angle


@dataclass(frozen=True, eq=False)
class Guide:
    span: Span
    shown: Shown  # every bone on the span's frames, as the action has them now
    settings: dict[str, Floats]  # animated custom properties on the held frames, by data path
    unmoved: set[int]  # bones that must stay as they are, with all that moves them
    animated: set[int]  # bones that have curves
    strays: set[int]  # those of `Goals.strays` that may be keyed


def solve_guided(rig: Object, scene: Scene, wiring: Wiring, body: Body, clip: Clip, guide: Guide) -> dict[int, Floats]:
    """The `matrix_basis` of each control that needs keys. Limbs are solved as they are switched, in IK or in FK."""
    if wiring.is_plain:
        return _solve(rig, wiring, body, clip, guide, None, set())
    switches = {link.switch.path for link in wiring.all_links if link.switch} & guide.settings.keys()
    states: defaultdict[tuple[float, ...], list[int]] = defaultdict(list)
    for row in range(len(guide.span.held)):
        states[tuple(guide.settings[path][row] for path in switches)].append(row)
    with sandbox_of(rig, scene) as sandbox:
        wirings = [
            (sandbox.with_settings(wiring, {path: each[rows[0]] for path, each in guide.settings.items()}), rows)
            for rows in reversed(states.values())  # which leaves the first pose's settings in place
        ]
        # A limb that is in neither, or that changes over, needs both sets of controls to give the pose.
        amounts = [ik_amounts(each) for each, _ in wirings]
        mixed = {switch for switch in amounts[0] if {each[switch] for each in amounts} not in ({0.0}, {1.0})}
        solved = _solve(rig, sandbox.switch_to_ik(wiring, mixed), body, clip, guide, sandbox, mixed)
    for each, rows in wirings if mixed else ():
        # Where a control is off it may be anywhere, and easing from there would show as it takes over.
        held = [guide.span.held[row] for row in rows]
        for control in _idle(each, Goals(rig, each, body, clip)) & solved.keys():
            solved[control][held] = guide.shown.bases[control, held]
    return solved


def _solve(
    rig: Object, wiring: Wiring, body: Body, clip: Clip, guide: Guide, sandbox: Sandbox | None, mixed: set[Setting]
) -> dict[int, Floats]:
    goals, span, rest = Goals(rig, wiring, body, clip), guide.span, wiring.rest
    own_bases, own_poses = (each[:, span.held].astype(float) for each in (guide.shown.bases, guide.shown.poses))
    in_both = _in_limbs_with(wiring, goals, mixed)
    idle = _idle(wiring, goals) - in_both
    neutral = goals.neutral - idle - reach(guide.unmoved, wiring.influences).keys()
    spreaders = body.pairing.spreaders & goals.riders
    freedoms = {control: Freedom.of(rig.pose.bones[control]) for control in goals.keyed}
    poser = Poser(wiring, goals, freedoms, {}, spreaders)
    overreach = _overreach(wiring, goals, clip.during(span.held), own_poses)
    for control, excess in overreach.items():
        own_poses[control, :, :3, 3] -= excess
    offsets = {
        control: np.linalg.pinv(rigid(goal)) @ rigid(own_poses[control])
        for control, goal in goals.matrices(clip.during(span.held)).items()
        if control not in idle and control not in in_both and control not in wiring.overridden
    }
    if sandbox:
        sandbox.keep_only(reach([*goals.involved, *goals.keyed], wiring.influences))

    parts = []
    for first in range(0, len(clip), FRAMES_AT_ONCE):
        rows = slice(first, first + FRAMES_AT_ONCE)
        part, blend, bases = clip.during(rows), Blend(span.poses, span.frames[rows]), guide.shown.bases[:, rows]
        bases = bases.astype(float)
        for control in neutral | spreaders:
            scale = inverse_rotation(rotation_of(bases[control])) @ bases[control, :, :3, :3]
            bases[control] = blend.transforms(own_bases[control]) @ compose(scale, np.zeros(3))
        attempt = Attempt(bases, sandbox.evaluate(bases) if sandbox else guide.shown.poses[:, rows].astype(float))
        wanted, changes = goals.matrices(part), goals.changes(part)
        wanted |= {control: rigid(wanted[control]) @ blend.transforms(offsets[control]) for control in offsets}
        guesses = {
            bone: rigid(changes[goals.rides[bone]] @ rest.matrices[bone]) @ np.linalg.pinv(rigid(attempt.poses[bone]))
            for bone in goals.in_chains
        }
        poser.begin(attempt, wanted, guesses)
        if sandbox:
            settle(attempt, poser, goals, wanted, changes, sandbox)
        poser.match(attempt, goals.idle_matrices(part, attempt.poses))
        parts.append(attempt.bases[goals.keyed])

    solved = dict(zip(goals.keyed, np.concatenate(parts, axis=1), strict=True))
    # IK overrules the keys of its own bones. They only tell it which way to bend, which easing to them would spoil.
    twisters = {each for each in solved if each in goals.swivels and freedoms[each].turns.sum() == 1}
    for control in (overreach.keys() | (wiring.chained & solved.keys()) - twisters) - idle:
        solved[control][span.held] = own_bases[control]
    left = (goals.neutral - neutral) | (goals.strays.keys() - guide.strays)
    # Controls that are switched off are kept in step only if the animator has keyed them so.
    left |= idle - guide.animated
    left |= {control for control in idle if not _match(solved[control][span.held], own_bases[control], rest.size)}
    return {control: bases for control, bases in solved.items() if control not in left}


def _overreach(wiring: Wiring, goals: Goals, clip: Clip, poses: Floats) -> dict[int, Floats]:
    """How far IK controls lie beyond their straightened limbs. Kept through a gap, that would lock the knee."""
    rest, changes, found = wiring.rest, goals.changes(clip), {}
    for link in (each for each in wiring.all_links if each.takes is Takes.REACH and wiring.chains[each.owner]):
        control = next((each for each in wiring.holders(link.target) if each in goals.riders), None)
        if control is not None and link.influence:
            target, last = poses[link.target, :, :3, 3], wiring.chains[link.owner][-1]
            excess = target - transform(poses[last] @ rest.inverses[last], rest.tails[last])
            # A foot that hangs from its control has gone with it, and the server knows.
            past_the_foot = target - transform(changes[goals.rides[control]], rest.heads[link.target])
            counts = (length(excess) > OUT_OF_REACH * rest.size) & (length(past_the_foot - excess) < length(excess) / 2)
            if counts.any():
                found[control] = excess * counts[:, None]
    return found


def _idle(wiring: Wiring, goals: Goals) -> set[int]:
    """Controls that move nothing, as the switches stand."""

    def movers(bone: int) -> list[int]:
        on = {link.target for link in wiring.links[bone] if link.influence} | {wiring.rest.parents[bone]}
        off = {link.target for link in wiring.links[bone]} - on
        return [each for each in wiring.influences(bone) if each not in off]

    live = reach(goals.rides.values(), movers)
    return {*goals.matchers, *(each for each in goals.keyed if each not in live and each not in goals.strays)}


def _in_limbs_with(wiring: Wiring, goals: Goals, switches: set[Setting]) -> set[int]:
    switched = {link.owner for link in wiring.all_links if link.switch in switches}
    rides = goals.rides | {pole: limb.riding[0] for pole, limb in goals.poles.items()}
    below = {bone for bone in set(rides.values()) if switched and switched & reach([bone], wiring.influences).keys()}
    return {control for control, bone in rides.items() if bone in below}


def _match(a: Floats, b: Floats, size: float) -> bool:
    is_near = length(a[:, :3, 3] - b[:, :3, 3]).max() < MATCHED[0] * size
    return bool(is_near and angle_between(rotation_of(a), rotation_of(b)).max() < MATCHED[1])
