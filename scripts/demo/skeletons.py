"""The demo's bodies as the library takes them."""

import numpy as np

import rigmate

from .bodies import Body


def skeleton_of(body: Body) -> rigmate.Skeleton:
    names = [part.name for part in body.parts]
    parents = [names.index(part.parent) if part.parent else -1 for part in body.parts]
    in_blender = np.array([(part.head, part.tail) for part in body.parts])
    heads, tails = (in_blender[..., [0, 2, 1]] * [1, 1, -1]).swapaxes(0, 1)
    return rigmate.Skeleton(names, parents, heads, tails, floor=0.0)
