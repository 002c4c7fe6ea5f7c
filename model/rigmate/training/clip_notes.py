"""What was seen in single clips, and no measure tells: clip_notes.toml explains the fields."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ..models.library.clip import Clip


@dataclass(frozen=True)
class ClipNote:
    source: str
    flaw: float
    words: str = ""
    then: str = ""


def find_note(clip: Clip) -> ClipNote | None:
    notes = (note for note in read_notes().get(clip.action, ()) if clip.source.startswith(note.source))
    return max(notes, key=lambda note: len(note.source), default=None)


@cache
def read_notes() -> dict[str, list[ClipNote]]:
    table = tomllib.loads((files("rigmate.training") / "clip_notes.toml").read_text(encoding="utf-8"))
    return {action: [ClipNote(**note) for note in notes] for action, notes in table.items()}
