"""A reply that is already in the right place in the world, as a clip in the space of an armature that may be moving."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Y, about, compose, from_quaternions, moving, rigid, transform
from ..blending import Blend
from ..controls.goals import Clip
from ..controls.graph import needs_first
from ..rig.playback import Shown
from ..rig.space import Y_UP_FROM_Z_UP
from ..rig.span import Span
from ..server.messages import Reply
from ..takes.reading import Reading
from .parts import Parts


@dataclass(frozen=True)
class Carriers:
    """What takes the reply's path over the floor. The others keep their curves, and the hips make up the difference."""

    is_object: bool
    roots: set[int]


def land(
    reading: Reading, parts: Parts, carriers: Carriers, span: Span, shown: Shown, reply: Reply, lead: int
) -> tuple[Clip, Floats | None]:
    """And the object's `matrix_basis`, if it travels. The span starts on the reply's frame `lead`."""
    body, rest, placement = reading.body, reading.rest, reading.placement
    steps, pivots = lead + span.steps, transform(placement.to_server, body.pivots)
    onto = Blend(np.arange(len(reply.headings), dtype=float), steps, is_eased=False)
    ground = compose(about(Y, onto.values(np.unwrap(reply.headings))), onto.values(reply.path))

    def carried(changes: Floats, pivot: Floats) -> Floats:
        """Over the ground, and as it is now on the held frames."""
        now = rigid(changes @ compose(np.eye(3), pivot))
        wanted = ground @ span.blend.transforms(np.linalg.inv(ground[span.held]) @ now[span.held])
        return wanted @ np.linalg.pinv(now) @ changes

    world, object_bases = Y_UP_FROM_Z_UP @ shown.world, None
    changes = world @ shown.poses[body.bones] @ rest.inverses[body.bones, None] @ placement.to_armature
    for root in carriers.roots:
        changes[root] = carried(changes[root], pivots[root])
    if carriers.is_object:
        moved = carried(world @ placement.to_armature, placement.to_server[:3, 3]) @ placement.to_server
        object_bases, shift = shown.object_bases @ np.linalg.pinv(world) @ moved, moved @ np.linalg.pinv(world)
        riding = sorted(set(range(len(changes))) - carriers.roots)
        changes[riding], world = shift @ changes[riding], moved
    followed = sorted(parts.followed)
    changes[followed] = _sampled(reply, body.parents, pivots, steps, onto)[followed]

    kept = set(range(len(changes))) - parts.followed - carriers.roots
    present = shown.poses[:, span.held[-1]] @ rest.inverses
    return Clip(np.linalg.pinv(world) @ changes @ placement.to_server, kept, set(parts.roots), present), object_bases


def _sampled(reply: Reply, parents: list[int | None], pivots: Floats, steps: Floats, onto: Blend) -> Floats:
    """(J, F, 4, 4). Between the server's frames, a joint is blended against its parent, so bones keep their length."""
    changes = moving(from_quaternions(reply.rotations), pivots, reply.positions).swapaxes(0, 1)
    if np.allclose(steps, steps.round(), rtol=0, atol=1e-4):
        return changes[:, steps.round().astype(int)]
    sampled = np.empty((len(changes), len(steps), 4, 4))
    for joint in needs_first(range(len(parents)), lambda each: [p for p in [parents[each]] if p is not None]):
        parent, at_pivot = parents[joint], compose(np.eye(3), pivots[joint])
        own = changes[joint] if parent is None else np.linalg.inv(changes[parent]) @ changes[joint]
        own = onto.transforms(own @ at_pivot) @ np.linalg.inv(at_pivot)
        sampled[joint] = own if parent is None else sampled[parent] @ own
    return sampled
