"""The README's characters and what they are asked to do. The tables are in the manner of the demo's."""

from dataclasses import dataclass, field
from itertools import pairwise

from ..demo.bodies import HUMAN, QUADRUPED, Body, Colour, Part, Point, both_sides

DARK, CREAM, YELLOW = (0.015, 0.015, 0.02), (0.9, 0.8, 0.6), (0.95, 0.6, 0.04)


@dataclass(frozen=True)
class Actor:
    body: Body
    prompt: str
    trimmings: dict[Colour, list[Part]] = field(default_factory=dict)  # flesh with no bone: its parent carries it
    altitude: float = 0.0  # of what flies or swims, over the floor


def _chain(name: str, parent: str | None, points: list[Point], radii: list[float], **stretch: float) -> list[Part]:
    """Bones end to end: "leg.L" gives leg1.L, leg2.L and so on."""
    stem, dot, side = name.partition(".")
    names = [parent, *(f"{stem}{number}{dot}{side}" for number in range(1, len(points)))]
    links = zip(pairwise(names), pairwise(points), pairwise(radii), strict=True)
    return [Part(str(own), up, head, tail, girths, **stretch) for (up, own), (head, tail), girths in links]


def _eyes(head: str, place: Point, radius: float) -> list[Part]:
    return both_sides(Part("eye.L", head, place, (place[0] + 0.001, *place[1:]), (radius, radius)))


BIRD = Body(
    "Bird",
    (0.72, 0.07, 0.06),
    both_sides(
        *_chain("spine", None, [(0, 0.16, 0.42), (0, 0, 0.46), (0, -0.14, 0.51)], [0.09, 0.135, 0.12]),
        Part("neck", "spine2", (0, -0.14, 0.51), (0, -0.27, 0.62), (0.1, 0.07)),
        Part("head", "neck", (0, -0.27, 0.62), (0, -0.34, 0.63), (0.082, 0.066)),
        *_chain("tail", "spine1", [(0, 0.2, 0.42), (0, 0.35, 0.4), (0, 0.5, 0.38)], [0.04] * 3, breadth=2, height=0.4),
        *_chain(
            "wing.L",
            "spine2",
            [(0.09, -0.07, 0.55), (0.3, -0.05, 0.57), (0.54, -0.08, 0.57), (0.85, 0.04, 0.56)],
            [0.11, 0.14, 0.125, 0.03],
            breadth=0.5,
            height=0.15,
        ),
        Part("thigh.L", "spine1", (0.06, 0.08, 0.38), (0.07, 0.03, 0.27), (0.05, 0.035)),
        Part("shin.L", "thigh.L", (0.07, 0.03, 0.27), (0.07, 0.1, 0.15), (0.03, 0.014)),
        Part("foot.L", "shin.L", (0.07, 0.1, 0.15), (0.07, 0.06, 0.015), (0.013, 0.012)),
        Part("toe.L", "foot.L", (0.07, 0.06, 0.015), (0.07, -0.03, 0.012), (0.013, 0.01), breadth=1.6),
    ),
)

SPIDER = Body(
    "Spider",
    (0.24, 0.1, 0.48),
    both_sides(
        Part("body", None, (0, 0.1, 0.3), (0, -0.14, 0.3), (0.1, 0.115)),
        Part("head", "body", (0, -0.2, 0.31), (0, -0.28, 0.31), (0.09, 0.08)),
        Part("abdomen", "body", (0, 0.26, 0.36), (0, 0.42, 0.38), (0.15, 0.18)),
        *(
            part
            for name, root, out, along in (
                ("front_leg.L", -0.14, 0.6, -0.8),
                ("second_leg.L", -0.06, 0.95, -0.3),
                ("third_leg.L", 0.02, 0.95, 0.3),
                ("hind_leg.L", 0.1, 0.65, 0.76),
            )
            for part in _chain(
                name,
                "body",
                [
                    (0.08 + out * far, root + along * far, z)
                    for far, z in ((0, 0.3), (0.24, 0.46), (0.48, 0.28), (0.6, 0.01))
                ],
                [0.036, 0.032, 0.024, 0.01],
            )
        ),
    ),
)

FISH = Body(
    "Fish",
    (0.03, 0.42, 0.42),
    both_sides(
        Part("spine", None, (0, -0.08, 0.3), (0, -0.3, 0.3), (0.19, 0.18), breadth=0.65),
        Part("head", "spine", (0, -0.3, 0.3), (0, -0.55, 0.28), (0.18, 0.07), breadth=0.65),
        *_chain(
            "tail",
            "spine",
            [(0, y, 0.3) for y in (-0.08, 0.1, 0.27, 0.42, 0.56)],
            [0.19, 0.165, 0.12, 0.075, 0.04],
            breadth=0.65,
        ),
        *_chain(
            "fin.L",
            "spine",
            [(0.1, -0.24, 0.22), (0.21, -0.17, 0.17), (0.32, -0.08, 0.12)],
            [0.05, 0.06, 0.02],
            height=0.3,
        ),
    ),
)

LAMP = Body(
    "Lamp",
    (0.2, 0.48, 0.08),
    [
        Part("base", None, (0, 0, 0.03), (0, 0, 0.12), (0.04, 0.035)),
        *_chain("stem", "base", [(0, 0, 0.12), (0, 0.16, 0.52), (0, -0.06, 0.9)], [0.03, 0.03, 0.026]),
        Part("head", "stem2", (0, -0.06, 0.9), (0, -0.24, 0.86), (0.055, 0.125)),
    ],
)

CAST = (
    Actor(HUMAN, "walks forward", {DARK: _eyes("head", (0.036, -0.092, 1.68), 0.013)}),
    Actor(
        QUADRUPED,
        "runs",
        {
            DARK: [
                *_eyes("head", (0.062, -0.545, 0.895), 0.014),
                Part("nose", "head", (0, -0.7, 0.848), (0, -0.706, 0.848), (0.021, 0.021)),
            ]
        },
    ),
    Actor(
        BIRD,
        "flies",
        {
            DARK: _eyes("head", (0.06, -0.33, 0.66), 0.015),
            YELLOW: [Part("beak", "head", (0, -0.4, 0.625), (0, -0.49, 0.605), (0.03, 0.004))],
        },
        altitude=0.35,
    ),
    Actor(SPIDER, "walks", {CREAM: _eyes("head", (0.04, -0.335, 0.35), 0.024)}),
    Actor(
        FISH,
        "swims",
        {
            DARK: _eyes("head", (0.07, -0.49, 0.33), 0.022),
            YELLOW: [
                Part("dorsal fin", "spine", (0, -0.12, 0.5), (0, 0.02, 0.62), (0.1, 0.015), breadth=0.15),
                Part("upper lobe", "tail4", (0, 0.6, 0.32), (0, 0.78, 0.52), (0.07, 0.015), breadth=0.2),
                Part("lower lobe", "tail4", (0, 0.6, 0.28), (0, 0.76, 0.12), (0.07, 0.015), breadth=0.2),
            ],
        },
        altitude=0.15,
    ),
    Actor(
        LAMP,
        "nods",
        {
            LAMP.colour: [Part("foot", "base", (0, 0, 0.025), (0, 0, 0.035), (0.2, 0.19), height=0.12)],
            YELLOW: [Part("bulb", "head", (0, -0.31, 0.845), (0, -0.312, 0.844), (0.085, 0.085))],
        },
    ),
)
