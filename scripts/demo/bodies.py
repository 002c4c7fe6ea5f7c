"""The demo's two characters, as tables. Metres, Z up, facing -Y; each ".L" part also gets a mirrored ".R"."""

from dataclasses import dataclass, replace
from typing import Self

Point = tuple[float, float, float]
Colour = tuple[float, float, float]  # linear RGB


@dataclass(frozen=True)
class Part:
    """A bone, and the rounded cone of flesh around it."""

    name: str
    parent: str | None
    head: Point
    tail: Point
    radii: tuple[float, float]  # at the head and at the tail
    breadth: float = 1.0  # stretches the flesh sideways
    height: float = 1.0  # and upwards

    def mirrored(self) -> Self:
        return replace(
            self,
            name=self.name.replace(".L", ".R"),
            parent=self.parent and self.parent.replace(".L", ".R"),
            head=(-self.head[0], *self.head[1:]),
            tail=(-self.tail[0], *self.tail[1:]),
        )


@dataclass(frozen=True)
class Body:
    name: str
    colour: Colour
    parts: list[Part]


def both_sides(*parts: Part) -> list[Part]:
    return [*parts, *(part.mirrored() for part in parts if part.name.endswith(".L"))]


HUMAN = Body(
    "Human",
    (0.10, 0.33, 0.72),
    both_sides(
        Part("hips", None, (0, 0, 0.96), (0, 0, 1.06), (0.105, 0.095), breadth=1.45),
        Part("spine", "hips", (0, 0, 1.06), (0, 0, 1.22), (0.09, 0.1), breadth=1.35),
        Part("chest", "spine", (0, 0, 1.22), (0, 0.005, 1.39), (0.105, 0.11), breadth=1.45),
        Part("neck", "chest", (0, 0.01, 1.47), (0, -0.005, 1.59), (0.045, 0.042)),
        Part("head", "neck", (0, -0.005, 1.59), (0, -0.005, 1.69), (0.07, 0.1), breadth=0.9),
        Part("shoulder.L", "chest", (0.04, 0.01, 1.44), (0.18, 0.01, 1.43), (0.05, 0.056)),
        Part("upper_arm.L", "shoulder.L", (0.18, 0.01, 1.43), (0.46, 0.025, 1.43), (0.054, 0.04)),
        Part("forearm.L", "upper_arm.L", (0.46, 0.025, 1.43), (0.71, 0.01, 1.43), (0.042, 0.028)),
        Part("hand.L", "forearm.L", (0.71, 0.01, 1.43), (0.81, 0.01, 1.43), (0.028, 0.034)),
        Part("thigh.L", "hips", (0.09, 0, 0.92), (0.095, -0.015, 0.51), (0.082, 0.055)),
        Part("shin.L", "thigh.L", (0.095, -0.015, 0.51), (0.1, 0.02, 0.08), (0.056, 0.036)),
        Part("foot.L", "shin.L", (0.1, 0.02, 0.08), (0.1, -0.11, 0.03), (0.05, 0.03), breadth=1.15),
        Part("toe.L", "foot.L", (0.1, -0.11, 0.03), (0.1, -0.17, 0.025), (0.03, 0.025), breadth=1.3),
    ),
)

QUADRUPED = Body(
    "Quadruped",
    (0.85, 0.33, 0.07),
    both_sides(
        Part("hips", None, (0, 0.32, 0.66), (0, 0.13, 0.67), (0.11, 0.1)),
        Part("spine", "hips", (0, 0.13, 0.67), (0, -0.08, 0.65), (0.1, 0.125)),
        Part("chest", "spine", (0, -0.08, 0.65), (0, -0.28, 0.65), (0.128, 0.14), breadth=0.92),
        Part("neck", "chest", (0, -0.33, 0.7), (0, -0.47, 0.87), (0.092, 0.07)),
        Part("head", "neck", (0, -0.47, 0.87), (0, -0.68, 0.84), (0.092, 0.034)),
        Part("ear.L", "head", (0.05, -0.46, 0.93), (0.075, -0.45, 1.03), (0.032, 0.008)),
        Part("tail.1", "hips", (0, 0.4, 0.7), (0, 0.53, 0.69), (0.03, 0.04)),
        Part("tail.2", "tail.1", (0, 0.53, 0.69), (0, 0.66, 0.65), (0.04, 0.038)),
        Part("tail.3", "tail.2", (0, 0.66, 0.65), (0, 0.78, 0.6), (0.038, 0.012)),
        Part("upper_arm.L", "chest", (0.095, -0.3, 0.6), (0.1, -0.24, 0.39), (0.062, 0.042)),
        Part("forearm.L", "upper_arm.L", (0.1, -0.24, 0.39), (0.1, -0.28, 0.14), (0.042, 0.027)),
        Part("front_foot.L", "forearm.L", (0.1, -0.28, 0.14), (0.1, -0.295, 0.03), (0.027, 0.027)),
        Part("front_toe.L", "front_foot.L", (0.1, -0.295, 0.03), (0.1, -0.345, 0.026), (0.03, 0.026), breadth=1.2),
        Part("thigh.L", "hips", (0.08, 0.33, 0.62), (0.1, 0.25, 0.39), (0.082, 0.046)),
        Part("shin.L", "thigh.L", (0.1, 0.25, 0.39), (0.1, 0.4, 0.2), (0.046, 0.028)),
        Part("foot.L", "shin.L", (0.1, 0.4, 0.2), (0.1, 0.375, 0.03), (0.028, 0.027)),
        Part("toe.L", "foot.L", (0.1, 0.375, 0.03), (0.1, 0.325, 0.026), (0.03, 0.026), breadth=1.2),
    ),
)
