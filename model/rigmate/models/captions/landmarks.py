"""Any body's motion as the same 30 vectors a frame: (F, VECTORS, 3), in the heading's frame, at 30 frames a second.

A limb is the line from its socket to its end, over its length, so proportions and bone counts drop out. Each vector is
a change from the neutral stance, and is 0 for a part that the body lacks. Some hold three separate numbers, of which
only the first changes sign in a mirror.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import MIRROR, Body, BodyMotion, Part, Plan
from ...core.arrays import HORIZONTAL, UP, Floats, length
from ..features import FPS, PATH_UNITS, Trajectory, heading_of

_AXES = ("hips ahead", "hips up", "chest ahead", "chest up", "head ahead", "head up")
CENTRE = ("path", "turn", "heights", *_AXES, "head", "tail root", "tail")
PAIRED = ("thigh", "hind limb", "foot", "upper arm", "fore limb", "hand", "wing", "clearances", "hand to head")
NAMES = (*CENTRE, *PAIRED, *PAIRED)  # the left side, then the right
VECTORS = len(NAMES)
PATH, TURN = 0, 1  # sideways speed, the hips' height and forward speed; turning, the lowest tip and the hands' gap
OPTIONAL = ("head", "tail", "hind limb", "foot", "fore limb", "hand", "wing")
BUILD_SIZE = len(Plan) + len(OPTIONAL) + 4
SEAM = 0.02  # hip heights by which a loop's last pose may differ from its first, on average
_OTHER_SIDE = np.r_[: len(CENTRE), VECTORS - len(PAIRED) : VECTORS, len(CENTRE) : VECTORS - len(PAIRED)]


@dataclass(frozen=True)
class Landmarks:
    """`build` is (BUILD_SIZE,): the plan, which of OPTIONAL the body has, and where its head and fore limbs rest."""

    vectors: Floats
    build: Floats

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, frames: slice) -> "Landmarks":
        return replace(self, vectors=self.vectors[frames])

    def mirror(self) -> "Landmarks":
        return replace(self, vectors=self.vectors[:, _OTHER_SIDE] * MIRROR.astype(np.float32))

    @classmethod
    def of(cls, body: Body, motion: BodyMotion) -> "Landmarks":
        """Of two frames or more, already on the floor."""
        path = find_path(motion)
        rest = _measure(body, BodyMotion(np.tile(np.eye(3), (1, len(body), 1, 1)), body.tips[None]))
        vectors = _measure(body, path.to_heading_frame(motion)) - rest
        vectors[:, PATH, 0], vectors[:, PATH, 2], vectors[:, TURN, 0] = (path.to_channels() * PATH_UNITS * FPS / 2).T
        built = dict(zip(NAMES, rest[0], strict=True))
        has = [built[name].any() for name in OPTIONAL]
        build = np.r_[np.eye(len(Plan))[body.plan], has, built["head"][1:], built["fore limb"][1:]]
        return cls(vectors.astype(np.float32), build.astype(np.float32))


def is_closed(motion: BodyMotion) -> bool:
    """Whether it ends in the pose that it starts in, facing the same way."""
    first, last = (motion.tips[frame] - motion.hips[frame] * HORIZONTAL for frame in (0, -1))
    return bool(length(last - first).mean() < SEAM)


def find_path(motion: BodyMotion) -> Trajectory:
    """The heading of a loop is blurred across its seam, or a fish would seem to turn at both ends."""
    hips, period = motion.rotations[:, 0], len(motion) - 1
    if not is_closed(motion):
        return Trajectory(motion.hips * HORIZONTAL, heading_of(hips))
    return Trajectory(motion.hips * HORIZONTAL, heading_of(np.tile(hips[:-1], (3, 1, 1)))[period : 2 * period + 1])


def put_on_floor(body: Body, motion: BodyMotion) -> BodyMotion:
    """A file's floor need not be its rest pose's, so it is taken from where the feet come down."""
    is_upright = motion.rotations[:, 0, 1, 1] > 0.7
    if not body.legs or not is_upright.any():
        return motion
    clearances = (motion.tips[:, body.soles, 1] - body.tips[body.soles, 1]).min(axis=1)
    return motion.translate(-np.percentile(clearances[is_upright], 5) * UP)


def _measure(body: Body, poses: BodyMotion) -> Floats:
    tips, zero = poses.tips, np.zeros(len(poses))

    def span(bones: tuple[int, ...]) -> Floats:
        if not bones:
            return np.zeros((len(poses), 3))
        reach = length(body.vectors[list(bones)]).sum() + 1e-6
        return (tips[:, bones[-1]] - body.locate_heads(poses, bones[0])) / reach

    spine, neck, tail = (body.bones_of(part) for part in (Part.SPINE, Part.NECK, Part.TAIL))
    upper = (*spine, *neck, *body.bones_of(Part.HEAD))
    chest, head = (spine or (0,))[-1], (upper or (0,))[-1]
    sides, ends, arm_length = [], [], 1.0
    for side in (1, -1):
        hind, foot, fore, hand, wing = _find_limbs(body, side)
        arm_length = max(float(length(body.vectors[list(fore)]).sum()), 0.2)
        ends.append(tips[:, fore[-1]] if fore else tips[:, head])
        lifts = [
            (tips[:, bones, 1] - body.tips[bones, 1]).min(axis=1) if bones else zero
            for bones in ([*hind[-1:], *foot], [*fore[-1:], *hand])
        ]
        sides += [span(hind[:1]), span(hind), span(foot), span(fore[:1]), span(fore), span(hand), span(wing)]
        sides += [np.stack([zero, 2 * lifts[0], lifts[1]], axis=1), (ends[-1] - tips[:, head]) / (2 * arm_length)]
    heights = tips[:, [chest, head], 1] / np.maximum(body.tips[[chest, head], 1], 0.5)
    centre = [
        tips[:, 0] * UP,
        np.stack([zero, tips[..., 1].min(axis=1), length(ends[0] - ends[1]) / (2 * arm_length)], axis=1),
        np.column_stack([zero, heights]),
        *(poses.rotations[:, bone, :, axis] for bone in (0, chest, head) for axis in (2, 1)),
        span(upper),
        span(tail[: (len(tail) + 1) // 2]),
        span(tail),
    ]
    return np.stack([*centre, *sides], axis=1)


def _find_limbs(body: Body, side: int) -> tuple[tuple[int, ...], ...]:
    """The hind leg and its foot, the fore limb and its end, and a wing. Front legs go before arms."""
    hind = body.bones_of(Part.LEG, side), body.bones_of(Part.FOOT, side)
    if front := max(len(body.legs) // 2 - 1, 0):
        fore = body.bones_of(Part.LEG, side, front), body.bones_of(Part.FOOT, side, front)
        return *hind, *fore, body.bones_of(Part.ARM, side)
    return *hind, body.bones_of(Part.ARM, side), body.bones_of(Part.HAND, side), body.bones_of(Part.ARM, side, 1)
