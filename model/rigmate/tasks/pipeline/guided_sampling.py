"""Samples a take with examples from the model's library, and tries again if it misses the request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...core.progress import Progress, silent
from ...examples.altitude import clear_the_floor, find_raised_frames
from ...examples.arrangement import Arrangement, Move, arrange
from ...examples.facing import aim_ahead
from ...examples.misses import find_absence, find_miss
from ...models import features
from ...models.base import Model, Sample
from ...models.library.library import Entry
from ...models.sampling.known_motion import KnownMotion
from ...models.sampling.windows import PromptSegment

TRIES = 3
LONGEST_RETRIED = 20 * features.FPS  # frames

Finish = Callable[[Sample, Sequence[Move]], tuple[BodyMotion, list[str]]]  # and the numbers that it misses


@dataclass(frozen=True)
class GuidedSample:
    sample: Sample
    finished: BodyMotion
    examples: tuple[str, ...] = ()  # the clips that the network was given
    warnings: tuple[str, ...] = ()
    moves: Sequence[Move] = ()


def sample_guided(
    model: Model,
    body: Body,
    segments: Sequence[PromptSegment],
    known: KnownMotion,
    seed: int,
    progress: Progress = silent,
    finish: Finish = lambda sample, _: (sample.motion, []),
) -> GuidedSample:
    """A take is measured as `finish` leaves it: clean-up can lift a seated body, or plant a jump's feet."""
    unfollowed = [each for segment in segments if (request := segment.condition.request) for each in request.warnings]
    if model.library is None or known.likeness:
        sample = model.sample(body, segments, known, seed, progress)
        finished, unmet = finish(sample, ())
        return GuidedSample(sample, finished, warnings=tuple(dict.fromkeys([*unfollowed, *unmet])))
    is_held = bool(known.root_mask.any() or known.pose_mask.any())
    tries, avoided = list[GuidedSample](), frozenset[Entry]()
    for number in range(TRIES if len(known) <= LONGEST_RETRIED else 1):
        rng = np.random.default_rng([seed, number])
        arranged = arrange(model.library, body, segments, known, model.looseness, rng, avoided)
        own_seed = int(rng.integers(2**31)) if number else seed
        # A later try reports no share of its own, or the progress would run backwards.
        report = (lambda stage, _: progress(stage, 1.0)) if number else progress
        sample = model.sample(body, arranged.segments, arranged.add_to(body, known), own_seed, report)
        if len(arranged.moves) == 1 and not is_held:
            sample = replace(sample, motion=aim_ahead(body, sample.motion, arranged.moves[0]))
        has_its_turn = any(move.aims.turn for move in arranged.moves)
        sample = replace(sample, has_its_turn=has_its_turn, is_aloft=find_raised_frames(arranged.moves, len(known)))
        finished, unmet = finish(sample, arranged.moves)
        misses = _find_misses(body, finished, known, arranged)
        finished = finished if is_held or known.loop else clear_the_floor(body, finished, arranged.moves)
        warnings = [*unfollowed, *arranged.warnings, *unmet]
        warnings += [
            f"This take may not show {move.match.phrase[:60]!r}: it {miss}.{move.match.advice}" for move, miss in misses
        ]
        tries.append(GuidedSample(sample, finished, arranged.sources, tuple(dict.fromkeys(warnings)), arranged.moves))
        if not (misses or unmet):
            break
        avoided |= {move.choice.entry for move, _ in misses} or {move.choice.entry for move in arranged.moves}
    return min(tries, key=lambda each: len(each.warnings))


def _find_misses(body: Body, motion: BodyMotion, known: KnownMotion, arranged: Arrangement) -> list[tuple[Move, str]]:
    """Where keys or a path have a say, they overrule all but the action itself. So does a loop, which cannot climb."""
    free = [
        move
        for move in arranged.moves
        if not (known.root_mask[move.start + 1 : move.stop + 1].any() or known.pose_mask[move.start : move.stop].any())
        and not (known.loop and move.choice.is_raised)
    ]
    between = [
        move
        for move in arranged.moves
        if move not in free and (move.is_partial or not known.pose_mask[move.start : move.stop].any())
    ]
    between = [
        move
        for move in between
        if move.is_gesture or move.match.action.kind == "event" or (move.is_partial and move.match.action.bones)
    ]
    take = features.encode(body, motion) if free or between else np.zeros(0)
    misses = [(move, find_miss(body, take, move)) for move in free]
    misses += [(move, find_absence(body, take, move)) for move in between]
    return [(move, miss) for move, miss in misses if miss]
