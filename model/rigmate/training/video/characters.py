"""The corpus's skinned characters, which are rendered to train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...anatomy.understand import understand
from ...core.errors import RigmateError
from ...core.progress import Progress, silent
from ...formats import read_rig
from ...models.video.kinds import KINDS
from ...models.video.skin import Skin
from ...models.video.skin_features import measure_skin_features
from ...network.dinov2 import Dinov2
from ..data.body_groups import body_group_of
from ..data.corpus import Corpus
from ..data.sources import list_entries
from .figures import Figure, Subject


@dataclass(frozen=True, eq=False)
class Character:
    path: Path
    family: str
    group: str  # of bodies that swap motion
    is_held_out: bool
    skin: Skin


def read_characters(
    source_folder: Path, corpus: Corpus, progress: Progress = silent, *, only_held_out: bool = False
) -> list[Character]:
    """Those that gave the corpus a clip."""
    clips = {clip.source.partition(",")[0]: clip for clip in reversed([*corpus.held_out, *corpus.clips])}
    entries = {entry.path: entry for entry in list_entries(source_folder) if not entry.captured}
    characters = []
    for number, (path, entry) in enumerate(entries.items()):
        progress("Reading meshes", number / len(entries))
        if (only_held_out and not entry.held_out) or not (
            clip := clips.get(f"{path.parent.name}/{path.name.partition('.')[0]}")
        ):
            continue
        try:
            rig = read_rig(path, allow_folders=[source_folder])
            skin = (mesh := rig.mesh()) and Skin.of(understand(rig.skeleton), rig.skeleton, mesh)
        except RigmateError:
            continue
        if skin:
            characters.append(Character(path, entry.family, body_group_of(clip), bool(entry.held_out), skin))
    return characters


def choose_subjects(characters: Sequence[Character], encoder: Dinov2, progress: Progress = silent) -> list[Subject]:
    """Those that may be trained on."""
    chosen, subjects = [each for each in characters if not each.is_held_out and each.group in KINDS], []
    for number, each in enumerate(chosen):
        progress("Measuring skin features", number / len(chosen))
        looks = measure_skin_features(encoder, each.skin).numpy()
        subjects.append(Subject(Figure.of(each.skin), each.group, each.family, looks))
    return subjects
