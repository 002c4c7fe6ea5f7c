"""Rigmate: text to motion for any skeleton."""

from importlib import import_module, metadata
from typing import TYPE_CHECKING

from .core.errors import RigmateError
from .core.motion import Motion
from .core.skeleton import Skeleton

if TYPE_CHECKING:
    from .models.model import Model, load_model
    from .tasks.generate import Take, generate

__all__ = ["Model", "Motion", "RigmateError", "Skeleton", "Take", "generate", "load_model"]
__version__ = metadata.version("rigmate")

# These need torch, which takes seconds to import.
_LAZY = {
    "Model": ".models.model",
    "load_model": ".models.model",
    "Take": ".tasks.generate",
    "generate": ".tasks.generate",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)
