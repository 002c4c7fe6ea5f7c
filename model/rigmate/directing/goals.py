"""A point of a body, and where it must be."""

from dataclasses import dataclass, replace

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Floats, length
from ..core.rotations import inverse, rotate


@dataclass(frozen=True, eq=False)
class Goal:
    """A point of a bone, at `offsets` (F, 3) from its tip in the neutral stance, must be at `points` (F, 3)."""

    bone: int
    offsets: Floats
    points: Floats
    weights: Floats  # (F,): how much of the way there it must go
    is_keyed: bool = False  # the keys around it ask for it, so the pose is to change as little as it can

    @classmethod
    def of(cls, body: Body, motion: BodyMotion, bone: int, now: Floats, points: Floats, weights: Floats) -> "Goal":
        """For the point that is `now` there. One at the head of its bone is moved by the bone before."""
        head = body.locate_heads(motion, bone)
        is_at_the_head = bone and length(now - head).mean() < 0.2 * length(body.vectors[bone])
        return cls(int(body.parents[bone]) if is_at_the_head else bone, now, points, weights).at(motion, now)

    def at(self, motion: BodyMotion, now: Floats) -> "Goal":
        """For the point of the same bone that is `now` there."""
        return replace(self, offsets=rotate(inverse(motion.rotations[:, self.bone]), now - motion.tips[:, self.bone]))

    def locate(self, motion: BodyMotion) -> Floats:
        return motion.tips[:, self.bone] + rotate(motion.rotations[:, self.bone], self.offsets)

    def blend(self, motion: BodyMotion) -> Floats:
        """Where it must be, coming from where that motion has it."""
        now = self.locate(motion)
        return now + self.weights[:, None] * (self.points - now)


def list_moving_bones(body: Body, bone: int) -> list[int]:
    """From that one to the hips."""
    return [bone, *list_moving_bones(body, int(body.parents[bone]))] if bone else [0]
