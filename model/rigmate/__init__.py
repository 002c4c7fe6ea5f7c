"""Rigmate: text to motion for any skeleton."""

from importlib import import_module, metadata
from typing import TYPE_CHECKING

from .anatomy.corrections import Corrections
from .core.constraints import Key, Path, Step, Variation
from .core.errors import RigmateError
from .core.motion import Motion
from .core.skeleton import Skeleton

if TYPE_CHECKING:
    from .anatomy.understanding import Understanding
    from .models.loading import load_model
    from .models.model import Model
    from .tasks.editing import edit, extend
    from .tasks.generate import Take, generate
    from .tasks.inspect import inspect

__all__ = [
    "Corrections",
    "Key",
    "Model",
    "Motion",
    "Path",
    "RigmateError",
    "Skeleton",
    "Step",
    "Take",
    "Understanding",
    "Variation",
    "edit",
    "extend",
    "generate",
    "inspect",
    "load_model",
]
__version__ = metadata.version("rigmate")

# These need SciPy or torch, which take long to import.
_LAZY = {
    "Understanding": ".anatomy.understanding",
    "inspect": ".tasks.inspect",
    "Model": ".models.model",
    "load_model": ".models.loading",
    "Take": ".tasks.generate",
    "generate": ".tasks.generate",
    "edit": ".tasks.editing",
    "extend": ".tasks.editing",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
