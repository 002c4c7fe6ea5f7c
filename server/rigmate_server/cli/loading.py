"""Loads the model of a command."""

import rigmate

from .garbage import lasting_objects


def load_model(name: str | None, device: str, *, solver: str, precision: str) -> "rigmate.Model":
    """For a command that loads one model only: `lasting_objects` would keep an earlier one alive."""
    with lasting_objects():
        load = rigmate.load_model  # imports torch
    return load(name, device, solver=solver, precision=precision)
