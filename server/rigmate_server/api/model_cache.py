"""The models that a request can choose from."""

from collections.abc import Callable

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.progress import Progress
from rigmate.models import store
from rigmate.models.loading import is_non_commercial
from rigmate.models.releases import RELEASES

CacheKey = tuple[str, int]  # a name, and when it was installed: the same name may be given to other weights
Loader = Callable[[str | None], "rigmate.Model"]


class ModelCache:
    """It keeps the server's own model loaded, and the last other one that was asked for."""

    def __init__(self, name_or_folder: str | None, load: Loader) -> None:
        self._load = load
        self.default = load(name_or_folder)
        self._other: tuple[CacheKey, rigmate.Model] | None = None

    def names(self) -> list[str]:
        return list(dict.fromkeys([self.default.name, *store.installed()]))

    def is_non_commercial(self, name: str) -> bool:
        if name == self.default.name:
            return is_non_commercial(self.default)
        return name in RELEASES or (name in store.list_own() and not store.is_adapter(name))

    def is_removable(self, name: str) -> bool:
        return name != self.default.name and store.is_removable(name)

    def remove(self, name: str) -> None:
        if name == self.default.name and name not in store.SHIPPED:
            raise InputError(f"{name} is this server's own model. Start the server with another to remove it.")
        if (other := self._other) and other[0][0] == name:
            self._other = None
        store.remove(name)

    def check(self, name: str | None) -> None:
        """A request may name an installed model, but never a folder."""
        if name is not None and name not in self.names():
            raise store.not_installed(name)

    def prepare(self, name: str, progress: Progress) -> None:
        self.get(name, progress).prepare(progress)

    def get(self, name: str | None, progress: Progress) -> "rigmate.Model":
        """Loads it if need be. Only the worker thread may call this."""
        self.check(name)
        if name is None or name == self.default.name:
            return self.default
        key, other = (name, store.find_model(name).stat().st_mtime_ns), self._other
        if other is None or other[0] != key:
            progress("Loading the model", 0)
            self._other = other = None  # first, so that both need not fit in memory
            self._other = other = key, self._load(name)
        return other[1]
