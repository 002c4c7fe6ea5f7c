"""Clips in a file: a prepared corpus, a model's library, or an animator's own actions."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...anatomy.body import Body, Chain, Part, Plan
from ..tensor_file import read_verified_tensors, write_tensors
from .clip import Clip, PackedMotion

FORMAT_VERSION = 1
LABELS = [field.name for field in fields(Clip)[2:]]


class NewerFormatError(ValueError):
    """The file is from another version of Rigmate."""


@dataclass(frozen=True)
class ClipFile:
    clips: Sequence[Clip]
    notes: Mapping[str, Any]  # whatever its owner keeps beside them, as JSON
    arrays: Mapping[str, Tensor]

    def write(self, path: Path) -> None:
        numbers = {body: number for number, body in enumerate(dict.fromkeys(clip.body for clip in self.clips))}
        rows = [
            [numbers[clip.body], len(clip), clip.motion.stride, len(clip.motion.data)]
            + [getattr(clip, label) for label in LABELS]
            for clip in self.clips
        ]
        index = {"bodies": list(map(asdict, numbers)), "clips": rows, "notes": self.notes}
        text = json.dumps(index, default=lambda array: array.round(5).tolist())
        blobs = {"index": zlib.compress(text.encode()), "motion": b"".join(clip.motion.data for clip in self.clips)}
        tensors = {name: torch.from_numpy(np.frombuffer(blob, np.uint8).copy()) for name, blob in blobs.items()}
        write_tensors(path, {**self.arrays, **tensors}, {"format_version": str(FORMAT_VERSION)})

    @classmethod
    def read(cls, path: Path) -> "ClipFile":
        file = read_verified_tensors(path)
        if file.metadata.get("format_version") != str(FORMAT_VERSION):
            raise NewerFormatError("it is from another version of Rigmate")
        index, motion = (file.tensors.pop(name).numpy().tobytes() for name in ("index", "motion"))
        listed = json.loads(zlib.decompress(index))
        bodies, clips, at = list(map(_body_from, listed["bodies"])), [], 0
        for body, frames, stride, size, *labels in listed["clips"]:
            clips.append(Clip(bodies[body], PackedMotion(frames, stride, motion[at : at + size]), *labels))
            at += size
        return cls(clips, listed["notes"], file.tensors)


def _body_from(entry: dict[str, Any]) -> Body:
    chains = tuple(Chain(Part(c["part"]), tuple(c["bones"]), c["side"], c["rank"]) for c in entry["chains"])
    return Body(Plan(entry["plan"]), chains, *(np.array(entry[field]) for field in ("parents", "heads", "tips")))
