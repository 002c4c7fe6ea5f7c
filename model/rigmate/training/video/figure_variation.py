"""Invents figures that the corpus lacks. It has some thirty meshes of a kind, which a network would learn by heart."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull

from ...anatomy.body import MIRROR, Body, Part, Plan
from ...anatomy.understand import body_unit
from ...core.arrays import Floats, Ints, cross, length, unit
from ...core.rotations import from_vectors, rotate
from .figures import Figure

AS_MADE_CHANCE, OTHER_HEAD_CHANCE, BLOCKS_CHANCE, PADDING_CHANCE, RIDER_CHANCE = 0.06, 0.25, 0.22, 0.4, 0.07
SKIRT_CHANCE, RECOLOUR_CHANCE, PATCHWORK_CHANCE, BOLD_CHANCE = 0.1, 0.4, 0.25, 0.3
WIDTHS, SWIMMER_WIDTHS = (0.03, 0.12), (0.2, 0.35)  # the mean and the spread of a logarithm
LENGTH_SPREADS = {Part.NECK: 0.27, Part.TAIL: 0.35, Part.SPINE: 0.13, Part.LEG: 0.15, Part.HEAD: 0.14}
STANCE_SPREADS = {Part.NECK: 0.15, Part.HEAD: 0.1, Part.TAIL: 0.25}  # radians
BOLD = 2.0  # times the spreads of length and girth
TALLEST_CARTOON = 3.2  # hip heights; one with a larger head or shorter legs is bold enough
TRUNK = (Part.HIPS, Part.SPINE)


def vary_figure(figure: Figure, others: Sequence[Figure], rng: Generator) -> Figure:
    """With the same bones. The others are of its kind."""
    if rng.random() < AS_MADE_CHANCE:
        return figure
    if rng.random() < OTHER_HEAD_CHANCE:
        figure = _swap_head(figure, others[rng.integers(len(others))])
    if rng.random() < BLOCKS_CHANCE:
        figure = _rebuild_from_blocks(figure, rng)
    elif rng.random() < PADDING_CHANCE:
        figure = _pad(figure, rng)
    figure = figure.join([piece for _ in range(rng.poisson(1.0)) for piece in _draw_growth(figure, rng)])
    if figure.body.plan == Plan.FOUR_LEGS and rng.random() < RIDER_CHANCE:
        figure = figure.join(_draw_rider(figure, rng))
    if figure.body.plan == Plan.HUMANOID and rng.random() < SKIRT_CHANCE:
        figure = figure.join([_draw_skirt(figure, rng)])
    return _stretch(_recolour(figure, rng), _draw_stance(figure.body, rng) @ _draw_stretches(figure, rng))


def _swap_head(figure: Figure, other: Figure) -> Figure:
    is_own, is_theirs = figure.find_vertices(Part.HEAD), other.find_vertices(Part.HEAD)
    if min(is_own.sum(), is_theirs.sum()) < 8 or is_own.all():
        return figure
    head, (middle, size) = other.keep(is_theirs), _measure_box(figure.vertices[is_own])
    their_middle, their_size = _measure_box(other.vertices[is_theirs])
    vertices = middle + (head.vertices - their_middle) * length(size) / length(their_size)
    weights = np.eye(len(figure.body))[[figure.body.bones_of(Part.HEAD)[-1]] * len(vertices)]
    return figure.keep(~is_own).join([Figure(figure.body, vertices, head.triangles, weights, head.colours)])


def _rebuild_from_blocks(figure: Figure, rng: Generator) -> Figure:
    """Puts a rounded box in the place of each bone's skin, in some parts or all: a robot, a toy or a stout animal."""
    body, share, pieces, is_kept = figure.body, rng.choice([0.5, 1.0]), [], np.ones(len(figure.vertices), bool)
    squareness = rng.uniform(0.25, 1)
    looks = {part: (rng.random() < share, np.exp(rng.normal(0, 0.2)), rng.normal(squareness, 0.15)) for part in Part}
    for chain in body.chains:
        is_rebuilt, girth, roundness = looks[chain.part]
        for bone in chain.bones if is_rebuilt else ():
            if (is_own := figure.owners == bone).sum() < 3:
                continue
            axes = np.eye(3) if chain.part in (Part.HIPS, Part.HEAD) else _find_axes(body.vectors[bone])
            middle, size = _measure_box(np.vstack([figure.vertices[is_own], body.heads[bone], body.tips[bone]]) @ axes)
            points = middle + _make_block(roundness) * size * [girth, girth, rng.uniform(1.05, 1.3)]
            pieces.append(_attach(figure, points @ axes.T, bone, figure.colours[is_own].mean(axis=0)))
            is_kept &= ~is_own
    return figure.keep(is_kept).join(pieces)


def _pad(figure: Figure, rng: Generator) -> Figure:
    """Loose clothes, fat or fur: the skin is pushed out, more on some parts than on others."""
    thickness, by_part = np.zeros(len(figure.body)), rng.exponential(0.014, len(Part))
    for chain in figure.body.chains:
        thickness[list(chain.bones)] = by_part[chain.part] * (2 if chain.part in TRUNK else 1)
    middles = (figure.body.heads + figure.body.tips)[figure.owners] / 2
    outwards = np.sign(((figure.vertices - middles) * figure.normals).sum()) * figure.normals  # it may be inside out
    folds = 1 + 0.6 * np.sin(figure.vertices @ rng.normal(0, 12, (3, 2))).prod(axis=1)
    return replace(figure, vertices=figure.vertices + outwards * (folds * (figure.weights @ thickness))[:, None])


def _draw_growth(figure: Figure, rng: Generator) -> list[Figure]:
    """An ear, a horn, hair, a hat, a bag or a hump: one, or one on each side."""
    parts = [(Part.HEAD,), (Part.HEAD, Part.NECK), TRUNK, (Part.TAIL, Part.HAND, Part.FOOT)][rng.integers(4)]
    if not len(own := np.flatnonzero(figure.find_vertices(*parts))):
        return []
    root, extent = rng.choice(own), float(np.ptp(figure.body.tips, axis=0).max())
    size = extent * np.exp(rng.normal(-3.2 if parts != TRUNK else -2.7, 0.35) + rng.normal(0, 0.45, 3))
    points = _make_block(rng.uniform(0.4, 1.4)) * size.clip(max=0.22 * extent) @ from_vectors(rng.normal(0, 0.7, 3))
    points += figure.vertices[root]
    colour = figure.colours[root] if rng.random() < 0.6 else rng.random(3)
    if parts[0] == Part.TAIL or rng.random() < 0.25:
        return [_attach(figure, points, figure.owners[root], colour)]
    sides = (points, points * MIRROR) if rng.random() < 0.6 else (points - figure.vertices[root] * [1, 0, 0],)
    return [_attach(figure, each, figure.owners[root], colour) for each in sides]


def _draw_rider(figure: Figure, rng: Generator) -> list[Figure]:
    body, bone = figure.body, (figure.body.bones_of(Part.SPINE) or (0,))[0]
    trunk = figure.vertices[figure.find_vertices(*TRUNK)]
    middle, (width, height, _) = _measure_box(np.vstack([trunk, body.tips[0]]))
    seat, lean = middle + np.array([0, 0.8 * height, 0]), from_vectors(np.array([rng.uniform(-0.1, 0.9), 0, 0]))
    shapes = [(lean[:, 1] * 0.25, (0.14, 0.27, 0.1), lean), (lean[:, 1] * 0.58, (0.07, 0.09, 0.08), lean)]
    shapes += [(np.array([side * width, -0.22, 0.08]), (0.06, 0.32, 0.07), np.eye(3)) for side in (1, -1)]
    return [
        _attach(figure, seat + place + rotate(turn, _make_block(0.8) * size), bone, rng.random(3))
        for place, size, turn in shapes
    ]


def _draw_skirt(figure: Figure, rng: Generator) -> Figure:
    """Or a long coat. Its hem goes with the thighs."""
    body, drop, flare = figure.body, rng.uniform(0.3, 0.85), rng.uniform(0.1, 0.9)
    middle, size = _measure_box(np.vstack([figure.vertices[np.abs(figure.vertices[:, 1] - 1) < 0.08], body.tips[0]]))
    points = _make_block(0.5)
    down = (1 - points[:, 1:2]) / 2
    points = middle + points * size.clip(0.08, 0.2) * [1, 0, 1] * (1 + flare * down) - (drop * down - 0.08) * [0, 1, 0]
    skirt = _attach(figure, points, 0, rng.random(3))
    skirt.weights[:, :1] -= 0.8 * down
    for leg in body.legs:
        share = (0.5 + 2.5 * np.sign(body.heads[leg.upper[0], 0]) * points[:, 0]).clip(0, 1)
        skirt.weights[:, leg.upper[0]] = 0.8 * down[:, 0] * share
    return skirt


def _recolour(figure: Figure, rng: Generator) -> Figure:
    if rng.random() < PATCHWORK_CHANCE:
        palette, by_part = rng.random((3, 3)) * rng.random((3, 1)) ** 0.5, rng.integers(3, size=(len(Part), 4))
        by_bone = np.zeros((len(figure.body), 3))
        for chain in figure.body.chains:
            by_bone[list(chain.bones)] = palette[by_part[chain.part].take(range(len(chain.bones)), mode="clip")]
        return replace(figure, colours=by_bone[figure.owners] * (0.6 + 0.8 * figure.colours.mean(1, keepdims=True)))
    if rng.random() < RECOLOUR_CHANCE:  # what was of one colour stays so
        shades = 0.5 + 0.45 * np.sin(figure.colours @ rng.normal(0, 2.5, (3, 4)) + rng.uniform(0, 7, 4))
        return replace(figure, colours=shades[:, 3:] + rng.random() * (shades[:, :3] - shades[:, 3:]))
    return figure


def _draw_stretches(figure: Figure, rng: Generator) -> Floats:
    """(B, 3, 3): each bone's stretch along itself and across, in the neutral stance."""
    body = figure.body
    is_cartoon = body.plan == Plan.HUMANOID and figure.vertices[:, 1].max() > TALLEST_CARTOON
    is_bold = rng.random() < BOLD_CHANCE and not is_cartoon
    spread = (0.6 if body.plan == Plan.HUMANOID else 1.0) * (BOLD if is_bold else 1)
    lengths = {part: np.exp(spread * rng.normal(0, LENGTH_SPREADS.get(part, 0.1))) for part in Part}
    stout = rng.normal(0.03 + 0.1 * is_bold, 0.14)
    girths = {part: np.exp(stout + spread * rng.normal(0, 0.3 if part == Part.TAIL else 0.16)) for part in Part}
    if not body.legs:  # fins come in all sizes
        lengths[Part.ARM] = np.exp(rng.normal(0.2, 0.45))
    if is_bold and body.legs:  # as a cartoon has, or a farm animal
        lengths[Part.HEAD] *= np.exp(rng.uniform(0, 0.7 if body.plan == Plan.HUMANOID else 0.3))
        lengths[Part.LEG] *= np.exp(-rng.uniform(0, 0.3))
    girths[Part.HIPS], stretches = girths[Part.SPINE], np.zeros((len(body), 3, 3))
    for chain in body.chains:
        axes = unit(body.vectors[list(chain.bones)])
        along = axes[:, :, None] * axes[:, None]
        is_head = chain.part == Part.HEAD  # its bone need not run through it
        girth = lengths[Part.HEAD] if is_head else girths[chain.part]
        stretches[list(chain.bones)] = lengths[chain.part] * along + girth * (np.eye(3) - along)
    return np.where(MIRROR < 0, np.exp(rng.normal(*(WIDTHS if body.legs else SWIMMER_WIDTHS))), 1)[:, None] * stretches


def _draw_stance(body: Body, rng: Generator) -> Floats:
    """(B, 3, 3): an animal carries its neck, head and tail higher or lower, even at rest."""
    pitches = np.zeros((len(body), 1))
    for chain in body.chains if body.legs and body.plan != Plan.HUMANOID else ():
        pitches[list(chain.bones)] = rng.normal(0, STANCE_SPREADS.get(chain.part, 0))
    return from_vectors(pitches * [1, 0, 0])


def _stretch(figure: Figure, stretches: Floats) -> Figure:
    """It then stands on the floor again, in its new unit."""
    body = figure.body
    pose = body.forward_kinematics(stretches[None], body.tips[:1])
    heads, tips = body.locate_heads(pose, np.arange(len(body)))[0], pose.tips[0]
    blended = (figure.weights @ stretches.reshape(-1, 9)).reshape(-1, 3, 3)
    vertices = rotate(blended, figure.vertices) + figure.weights @ (tips - rotate(stretches, body.tips))
    floor = np.array([0, tips[body.soles or slice(None), 1].min(), 0])
    size = body_unit(replace(body, heads=heads, tips=tips), np.ptp(np.vstack([heads, tips]), axis=0).max())
    heads, tips, vertices = ((each - floor) / size for each in (heads, tips, vertices))
    return replace(figure, body=replace(body, heads=heads, tips=tips), vertices=vertices)


def _attach(figure: Figure, points: Floats, bone: int, colour: Floats) -> Figure:
    """A block with those points, which moves with the bone."""
    weights = np.eye(len(figure.body))[[bone] * len(points)]
    return Figure(figure.body, points, _make_ball()[1], weights, np.tile(colour, (len(points), 1)))


def _make_block(roundness: float) -> Floats:
    """A superellipsoid's points, from -1 to 1: nearly a cube at 0.2, a ball at 1."""
    points, power = _make_ball()[0], 2 / max(roundness, 0.15)
    return points / ((np.abs(points) ** power).sum(axis=1, keepdims=True)) ** (1 / power)


@cache
def _make_ball() -> tuple[Floats, Ints]:
    """Its points lie as on a cube, so that a block has edges."""
    grid = np.stack(np.meshgrid(*[[-1, -0.55, 0.55, 1]] * 3), -1).reshape(-1, 3)
    points = unit(grid[np.abs(grid).max(axis=1) == 1])
    a, b, c = points[(triangles := ConvexHull(points).simplices).T]
    return points, np.where((cross(b - a, c - a) * a).sum(axis=1, keepdims=True) > 0, triangles, triangles[:, ::-1])


def _find_axes(along: Floats) -> Floats:
    """As columns. The last runs along the vector."""
    along = unit(along + np.array([0, 0, 1e-6]))
    across = unit(cross(np.eye(3)[2 if abs(along[0]) > 0.8 else 0], along))
    return np.column_stack([across, cross(along, across), along])


def _measure_box(points: Floats) -> tuple[Floats, Floats]:
    """Its middle and half its size."""
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, (high - low) / 2 + 1e-3
