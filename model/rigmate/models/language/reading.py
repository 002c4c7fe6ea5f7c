"""What one step of a prompt asks for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """A field that the text does not mention keeps its default."""

    actions: tuple[str, ...] = ()  # 0, 1 or 2 phrases, in the prompt's own words and order
    is_simultaneous: bool = False  # the two are joined by "while", "as" or a participle, and not by a plain "and"
    excluded: str = ""  # the negated action: "jump" in "doesn't jump"
    side: int = 0  # 1 left, -1 right: the limb that acts, or the way it looks, leans or points
    count: int | None = None  # repetitions, 1 to 100
    direction: float | None = None  # of travel against the facing, in degrees, left positive
    turn_side: int = 0  # 1 left or anticlockwise, -1 right or clockwise
    turn: float | None = None  # unsigned degrees; 0 for "straight"
    pace: int = 0  # -1 slowly, 1 quickly
    amount: int = 0  # -1 slightly, 1 big
    speed: float | None = None  # metres a second
    out_of_range: tuple[str, ...] = ()  # numbers that were found, but cannot be used
