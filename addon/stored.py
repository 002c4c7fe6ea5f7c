"""What the add-on leaves in .blend files."""

from dataclasses import asdict, dataclass

from bpy.types import Action

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Take:
    """How an action was made. A plain custom property, so that it can be read without the add-on."""

    prompt: str
    seed: int
    model: str
    seconds: float
    fps: float

    def store_in(self, action: Action) -> None:
        action["rigmate"] = {"format_version": FORMAT_VERSION, **asdict(self)}
