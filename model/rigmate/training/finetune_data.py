"""An animator's own clips, made ready to be learned."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import FEWEST_BONES, Body
from ..cleanup.collider import Collider
from ..core import limits
from ..core.errors import InputError
from ..core.motion import Motion
from ..models.features import FPS
from ..models.library.clip import Clip, PackedMotion
from ..retargeting.source_clip import estimate_belt_step
from ..tasks.captions.caption import caption_bound
from ..tasks.captions.result import POSE
from ..tasks.source import Source
from .data.captions import Captioner
from .data.catalogue import Action, Catalogue
from .data.clips import UnusableClip, prepare_keyframed
from .data.sources import infer_morphology


@dataclass(frozen=True)
class Lesson:
    """Without a prompt, one is made of the name: `Wolf_Run_01` is "run". For `Take 001`, it is captioned."""

    source: Source
    name: str = ""
    prompt: str = ""


@dataclass(frozen=True)
class PreparedLesson:
    clip: Clip
    action: Action
    prompt: str
    is_model_labelled: bool = False


def prepare_lessons(lessons: Sequence[Lesson]) -> tuple[list[PreparedLesson], list[str]]:
    """The usable lessons, and a warning for each that is captioned or left out. Lessons on one rig share a body."""
    if not 0 < len(lessons) <= limits.MAX_LESSONS:
        raise InputError(f"There must be from 1 to {limits.MAX_LESSONS} clips to learn from, not {len(lessons)}.")
    catalogue, found, warnings = Catalogue(), list[PreparedLesson](), []
    captioner = Captioner(catalogue)
    for number, lesson in enumerate(lessons, 1):
        name = repr(lesson.name[:60]) if lesson.name else f"clip {number}"
        lesson.source.check(name)
        if len(lesson.prompt) > limits.MAX_PROMPT_CHARACTERS:
            raise InputError(f"The prompt for {name} must have at most {limits.MAX_PROMPT_CHARACTERS:,} characters.")
        try:
            found.append(_prepare_lesson(lesson, catalogue, captioner, [each.clip.body for each in found]))
        except UnusableClip as reason:
            warnings.append(f"Left out {name}: {reason}.")
            continue
        if found[-1].is_model_labelled:
            warnings.append(
                f'The name of {name} says nothing, so it is learned as "{found[-1].prompt}" (model-labelled).'
            )
    if not found:
        raise InputError(f"No clip can be learned. {' '.join(warnings[:5])}")
    return found, warnings


def _prepare_lesson(lesson: Lesson, catalogue: Catalogue, captioner: Captioner, known: list[Body]) -> PreparedLesson:
    binding, given = lesson.source.bind()
    body = next((each for each in known if _are_alike(each, binding.body)), binding.body)
    morphology = infer_morphology(binding, [lesson.name, lesson.prompt])
    caption = captioner.caption([lesson.prompt, lesson.name], morphology)
    if len(body) < FEWEST_BONES:
        raise UnusableClip("its rig has no spine or limbs")
    prompt = lesson.prompt.strip() or caption
    if is_model_labelled := not prompt:
        prompt, caption = _caption_lesson(binding, given)
        morphology = infer_morphology(binding, [caption])

    motion = binding.to_body(given).at(np.linspace(0, len(given) - 1, max(2, round(given.seconds * FPS) + 1)))
    known_actions = catalogue.candidates(caption, morphology) or [Action(prompt)]
    if body.legs and not known_actions[0].travel:
        motion = motion.translate(
            np.outer(np.arange(len(motion)), estimate_belt_step(Collider.of_body(body), motion, FPS))
        )
    for action in known_actions:
        with suppress(UnusableClip):
            features, ends = prepare_keyframed(body, motion, action)
            break
    else:  # it fails the known actions' checks, so it is learned as a new one
        action = Action(prompt, kind=known_actions[0].kind, free=known_actions[0].free)
        features, ends = prepare_keyframed(body, motion, action)
    is_free = action.free or (morphology in ("marine", "avian") and not body.legs)
    title = (lesson.name or prompt) + " (model-labelled)" * is_model_labelled
    clip = Clip(body, PackedMotion.of(body, features), action.name, title, beyond_ends=ends, is_free=is_free)
    return PreparedLesson(clip, action, prompt, is_model_labelled)


def _caption_lesson(binding: Binding, motion: Motion) -> tuple[str, str]:
    """Its prompt and its action. A wrong one would replace the built-in clips of that action, so it must be sure."""
    found, fault = caption_bound(binding, motion), "its name says nothing of what it does, so it needs a prompt"
    if found.action == POSE:
        raise UnusableClip("static")
    if len(found.steps) > 1:
        raise UnusableClip(f'{fault}. It seems to hold several actions: "{found.prompt}" (model-labelled)')
    if not found.is_sure:
        raise UnusableClip(f'{fault}. An unsure guess is "{found.prompt}" (model-labelled)')
    return found.prompt, found.action


def _are_alike(one: Body, other: Body) -> bool:
    return one.chains == other.chains and np.allclose(one.tips, other.tips, atol=1e-3)
