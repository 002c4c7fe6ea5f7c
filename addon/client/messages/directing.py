"""The numbers and places that direct a clip, in the server's space. Frames count from the clip's first."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10

from ...arrays import Floats, Ints
from .skeleton import DECIMALS, Json

MOST_TARGETS = 64  # pins in a clip, and looks
MOST_GROUND_TRIANGLES = 50_000


@dataclass(frozen=True, eq=False)
class Track:
    """A place over some frames. With a joint it is a pin, and without one a look."""

    first: int
    points: Floats  # (frames, 3)
    joint: int | None = None

    @property
    def last(self) -> int:
        return self.first + len(self.points) - 1

    def to_json(self, decimals: int) -> Json:
        points = self.points.round(decimals)
        data = {"position": (points[0] if (points == points[0]).all() else points).tolist()}
        return data | {"frames": [self.first, self.last]} | ({} if self.joint is None else {"joint": self.joint})


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3)


@dataclass(frozen=True, eq=False)
class Seat:
    position: Floats  # the middle of the surface to sit on
    facing: Floats | None  # None leaves it to the server


@dataclass(frozen=True, eq=False)
class Directions:
    """None leaves a number to the prompt."""

    speed: float | None = None
    direction: float | None = None  # degrees, left positive
    turn: float | None = None
    pins: Sequence[Track] = ()
    looks: Sequence[Track] = ()
    ground: Surface | None = None
    seat: Seat | None = None

    def to_json(self, size: float) -> Json:
        decimals = DECIMALS - floor(log10(size))
        data: Json = {
            name: each for name in ("speed", "direction", "turn") if (each := getattr(self, name)) is not None
        }
        for name, tracks in (("pins", self.pins), ("look_at", self.looks)):
            if tracks:
                data[name] = [track.to_json(decimals) for track in tracks]
        if ground := self.ground:
            vertices = ground.vertices.round(decimals).tolist()
            data["ground"] = {"vertices": vertices, "triangles": ground.triangles.tolist()}
        if seat := self.seat:
            data["seat"] = {"position": seat.position.round(decimals).tolist()}
            if seat.facing is not None:
                data["seat"]["facing"] = seat.facing.round(DECIMALS).tolist()
        return data
