"""Teaches the built-in model an animator's clips. They become its first choice of examples, so nothing is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from ..core.errors import InputError
from ..core.limits import LEARNING_MINUTES, MAX_LEARNING_MINUTES
from ..core.progress import Progress, silent
from ..formats.disk import make_folder
from ..models import store
from ..models.builtin import interpreter
from ..models.builtin.adapter import write_adapter
from ..models.builtin.model import BuiltInModel
from ..models.library.library import Entry
from ..models.library.traits import Traits
from .finetune_data import Lesson, PreparedLesson, prepare_lessons
from .library import make_entry


@dataclass(frozen=True)
class Taught:
    folder: Path
    prompts: tuple[str, ...]
    warnings: tuple[str, ...]


def finetune(
    lessons: Sequence[Lesson],
    name_or_folder: str | Path,
    *,
    minutes: float = LEARNING_MINUTES,
    steps: int = 1,
    device: str = "auto",
    progress: Progress = silent,
) -> Taught:
    """Installs the adapter under a name, or writes it to a new folder.

    It takes seconds, on the CPU, so `minutes`, `steps` and `device` limit nothing.
    """
    if not 0 < minutes <= MAX_LEARNING_MINUTES:
        raise InputError(f"The minutes must be more than 0 and at most {MAX_LEARNING_MINUTES:g}, not {minutes:g}.")
    _check_destination(name_or_folder)
    ready, warnings = prepare_lessons(lessons)
    progress("Learning", 0.0)
    described, prompts = _describe(ready, progress), tuple(dict.fromkeys(each.prompt for each in ready))
    progress("Learning", 1.0)
    if isinstance(name_or_folder, Path):
        write_adapter(name_or_folder, *described)
        return Taught(name_or_folder, prompts, tuple(warnings))
    with store.installing(name_or_folder) as temporary:
        write_adapter(temporary, *described)
    return Taught(store.find_model(name_or_folder), prompts, tuple(warnings))


def _describe(
    ready: list[PreparedLesson], progress: Progress
) -> tuple[list[Traits], list[Entry], list[interpreter.Taught]]:
    """An action for each prompt, an entry for each clip, and how each action is asked for."""
    reader = BuiltInModel.read(store.find_model(store.BUILT_IN), torch.device("cpu")).interpreter(progress)
    actions, taught = {}, []
    for prompt, lesson in {each.prompt: each for each in ready}.items():
        name, usual = interpreter.own_name(prompt), reader.match(prompt, lesson.clip.body)
        actions[prompt] = replace(lesson.action.traits, name=name)
        embedding = reader.encoder.embed([prompt])[0].numpy()
        taught.append(interpreter.Taught(name, embedding, usual.action.name if usual.is_known else None))
    entries = [make_entry(replace(each.clip, action=actions[each.prompt].name), actions[each.prompt]) for each in ready]
    return list(actions.values()), entries, taught


def _check_destination(name_or_folder: str | Path) -> None:
    if not isinstance(name_or_folder, Path):
        return store.check_new_name(name_or_folder)
    make_folder(name_or_folder)
    if any(name_or_folder.iterdir()):
        raise InputError(f"{name_or_folder} is not empty. Choose a new folder for the adapter.")
