"""Draws training windows from a shard, each with what the network is told about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, Part
from ..core.arrays import Bools, Floats
from ..models.builtin.targets import Targets
from ..models.builtin.text_adapter import CODE_SIZE, combine_codes
from ..models.features import POSITION
from ..models.library.signals import find_bouts
from ..models.library.tracks import Tracks
from ..models.sampling.conditioning import KeyCondition, Pins
from .augment.key_masks import draw_key_masks, keyed_ends
from .augment.motion import keep_bones, restyle, splice, splice_ending, weave
from .augment.roughening import free_pinned_limbs, make_example
from .shards import Piece, Shard

NO_PROMPT_CHANCE = 0.1
KEYS_ALONE_CHANCE = 0.7  # given a prompt too, the network is slow to learn what keys imply
CHANGE_CHANCE = 0.5  # that the keys come from another action, which the prompt must overrule
EXAMPLE_CHANCE = 0.5  # of a window with a prompt and room for it
TARGET_CHANCE = 0.65  # of each measure, in a window with a prompt
LOOP_CHANCE, PINS_CHANCE = 0.15, 0.15
FREE_LIMB_CHANCE = 0.7  # that a pinned limb has no example
WEAVE_CHANCE = 0.5  # that a gait whose path is keyed goes round bends
RESTYLE_CHANCE = 0.25  # of a window whose keys show its style
ROOM_FOR_AN_ACTION = 36  # frames
PARTIAL_WEIGHT = 0.2  # of a piece that is too long for the window, against one that fits
TEXT_NOISE = 0.25  # so that a wording near a caption does what the caption does


@dataclass(frozen=True)
class Window:
    features: Floats
    keys: KeyCondition
    code: Floats  # zeros for no prompt
    targets: Targets


def draw_windows(shard: Shard, codes: Mapping[str, Floats], frames: int, count: int, rng: Generator) -> list[Window]:
    """`codes` has those of each action's wordings. None are drawn if the shard has no piece that is long enough."""
    if not (pieces := [piece for piece in shard.pieces if piece.fills(frames)]):
        return []
    chances = np.array([1 if piece.fits_in(frames) else PARTIAL_WEIGHT for piece in pieces])
    drawn = rng.choice(len(pieces), count, replace=count > len(pieces), p=chances / chances.sum())
    return [
        _draw_window(shard, pieces[number], pieces[rng.integers(len(pieces))], codes, frames, rng) for number in drawn
    ]


def _draw_window(
    shard: Shard, piece: Piece, other: Piece, codes: Mapping[str, Floats], frames: int, rng: Generator
) -> Window:
    body, (poses, path) = shard.body, draw_key_masks(shard.body, frames, rng)
    is_led = poses[frames // 2 :].all(axis=1).any()
    has_prompt = rng.random() > (KEYS_ALONE_CHANCE if is_led else NO_PROMPT_CHANCE)
    has_example = has_prompt and rng.random() < EXAMPLE_CHANCE
    is_loop = piece.beyond_ends == "loop" and len(piece.features) < 1.3 * frames and rng.random() < LOOP_CHANCE
    window = piece.cut_laps(frames, rng) if is_loop else piece.cut(frames, shard.idle, rng, is_aligned=has_prompt)
    around = other.cut(frames, shard.idle, rng, is_aligned=False)
    if has_prompt and not is_loop and rng.random() < CHANGE_CHANCE:
        window = _take_keys_from(around, window, body, poses, path, rng)
    if is_led and rng.random() < RESTYLE_CHANCE:
        window = restyle(window, body, rng)
    if path[frames // 2 :].any() and not is_led and piece.actions[0].travel and rng.random() < WEAVE_CHANCE:
        window = weave(window, body, rng)

    example = make_example(window, around, body, poses, rng) if has_example else None
    pins = Pins(window[..., POSITION], _draw_pinned(body, frames, rng) & ~poses) if rng.random() < PINS_CHANCE else None
    if example and pins and rng.random() < FREE_LIMB_CHANCE:
        example = free_pinned_limbs(example, pins.mask, body, rng)
    keys = replace(KeyCondition.from_features(window, poses, path, example), pins=pins)
    if not has_prompt:
        return Window(window, keys, np.zeros(CODE_SIZE), Targets(loop=is_loop))
    code = combine_codes([rng.choice(codes[action.name]) for action in piece.actions])
    code = code + TEXT_NOISE * rng.normal(size=CODE_SIZE)
    targets = drop_targets(measure_targets(Tracks(body, window), piece), rng)
    is_shown = piece.fits_in(frames) or has_example or poses.any()
    return Window(window, keys, code * is_shown, replace(targets, loop=is_loop))


def _take_keys_from(around: Floats, window: Floats, body: Body, poses: Bools, path: Bools, rng: Generator) -> Floats:
    """Where they leave room for the window's own action."""
    opening, closing = keyed_ends(poses, path)
    if opening and (not closing or len(window) - opening - closing >= ROOM_FOR_AN_ACTION):
        window = splice(around, window, opening, rng)
        return splice_ending(window, around, closing, rng) if closing else window
    return keep_bones(window, around, kept, body) if (kept := poses.all(axis=0)).any() else window


def measure_targets(tracks: Tracks, piece: Piece) -> Targets:
    action = piece.actions[0]
    bouts = find_bouts(tracks, action.signal if action.kind == "event" or action.bones else None) or []
    sides = {bout.side for bout in bouts}
    return replace(
        Targets.of(tracks), side=sides.pop() if len(sides) == 1 else 0, count=len(bouts), is_cartoon=piece.is_cartoon
    )


def drop_targets(whole: Targets, rng: Generator) -> Targets:
    return Targets(**{name: value for name, value in vars(whole).items() if rng.random() < TARGET_CHANCE})


def _draw_pinned(body: Body, frames: int, rng: Generator) -> Bools:
    """Mostly hands and feet, for a moment or for a long while."""
    pinned = np.zeros((frames, len(body)), bool)
    ends = [chain.bones[-1] for chain in body.chains if chain.part in (Part.ARM, Part.LEG, Part.HEAD)]
    for _ in range(rng.integers(1, 4)):
        bone = rng.choice(ends) if ends and rng.random() < 0.8 else rng.integers(1, len(body))
        start = rng.integers(frames)
        pinned[start : start + rng.choice([2, rng.integers(2, frames)]), bone] = True
    return pinned
