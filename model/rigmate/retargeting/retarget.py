"""Retargets a clip to another body, directly or by part tokens, cleans it up, and chooses between the methods."""

from enum import StrEnum

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.aiming import aim_bones
from ..anatomy.body import Body, BodyMotion
from ..anatomy.groups import NO_GROUP, Group, groups_of
from ..anatomy.leg_ik import place_ankles
from ..cleanup.clean import CLEAR, clean
from ..cleanup.collider import Collider
from ..cleanup.contacts import measure_skating
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, length, unit
from ..core.rotations import rotate
from ..models import features
from ..models.base import Sample
from ..models.features import FPS, Trajectory
from ..models.parts.codec import load_shipped_codec, transfer_by_tokens
from ..models.sampling.known_motion import WAYPOINT_FRAMES
from .direct import retarget_poses
from .footsteps import map_contacts, stride_ratio
from .matching import Matching
from .postures import differ_in_build, measure_fall
from .source_clip import SourceClip

SAME_BUILD = 0.01  # hip heights
TOTTERING = 0.1  # of a fall
NEAR_ITS_PLACE = 1.0  # a clip that starts further from its rig, as captures do, starts where the target stands
LIFT_SECONDS = 0.06
SKATING_COST = 0.1  # of a foot that slides at a hip height a second


class Method(StrEnum):
    AUTO = "auto"
    DIRECT = "direct"
    PARTS = "parts"


def retarget_motion(
    source: Collider, motion: BodyMotion, fps: float, target: Collider, matching: Matching, method: Method
) -> tuple[BodyMotion, Method]:
    """And the method that made it."""
    if (is_alike := _fits_as_it_is(matching)) and method != Method.PARTS:
        return target.body.forward_kinematics(motion.rotations, motion.hips), Method.DIRECT
    given, body = SourceClip.of(source, motion, fps), target.body
    stride = stride_ratio(source.body, body)
    path = Trajectory(stride * given.path.ground, given.path.heading)
    contacts = map_contacts(matching, given.contacts) if matching.legs else None
    if contacts is not None and differ_in_build(source.body, body):  # it falls another way, and its feet must let go
        contacts *= measure_fall(source.body, given.poses)[:, None] < TOTTERING
    is_aloft = source.depths(given.motion).max(axis=1) < -CLEAR
    is_aloft &= measure_fall(source.body, given.poses) < TOTTERING
    is_free = None if given.body.legs else True
    no_keys = np.zeros((len(given.motion), len(body)), bool)
    # Planting feet shortens a path. Another build's stride is its own, and holding it to the path makes its feet slide.
    is_waypoint = (np.arange(len(no_keys)) % WAYPOINT_FRAMES == 0) & is_alike
    is_waypoint[-1] = is_alike

    results, direct = {}, retarget_poses(matching, given.poses, fps)
    for each in (Method.DIRECT, Method.PARTS) if method == Method.AUTO else (method,):
        poses = direct if each == Method.DIRECT else _step_extra_legs(matching, _retarget_by_parts(given, body), direct)
        poses = _match_clearance(given, is_aloft, target, poses, stride)
        sample = Sample(path.to_world(poses), fps, no_keys, is_waypoint, contacts, is_free, is_aloft)
        results[each] = clean(target, sample)
    best = min(results, key=lambda each: measure_distortion(given, target, matching, results[each]))
    start = motion.hips[0] * HORIZONTAL
    return given.restore_framing(body, results[best], stride * start * (length(start) < NEAR_ITS_PLACE)), best


def measure_distortion(given: SourceClip, target: Collider, matching: Matching, motion: BodyMotion) -> float:
    """How unlike the source's the groups' ends move and, in one build, the bones point; and how the feet slide."""
    poses = given.path.to_heading_frame(motion)
    theirs, ours = _swings(given.body, given.poses), _swings(target.body, poses)
    unlikeness = np.mean([length(theirs[group] - ours[group]).mean() for group in theirs.keys() & ours.keys()])
    if not differ_in_build(given.body, target.body):
        unlikeness += length(
            rotate(poses.rotations - matching.rotations(given.poses), unit(target.body.vectors))
        ).mean()
    return float(unlikeness + SKATING_COST * np.nan_to_num(measure_skating(target, motion, given.fps)))


def _swings(body: Body, poses: BodyMotion) -> dict[Group, Floats]:
    groups, offsets = groups_of(body), poses.tips - poses.hips[:, None]
    swings = {Group.HIPS: poses.hips * [0, 1, 0]}
    for group in (group for group in list(Group)[1:] if group in groups):
        end = np.flatnonzero(groups == group)[-1]
        swings[group] = offsets[:, end] / max(float(length(body.tips[end] - body.tips[0])), 0.5)
    return {group: swing - swing.mean(axis=0) for group, swing in swings.items()}


def _fits_as_it_is(matching: Matching) -> bool:
    """Then nothing needs mending, and the animator's own slides stay."""
    source, target = matching.source, matching.target
    if source.chains != target.chains or (matching.bones != np.arange(len(target))).any():
        return False
    return bool(max(np.abs(source.heads - target.heads).max(), np.abs(source.tips - target.tips).max()) < SAME_BUILD)


def _match_clearance(
    given: SourceClip, is_aloft: Bools, target: Collider, poses: BodyMotion, stride: float
) -> BodyMotion:
    """Legs that cannot be tucked up as far as the source's must jump higher."""
    if not (given.body.legs and target.body.legs):
        return poses
    lacks = stride * given.collider.clearances(given.poses).min(axis=1) - target.clearances(poses).min(axis=1)
    return poses.translate(gaussian_filter1d(np.maximum(lacks, 0) * is_aloft, LIFT_SECONDS * given.fps)[:, None] * UP)


def _step_extra_legs(matching: Matching, poses: BodyMotion, direct: BodyMotion) -> BodyMotion:
    """No token holds steps for legs that the source lacks: a dog's forelegs would only swing like a person's arms."""
    source, target = matching.source, matching.target
    their_groups, our_groups = groups_of(source), groups_of(target)
    is_further = np.zeros((len(target.legs), 1), bool)
    for ours, theirs in matching.legs.items():
        group = our_groups[target.ankles[ours]]
        is_further[ours] = group == NO_GROUP or group != their_groups[source.ankles[theirs]]
    if not is_further.any():
        return poses
    ankles = np.where(is_further, direct.tips[:, target.ankles], poses.tips[:, target.ankles])
    return place_ankles(target, poses, ankles)


def _retarget_by_parts(given: SourceClip, target: Body) -> BodyMotion:
    frames = np.arange(len(given.motion))
    times = np.linspace(0, frames[-1], max(2, round(frames[-1] * FPS / given.fps) + 1))
    made = transfer_by_tokens(
        load_shipped_codec(), features.encode(given.body, given.motion.at(times)), given.body, target
    )
    return aim_bones(target, features.decode_poses(target, made).at(np.linspace(0, len(times) - 1, len(frames))))
