"""Walks over numbered bones. None recurses, and all survive the cycles that a faulty rig may have."""

from collections.abc import Callable, Iterable, Iterator


def chain(start: int | None, step: Callable[[int], int | None]) -> Iterator[int]:
    """`start`, and each bone that `step` then leads to."""
    seen = set()
    while start is not None and start not in seen:
        seen.add(start)
        yield start
        start = step(start)


def reach(starts: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> dict[int, int]:
    """Every bone that can be reached, nearest first, with the number of steps to it."""
    steps = dict.fromkeys(starts, 0)
    queue = list(steps)
    for bone in queue:
        for neighbour in neighbours(bone):
            if neighbour not in steps:
                steps[neighbour] = steps[bone] + 1
                queue.append(neighbour)
    return steps


def topological_order(bones: Iterable[int], needs: Callable[[int], Iterable[int]]) -> list[int]:
    """The bones and all they need, each after what it needs."""
    order, seen = [], set()
    stack = [(bone, False) for bone in bones]
    while stack:
        bone, is_ready = stack.pop()
        if is_ready:
            order.append(bone)
        elif bone not in seen:
            seen.add(bone)
            stack += [(bone, True), *((needed, False) for needed in needs(bone))]
    return order
