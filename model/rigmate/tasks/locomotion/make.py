"""`locomotion_set`."""

from ...anatomy.body import Plan
from ...anatomy.corrections import NO_CORRECTIONS, Corrections
from ...anatomy.fingers import Fingers
from ...anatomy.report import describe
from ...core.arrays import length
from ...core.progress import Progress, silent
from ...core.skeleton import Skeleton
from ...models.base import Model
from ..generate import choose_seed
from ..pipeline.styling import Style
from ..root_bone import find_skinned_root
from .clips import TURNS, LocomotionSet, SetOptions, check_legged
from .finishing import Finisher
from .gaits import make_runs, make_walk
from .sampling import SetSampler
from .standing import make_idle, make_jump, make_start, make_stop, make_turn


def locomotion_set(
    model: Model,
    skeleton: Skeleton,
    style: str = "",
    *,
    directions: int = 4,
    walk_speed: float | None = None,
    run_speed: float | None = None,
    fps: float = 30.0,
    seed: int | None = None,
    in_place: bool = False,
    root_bone: bool = False,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.AUTO,
    arm_spacing: float = 0.0,
    overlap: float = 1.0,
    progress: Progress = silent,
) -> LocomotionSet:
    """An idle, a walk and a run in 4 or 8 directions, a start, a stop, four turns and a jump.

    On four legs the run is a trot, and there is a forward gallop too.

    `style` is a word or two, such as "tired". The speeds are forward, in the skeleton's units a second. With
    `root_bone`, the rig's root bone carries the travel. If it has none, the hips do, and saving the set adds one.
    """
    options = SetOptions(" ".join(style.split()), directions, walk_speed, run_speed, fps, in_place, root_bone)
    finish = Style(fingers, arm_spacing, overlap)
    options.check(seed)
    finish.check()
    seed = int(choose_seed(seed))
    binding = check_legged(skeleton, corrections)
    understanding = describe(binding)
    count = 2 * directions + len(TURNS) + 4 + (binding.body.plan == Plan.FOUR_LEGS)
    sampler = SetSampler(model, skeleton, corrections, binding, seed, progress, count)
    finisher = Finisher(binding, options, finish, understanding.root if root_bone else find_skinned_root(binding))

    walk = make_walk(sampler, options)
    gaits = [walk, *make_runs(sampler, options, walk)]
    name, idle = sampler.begin("Idle"), make_idle(sampler, walk)
    clips, pose = [finisher.finish(name, "idle", idle)], idle.motion[:1]
    for gait in gaits:
        for degrees, cycle in zip(gait.bearings, gait.cycles, strict=True):
            speed = float(length(cycle.path.ground[1]) * fps)
            clips.append(finisher.finish(gait.name(degrees), gait.kind, cycle, speed, degrees))
    for kind, make in (("start", make_start), ("stop", make_stop)):
        name = sampler.begin(f"Walk {kind.capitalize()}")
        clips.append(finisher.finish(name, kind, make(sampler, pose, walk), walk.stride.speed))
    for degrees in TURNS:
        name = sampler.begin(f"Turn {'Left' if degrees > 0 else 'Right'} {abs(degrees)}")
        clips.append(finisher.finish(name, "turn", make_turn(sampler, pose, walk, degrees), turn=degrees))
    clips.append(finisher.finish(sampler.begin("Jump"), "jump", make_jump(sampler, pose, fps)))
    warnings, examples = (tuple(dict.fromkeys(each)) for each in (sampler.warnings, sampler.examples))
    needs_root = root_bone and understanding.root is None
    return LocomotionSet(tuple(clips), seed, model.name, warnings, understanding, examples, needs_root)
