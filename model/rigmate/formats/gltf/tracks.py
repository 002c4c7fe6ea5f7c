"""The keys of a glTF animation."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ..interpolation import bracket, lerp, slerp
from .document import Document, Json
from .schema import Animation, check

PATH_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


@dataclass(frozen=True)
class Track:
    path: str
    interpolation: str
    times: Floats
    values: Floats

    @property
    def is_constant(self) -> bool:
        """But for rounding."""
        values = self.values[1::3] if self.interpolation == "CUBICSPLINE" else self.values
        return bool(np.ptp(values, axis=0).max() <= 1e-5 * np.abs(values).max())

    def at(self, times: Floats) -> Floats:
        """A row for each time, or the one value of a track that never changes."""
        if self.interpolation != "CUBICSPLINE" and (self.values == self.values[0]).all():  # most tracks are
            return self.values[0]
        before, after, share = bracket(self.times, times)
        t = share[:, None]
        if self.interpolation == "STEP":
            return self.values[before]
        if self.interpolation == "CUBICSPLINE":  # Hermite; each key is (slope in, value, slope out), per second
            slopes_in, values, slopes_out = self.values.reshape(len(self.times), 3, -1).swapaxes(0, 1)
            span = (self.times[after] - self.times[before])[:, None]
            bulge = span * t * (1 - t) * ((1 - t) * slopes_out[before] - t * slopes_in[after])
            return lerp(values[before], values[after], t * t * (3 - 2 * t)) + bulge
        return (slerp if self.path == "rotation" else lerp)(self.values[before], self.values[after], t)


def list_channels(animation: Json) -> dict[tuple[int, str], int]:
    """The number of the sampler for each node and path. It checks the animation's JSON."""
    check(animation, Animation, "the animation")
    channels = (channel for channel in animation["channels"] if "node" in channel["target"])
    return {(channel["target"]["node"], channel["target"]["path"]): channel["sampler"] for channel in channels}


def find_moved_nodes(document: Document, animation: Json) -> set[int]:
    """Those whose transform changes during the clip; none if it is damaged."""
    with suppress(FileError):
        return {
            node
            for (node, path), sampler in list_channels(animation).items()
            if path in PATH_WIDTHS and not read_track(document, animation, sampler, path).is_constant
        }
    return set()


def read_track(document: Document, animation: Json, number: int, path: str) -> Track:
    """`number` is that of its sampler."""
    if number >= len(animation["samplers"]):
        raise FileError(f"a {path} track refers to sampler {number}, which does not exist")
    sampler = animation["samplers"][number]
    interpolation = sampler.get("interpolation", "LINEAR")
    times = document.array(sampler["input"], 1)[:, 0]
    values = document.array(sampler["output"], PATH_WIDTHS[path])
    if interpolation not in ("LINEAR", "STEP", "CUBICSPLINE"):
        raise FileError(f"the interpolation {interpolation!r} is unknown")
    if len(values) != len(times) * (3 if interpolation == "CUBICSPLINE" else 1):
        raise FileError(f"a {path} track has {len(times)} times but {len(values)} values")
    if not (np.diff(times) >= 0).all() or not np.isfinite(values).all():
        raise FileError(f"a {path} track has times out of order or values that are not finite")
    return Track(path, interpolation, times, values)
