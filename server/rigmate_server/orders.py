"""From a request to work for the queue. All that can be refused is refused here, before it waits."""

import rigmate
from rigmate.core.progress import Progress
from rigmate.tasks.transfer import check_transfer

from .clip_schemas import TransferRequest, TransferSettings
from .jobs import Order
from .schemas import GenerateRequest
from .shelf import Shelf
from .validation import quoting
from .work import finite, generate_take

POSE_BYTES = 7 * 8  # of one joint


def order_for(body: GenerateRequest, shelf: Shelf) -> Order:
    skeleton = body.skeleton.to_skeleton()
    corrections = body.corrections.checked_for(skeleton)
    steps = body.steps()
    constraints = body.constraints_for(skeleton, steps)
    name, settings = body.model, body.settings()
    shelf.check(name)

    def work(progress: Progress) -> "rigmate.Take":
        model = shelf.model(name, progress)
        return generate_take(model, skeleton, settings, progress, corrections, steps, constraints)

    label = f"{quoting.repr(', then '.join(step.prompt for step in steps))} on {len(skeleton)} joints"
    poses = [key.rotations for key in body.keys] + (body.variation.rotations if body.variation else [])
    return Order(work, label, POSE_BYTES * sum(map(len, poses)))


def order_for_transfer(body: TransferRequest) -> Order:
    skeleton, source = body.skeleton.to_skeleton(), body.source.to_source("the source")
    corrections = body.corrections.checked_for(skeleton)
    mix = rigmate.Mix(body.mix.to_source("the second clip"), body.mix.parts) if body.mix else None
    bone_map, settings = (
        {pair.target: pair.source for pair in body.bone_map},
        body.model_dump(include=set(TransferSettings.model_fields)),
    )
    check_transfer(source, skeleton, body.method, bone_map, mix)

    def work(progress: Progress) -> "rigmate.Take":
        options = {"bone_map": bone_map, "mix": mix, "corrections": corrections, **settings}
        return finite(rigmate.transfer(source, skeleton, **options, progress=progress))

    clips = [source, mix.source] if mix else [source]
    label = f"a transfer from {len(source.skeleton)} joints to {len(skeleton)}"
    return Order(work, label, POSE_BYTES * sum(len(clip.motion) * len(clip.skeleton) for clip in clips))
