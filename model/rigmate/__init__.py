"""Rigmate: text to motion for any skeleton."""

from importlib import import_module, metadata
from typing import TYPE_CHECKING

from .anatomy.corrections import Corrections
from .core.constraints import Key, Path, Step, Variation
from .core.directing import Ground, LookAt, Pin, Seat
from .core.errors import RigmateError
from .core.mesh import Mesh
from .core.motion import Motion
from .core.skeleton import Skeleton
from .core.video import Video

if TYPE_CHECKING:
    from .anatomy.report import Understanding
    from .models.base import Model
    from .models.loading import load_model
    from .tasks.captions.caption import caption
    from .tasks.captions.result import Caption, CaptionStep
    from .tasks.edit import edit, extend
    from .tasks.generate import Take, generate
    from .tasks.inspect import inspect
    from .tasks.locomotion.clips import Footfall, LocomotionClip, LocomotionSet
    from .tasks.locomotion.make import locomotion_set
    from .tasks.match import Pair, match
    from .tasks.phases import Phase, phases
    from .tasks.source import Source
    from .tasks.transfer import Mix, transfer
    from .tasks.video import generate_from_video
    from .training.finetune import Taught, finetune
    from .training.finetune_data import Lesson

__all__ = [
    "Caption",
    "CaptionStep",
    "Corrections",
    "Footfall",
    "Ground",
    "Key",
    "Lesson",
    "LocomotionClip",
    "LocomotionSet",
    "LookAt",
    "Mesh",
    "Mix",
    "Model",
    "Motion",
    "Pair",
    "Path",
    "Phase",
    "Pin",
    "RigmateError",
    "Seat",
    "Skeleton",
    "Source",
    "Step",
    "Take",
    "Taught",
    "Understanding",
    "Variation",
    "Video",
    "caption",
    "edit",
    "extend",
    "finetune",
    "generate",
    "generate_from_video",
    "inspect",
    "load_model",
    "locomotion_set",
    "match",
    "phases",
    "transfer",
]
__version__ = metadata.version("rigmate")

# These need SciPy or torch, which take long to import.
_LAZY = {
    "Understanding": ".anatomy.report",
    "inspect": ".tasks.inspect",
    "Model": ".models.base",
    "load_model": ".models.loading",
    "Take": ".tasks.generate",
    "generate": ".tasks.generate",
    "generate_from_video": ".tasks.video",
    "edit": ".tasks.edit",
    "extend": ".tasks.edit",
    "Source": ".tasks.source",
    "Mix": ".tasks.transfer",
    "transfer": ".tasks.transfer",
    "Caption": ".tasks.captions.result",
    "CaptionStep": ".tasks.captions.result",
    "caption": ".tasks.captions.caption",
    "Phase": ".tasks.phases",
    "phases": ".tasks.phases",
    "Lesson": ".training.finetune_data",
    "Taught": ".training.finetune",
    "finetune": ".training.finetune",
    "Pair": ".tasks.match",
    "match": ".tasks.match",
    "Footfall": ".tasks.locomotion.clips",
    "LocomotionClip": ".tasks.locomotion.clips",
    "LocomotionSet": ".tasks.locomotion.clips",
    "locomotion_set": ".tasks.locomotion.make",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
