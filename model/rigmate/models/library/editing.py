"""Edits of a clip's features. They make more training data, and fit an example to a request."""

import numpy as np
from scipy.spatial.distance import cdist

from ...anatomy.body import Body, BodyMotion, Part
from ...core.arrays import UP, Bools, Floats, smoothstep
from ...core.rotations import about_y, from_columns, inverse, to_columns
from ..features import CONTACT, PATH, PATH_UNITS, POSITION, decode_poses, decode_tips, encode_poses, replace_poses
from .tracks import Tracks

GESTURE_PARTS = {
    "arms": (Part.COLLAR, Part.ARM, Part.HAND),
    "head": (Part.NECK, Part.HEAD),
    "tail": (Part.TAIL,),
}
LEVEL_WEIGHT = 10.0
SETTLING, RELAXING = 12, 24  # frames


def resample(clip: Floats, times: Floats, loops: bool = False) -> Floats:
    """At fractional frames. Beyond the ends, a clip that does not loop holds its pose."""
    before = np.floor(times).astype(int)
    frames = [before + step for step in (-1, 0, 1, 2)]
    a, b, c, d = (clip[at % len(clip) if loops else at.clip(0, len(clip) - 1)].astype(np.float32) for at in frames)
    t = (times - before).astype(np.float32)[:, None, None]
    result = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))  # Catmull-Rom
    result[:, 1:, CONTACT] = result[:, 1:, CONTACT].clip(0, 1)
    tempos = np.gradient(times) if len(times) > 1 else np.ones(1)
    result[:, 0, PATH] *= (tempos * (loops | ((times >= 0) & (times <= len(clip) - 1))))[:, None]
    return result


def retime(clip: Floats, tempo: float, loops: bool = False) -> Floats:
    """All of it, so many times faster."""
    frames = max(2, round(len(clip) / tempo))
    return resample(clip, np.linspace(0, len(clip) - (not loops), frames, endpoint=not loops), loops)


def states_of(clip: Floats) -> Floats:
    """(F, values): poses and their speeds, scaled so that a distance is a root mean square."""
    poses = clip[..., POSITION].astype(float).reshape(len(clip), -1)
    speeds = np.gradient(poses, axis=0) if len(clip) > 1 else 0 * poses
    return np.concatenate([poses, 4 * speeds], axis=1) / poses.shape[1] ** 0.5


def find_loop(clip: Floats, shortest: int, longest: int) -> tuple[Floats, float] | None:
    """The stretch whose ends match best, with the mismatch spread over it; and that, over the usual distance."""
    if not (found := find_loop_ends(clip, shortest, longest)):
        return None
    start, stop, mismatch = found
    drift = np.linspace(0, 1, stop - start, endpoint=False)[:, None, None] * (clip[stop] - clip[start])
    drift[:, 1:, CONTACT] = 0
    return clip[start:stop] - drift, mismatch


def find_loop_ends(clip: Floats, shortest: int, longest: int) -> tuple[int, int, float] | None:
    """The two frames that match best, and their mismatch."""
    if len(clip) < shortest + 2:
        return None
    gaps = cdist(states := states_of(clip), states)
    typical, (starts, stops) = gaps.mean() + 1e-6, np.indices(gaps.shape)
    gaps[(stops - starts < shortest) | (stops - starts > longest)] = np.inf
    start, stop = np.unravel_index((gaps / np.maximum(stops - starts, 1) ** 0.5).argmin(), gaps.shape)
    return int(start), int(stop), float(gaps[start, stop] / typical)


def measure_spread(clip: Floats) -> float:
    """How unlike its poses are."""
    return float(clip[..., POSITION].var(axis=0).mean() ** 0.5)


def find_widest(clip: Floats, body: Body, frames: int) -> Floats:
    """The stretch of so many frames in which most happens. A change of level counts for more than any pose."""
    levels = Tracks(body, clip).levels
    spans = (slice(start, start + frames) for start in range(0, max(len(clip) - frames, 0) + 1, 3))
    return clip[max(spans, key=lambda span: measure_spread(clip[span]) + LEVEL_WEIGHT * levels[span].std())]


def join(first: Floats, second: Floats, frames: int) -> Floats:
    """One after the other. Their difference at the seam is spread over so many frames on each side."""
    jump = second[0] - first[-1]
    jump[1:, CONTACT] = 0
    share = len(first) / (len(first) + len(second)) if min(len(first), len(second)) < frames else 0.5
    before, after = (smoothstep(1.0 - np.arange(len(part)) / min(frames, len(part))) for part in (first, second))
    return np.concatenate(
        [first + share * before[::-1, None, None] * jump, second - (1 - share) * after[:, None, None] * jump]
    )


def settle(event: Floats, idle: Floats | None, lead: int, frames: int) -> Floats:
    """The event, `lead` frames into so many. Before and after it, its end poses move as those of the idle loop do."""
    result = resample(event, np.arange(frames, dtype=float) - lead)
    if idle is not None:
        for edge, beyond in ((lead, np.arange(lead)), (lead + len(event) - 1, np.arange(lead + len(event), frames))):
            sway = idle[(beyond - edge) % len(idle)].astype(float) - idle[0]
            sway[:, 1:, CONTACT], sway[:, 0, PATH] = 0, idle[(beyond - edge) % len(idle)][:, 0, PATH]
            result[beyond] += smoothstep(np.abs(beyond - edge) / SETTLING)[:, None, None] * sway
    return result


def relax(clip: Floats, body: Body, idle: Floats, start: int, keeps_feet: bool = True) -> Floats:
    """From that frame on, the body eases into the idle loop's own pose."""
    since = np.arange(len(clip)) - start
    shares = smoothstep(since / RELAXING)[:, None, None] * np.ones(clip.shape[1:])
    shares[:, 0, PATH], shares[:, 1:, CONTACT] = 0, 0
    if keeps_feet:
        shares[:, body.soles] = 0
        shares[:, leg_bones(body)] *= 0.5
    return clip + shares * (idle[np.maximum(since, 0) % len(idle)] - clip)


def ease_in(clip: Floats, pose: Floats, frames: int) -> Floats:
    """From the pose (B, channels), over so many frames."""
    offset = pose - clip[0]
    offset[1:, CONTACT], offset[0, PATH] = 0, 0
    return clip + smoothstep(1.0 - np.arange(len(clip)) / max(frames, 1))[:, None, None] * offset


def keep_stance(clip: Floats, body: Body, pose: Floats) -> Floats:
    """With the feet, and the height of the hips, that the pose (B, channels) has."""
    offset = (pose - clip[0]) * leg_bones(body)[:, None]
    offset[:, CONTACT] = 0
    rise = (decode_tips(body, pose[None]) - decode_tips(body, clip[:1]))[0, 0, 1]
    above = np.where(leg_bones(body)[:, None], 0, UP * rise)
    poses = decode_poses(body, clip + offset)
    return replace_poses(body, clip, BodyMotion(poses.rotations, poses.tips + above))


def raise_by(clip: Floats, body: Body, heights: Floats | float) -> Floats:
    return replace_poses(body, clip, decode_poses(body, clip).translate(np.multiply.outer(heights, UP)))


def scale_swing(clip: Floats, scale: float, bones: Bools, about: Floats) -> Floats:
    """Those bones stray further from the pose `about`, or less far."""
    result = clip.copy()
    result[:, bones, :CONTACT] += (scale - 1) * (clip - about)[:, bones, :CONTACT]
    result[:, 0, PATH] = clip[:, 0, PATH]
    return result


def scale_stride(clip: Floats, body: Body, scale: Floats | float) -> Floats:
    """Longer steps at the same cadence, so planted feet stay planted. There may be a scale for each frame."""
    result, legs = clip.copy(), leg_bones(body)
    result[:, legs, :CONTACT] += (np.reshape(scale, (-1, 1, 1)) - 1) * (clip - clip.mean(axis=0))[:, legs, :CONTACT]
    result[:, legs, 1] = clip[:, legs, 1]
    result[:, 0, PATH[:2]] *= np.reshape(scale, (-1, 1))
    return result


def steer(clip: Floats, body: Body, curvatures: Floats) -> Floats:
    """Bends the floor's forward lines into arcs, and the body with them. Planted feet stay planted."""
    poses = decode_poses(body, clip)
    x, y, z = np.moveaxis(poses.tips, -1, 0)
    angles = curvatures[:, None] * z
    chords = z * np.sinc(angles / (2 * np.pi))
    tips = [x * np.cos(angles) + chords * np.sin(angles / 2), y, chords * np.cos(angles / 2) - x * np.sin(angles)]
    turns = about_y(curvatures[:, None] * (z - body.vectors[:, 2] / 2))
    bent = replace_poses(body, clip, BodyMotion(turns @ poses.rotations, np.stack(tips, axis=-1)))
    bent[:, 0, PATH[2]] += curvatures * clip[:, 0, PATH[1]] * PATH_UNITS[1] / PATH_UNITS[2]
    return bent


def graft(base: Floats, gesture: Floats, body: Body, shares: Floats | Bools) -> Floats:
    """Bones bend as in the gesture, by those shares (F or 1, B), and ride on the rest of the base."""
    ours, theirs = (to_columns(bends_of(each, body)) for each in (base, gesture))
    return apply_bends(base, body, from_columns(ours + shares[..., None] * (theirs - ours)), shares.any(axis=0))


def bends_of(clip: Floats, body: Body) -> Floats:
    """Each bone's rotation against its parent's."""
    rotations = decode_poses(body, clip).rotations
    return inverse(rotations[:, body.parents]) @ rotations


def apply_bends(clip: Floats, body: Body, bends: Floats, bones: Bools) -> Floats:
    """To those bones, but never the hips. What hangs from them goes along."""
    poses, moved = decode_poses(body, clip), bones.copy()
    rotations, moved[0] = poses.rotations.copy(), False
    for bone in range(1, len(body)):
        moved[bone] |= moved[body.parents[bone]]
        if moved[bone]:
            rotations[:, bone] = rotations[:, body.parents[bone]] @ bends[:, bone]
    result = encode_poses(body, body.forward_kinematics(rotations, poses.hips))
    result[:, ~moved], result[..., CONTACT] = clip[:, ~moved], clip[..., CONTACT]
    return result


def gesture_bones(body: Body, name: str, side: int = 0) -> Bools:
    """`name` is a key of GESTURE_PARTS. A side leaves the other arm out."""
    chains = [c for c in body.chains if c.part in GESTURE_PARTS[name] and c.rank == 0 and c.side * side >= 0]
    return np.isin(range(len(body)), [bone for chain in chains for bone in chain.bones])


def leg_bones(body: Body) -> Bools:
    return body.in_legs(np.ones((1, len(body.legs)), bool))[0]
