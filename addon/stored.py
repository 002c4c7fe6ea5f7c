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
    first_sway: list[float]  # the hips' change from rest on the reply's first frame: a 4 by 4 matrix, by rows

    def store_in(self, action: Action) -> None:
        action["rigmate"] = {"format_version": FORMAT_VERSION, **asdict(self)}


def first_sway_at(action: Action | None, frame: int) -> list[float] | None:
    """That of a take which starts on this frame."""
    try:
        sway = list(map(float, action["rigmate"]["first_sway"])) if action and action.frame_range[0] == frame else []
    except (KeyError, TypeError, ValueError):  # not a take, or one of an earlier version
        return None
    return sway if len(sway) == 16 else None
