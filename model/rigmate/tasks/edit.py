"""Changes to a motion that exists: they keep parts of it as keys."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..anatomy.corrections import NO_CORRECTIONS
from ..anatomy.named_parts import find_joints_of_part
from ..anatomy.tree import NO_PARENT
from ..anatomy.understand import understand
from ..core import limits
from ..core.constraints import Key, Step, check_motion
from ..core.errors import InputError
from ..core.motion import Motion
from ..core.parsing import is_index
from ..core.skeleton import Skeleton
from ..models.base import Model
from .generate import Take, generate
from .pipeline.keyframes import Keyframes, apply_keyframes
from .pipeline.steps import parse_steps

CONTEXT_SECONDS = 0.4


def edit(
    model: Model,
    skeleton: Skeleton,
    motion: Motion,
    prompt: str = "",
    *,
    part: str | None = None,
    joints: Sequence[int] | None = None,
    frames: range | None = None,
    **options: Any,
) -> Take:
    """The motion, with that part, or those joints, made anew in those frames. The others keep their local poses."""
    check_motion(motion, len(skeleton), len(motion), "the motion")
    if len(motion) < 2:
        raise InputError("The motion must have at least two frames to be edited.")
    binding = understand(skeleton, options.get("corrections", NO_CORRECTIONS))
    if part is not None:
        if joints is not None:
            raise InputError("Give either a part or joints, not both.")
        joints = find_joints_of_part(binding, part)
    joints = range(len(skeleton)) if joints is None else joints
    frames = range(len(motion)) if frames is None else frames
    for name, given, count in (("joints", joints, len(skeleton)), ("frames", frames, len(motion))):
        if not len(given) or not all(is_index(each, count) for each in given):
            raise InputError(f"{name} must be one or more of 0 to {count - 1}.")
    is_chosen = np.isin(np.arange(len(skeleton)), joints)
    is_moved = is_chosen.copy()
    for joint, leader in binding.leaders.items():
        is_moved[joint] |= leader != NO_PARENT and is_moved[leader]

    kept, keys = np.flatnonzero(~is_moved).tolist(), []
    for frame, (rotations, positions) in enumerate(zip(motion.rotations, motion.positions, strict=True)):
        if frame not in frames:
            keys.append(Key(frame, rotations, positions))
        elif kept:
            keys.append(Key(frame, rotations[kept], positions[kept], kept))
    take = generate(model, skeleton, prompt, seconds=motion.seconds, fps=motion.fps, keys=keys, **options)
    stance = binding.stance
    carried = Keyframes.of_motion(stance.from_rig(motion), is_moved & ~is_chosen & (binding.links != NO_PARENT))
    return replace(take, motion=stance.to_rig(apply_keyframes(binding, stance.from_rig(take.motion), carried)))


def extend(
    model: Model,
    skeleton: Skeleton,
    motion: Motion,
    prompt: str | Sequence[Step] = "",
    *,
    seconds: float = 2.5,
    **options: Any,
) -> Take:
    """What follows on the motion. Its first frame is the motion's last."""
    check_motion(motion, len(skeleton), len(motion), "the motion")
    if options.get("loop"):
        raise InputError("An extension cannot be a loop. Generate the loop with the motion's last pose as a key.")
    first, *others = parse_steps(prompt, seconds)
    spare = int((limits.MAX_SECONDS - sum(step.seconds for step in (first, *others))) * motion.fps)
    lead = min(len(motion) - 1, spare, max(1, round(CONTEXT_SECONDS * motion.fps)))
    keys = list(map(Key, range(lead + 1), motion.rotations[-1 - lead :], motion.positions[-1 - lead :]))
    steps = [Step(first.prompt, first.seconds + lead / motion.fps), *others]
    take = generate(model, skeleton, steps, fps=motion.fps, keys=keys, **options)
    path = replace(
        take.path, positions=take.path.positions[lead:], headings=take.path.headings[lead:] - take.path.headings[lead]
    )
    return replace(
        take, motion=Motion(motion.fps, take.motion.rotations[lead:], take.motion.positions[lead:]), path=path
    )
