"""Says what is unsure about a rig before the work starts, and not again with its result."""

from collections.abc import Iterable

import rigmate

from .. import console


class Doubts:
    """`label` goes before each line."""

    def __init__(self, label: str = "") -> None:
        self._label, self._told = label, set[str]()

    def tell_of_rig(self, skeleton: rigmate.Skeleton, corrections: rigmate.Corrections) -> None:
        self.warn(doubt.message for doubt in rigmate.inspect(skeleton, corrections).doubts)

    def tell_of_clip(self, clip: "rigmate.Source", name: str) -> None:
        """Its own frames may settle some."""
        clip.check(name)
        self.warn(f"About {name}: {doubt.message}" for doubt in clip.bind()[0].doubts)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in self._told:
                self._told.add(warning)
                console.warn(self._label + warning)
