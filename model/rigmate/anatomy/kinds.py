"""What the labeller can take a joint for."""

from enum import IntEnum


class Kind(IntEnum):
    HELPER = 0  # a root, a control or a stray bone
    ACCESSORY = 1  # hair, cloth or a prop
    DETAIL = 2  # of the body, but off its main lines: a finger, an ear, a twist bone beside its limb
    TRUNK = 3  # the hips, the spine and the neck
    HEAD = 4
    TAIL = 5
    LEG = 6
    ARM = 7
    WING = 8
    FIN = 9


FORELIMBS = [Kind.ARM, Kind.WING, Kind.FIN]
LIMBS = [Kind.LEG, *FORELIMBS]
