"""An animator's own clips, made ready to be learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anatomy.body import FEWEST_BONES, Body
from ..anatomy.understand import understand
from ..cleanup.outline import Outline
from ..core import limits
from ..core.errors import InputError
from ..models.features import FPS
from ..retargeting.performance import belt_under
from ..tasks.source import Source
from .data.captions import Captioner
from .data.catalogue import Action, Catalogue
from .data.clips import Clip, UnusableClip, prepare
from .data.sources import morphology_of


@dataclass(frozen=True)
class Lesson:
    """Without a prompt, one is made of the name: `Wolf_Run_01` is "run"."""

    source: Source
    name: str = ""
    prompt: str = ""


@dataclass(frozen=True)
class Prepared:
    clip: Clip
    action: Action
    prompt: str


def prepared(lessons: Sequence[Lesson]) -> tuple[list[Prepared], list[str]]:
    """And a warning for each that is left out. Lessons on one rig share a body."""
    if not 0 < len(lessons) <= limits.MAX_LESSONS:
        raise InputError(f"There must be from 1 to {limits.MAX_LESSONS} clips to learn from, not {len(lessons)}.")
    catalogue, found, warnings = Catalogue(), list[Prepared](), []
    captioner = Captioner(catalogue)
    for number, lesson in enumerate(lessons, 1):
        name = repr(lesson.name[:60]) if lesson.name else f"clip {number}"
        lesson.source.check(name)
        if len(lesson.prompt) > limits.MAX_PROMPT_CHARACTERS:
            raise InputError(f"The prompt for {name} must have at most {limits.MAX_PROMPT_CHARACTERS:,} characters.")
        try:
            found.append(_prepared(lesson, catalogue, captioner, [each.clip.body for each in found]))
        except UnusableClip as reason:
            warnings.append(f"Left out {name}: {reason}.")
    if not found:
        raise InputError(f"No clip can be learned. {' '.join(warnings[:5])}")
    return found, warnings


def _prepared(lesson: Lesson, catalogue: Catalogue, captioner: Captioner, known: list[Body]) -> Prepared:
    binding, given = understand(lesson.source.skeleton, lesson.source.corrections), lesson.source.motion
    body = next((each for each in known if _are_alike(each, binding.body)), binding.body)
    morphology = morphology_of(binding, [lesson.name, lesson.prompt])
    caption = captioner.caption([lesson.prompt, lesson.name], morphology)
    if len(body) < FEWEST_BONES:
        raise UnusableClip("its rig has no spine or limbs")
    if not (prompt := lesson.prompt.strip() or caption):
        raise UnusableClip("its name says nothing of what it does, so it needs a prompt")

    motion = binding.to_body(given).at(np.linspace(0, len(given) - 1, max(2, round(given.seconds * FPS) + 1)))
    action = catalogue.classify(caption, morphology) or Action(prompt)
    try:
        if body.legs and not action.travel:
            motion = motion.moved(np.outer(np.arange(len(motion)), belt_under(Outline.of_body(body), motion, FPS)))
        features, ends = prepare(body, motion, action, captured=False)
    except UnusableClip:  # as a sample of a known action; but the animator's word goes
        features, ends = prepare(body, motion, action := Action(prompt, free=action.free), captured=False)
    is_free = action.free or (morphology in ("marine", "avian") and not body.legs)
    return Prepared(Clip(body, features, action.name, "", "", False, ends, is_free), action, prompt)


def _are_alike(one: Body, other: Body) -> bool:
    return one.chains == other.chains and np.allclose(one.tips, other.tips, atol=1e-3)
