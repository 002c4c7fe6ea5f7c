"""Which of a file's clips are a character's, and a few poses from them."""

from contextlib import suppress

import numpy as np

from ...core.errors import FileError
from ...core.motion import Motion
from ..sample_poses import MAX_SAMPLE_POSES, keep_usable, spread
from .armature import Armature
from .document import Document, Json
from .motion_import import import_poses
from .tracks import find_moved_nodes, list_channels

SAMPLED_CLIPS = 6  # reading a clip's tracks costs more than evaluating them


def list_own_clips(document: Document, armature: Armature) -> list[int]:
    """All but those that only move another character. A damaged one is listed, so that playing it tells its fault."""
    clips, tree = document.all("animations"), armature.tree
    if not armature.others:
        return list(range(len(clips)))
    ours = {*tree.leading_to(armature.nodes), *tree.hanging_from(armature.nodes), *armature.character.meshes}
    joints = [node for other in armature.others for node in other.joints]
    theirs = {*tree.leading_to(joints), *tree.hanging_from(joints)}
    theirs.update(node for other in armature.others for node in other.meshes)

    def is_theirs(clip: Json) -> bool:
        try:
            keyed = {node for node, _ in list_channels(clip)}
        except FileError:
            return False
        # Some exporters key every node in every clip, and hold the other characters still.
        moved = find_moved_nodes(document, clip) if keyed & ours and keyed & (theirs - ours) else keyed
        return bool(moved & theirs) and not moved & ours

    return [number for number, clip in enumerate(clips) if not is_theirs(clip)]


def sample_poses(document: Document, armature: Armature, clips: list[int]) -> Motion | None:
    """Of each sampled clip, the first frame comes first. Damaged clips are passed over."""
    chosen, samples = spread(len(clips), SAMPLED_CLIPS), []
    for number in chosen:
        shares = np.linspace(0, 1, MAX_SAMPLE_POSES // len(chosen), endpoint=False)
        with suppress(FileError, ValueError):  # SciPy refuses a rotation that is not finite
            samples.append(import_poses(document, armature, document.item("animations", clips[number]), shares))
    if not samples:
        return None
    return keep_usable(*(np.concatenate(arrays) for arrays in zip(*samples, strict=True)))
