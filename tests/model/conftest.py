"""Small rigs of several builds, and the built-in model."""

import numpy as np
import pytest

import rigmate
from rigmate.core.rotations import from_quaternions, rotate
from rigmate.core.skeleton import Skeleton

# Each chain: its name, the bone it hangs from, and its points. A name that ends in ".L" is mirrored.
RIGS = {
    "person": [
        ("spine", None, [(0, 0.95, 0), (0, 1.08, 0), (0, 1.25, 0), (0, 1.48, 0), (0, 1.57, 0.01), (0, 1.78, 0.02)]),
        ("arm.L", "spine2", [(0.03, 1.43, 0), (0.18, 1.43, 0), (0.46, 1.43, -0.01), (0.72, 1.43, 0), (0.82, 1.43, 0)]),
        ("leg.L", "spine0", [(0.1, 0.92, 0), (0.1, 0.5, 0.02), (0.1, 0.09, 0), (0.1, 0.02, 0.13), (0.1, 0.02, 0.2)]),
    ],
    "dog": [
        (
            "spine",
            None,
            [(0, 0.6, -0.3), (0, 0.6, -0.1), (0, 0.6, 0.1), (0, 0.62, 0.3), (0, 0.78, 0.45), (0, 0.75, 0.66)],
        ),
        ("tail", "spine0", [(0, 0.6, -0.33), (0, 0.57, -0.46), (0, 0.52, -0.58), (0, 0.47, -0.7)]),
        (
            "hind.L",
            "spine0",
            [(0.09, 0.56, -0.3), (0.1, 0.37, -0.22), (0.1, 0.2, -0.36), (0.1, 0.03, -0.33), (0.1, 0, -0.26)],
        ),
        ("fore.L", "spine2", [(0.09, 0.53, 0.27), (0.1, 0.33, 0.22), (0.1, 0.04, 0.26), (0.1, 0, 0.33)]),
    ],
    "beetle": [
        ("spine", None, [(0, 0.2, -0.2), (0, 0.2, 0.25), (0, 0.24, 0.4)]),
        ("hind.L", "spine0", [(0.08, 0.2, -0.1), (0.25, 0.28, -0.22), (0.4, 0, -0.35)]),
        ("middle.L", "spine0", [(0.08, 0.2, 0.03), (0.28, 0.28, 0.03), (0.46, 0, 0.03)]),
        ("fore.L", "spine0", [(0.08, 0.2, 0.16), (0.25, 0.28, 0.28), (0.4, 0, 0.4)]),
    ],
    "eel": [("spine", None, [(0, 0.1, 1 - 0.1 * joint) for joint in range(21)])],
    "lamp": [("part", None, [(0, 0, 0), (0, 0.06, 0), (0, 0.4, -0.18), (0, 0.68, 0.1), (0, 0.6, 0.28)])],
    "robot arm": [
        ("link", None, [(0, 0, 0), (0, 0.2, 0), (0, 0.8, 0.2), (0, 0.9, 0.9), (0, 0.9, 1.05)]),
        ("jaw.L", "link3", [(0.04, 0.9, 1.05), (0.07, 0.9, 1.13), (0.02, 0.9, 1.2)]),
    ],
    "pendant": [("cord", None, [(0, 3 - 0.2 * joint, 0) for joint in range(6)])],
    "cobra": [
        ("back", None, [(0, 0.03, -0.12 * joint) for joint in range(10)]),
        ("front", "back0", [(0, 0.03, 0), (0, 0.15, 0.1), (0, 0.35, 0.08), (0, 0.55, 0.05), (0, 0.58, 0.2)]),
    ],
}
_, ARMS, LEGS = RIGS["person"]
RIGS["long-backed person"] = [
    ("spine", None, [*((0, 0.95 + 0.075 * joint, 0) for joint in range(8)), (0, 1.57, 0), (0, 1.78, 0.02)]),
    ("arm.L", "spine6", ARMS[2]),
    LEGS,
]
RIGS["person in a gown"] = RIGS["person"] + [
    (f"panel{number}_.L", "spine0", np.linspace((x, 0.9, z), (2 * x, 0.05, 2 * z), 5))
    for number, (x, z) in enumerate([(0.07, 0.12), (0.17, 0), (0.07, -0.13)])
]
RIGS["person in a cape"] = [*RIGS["person"], ("flap.L", "spine2", np.linspace((0.1, 1.4, -0.1), (0.3, 0.3, -0.3), 5))]
RIGS["person with pigtails"] = [*RIGS["person"], ("lock.L", "spine4", np.linspace((0.1, 1.7, 0), (0.3, 0.6, -0.1), 7))]


def build_rig(chains):
    names, parents, heads, tips = [], [], [], []
    for name, holder, points in chains:
        stem, _, side = name.partition(".")
        for suffix, sign in [(".L", 1), (".R", -1)] if side else [("", 1)]:
            line = np.array(points) * [sign, 1, 1]
            for number in range(len(line) - 1):
                parents.append(len(names) - 1 if number else names.index(holder) if holder else -1)
                names.append(f"{stem}{number}{suffix}")
            heads.extend(line[:-1])
            tips.extend(line[1:])
    return Skeleton(names, parents, heads, tips)


@pytest.fixture(scope="session")
def rigs():
    return {name: build_rig(chains) for name, chains in RIGS.items()}


@pytest.fixture(scope="session")
def altered():
    """`altered(skeleton, positions=...)`: a copy with other fields."""

    def alter(skeleton, **changes):
        fields = ("names", "parents", "positions", "tips", "weights", "can_translate", "floor")
        return Skeleton(**{field: getattr(skeleton, field) for field in fields} | changes)

    return alter


@pytest.fixture(scope="session")
def sliding_joints():
    """The joints whose positions do not follow from their parents' rotations."""

    def find(skeleton, motion):
        rest, parents = skeleton.positions, skeleton.parents
        carried = motion.positions[:, parents] + rotate(
            from_quaternions(motion.rotations)[:, parents], rest - rest[parents]
        )
        gaps = np.abs(motion.positions - np.where(parents[:, None] < 0, rest, carried)).max(axis=(0, 2))
        return {skeleton.names[joint] for joint in np.flatnonzero(gaps > 1e-6 * skeleton.size)}

    return find


@pytest.fixture(scope="session")
def model():
    return rigmate.load_model(device="cpu")
