"""Draws training batches: one body, and a few windows of different actions re-posed on it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body
from ..core.arrays import Floats
from ..models import features
from ..models.denoiser import MAX_ROWS, MIN_ROWS
from ..models.keys import Keys
from ..models.spline import FRAMES_PER_TOKEN
from .catalogue import swap_sides
from .clips import Clip
from .corpus import Corpus
from .kinds import PEOPLE, choose, shares_of, sort_into_kinds
from .masks import opening_frames, random_masks
from .reshape import as_torso, reshaped
from .retarget import retarget
from .transitions import spliced
from .windows import cut_window

NO_PROMPT_CHANCE = 0.1
KEYS_ALONE_CHANCE = 0.4  # with a prompt to lean on, the network is slow to learn what keys imply
CHANGE_CHANCE = 0.7  # that opening keys come from another action, which the prompt must overrule
RESHAPE_CHANCE = 0.85
TORSO_CHANCE = 0.04  # a person's motion on a ghost, a lamp or a plant, of which the corpus has none


@dataclass(frozen=True)
class Batch:
    body: Body
    windows: Floats  # (N, F, B, channels)
    keys: list[Keys]
    texts: Floats  # (N, embedding size); zeros for no prompt
    sides: list[int]  # whether each prompt says left (1) or right (-1)
    seed: int  # for the noise


class BatchSource:
    def __init__(self, clips: list[Clip], corpus: Corpus) -> None:
        self.corpus = corpus
        self.kinds = sort_into_kinds(clips, corpus.actions)
        self.shares = shares_of(self.kinds)

    def draw(self, tokens: int, rng: Generator) -> Batch:
        """A batch of about so many tokens, so that every batch costs the same."""
        while True:
            name = choose(list(self.kinds), self.shares, rng)
            kind = self.kinds[name]
            body = kind.draw_body(rng)
            body = reshaped(body, rng) if rng.random() < RESHAPE_CHANCE else body
            target = as_torso(body, rng) if name == PEOPLE and rng.random() < TORSO_CHANCE else body
            rows = int(rng.integers(MIN_ROWS, MAX_ROWS + 1))
            frames, count = rows * FRAMES_PER_TOKEN, max(1, round(tokens / ((rows + 1) * max(len(target), 12))))
            drawn = (kind.draw_clip(body, frames, rng) for _ in range(3 * count))
            if clips := [clip for _, clip in zip(range(count), filter(None, drawn), strict=False)]:
                return self._batch(target, clips, frames, rng)

    def _batch(self, body: Body, clips: list[Clip], frames: int, rng: Generator) -> Batch:
        windows, keys, texts, sides = [], [], [], []
        for clip in clips:
            poses, path = random_masks(body, frames, rng)
            opening = opening_frames(poses, path)
            has_prompt = rng.random() > (KEYS_ALONE_CHANCE if poses.any() and not opening else NO_PROMPT_CHANCE)
            earlier = clips[rng.integers(len(clips))]
            changes = has_prompt and opening > 0 and earlier.action != clip.action and rng.random() < CHANGE_CHANCE
            window, name = self._window(body, clip, frames, bool(poses.any()) and not changes, rng)
            if changes:
                window = spliced(self._window(body, earlier, frames, True, rng)[0], window, opening, rng)
            windows.append(window)
            keys.append(Keys.taken_from(window, poses, path))
            wording = rng.integers(len(self.corpus.wordings[name]))
            texts.append(self.corpus.wordings[name][wording] * has_prompt)
            sides.append(self.corpus.sides[name][wording] * has_prompt)
        return Batch(body, np.stack(windows), keys, np.stack(texts), sides, int(rng.integers(2**62)))

    def _window(self, body: Body, clip: Clip, frames: int, is_keyed: bool, rng: Generator) -> tuple[Floats, str]:
        """On that body, and perhaps mirrored; with the name of its action."""
        window = cut_window(clip, self.corpus.actions[clip.action], frames, is_keyed, rng)
        source, name = clip.body, clip.action
        if rng.random() < 0.5:
            window, source, name = features.mirrored(window), source.mirrored(), swap_sides(name)
        window = retarget(window, source, body)
        window[:, features.freedom_bones(body), features.CONTACT] = clip.is_free
        return window, name
