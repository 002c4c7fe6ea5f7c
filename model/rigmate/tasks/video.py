"""A video of a person or an animal, to motion on the rig as it was given."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.understand import understand
from ..core import limits
from ..core.arrays import Floats
from ..core.constraints import Constraints, Key, Step
from ..core.mesh import Mesh
from ..core.parsing import check_text
from ..core.progress import Progress, part_of, silent
from ..core.skeleton import Skeleton
from ..core.video import Video
from ..footage.cutting import cut_out
from ..formats.video import measure_take
from ..models.base import Model
from ..models.builtin.checkpoint import TEXT_ENCODER
from ..models.builtin.model import LibraryModel
from ..models.builtin.text_adapter import CODE_SIZE
from ..models.features import FPS
from ..models.library.editing import find_loop_ends
from ..models.text_encoder import load_encoder
from ..models.video.filmed_model import FilmedModel
from ..models.video.reader import VideoReader, load_video_reader
from ..models.video.skin import Skin
from .generate import check_fps, choose_seed, generate_constrained
from .pipeline.footage import Footage
from .pipeline.generation import Take
from .pipeline.prompt_options import decide_loop
from .pipeline.styling import Style


def generate_from_video(
    model: Model,
    skeleton: Skeleton,
    video: Video,
    prompt: str = "",
    *,
    mesh: Mesh | None = None,
    fps: float = 30.0,
    seed: int | None = None,
    keys: Sequence[Key] = (),
    loop: bool = False,
    in_place: bool = False,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.AUTO,
    arm_spacing: float = 0.0,
    overlap: float = 1.0,
    progress: Progress = silent,
) -> Take:
    """As long as the video's range, over its speed. A loop without keys is the part of it whose ends match best."""
    style, constraints = Style(fingers, arm_spacing, overlap), Constraints(tuple(keys), loop=loop, in_place=in_place)
    seed = choose_seed(seed)
    check_fps(fps)
    style.check()
    check_text(prompt, "prompt", limits.MAX_PROMPT_CHARACTERS)
    seconds = measure_take(video, fps)
    constraints.check(len(skeleton), round(seconds * fps) + 1)
    if mesh:
        mesh.check(skeleton)
    binding = understand(skeleton, corrections)
    times = np.arange(math.ceil(seconds * FPS - 1e-6) + 1) * video.speed / FPS

    def read() -> tuple[Floats, list[str]]:
        reader = load_video_reader(model.device)
        code = _encode_prompt(model, reader, prompt, part_of(progress, 0, 20))
        cutouts = cut_out(video, lambda stage, share: progress(stage, 0.05 + 0.75 * share), model.device)
        footage = Footage(reader, cutouts, reader.encode(cutouts, part_of(progress, 8, 10)), times)
        skin = Skin.of(binding, skeleton, mesh) if mesh else None
        clip, doubts = footage.read_motion(binding.body, skin, code, seed, part_of(progress, 18, 20))
        return clip, [*cutouts.warnings, *doubts]

    (clip, warnings), first = model.run_with_fallback(read), 0
    if decide_loop(constraints, prompt, round(seconds * fps) + 1) and not keys:
        first, last = _choose_lap(clip, fps)
        clip, seconds = clip[first : last + 1], int((last - first) / FPS * fps + 0.5) / fps
    take = generate_constrained(
        FilmedModel(model, clip, warnings),
        skeleton,
        [Step(prompt, seconds)],
        constraints,
        seconds=seconds,
        fps=fps,
        seed=seed,
        corrections=corrections,
        style=style,
        progress=part_of(progress, 19, 20),
    )
    start = video.start + first / FPS * video.speed
    return replace(take, video_range=(start, start + seconds * video.speed))


def _encode_prompt(model: Model, reader: VideoReader, prompt: str, progress: Progress) -> Floats:
    if not prompt.strip():
        return np.zeros(CODE_SIZE)
    encoder = model.prepare(progress) if isinstance(model, LibraryModel) else load_encoder(TEXT_ENCODER, progress)
    with torch.no_grad():
        return reader.lifter.text_adapter(encoder.embed([prompt]).to(reader.device))[0].cpu().numpy()


def _choose_lap(clip: Floats, fps: float) -> tuple[int, int]:
    """Its first and last frames. It is not so short that it could be a pause in the action."""
    shortest = max(len(clip) // 3, math.ceil(limits.MIN_LOOP_FRAMES * FPS / fps))
    ends = find_loop_ends(clip, shortest, len(clip))
    return ends[:2] if ends else (0, len(clip) - 1)
