"""Names that must not collide."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count


def make_unique(name: str, taken: Collection[str]) -> str:
    """The name, numbered as Blender would if it is taken: "walk.001"."""
    if name not in taken:
        return name
    return next(numbered for number in count(1) if (numbered := f"{name}.{number:03}") not in taken)


def make_all_unique(names: Iterable[str]) -> tuple[str, ...]:
    result: dict[str, None] = {}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))  # each name goes on from its last number
    for name in names:
        candidate = name
        while candidate in result:
            candidate = f"{name}.{next(numbers[name]):03}"
        result[candidate] = None
    return tuple(result)
