"""Renders characters in random poses, and keeps each picture as its patches and its labels. A seed makes them again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import UP, Bools, Floats
from ...core.rasteriser import rasterise
from ...core.video import CUTOUT_SIZE
from ...models.video.kinds import KINDS
from ...models.video.skin import Camera, Skin, find_square
from ..data.body_groups import PEOPLE, choose, group_by_body
from ..data.corpus import Corpus
from .characters import Character
from .filming import film
from .painting import Painter
from .posing import draw_build, draw_poses
from .viewpoints import draw_angles

SHARES = dict(zip(KINDS, (0.42, 0.35, 0.105, 0.06, 0.02, 0.02, 0.015, 0.01), strict=True))
POSES_PER_CLIP = 4
OWN_LOOK_CHANCE, RIDER_CHANCE = 0.12, 0.08
CARTOON_WEIGHT, BOXY_WEIGHT, BOXY_TRIANGLES = 0.08, 0.15, 450
TALLEST_ADULT, STOUTEST_ADULT = 2.2, 0.5  # hip heights; the second from front to back


@dataclass(frozen=True)
class Labels:
    """Of one picture, in the camera's axes. Places run from -1 to 1 across it, and depths count from the hips.

    character    its number
    heads, tips  (B, 3)
    facings      (B, 3) where each bone has turned the body's forward axis
    up, heading  (3,)
    """

    character: int
    heads: Floats
    tips: Floats
    facings: Floats
    up: Floats
    heading: Floats


class Renderer:
    """Its characters are all held out, or else none is."""

    def __init__(self, corpus: Corpus, characters: Sequence[Character], is_held_out: bool = False) -> None:
        self.characters, self.groups = characters, group_by_body(corpus.clips, corpus.actions)
        self.by_kind: dict[str, list[int]] = defaultdict(list)
        for number, character in enumerate(characters):
            if character.is_held_out == is_held_out and character.group in KINDS:
                self.by_kind[character.group].append(number)
        families = Counter(character.family for character in characters)
        self.weights = np.array([_weigh(each) / families[each.family] ** 0.3 for each in characters])
        self.painters = [Painter(character.skin) for character in characters]

    def draw(self, rng: Generator) -> Iterator[tuple[np.ndarray, Bools, Labels]]:
        """A few pictures of one character, each with its mask."""
        kind = choose(list(self.by_kind), [SHARES[kind] for kind in self.by_kind], rng)
        number = choose(self.by_kind[kind], self.weights[self.by_kind[kind]], rng)
        body = self.characters[number].skin.body
        for rotations in draw_poses(self.groups[kind].draw_clip(body, rng), body, POSES_PER_CLIP, rng):
            yield self._render(number, rotations, rng)

    def find_typical_bodies(self) -> dict[str, Body]:
        """For each kind, of the characters that are drawn most, the one whose chains are most like the others'."""
        bodies = {}
        for kind, numbers in self.by_kind.items():
            own = [self.characters[number].skin.body for number in numbers]
            chains = [{(c.part, c.side, c.rank, len(c.bones)) for c in body.chains} for body in own]
            overlaps = np.array([[len(one & other) for other in chains] for one in chains])
            weights = self.weights[numbers]
            bodies[kind] = own[int((overlaps @ weights * (weights > 0.3 * weights.max())).argmax())]
        return bodies

    def _render(self, number: int, rotations: Floats, rng: Generator) -> tuple[np.ndarray, Bools, Labels]:
        kind, skin = self.characters[number].group, self.characters[number].skin
        body, is_as_made = skin.body, rng.random() < OWN_LOOK_CHANCE
        stretched = rotations if is_as_made else rotations @ draw_build(body, rng)
        pose = body.forward_kinematics(stretched[None], body.tips[:1])
        vertices, tips = skin.pose(pose), pose.tips[0]
        size = float(np.ptp(vertices, axis=0).max())
        camera = Camera.orbit(vertices.mean(axis=0), size * np.exp(rng.uniform(0.2, 2.2)), *draw_angles(kind, rng))
        seen, seat = camera.project(vertices), None
        if kind == "quadrupeds" and (spine := body.bones_of(Part.SPINE)) and rng.random() < RIDER_CHANCE:
            seat = camera.project((tips[0] + 2 * tips[spine[-1]]) / 3 + np.outer([0.25, 0.9], UP))
        middle, side = find_square(seen if seat is None else np.vstack([seen, seat]))
        middle, side = middle + rng.normal(0, 0.012 * side, 3), side * np.exp(rng.normal(0, 0.035))
        middle[2] = camera.project(tips[0])[2]

        def to_pixels(points: Floats) -> Floats:
            return ((points - middle) / side + 0.5) * CUTOUT_SIZE

        fragments = rasterise(to_pixels(seen), skin.triangles, CUTOUT_SIZE)
        colours = self.painters[number].paint(fragments, skin.turn_normals(camera.axes @ rotations), rng, is_as_made)
        ends = np.stack([body.locate_heads(pose, np.arange(len(body)))[0], tips])
        if muzzle := _find_muzzle(skin):
            ends[1, muzzle[0]] = vertices[muzzle[1]]
        heads, tips = 2 * (camera.project(ends) - middle) / side
        labels = Labels(number, heads, tips, rotations[:, :, 2] @ camera.axes.T, camera.axes[:, 1], camera.axes[:, 2])
        return *film(fragments.mask, colours, rng, None if seat is None else to_pixels(seat[0])), labels


def _weigh(character: Character) -> float:
    """Footage shows adults and rounded animals, and seldom a cartoon or a stack of boxes."""
    if character.group == PEOPLE:
        _, height, depth = np.ptp(character.skin.neutral, axis=0)
        return 1 if height < TALLEST_ADULT and depth < STOUTEST_ADULT else CARTOON_WEIGHT
    return BOXY_WEIGHT if len(character.skin.triangles) < BOXY_TRIANGLES or character.family.startswith("wil_") else 1


def _find_muzzle(skin: Skin) -> tuple[int, int] | None:
    """An animal's head bone and its foremost vertex. The bone may end anywhere, even in the antlers."""
    if skin.body.plan != Plan.FOUR_LEGS or not (head := skin.body.bones_of(Part.HEAD)):
        return None
    reaches = np.where(skin.weights[:, head[-1]] > 0.5, skin.neutral @ [0, -0.5, 1], -np.inf)
    return (head[-1], int(reaches.argmax())) if np.isfinite(reaches.max()) else None
