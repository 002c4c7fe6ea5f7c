"""Draws training examples: bodies, and on each a few windows of different actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body
from ..core.arrays import Bools, Floats
from ..models import features
from ..models.builtin.denoiser import MAX_ROWS, MIN_ROWS
from ..models.builtin.spline import FRAMES_PER_TOKEN
from ..models.sampling.conditioning import KeyCondition
from ..retargeting.direct import retarget_features
from .augment.key_masks import draw_key_masks, keyed_ends
from .augment.motion import graft, restyle, splice, splice_ending, weave
from .augment.skeleton import make_legless, reshape_body
from .data.alignment import needs_alignment
from .data.body_groups import PEOPLE, BodyGroup, choose, group_by_body, shares_of
from .data.catalogue import side_of, swap_sides
from .data.clips import Clip
from .data.corpus import Corpus
from .data.windows import cut_window, cut_window_at

NO_PROMPT_CHANCE = 0.1
KEYS_ALONE_CHANCE = 0.55  # given a prompt too, the network is slow to learn what keys imply
# These two are for windows without and with poses in their second half:
CHANGE_CHANCE = (0.7, 0.55)  # that the keys come from another action, which the prompt must overrule
WEAVE_CHANCE = (0.7, 0.15)  # that a gait whose path is keyed goes round bends
ROOM_FOR_AN_ACTION = 36  # frames
ALIGN_CHANCE = 0.92  # that a window without keys is aligned with the others of its action
EXEMPLAR_CHANCE = 0.8  # that it is then from one of the action's clearest clips
SIDE_CHANCES = (0.76, 0.17, 0.07)  # that its prompt names no side, the left or the right
ROUND_SIZE = 10
RESHAPE_CHANCE = 0.85
RESTYLE_CHANCE = 0.4  # of a window whose keys show its style
TORSO_CHANCE = 0.04  # a person's motion on a ghost, a lamp or a plant, of which the corpus has none


@dataclass(frozen=True)
class TrainingBody:
    group: BodyGroup
    likeness: Body  # clips are chosen for this body,
    body: Body  # and re-posed on this one


@dataclass(frozen=True)
class Label:
    action: str
    side: int  # which the prompt says on top of the action's own wording


@dataclass(frozen=True)
class Examples:
    body: Body
    windows: Floats  # (N, F, B, channels)
    keys: list[KeyCondition]
    texts: Floats  # (N, embedding size); zeros for no prompt
    sides: list[int]  # whether each prompt says left (1) or right (-1)


class ExampleSource:
    def __init__(self, clips: list[Clip], corpus: Corpus) -> None:
        self.corpus = corpus
        self.body_groups = group_by_body(clips, corpus.actions)
        self.shares = shares_of(self.body_groups)

    def subject(self, rng: Generator) -> TrainingBody:
        name = choose(list(self.body_groups), self.shares, rng)
        body = self.body_groups[name].draw_body(rng)
        body = reshape_body(body, rng) if rng.random() < RESHAPE_CHANCE else body
        is_torso = name == PEOPLE and rng.random() < TORSO_CHANCE
        return TrainingBody(self.body_groups[name], body, make_legless(body, rng) if is_torso else body)

    def draw(self, subjects: Sequence[TrainingBody], tokens: int, rng: Generator) -> list[Examples]:
        """Equally many and equally long for each body. Their tokens are about so many, so batches cost alike."""
        while True:
            rows = int(rng.integers(MIN_ROWS, MAX_ROWS + 1))
            frames, bones = rows * FRAMES_PER_TOKEN, padded_size([each.body for each in subjects])
            count = max(1, round(tokens / ((rows + 1) * max(bones, 12) * len(subjects))))
            clips = [_draw_clips(each, count, frames, rng) for each in subjects]
            pairs = list(zip(subjects, clips, strict=True))
            if all(clips):
                return [self._draw_examples(subject, found, frames, rng) for subject, found in pairs]
            subjects = [subject if found else self.subject(rng) for subject, found in pairs]

    def _draw_examples(self, subject: TrainingBody, clips: list[Clip], frames: int, rng: Generator) -> Examples:
        windows, keys, texts, sides = [], [], [], []
        for clip in clips:
            poses, path = draw_key_masks(subject.body, frames, rng)
            is_led = poses[frames // 2 :].any()
            has_prompt = rng.random() > (KEYS_ALONE_CHANCE if is_led else NO_PROMPT_CHANCE)
            other = clips[rng.integers(len(clips))]
            overrules = has_prompt and other.action != clip.action and rng.random() < CHANGE_CHANCE[bool(is_led)]
            window, label = self._draw_keyed_window(subject, clip, other if overrules else None, poses, path, rng)
            windows.append(window)
            keys.append(KeyCondition.from_features(window, poses, path))
            wording = rng.integers(len(self.corpus.wordings[label.action]))
            texts.append(self.corpus.wordings[label.action][wording] * has_prompt)
            sides.append((label.side or self.corpus.sides[label.action][wording]) * has_prompt)
        return Examples(subject.body, np.stack(windows), keys, np.stack(texts), sides)

    def _draw_keyed_window(
        self, subject: TrainingBody, clip: Clip, other: Clip | None, poses: Bools, path: Bools, rng: Generator
    ) -> tuple[Floats, Label]:
        """Where they leave room for the clip's action, the keys are from the other clip, if one is given."""
        body, frames, (opening, closing) = subject.body, len(path), keyed_ends(poses, path)
        if other and opening and (not closing or frames - opening - closing >= ROOM_FOR_AN_ACTION):
            window, label = self._draw_window(subject, clip, frames, False, rng)
            around = self._draw_window(subject, other, frames, True, rng)[0]
            window = splice(around, window, opening, rng)
            return splice_ending(window, around, closing, rng) if closing else window, label

        window, label = self._draw_window(subject, clip, frames, bool(poses.any() or path.any()), rng)
        if other and (kept := poses.all(axis=0)).any():
            window = graft(window, self._draw_window(subject, other, frames, True, rng)[0], kept, body)
        if poses[frames // 2 :].all(axis=1).any() and rng.random() < RESTYLE_CHANCE:
            window = restyle(window, body, rng)
        is_steered = path[frames // 2 :].any() and self.corpus.actions[clip.action].travel
        if is_steered and rng.random() < WEAVE_CHANCE[bool(poses[frames // 2 :].any())]:
            window = weave(window, body, rng)
        return window, label

    def _draw_window(
        self, subject: TrainingBody, clip: Clip, frames: int, is_keyed: bool, rng: Generator
    ) -> tuple[Floats, Label]:
        """On that body, and perhaps mirrored."""
        body, name = subject.body, clip.action
        action, is_mirrored, side = self.corpus.actions[name], rng.random() < 0.5, 0
        if not is_keyed and needs_alignment(action) and rng.random() < ALIGN_CHANCE:
            clip = subject.group.draw_exemplar(clip, frames, rng) if rng.random() < EXEMPLAR_CHANCE else clip
            aligned_starts = subject.group.alignment_of(clip).aligned_starts
            aligned = aligned_starts[rng.integers(len(aligned_starts))]
            window = cut_window_at(clip, aligned.start, frames, rng)
            if not side_of(name):
                side = choose((0, 1, -1), SIDE_CHANCES, rng)
                is_mirrored = aligned.is_mirrored != (side > 0)
        else:
            window = cut_window(clip, action, frames, is_keyed, rng)
        if side_of(name) and not is_keyed:  # left is sampled as right in a mirror, so it would only confuse
            is_mirrored = side_of(name) > 0
        source = clip.body
        if is_mirrored:
            window, source, name = features.mirror(window), source.mirror(), swap_sides(name)
        window = retarget_features(window, source, body)
        window[:, features.flight_flag_bones(body), features.CONTACT] = clip.is_free
        return window, Label(name, side)


def padded_size(bodies: Sequence[Body]) -> int:
    """Several bodies are filled up to a round number of bones, so that a GPU meets few shapes."""
    return len(bodies[0]) if len(bodies) == 1 else -(-max(map(len, bodies)) // ROUND_SIZE) * ROUND_SIZE


def _draw_clips(subject: TrainingBody, count: int, frames: int, rng: Generator) -> list[Clip]:
    """`count` of them, or none if the body's group has few that are long enough."""
    drawn = (subject.group.draw_clip(subject.likeness, frames, rng) for _ in range(3 * count))
    return list(islice(cycle(filter(None, drawn)), count))
