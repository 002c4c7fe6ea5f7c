"""Sets a rig's facing exactly, once its limbs are known."""

import numpy as np

from ..core.arrays import Floats
from ..core.rotations import about_y
from .beliefs import Beliefs
from .kinds import Kind
from .limbs import Limbs
from .symmetry import find_long_axis, snap_to_axis
from .tree import Tree

ALONG_AN_AXIS = 0.012  # of the rig's size: most rigs face along one, so another facing must fit so much better
SECOND_JOINTS = 0.15  # their weight. Sockets stay put in a striding rest pose, but both may lie in one place


def measure_skew(tree: Tree, yaw: float, beliefs: Beliefs, limbs: Limbs) -> float:
    """The turn that is left after `yaw`: it puts the trunk in one plane, and each limb opposite its twin."""
    main = [
        joint for joint in tree.parents if beliefs.kinds[joint, Kind.TRUNK : Kind.TAIL + (not limbs.legs)].sum() > 0.5
    ]
    twins = np.array([[run.points[:2] for run in pair.sides.values()] for pair in limbs.pairs if len(pair.sides) > 1])
    left, right = twins.reshape(-1, 2, 2, 3).swapaxes(0, 1)
    middles, gaps = np.concatenate([tree.heads[main], (left + right)[:, 0] / 2]), left - right
    if not len(middles):
        return 0.0

    def measure_misfit(skew: float) -> float:
        across, _, ahead = about_y(skew).T
        staggers = np.abs(gaps @ ahead) @ [1, SECOND_JOINTS]
        return float(np.std(middles @ across) + staggers.sum() / max(len(gaps), 1)) / tree.size

    to_an_axis = _nearest_quarter(-yaw)
    guesses = np.array([0, find_long_axis(middles, tree.size), *np.arctan2(-gaps[..., 2], gaps[..., 0]).flat])
    best = min(_nearest_quarter(guesses), key=measure_misfit)
    is_clear = measure_misfit(best) + ALONG_AN_AXIS < measure_misfit(float(to_an_axis))
    return snap_to_axis(yaw + float(best if is_clear else to_an_axis)) - yaw


def _nearest_quarter(angles: Floats | float) -> Floats:
    """Give or take right angles, which the labeller has chosen among."""
    return (np.asarray(angles) + np.pi / 4) % (np.pi / 2) - np.pi / 4
