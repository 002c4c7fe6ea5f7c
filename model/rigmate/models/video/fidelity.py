"""Draws TADiT's motion back to what the camera saw. The likeliest motion is tamer than any real one."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import Body
from ...core.arrays import HORIZONTAL, Floats, length, project_off, smoothstep
from ..features import CONTACT, FPS, PATH, PATH_UNITS, POSITION, Trajectory, decode_poses, decode_tips, position_units
from .sightings import UNSEEN, Sightings

TRUSTED_ERROR = 0.1  # of the body's longest side
LASTING_SHARE = 0.3
DETAIL_BLUR = 1.3  # frames
PARTING_SPEEDS = (0.4, 0.9)  # hip heights a second, at which two feet cannot both be planted
UNMEANT_VEERS = (12.0, 25.0)  # degrees
# A camera sees a passer-by from ever another side, which looks like a slow turn. In degrees a second:
PERSPECTIVE, SLOWEST_TURN = 14.0, 28.0


def restore_detail(body: Body, made: Floats, sighted: Floats, seen: Sightings) -> Floats:
    """Across the picture, tips move as they were seen to. Where they lie on average is known less well."""
    view, errors = seen.view[0, :, None].numpy(), seen.errors[0, :, :, None].numpy()
    misses = decode_tips(body, sighted) - decode_tips(body, made)
    misses, doubts = (
        project_off(misses - misses[:, :1], view),
        errors / (TRUSTED_ERROR * np.ptp(body.tips, axis=0).max()),
    )
    trust = (errors < UNSEEN) / (1 + doubts**2)
    lasting = (trust * misses).sum(axis=0) / (trust.sum(axis=0) + 1e-9)  # mostly a difference of build
    changes = trust * (misses - lasting + LASTING_SHARE * trust**4 * lasting)
    restored = made.copy()
    restored[:, 1:, POSITION] += (
        gaussian_filter1d(changes, DETAIL_BLUR, axis=0, mode="nearest") / position_units(body)
    )[:, 1:]
    return restored


def release_moving_feet(body: Body, clip: Floats) -> Floats:
    """Clean-up would hold both of two feet that were seen to part or to close, as in a jumping jack."""
    if not body.legs or len(clip) < 2:
        return clip
    ankles = Trajectory.of(clip).to_world(decode_poses(body, clip)).tips[:, body.ankles]
    velocities = FPS * gaussian_filter1d(np.gradient(ankles * HORIZONTAL, axis=0), DETAIL_BLUR, axis=0, mode="nearest")
    firmness = np.stack([clip[:, leg.soles, CONTACT].max(axis=1) for leg in body.legs], axis=1).clip(0, 1)
    parting = (length(velocities[:, :, None] - velocities[:, None]) * firmness[:, None]).max(axis=2)
    freedom = smoothstep((np.minimum(parting, 2 * length(velocities)) - PARTING_SPEEDS[0]) / np.ptp(PARTING_SPEEDS))
    released = clip.copy()
    for number, leg in enumerate(body.legs):
        released[:, leg.soles, CONTACT] *= 1 - freedom[:, [number]]
    return released


def steady_turns(clip: Floats, seen: Floats) -> Floats:
    """The network's small errors would add up, so over seconds it turns as far as was seen, unless that is slow."""
    own = clip[:, 0, PATH[-1]] * PATH_UNITS[-1]
    slow, wanted = (gaussian_filter1d(each, FPS / 2, mode="reflect") for each in (own, seen))
    wanted *= np.interp(np.degrees(np.abs(wanted)) * FPS, (PERSPECTIVE, SLOWEST_TURN), (0, 1))
    clip[:, 0, PATH[-1]] = (own - slow + wanted) / PATH_UNITS[-1]
    return clip


def remove_veer(clip: Floats) -> Floats:
    """The heading is seen to within some degrees, so a gait that goes nearly ahead or back goes exactly so."""
    sideways, forward = gaussian_filter1d(clip[:, 0, PATH[:2]], FPS, axis=0, mode="reflect").T
    veer = np.degrees(np.arctan2(np.abs(sideways) * PATH_UNITS[0], np.abs(forward) * PATH_UNITS[1]))
    clip[:, 0, PATH[0]] -= sideways * np.interp(veer, UNMEANT_VEERS, (1, 0))
    return clip
