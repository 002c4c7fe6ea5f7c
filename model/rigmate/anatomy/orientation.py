"""Which way a rig is up, and which way it faces."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from ..core.arrays import UP, Floats, unit
from ..core.rotations import about_y, rotation_between
from .kinds import LIMBS
from .labeller.features import Features
from .labeller.network import AXES, Prediction, predict
from .symmetry import find_body_axis
from .tree import Tree

LEFT, UPWARDS, AHEAD, RIGHT, _, BEHIND = range(len(AXES))
# Head starts, in log odds.
USUAL_UP = 2.0
USUAL_FACING = 2.0  # +Z, which glTF prescribes and Blender's habit (-Y) comes to
KEPT_UP_BY_CLIPS = 6.0
SURELY_UP = 0.8
NEAR_AN_AXIS = np.radians(30)


@dataclass(frozen=True, eq=False)
class View:
    """A rig turned by -`yaw`, and what the labeller makes of it."""

    tree: Tree
    yaw: float
    prediction: Prediction

    @classmethod
    def of(cls, tree: Tree, yaw: float | None = None) -> "View":
        """Without a yaw, along the rig's mirror plane."""
        yaw = find_body_axis(tree) if yaw is None else yaw
        turned = tree.rotate(about_y(-yaw))
        return cls(turned, yaw, predict(Features.of(turned)))

    def turn(self, angle: float) -> "View":
        turned = View.of(self.tree, angle)
        return View(turned.tree, self.yaw + angle, turned.prediction)

    @property
    def has_limbs(self) -> bool:
        return bool((np.exp(self.prediction.kinds[:, LIMBS]).sum(axis=1) > 0.8).sum() > 1)


@dataclass(frozen=True, eq=False)
class Up:
    """The rest pose's up. It `is_vouched_for` by the animator or the rig's clips, or if the rig has no limbs."""

    direction: Floats
    chance: float
    is_vouched_for: bool

    def reconsider(self, predictions: list[Prediction]) -> float:
        """Its chance after a look at the body as it stands, which shows better without its helpers."""
        second = float(np.mean([np.exp(each.up[UPWARDS]) for each in predictions]))
        return self.chance if self.is_vouched_for else min(self.chance, second)


def stand_up(up: Floats) -> Floats:
    """The rotation that takes it to +Y. A rig on its head keeps its facing."""
    return np.diag([-1.0, -1, 1]) if unit(up)[1] < -0.999 else rotation_between(up, UP)


def find_up(tree: Tree, view: View, kept_up: Floats) -> Up:
    """`kept_up` is the mean of the directions that the rig's clips keep up.

    Only limbs or clips can overturn Y: a snake or a lamp may be built any way up.
    """
    axes = AXES @ about_y(view.yaw).T
    if np.abs(axes[AHEAD]).max() > np.cos(NEAR_AN_AXIS):  # a rig that lies down shows its mirror plane badly
        axes = axes.round()
    by_clips = axes @ kept_up > 0.7
    chances = softmax(view.prediction.up + USUAL_UP * (np.arange(len(AXES)) == UPWARDS) + KEPT_UP_BY_CLIPS * by_clips)
    needs_no_proof = bool(by_clips[UPWARDS] or not view.has_limbs)
    if chances[UPWARDS] > SURELY_UP:
        return Up(UP, 1.0, needs_no_proof)
    for axis in (axis for axis in np.argsort(-chances)[:2] if axis != UPWARDS and chances[axis] > chances[UPWARDS]):
        upright = View.of(tree.rotate(stand_up(axes[axis])))
        if np.exp(upright.prediction.up[UPWARDS]) > SURELY_UP and (upright.has_limbs or by_clips[axis]):
            return Up(axes[axis].round(12) + 0.0, float(chances[axis]), by_clips[axis])
    return Up(UP, float(chances[UPWARDS]) if view.has_limbs else 1.0, needs_no_proof)


def face_along_z(view: View) -> View:
    """A pose or a prop can make the mirror plane seem to lie across the body."""
    forward = view.prediction.forward + USUAL_FACING / 2 * AXES @ about_y(view.yaw)[2]
    is_across = np.logaddexp(forward[LEFT], forward[RIGHT]) > np.logaddexp(forward[AHEAD], forward[BEHIND])
    return view.turn(np.pi / 2) if is_across else view


def face_forward(view: View) -> tuple[View, float]:
    """The view or its about-face, and how sure the choice is. Asking both cancels the labeller's own bias."""
    other = view.turn(np.pi)
    leads = [each.prediction.forward[AHEAD] - each.prediction.forward[BEHIND] for each in (view, other)]
    odds = (leads[0] - leads[1]) / 2 + USUAL_FACING * np.cos(view.yaw)
    chosen = view if odds >= 0 else other
    along_z = np.exp(chosen.prediction.forward[[AHEAD, BEHIND]]).sum()
    return chosen, float(expit(abs(odds)) * max(along_z, np.cos(chosen.yaw)))
