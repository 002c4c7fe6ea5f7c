"""Small rigs of several builds, made-up clips, and the built-in model."""

from fractions import Fraction

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import UP, smoothstep
from rigmate.core.rotations import from_quaternions, from_vectors, rotate
from rigmate.core.skeleton import Skeleton
from rigmate.models import features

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
def bodies(rigs):
    return {name: understand(rigs[name]).body for name in ("person", "dog", "beetle", "eel", "lamp")}


class Actor:
    """Makes the features of plain actions. `idle` and `sway` suit any body, and the others a person."""

    def __init__(self, body):
        self.body = body

    def sway(self, frames, seed=0):
        """Every bone swings, along a curved path."""
        rng, time = np.random.default_rng(seed), np.arange(frames) / features.FPS
        turns = rng.normal(0, 0.2, (len(self.body), 3)) * np.sin(5 * time + 1)[:, None, None]
        clip = self._pose(turns, lift=0.02 * np.sin(4 * time))
        clip[:, 0, features.PATH] = rng.normal(0, 0.5, 3) * (1 + 0.5 * np.sin(3 * time))[:, None]
        return clip

    def idle(self, frames=60):
        turns = self._unturned(frames)
        turns[:, self.body.bones_of(Part.SPINE), 0] = 0.02 * np.sin(2 * np.pi * np.arange(frames) / frames)[:, None]
        return self._pose(turns)

    def walk(self, frames=30):
        """A lap is 30 frames, at 1.3 hip heights a second."""
        turns, phase = self._unturned(frames), 2 * np.pi * np.arange(frames)[:, None] / 30
        for leg, own in zip(self.body.legs, (phase, phase + np.pi), strict=True):
            turns[:, leg.upper, 0] = 0.3 * np.sin(own) + np.maximum(0, -np.cos(own)) * [-0.5, 0.5]
        clip = self._pose(turns)
        clip[:, 0, features.PATH[1]] = 1
        return clip

    def sit(self, shares, shins=0.0):
        """Shares of 0 stand, and of 1 sit on a chair. With the shins tilted, it is a crouch."""
        turns = self._unturned(len(shares))
        for leg in self.body.legs:
            turns[:, leg.upper, 0] = np.outer(shares, [-1.5, shins])
        return self._pose(turns)

    def sit_down(self, frames=40):
        return self.sit(smoothstep(np.linspace(-0.2, 1.2, frames)))

    def lie(self, frames):
        turns = self._unturned(frames) + np.array([-np.pi / 2, 0, 0])
        return self._encode(turns, np.tile(0.12 * UP, (frames, 1)))

    def jump(self, count=1, rest=12):
        """Each is 20 frames long, and has so many frames of rest on both sides."""
        lifts = self._bouts(count, rest)
        return self._pose(self._unturned(len(lifts)), 0.5 * lifts)

    def nod(self, count=2):
        turns = self._unturned(len(pitches := np.pad(self._bouts(count, 0), 12)))
        turns[:, self.body.bones_of(Part.HEAD), 0] = 0.5 * pitches[:, None]
        return self._pose(turns)

    def wave(self, side=-1):
        time = np.arange(70)
        raised = smoothstep(np.minimum(time - 6, 63 - time) / 12)
        turns, arm = self._unturned(70), [*self.body.bones_of(Part.ARM, side), *self.body.bones_of(Part.HAND, side)]
        turns[:, arm, 2] = (side * raised * (2.2 + 0.3 * np.sin(time / 2)))[:, None]
        return self._pose(turns)

    def turn(self, degrees=90):
        clip, rates = self.idle(50), np.pad(np.hanning(30), 10)
        clip[:, 0, features.PATH[2]] = np.radians(degrees) * rates / rates.sum() / features.PATH_UNITS[2]
        return clip

    def _bouts(self, count, rest):
        return np.tile(np.pad(np.hanning(20), rest), count)

    def _unturned(self, frames):
        return np.zeros((frames, len(self.body), 3))

    def _pose(self, turns, lift=0.0):
        """With the lowest sole `lift` above the floor."""
        body, hips = self.body, np.tile(self.body.tips[0], (len(turns), 1))
        if body.legs:
            rises = body.forward_kinematics(from_vectors(turns), hips).tips - body.tips
            hips[:, 1] -= rises[:, body.soles, 1].min(axis=1)
        hips[:, 1] += lift
        return self._encode(turns, hips)

    def _encode(self, turns, hips):
        still = features.Trajectory(0 * hips, np.zeros(len(hips)))
        return features.encode(self.body, self.body.forward_kinematics(from_vectors(turns), hips), still)


@pytest.fixture(scope="session")
def actors(bodies):
    return {name: Actor(body) for name, body in bodies.items()}


@pytest.fixture(scope="session")
def actor(actors):
    return actors["person"]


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


@pytest.fixture(scope="session")
def write_video(tmp_path_factory):
    """`write_video(name, pictures)` gives the file's path. `stamps` are in milliseconds; `prepare` gets the stream."""
    import av  # so that the other tests run where it is not installed

    def write(name, pictures, fps=10, *, codec="libx264", stamps=None, prepare=None, **options):
        path = tmp_path_factory.mktemp("video") / name
        with av.open(str(path), "w", options=options) as container:
            stream = container.add_stream(codec, fps)
            stream.height, stream.width = pictures[0].shape[:2]
            stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
            if stamps is not None:
                stream.codec_context.time_base = Fraction(1, 1000)
            if prepare:
                prepare(stream)
            for index, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
                frame.pts = index if stamps is None else stamps[index]
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write
