"""Reads the clips and the bone pairs that the options of `transfer`, `phases`, `caption` and `finetune` name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rigmate
from rigmate.core.errors import FileError, InputError
from rigmate.core.limits import MAX_LESSONS
from rigmate.formats import RigFile

from .. import console
from .blender.rig_file import BLENDER_SUFFIXES, BlenderFile, open_rig, resolve_corrections
from .corrections import NamedCorrections, find_joints

UNCORRECTED = NamedCorrections()


def open_source(path: Path, **read_options: Any) -> RigFile:
    """A file with at least one clip. The options are those of `open_rig`."""
    if path.suffix.lower() in BLENDER_SUFFIXES:
        raise FileError(f"Clips are not read from {path}. Export it as GLB, or use the add-on in Blender.")
    rig = open_rig(path, **read_options)
    if not rig.clip_names:
        raise FileError(f"{path} has no animation.")
    return rig


def open_clips(
    path: Path, typed_corrections: NamedCorrections, **read_options: Any
) -> tuple[RigFile, "rigmate.Corrections"]:
    """Like `open_source`, but it also takes .fbx and .blend files, whose clips Blender exports."""
    rig = open_rig(path, **read_options)
    if isinstance(rig, BlenderFile):
        for warning in rig.warnings:
            console.warn(warning)
        typed_corrections = typed_corrections.override(rig.corrections)
        rig = rig.export_clips()
    if not rig.clip_names:
        raise FileError(f"{path} has no animation.")
    return rig, resolve_corrections(rig, typed_corrections)


def read_source(
    rig: RigFile, action: str | None, fps: float, typed_corrections: NamedCorrections = UNCORRECTED
) -> tuple[str, "rigmate.Source"]:
    """Returns the clip's name, and the clip with its rig."""
    if action is None and len(rig.clip_names) > 1:
        raise InputError(f"{rig.path} has several clips. Choose one of: {', '.join(map(repr, rig.clip_names))}.")
    clip = rig.clip_names[0] if action is None else action
    source = rigmate.Source(rig.skeleton, rig.clip(clip, fps), resolve_corrections(rig, typed_corrections))
    return clip or _stem(rig.path), source


def read_lessons(
    paths: Sequence[Path], choices: Sequence[str], typed_corrections: NamedCorrections, **read_options: Any
) -> list["rigmate.Lesson"]:
    """Each choice is a clip's name, perhaps with = and a prompt. A file's only clip also goes by the file's name."""
    clips = []
    for path in paths:
        rig = open_source(path, **read_options)
        clips += [(rig, clip, {clip, _stem(path)} if len(rig.clip_names) == 1 else {clip}) for clip in rig.clip_names]
    known = {name for *_, names in clips for name in names if name}
    prompts = dict(_split_choice(choice, known) for choice in choices)
    if len(prompts) < len(choices):
        raise InputError("A clip can be given to --action only once.")
    if not prompts and len(clips) > MAX_LESSONS:
        raise InputError(f"There are {len(clips)} clips. Choose up to {MAX_LESSONS} of them with --action.")
    lessons = []
    for rig, clip, names in clips:
        if not prompts or names & prompts.keys():
            source = rigmate.Source(rig.skeleton, rig.clip(clip), resolve_corrections(rig, typed_corrections))
            prompt = next((prompts[name] for name in sorted(names) if prompts.get(name)), "")
            # As in Blender's "Armature|Walk", the prompt is made from the last meaningful part.
            title = "|".join(filter(None, [_stem(rig.path) * (len(rig.clip_names) == 1), clip]))
            lessons.append(rigmate.Lesson(source, title, prompt))
    return lessons


def parse_bone_map(pairs: Sequence[str], source: rigmate.Skeleton, target: rigmate.Skeleton) -> dict[int, int | None]:
    bone_map: dict[int, int | None] = {}
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--pair takes TARGET_BONE=SOURCE_BONE, or TARGET_BONE= for none; not {pair!r}.")
        target_bone = next(
            (pair[:at] for at in _find_equals_signs(pair) if pair[:at] in target.names), pair.partition("=")[0]
        )
        source_bone = pair[len(target_bone) + 1 :]
        bone_map[find_joints(target_bone, target)[0]] = find_joints(source_bone, source)[0] if source_bone else None
    return bone_map


def _split_choice(choice: str, known: set[str]) -> tuple[str, str]:
    """Into a clip's name and a prompt. The name may itself contain a =."""
    for at in (len(choice), *_find_equals_signs(choice)):
        if choice[:at] in known:
            return choice[:at], choice[at + 1 :]
    raise InputError(
        f"There is no clip named {choice.partition('=')[0]!r}, but: {', '.join(map(repr, sorted(known)))}."
    )


def _find_equals_signs(text: str) -> list[int]:
    return [at for at, character in enumerate(text) if character == "="]


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".xz")).stem
