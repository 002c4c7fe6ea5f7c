"""Names that must not collide."""

from collections.abc import Collection, Iterable
from itertools import count


def unused(name: str, taken: Collection[str]) -> str:
    """The name, numbered as Blender would if it is taken: "walk.001"."""
    if name not in taken:
        return name
    return next(numbered for number in count(1) if (numbered := f"{name}.{number:03}") not in taken)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    result: dict[str, None] = {}
    for name in names:
        result[unused(name, result)] = None
    return tuple(result)
