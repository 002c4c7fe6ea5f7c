"""Random clothes, coats and light for a character, so that the network does not go by the corpus's colours."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from ...anatomy.body import Part, Plan
from ...core.arrays import Floats, length, unit
from ...core.rasteriser import Fragments
from ...models.video.skin import Skin

NOISE_SIZE = 64
SKIN_TONES = np.array([[0.96, 0.8, 0.69], [0.8, 0.58, 0.45], [0.55, 0.36, 0.25], [0.3, 0.2, 0.15]])
COATS = np.array([[0.55, 0.35, 0.2], [0.15, 0.12, 0.1], [0.9, 0.87, 0.8], [0.5, 0.5, 0.5], [0.8, 0.6, 0.35]])
LIMB_PLACES = {Part.ARM: (0, 0, 1), Part.HAND: (0, 1, 0.3), Part.LEG: (1, 0, 1), Part.FOOT: (1, 1, 0.3)}


@dataclass(frozen=True, eq=False)
class Painter:
    skin: Skin

    def paint(self, fragments: Fragments, normals: Floats, rng: Generator, keeps_colours: bool) -> Floats:
        """(P, 3) from 0 to 1. The vertices' normals are in the camera's axes."""
        values = fragments.interpolate(np.hstack([normals, self._places]))
        facing, points, own, regions = unit(values[:, :3]), values[:, 3:6], values[:, 6:9], values[:, 9:]
        if keeps_colours:
            colours = own
        elif self.skin.body.plan == Plan.HUMANOID:
            colours = self._dress(points, regions, rng)
        else:
            colours = _draw_coat(points, own, regions[:, 1], rng)
        grain = sample_noise(points * rng.uniform(20, 160, 3), rng) * rng.uniform(0, 0.16) * (not keeps_colours)
        facing = facing * np.where(facing[:, 2:] > 0.3, -1, 1)  # some meshes are inside out
        sun, ambient = unit(rng.normal([0, -0.9, -0.7], 0.7)).astype(np.float32), rng.uniform(0.25, 0.85)
        light = ambient + (1.2 - ambient) * np.maximum(facing @ sun, 0)
        return colours * (light * (1 + grain))[:, None] + 0.15 * grain[:, None]

    @cached_property
    def _places(self) -> Floats:
        """For each vertex: its neutral place, its colour, how far along an arm and a leg it is, and if it is head."""
        body, points = self.skin.body, self.skin.neutral
        regions = np.zeros((len(points), 3))
        for chain in body.chains:
            for bone in chain.bones:
                if chain.part in LIMB_PLACES:
                    column, start, size = LIMB_PLACES[chain.part]
                    along = (points - body.heads[bone]) @ body.vectors[bone] / (length(body.vectors[bone]) ** 2 + 1e-9)
                    place = np.interp(along, (0, 1), body.spans[bone])
                    regions[:, column] += self.skin.weights[:, bone] * (start + size * place)
                regions[:, 2] += self.skin.weights[:, bone] * (chain.part in (Part.NECK, Part.HEAD))
        return np.hstack([points, self.skin.colours, regions]).astype(np.float32)

    @cached_property
    def _head(self) -> tuple[Floats, Floats]:
        """Its middle and half its size."""
        points = self.skin.neutral[self.skin.weights[:, self.skin.body.bones_of(Part.HEAD)].sum(axis=1) > 0.5]
        low, high = np.percentile(points, (2, 98), axis=0) if len(points) else (np.full(3, 9.0), np.full(3, 10.0))
        return (low + high) / 2, (high - low) / 2 + 1e-6

    def _dress(self, points: Floats, regions: Floats, rng: Generator) -> Floats:
        (arm, leg, head), tone = regions.T, SKIN_TONES[rng.choice(4, p=(0.4, 0.35, 0.15, 0.1))] * rng.uniform(0.9, 1.05)
        hair = COATS[rng.choice(5, p=(0.3, 0.5, 0.03, 0.07, 0.1))] * rng.uniform(0.4, 1)
        top, bottom, shoes, print_ = (_draw_colour(rng) for _ in range(4))
        top, bottom = tone if rng.random() < 0.08 else top, top if rng.random() < 0.15 else bottom * 0.75
        palette = np.array([top, print_, bottom, tone, shoes, hair, 0.45 * tone], np.float32)
        chosen = (sample_noise(points * rng.uniform(2, 40, 3), rng) > rng.uniform(0, 6)).astype(int)
        chosen[(points[:, 1] < self.skin.body.tips[0, 1] * rng.uniform(0.95, 1.2)) & (arm < 0.1) | (leg > 0.15)] = 2
        chosen[(arm > rng.choice([0.05, 0.25, 0.35, 0.7, 0.97])) | (head > 0.55)] = 3
        chosen[leg > rng.choice([0.2, 0.35, 0.45, 0.95, 0.95, 0.95])] = 3
        chosen[leg > rng.choice([0.85, 0.95, 0.97, 0.97, 2])] = 4
        # A face and hair are most of what tells the front from the back.
        x, y, z = ((points - self._head[0]) / self._head[1]).T
        is_eye = (np.abs(np.abs(x) - 0.38) < 0.2) & (np.abs(y - 0.08) < 0.1)
        is_mouth = (np.abs(x) < 0.3) & (np.abs(y + 0.52) < 0.06)
        chosen[(head > 0.55) & (z > 0.3) & (is_eye | is_mouth)] = 6
        is_hair = (y - rng.uniform(0.5, 1.3) * z > rng.uniform(-0.35, 0.15)) & (y > rng.uniform(-1.5, -0.4))
        chosen[(head > 0.55) & is_hair & (rng.random() < 0.92)] = 5
        return palette[chosen]


def sample_noise(points: Floats, rng: Generator) -> Floats:
    """Smooth noise of unit spread, whose blobs are about 5 wide."""
    cells = (points + rng.uniform(0, NOISE_SIZE, 3)).astype(np.int32) % NOISE_SIZE
    return _make_noise()[cells[:, 0], cells[:, 1], cells[:, 2]]


@cache
def _make_noise() -> Floats:
    noise = gaussian_filter(np.random.default_rng(0).normal(size=[NOISE_SIZE] * 3), 2, mode="wrap")
    return (noise / noise.std()).astype(np.float32)


def _draw_colour(rng: Generator) -> Floats:
    grey = rng.choice([0.08, 0.2, 0.5, 0.9])
    return grey + rng.choice([0.1, 0.5, 1]) * (rng.random(3) - grey)


def _draw_coat(points: Floats, own: Floats, leg: Floats, rng: Generator) -> Floats:
    one, other = (COATS[rng.integers(5)] * rng.uniform(0.6, 1.1) if rng.random() < 0.8 else rng.random(3) for _ in "ab")
    pattern = sample_noise(points * np.exp(rng.uniform(1.5, 4.5)) * rng.uniform(0.3, 1, 3), rng)
    patches = np.clip((pattern - rng.uniform(0, 3)) * rng.uniform(0.3, 3) + rng.uniform(-0.8, 1) * leg**2, 0, 1)
    colours = (one + patches[:, None] * (other - one)).astype(np.float32)
    return colours * (0.4 + own / (own.mean() + 0.1) * 0.6) if rng.random() < 0.4 else colours
