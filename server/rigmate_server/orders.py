"""From a request to work for the queue. All that can be refused is refused here, before it waits."""

import rigmate
from rigmate.core.progress import Progress

from .jobs import Order
from .schemas import GenerateRequest
from .shelf import Shelf
from .validation import quoting
from .work import generate_take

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
