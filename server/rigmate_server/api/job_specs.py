"""Turns a request into a job for the queue. Whatever can be refused is refused here, before the job waits."""

import os

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.progress import Progress
from rigmate.tasks.locomotion.clips import check_legged
from rigmate.tasks.transfer import check_transfer
from rigmate.training.data.captions import load_captioner

from ..generate import check_finite, generate_take
from ..locomotion import generate_set
from ..schemas.captions import CaptionReply, CaptionRequest
from ..schemas.clips import TransferRequest, TransferSettings
from ..schemas.generate import GenerateRequest
from ..schemas.locomotion import LocomotionRequest
from ..schemas.video import VideoRequest
from ..validation import quote
from ..video import check_video, generate_video_take
from .jobs import JobSpec
from .model_cache import ModelCache
from .uploads import Upload

POSE_BYTES = 7 * 8  # of one joint: a quaternion and a position, as doubles
VISION_VARIABLE = "RIGMATE_VISION_MODEL"


def build_generate_spec(body: GenerateRequest, cache: ModelCache) -> JobSpec:
    skeleton = body.skeleton.to_skeleton()
    corrections = body.corrections.to_corrections(skeleton)
    steps = body.to_steps()
    constraints = body.to_constraints(skeleton, steps)
    name, settings = body.model, body.to_settings()
    cache.check(name)

    def run(progress: Progress) -> "rigmate.Take":
        model = cache.get(name, progress)
        return generate_take(model, skeleton, settings, progress, corrections, steps, constraints)

    label = f"{quote(', then '.join(step.prompt for step in steps))} on {len(skeleton)} joints"
    poses = [key.rotations for key in body.keys] + (body.variation.rotations if body.variation else [])
    return JobSpec(run, label, POSE_BYTES * (sum(map(len, poses)) + _count_poses(skeleton)))


def build_transfer_spec(body: TransferRequest) -> JobSpec:
    skeleton, source = body.skeleton.to_skeleton(), body.source.to_source("the source")
    corrections = body.corrections.to_corrections(skeleton)
    mix = rigmate.Mix(body.mix.to_source("the second clip"), body.mix.parts) if body.mix else None
    bone_map = {pair.target: pair.source for pair in body.bone_map}
    settings = body.model_dump(include=set(TransferSettings.model_fields))
    check_transfer(source, skeleton, body.method, bone_map, mix)

    def run(progress: Progress) -> "rigmate.Take":
        options = {"bone_map": bone_map, "mix": mix, "corrections": corrections, **settings}
        return check_finite(rigmate.transfer(source, skeleton, **options, progress=progress))

    clips = [source, mix.source] if mix else [source]
    label = f"a transfer from {len(source.skeleton)} joints to {len(skeleton)}"
    poses = sum(len(clip.motion) * len(clip.skeleton) + _count_poses(clip.skeleton) for clip in clips)
    return JobSpec(run, label, POSE_BYTES * (poses + _count_poses(skeleton)))


def build_locomotion_spec(body: LocomotionRequest, cache: ModelCache) -> JobSpec:
    skeleton = body.skeleton.to_skeleton()
    corrections, name, settings = body.corrections.to_corrections(skeleton), body.model, body.to_settings()
    settings.check()
    cache.check(name)
    check_legged(skeleton, corrections)

    def run(progress: Progress) -> "rigmate.LocomotionSet":
        return generate_set(cache.get(name, progress), skeleton, settings, corrections, progress)

    return JobSpec(run, f"a locomotion set on {len(skeleton)} joints", POSE_BYTES * _count_poses(skeleton))


def build_video_spec(body: VideoRequest, upload: Upload, cache: ModelCache) -> JobSpec:
    skeleton, video = body.skeleton.to_skeleton(), body.video.to_video(upload.path, upload.name)
    corrections, mesh = body.corrections.to_corrections(skeleton), body.mesh.to_mesh(skeleton) if body.mesh else None
    name, settings, keys = body.model, body.to_settings(), body.to_keys()
    cache.check(name)
    check_video(video, skeleton, settings, keys)

    def run(progress: Progress) -> "rigmate.Take":
        model = cache.get(name, progress)
        return generate_video_take(model, skeleton, video, mesh, settings, corrections, progress, keys)

    held_bytes = POSE_BYTES * (sum(len(key.rotations) for key in keys) + _count_poses(skeleton))
    held_bytes += sum(array.nbytes for array in vars(mesh).values()) if mesh else 0
    label = f"the video {quote(video.title)} on {len(skeleton)} joints"
    return JobSpec(run, label, held_bytes, upload.path.stat().st_size, upload.delete)


def build_caption_spec(body: CaptionRequest, cache: ModelCache) -> JobSpec:
    """Only whoever starts the server names a vision model, so no request can make it download or read another."""
    vision_model = os.environ.get(VISION_VARIABLE) if body.vision else None
    if body.vision and not vision_model:
        raise InputError(f"This server has no vision model. Start it with {VISION_VARIABLE} set to one.")
    source, device = body.to_source("the clip", is_any_length=True), str(cache.default.device)
    mesh = body.mesh.to_mesh(source.skeleton) if body.mesh else None
    is_named = load_captioner().says_something(body.name)

    def run(progress: Progress) -> CaptionReply:
        found = rigmate.caption(source, vision_model=vision_model, mesh=mesh, device=device, progress=progress)
        return CaptionReply(caption=found, is_named=is_named)

    held_bytes = POSE_BYTES * (len(source.motion) * len(source.skeleton) + _count_poses(source.skeleton))
    held_bytes += sum(array.nbytes for array in vars(mesh).values()) if mesh else 0
    return JobSpec(run, f"a caption on {len(source.skeleton)} joints", held_bytes)


def _count_poses(skeleton: rigmate.Skeleton) -> int:
    return 0 if skeleton.poses is None else len(skeleton.poses) * len(skeleton)
