"""Varies a shard's pieces, for the networks that must follow motion that the corpus does not have."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats
from ..models import features
from ..models.library.editing import retime, scale_stride
from .augment.motion import rephase, restyle
from .shards import Piece, Shard

SHORTEST_PIECE = 75
# Of captures, and of keyframed clips: the corpus has few of those, and another animator's will move otherwise.
TEMPO_SPREADS, STRIDE_SPREADS, RESTYLE_CHANCES = (0.08, 0.3), (0.05, 0.15), (0.3, 0.5)
REVERSE_CHANCE, REPHASE_CHANCE = 0.15, 0.5


def vary_piece(piece: Piece, shard: Shard, rng: Generator, shortest: int = SHORTEST_PIECE) -> Floats:
    """Its features. A loop or an event is filled up to `shortest` frames."""
    body = shard.body
    if piece.is_cartoon and piece.beyond_ends == "loop" and rng.random() < REPHASE_CHANCE:
        piece = replace(piece, features=rephase(piece.features, body, rng))
    tempo = float(np.exp(rng.normal(0, TEMPO_SPREADS[piece.is_cartoon])))
    frames = len(piece.features)
    frames = frames if piece.beyond_ends == "cut" else max(frames, round(shortest * tempo))
    window = retime(piece.cut(frames, shard.idle, rng, is_aligned=False), tempo).astype(float)
    if body.legs and piece.actions[0].travel:
        window = scale_stride(window, body, float(np.exp(rng.normal(0, STRIDE_SPREADS[piece.is_cartoon]))))
    if piece.is_cartoon and rng.random() < REVERSE_CHANCE:
        window = features.reverse(window)
    return restyle(window, body, rng) if rng.random() < RESTYLE_CHANCES[piece.is_cartoon] else window
