"""The models that a request can choose from."""

from collections.abc import Callable

import rigmate
from rigmate.core.progress import Progress
from rigmate.models import store

Loader = Callable[[str | None], "rigmate.Model"]


class Shelf:
    """It keeps the server's own model loaded, and the last other one that was asked for."""

    def __init__(self, name_or_folder: str | None, load: Loader) -> None:
        self._load = load
        self.default = load(name_or_folder)
        self._other: rigmate.Model | None = None

    def names(self) -> list[str]:
        return list(dict.fromkeys([self.default.name, *store.installed()]))

    def check(self, name: str | None) -> None:
        """A request can name no folder."""
        if name is not None and name not in self.names():
            raise store.not_installed(name)

    def model(self, name: str | None, progress: Progress) -> "rigmate.Model":
        """For the worker's thread alone."""
        self.check(name)
        if name in (None, self.default.name):
            return self.default
        if self._other is None or self._other.name != name:
            progress("Loading the model", 0)
            self._other = None  # first, so that both need not fit in memory
            self._other = self._load(name)
        return self._other
