"""A clip of one rig, on another."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import BodyMotion
from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.local_poses import to_local
from ..anatomy.report import Understanding, describe
from ..anatomy.roles import Role
from ..anatomy.understand import understand
from ..cleanup import loops
from ..cleanup.collider import Collider
from ..cleanup.root_motion import extract_ground_path, fix_base, make_in_place
from ..core.arrays import Bools
from ..core.constraints import check_size
from ..core.errors import InputError
from ..core.motion import GroundPath, Motion
from ..core.progress import Progress, silent
from ..core.rotations import from_quaternions
from ..core.skeleton import Skeleton
from ..retargeting.details import are_copies, copy_all_details, copy_details, find_turning_joints, have_same_flesh
from ..retargeting.mixing import bones_in, check_parts, mix_motions
from ..retargeting.retarget import Method, retarget_motion
from ..retargeting.source_clip import is_cycle
from .match import BoneMap, build_matching, check_bone_map, match_extra_joints
from .pipeline.generation import Take
from .pipeline.styling import Style, Styler
from .root_bone import carry_root, find_skinned_root
from .source import Source

STILL = 1e-4
LEAST_RATE = 20.0  # a clip with fewer frames a second is worked on with more


@dataclass(frozen=True)
class Mix:
    """The parts of the target that follow a second clip."""

    source: Source
    parts: Collection[str]


def transfer(
    source: Source,
    skeleton: Skeleton,
    *,
    method: str = Method.AUTO,
    bone_map: BoneMap | None = None,
    mix: Mix | None = None,
    in_place: bool = False,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.AUTO,
    arm_spacing: float = 0.0,
    overlap: float = 1.0,
    progress: Progress = silent,
) -> Take:
    """Frame for frame. The take's `model` names the method that was used. `fingers` is for those without a source."""
    bone_map, fps = bone_map or {}, source.motion.fps
    check_transfer(source, skeleton, method, bone_map, mix)
    style = Style(fingers, arm_spacing, overlap)
    style.check()
    progress("Transferring", 0)
    (theirs, given), ours = source.bind(), understand(skeleton, corrections)
    body, way = ours.body, Method(method)
    chosen = bones_in(body, mix.parts) if mix else np.zeros(len(body), bool)
    motion, used, performed = _retarget_to_body(theirs, given, ours, bone_map, way)
    if mix:
        progress("Transferring", 0.5)
        second, _, by_second = _retarget_to_body(*mix.source.bind(), ours, {}, way)
        performed = np.where(chosen, by_second, performed)
        motion = mix_motions(body, motion, second, mix.source.motion.fps / fps, chosen)
    progress("Transferring", 0.95)

    repeats = is_cycle(motion)
    is_copy = used == Method.DIRECT and not (bone_map or chosen[0]) and are_copies(theirs, ours)
    style = replace(style, clears_arms=not (is_copy and not chosen.any() and have_same_flesh(theirs, ours)))
    styler = Styler(ours, style, fps, repeats, np.zeros((len(motion), len(skeleton)), bool))
    styler = replace(styler, slides=None) if is_copy else styler  # a copy's shoulders slide as the source's do
    motion = styler.adjust_body(motion)
    if ours.is_fixed:
        motion = fix_base(body, motion)
    elif in_place or not ours.can_travel:
        motion = loops.make_loop_in_place(motion) if repeats else make_in_place(motion, fps)
    hosts, bone_of = ours.core.hosts, ours.core.bone_of
    is_firsts = ~np.array([joint in hosts and chosen[bone_of[hosts[joint]]] for joint in range(len(skeleton))])
    if is_copy:
        pairs = {joint: joint for joint in np.flatnonzero(is_firsts).tolist()}
        on_rig = copy_all_details(theirs, given, ours, ours.to_rig(motion, fps), is_firsts & ~ours.core.excluded)
    else:
        pairs = {own: other for own, other in match_extra_joints(theirs, ours, bone_map).items() if is_firsts[own]}
        on_rig = copy_details(theirs, given, ours, styler.pose_rig(motion), pairs)
    is_performed = np.zeros(len(skeleton), bool)  # the source's animator has given these their overlap already
    is_performed[list(pairs)] = find_turning_joints(theirs, given)[list(pairs.values())]
    is_performed[ours.core.joints_of(*np.flatnonzero(performed).tolist())] = True
    on_rig = replace(styler, is_held=styler.is_held | is_performed).add_overlap(motion, on_rig)
    travel, understanding = extract_ground_path(motion, fps, repeats), _mark_animated(describe(ours), ours, on_rig)
    warnings = (*understanding.warnings, *_list_warnings(theirs, ours))
    path = GroundPath(ours.to_rig_space(travel.ground), travel.heading)
    on_rig = on_rig if is_copy else carry_root(ours, on_rig, path, find_skinned_root(ours))
    return Take(ours.stance.to_rig(on_rig), 0, used.value, warnings, path, understanding)


def check_transfer(source: Source, skeleton: Skeleton, method: str, bone_map: BoneMap, mix: Mix | None) -> None:
    if method not in list(Method):
        raise InputError(f"The method must be one of {', '.join(Method)}, not {method!r}.")
    if bone_map and method == Method.PARTS:
        raise InputError("Part tokens follow no bone map. Choose the direct method, or leave the map out.")
    source.check("the source")
    check_size(len(skeleton), len(source.motion))
    check_bone_map(bone_map, source.skeleton, skeleton)
    if mix:
        mix.source.check("the second clip")
        check_parts(mix.parts)


def _retarget_to_body(
    theirs: Binding, clip: Motion, ours: Binding, bone_map: BoneMap, method: Method
) -> tuple[BodyMotion, Method, Bools]:
    """With the method that was used, and the bones (B,) whose sources move against their parents."""
    given, finer = theirs.to_body(clip), math.ceil(LEAST_RATE / clip.fps)
    given = given if finer == 1 else given.at(np.arange((len(given) - 1) * finer + 1) / finer)
    matching, method = build_matching(theirs, ours, bone_map), Method.DIRECT if bone_map else method
    motion, used = retarget_motion(
        Collider.of_rig(theirs), given, finer * clip.fps, Collider.of_rig(ours), matching, method
    )
    is_turning = find_turning_joints(theirs, clip)
    sources = np.array([is_turning[segment.joints].any() for segment in theirs.core.segments])
    return motion[::finer], used, matching.shares @ sources > 0


def _mark_animated(understanding: Understanding, binding: Binding, motion: Motion) -> Understanding:
    """With the joints that only this clip moves, such as a jaw."""
    turns, offsets = to_local(binding.links, from_quaternions(motion.rotations), motion.positions)
    changes = np.ptp(turns, axis=0).max(axis=(1, 2)) + np.ptp(offsets, axis=0).max(axis=1) / binding.unit
    joints = (
        replace(joint, animated=joint.animated or bool(change > STILL and joint.role != Role.ROOT))
        for joint, change in zip(understanding.joints, changes, strict=True)
    )
    return replace(understanding, joints=tuple(joints))


def _list_warnings(source: Binding, target: Binding) -> list[str]:
    warnings = [f"About the source: {doubt.message}" for doubt in source.doubts]
    if bool(source.body.legs) != bool(target.body.legs):
        warnings.append("Only one of the two rigs has legs, so no steps were carried over.")
    return warnings
