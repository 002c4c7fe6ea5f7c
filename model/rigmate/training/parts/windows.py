"""Windows for the `parts` model, as tokens. Encoding one costs more than learning from it, so each is used often."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...anatomy.body import Body
from ...anatomy.groups import Group, groups_of
from ...core.arrays import Bools, Floats, length
from ...models.builtin.targets import Targets
from ...models.features import CONTACT, POSITION, flight_flag_bones
from ...models.library.tracks import Tracks
from ...models.parts.generator import (
    FRAMES_PER_ROW,
    PATH_COLUMN,
    WINDOW_SIZES,
    describe_build,
    list_columns,
    tokenise,
)
from ...models.sampling.windows import CONTEXT
from ...network.part_vqvae import PartAutoencoder
from ..augment.motion import keep_bones, splice
from ..data.body_groups import choose
from ..dataset import PARTIAL_WEIGHT, measure_targets
from ..shards import Piece, Shard

LENGTHS = np.arange(WINDOW_SIZES.shortest, WINDOW_SIZES.longest + 1, WINDOW_SIZES.step)
LENGTH_CHANCES = np.exp(-(np.log(LENGTHS / 80) ** 2) / 0.5)
OPENING_CHANCE, GRAFT_CHANCE, GESTURE_GRAFT_CHANCE = 0.15, 0.1, 0.4
GAIT_WEIGHT = 5.0  # of a piece as the action that an edit keeps
ARMS, LEGS = (Group.LEFT_FORE, Group.RIGHT_FORE), (Group.LEFT_HIND, Group.RIGHT_HIND)
GRAFTED = ((Group.LEFT_FORE,), (Group.RIGHT_FORE,), ARMS, (Group.HEAD,), (Group.TAIL,))


@dataclass(frozen=True)
class TokenWindow:
    tokens: Tensor  # (rows, columns, size), unrounded
    is_present: Tensor  # (columns,)
    is_foreign: Tensor  # (rows, columns): from another action than the prompt's, so it must be given
    build: Floats
    actions: tuple[str, ...]  # none if the window does not show them whole
    targets: Targets
    is_free: bool


def draw_windows(shard: Shard, codec: PartAutoencoder, count: int, rng: Generator) -> list[TokenWindow]:
    """Of one length."""
    body, frames = shard.body, int(choose(list(LENGTHS), LENGTH_CHANCES, rng))
    if not (pieces := [piece for piece in shard.pieces if piece.fills(frames)]):
        return []
    chances = np.array([1 if piece.fits_in(frames) else PARTIAL_WEIGHT for piece in pieces])
    drawn = [pieces[at] for at in rng.choice(len(pieces), min(count, len(pieces)), False, chances / chances.sum())]
    clips, foreign = zip(*(_cut(shard, piece, pieces, frames, rng) for piece in drawn), strict=True)
    tokens, build = tokenise(codec, np.stack(clips), body).half().cpu(), describe_build(body)
    return [
        TokenWindow(
            own,
            list_columns(body),
            torch.from_numpy(is_foreign),
            build,
            tuple(action.name for action in piece.actions if piece.fits_in(frames) or is_foreign.any()),
            measure_targets(Tracks(body, clip), piece),
            bool(piece.features[:, flight_flag_bones(body), CONTACT].any()),
        )
        for own, clip, is_foreign, piece in zip(tokens, clips, foreign, drawn, strict=True)
    ]


def _cut(shard: Shard, piece: Piece, others: list[Piece], frames: int, rng: Generator) -> tuple[Floats, Bools]:
    """Some follow on another action, as a sequence's steps do. Some are laid over one, as a part that is redone is."""
    body, window = shard.body, piece.cut(frames, shard.idle, rng).astype(float)
    is_foreign = np.zeros((frames // FRAMES_PER_ROW, PATH_COLUMN + 1), bool)
    if rng.random() < (GESTURE_GRAFT_CHANCE if piece.actions[0].bones else GRAFT_CHANCE):
        other = choose(others, [GAIT_WEIGHT if each.actions[0].travel else 1 for each in others], rng)
        free = _choose_busy_groups(body, window, rng)
        around = other.cut(frames, shard.idle, rng, is_aligned=False).astype(float)
        grafted = keep_bones(window, around, ~np.isin(groups_of(body), free), body)
        is_foreign[:, np.isin(np.arange(PATH_COLUMN + 1), free, invert=True)] = grafted is not window
        return grafted, is_foreign
    if rng.random() < OPENING_CHANCE:
        before = others[rng.integers(len(others))].cut(frames, shard.idle, rng, is_aligned=False)
        is_foreign[: CONTEXT // FRAMES_PER_ROW] = True
        return splice(before, window, CONTEXT, rng), is_foreign
    return window, is_foreign


def _choose_busy_groups(body: Body, window: Floats, rng: Generator) -> tuple[Group, ...]:
    """Mostly those that do the action: their motion is all that is left of it."""
    tips, groups = window[..., POSITION], groups_of(body)
    travels = length(np.diff(tips, axis=0)).sum(axis=0) + 3 * length(tips).max(axis=0)
    busy = [min(travels[groups == group].max(initial=0) for group in each) ** 4 + 1e-9 for each in GRAFTED]
    return choose(GRAFTED, busy, rng)


class WindowPool:
    """The latest windows, by length."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.by_rows = capacity, defaultdict[int, list[TokenWindow]](list)

    def __len__(self) -> int:
        return sum(map(len, self.by_rows.values()))

    def add(self, windows: list[TokenWindow]) -> None:
        for window in windows:
            alike = self.by_rows[len(window.tokens)]
            alike.append(window)
            if len(self) > self.capacity:
                del alike[0]

    def draw(self, rows_in_all: int, rng: Generator) -> list[TokenWindow]:
        """The shorter they are, the more, so that batches cost alike."""
        rows = choose(list(self.by_rows), [rows * len(alike) for rows, alike in self.by_rows.items()], rng)
        return [self.by_rows[rows][at] for at in rng.integers(len(self.by_rows[rows]), size=rows_in_all // rows)]
