"""The judge's held-out bipeds and quadrupeds, and measures of takes on them that use nothing of the solvers."""

import json
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import Floats, Ints
from rigmate.core.rotations import from_quaternions, rotate
from rigmate_server.schemas.skeleton import SkeletonBody

FPS = 30


@dataclass(frozen=True, eq=False)
class HeldOutRig:
    """It faces +Z, and stands at height 0."""

    name: str
    data: dict[str, Any]

    @cached_property
    def skeleton(self) -> rigmate.Skeleton:
        return SkeletonBody.model_validate({"joints": self.data["joints"]}).to_skeleton()

    @cached_property
    def understanding(self) -> rigmate.Understanding:
        return rigmate.inspect(self.skeleton)

    @property
    def is_biped(self) -> bool:
        return bool(self.data["kind"] == "biped")

    @property
    def hips(self) -> int:
        return self.understanding.hips

    @property
    def head(self) -> int:
        return self.skeleton.names.index(self.data["head"])

    @property
    def unit(self) -> float:
        return float(self.skeleton.positions[self.skeleton.names.index(self.data["hips"]), 1])

    def find_end(self, kind: str, side: str) -> int:
        """A wrist, or the foremost ankle."""
        binding, parts = understand(self.skeleton), (Part.ARM, Part.HAND) if kind == "arm" else (Part.FOOT,)
        chain = [each for each in binding.body.chains if each.part in parts and (each.side > 0) == (side == "left")][-1]
        return binding.core.joints_of(*chain.bones)[-1 if chain.part == Part.ARM else 0]

    def judge(self, motion: rigmate.Motion) -> Any:
        """The judge's own view of it: `path` has the skinned points, `soles` those of the feet, in hip heights."""
        return import_module("judge").posed(self.data, vars(motion), False)

    def find_feet(self, clip: Any) -> list[Ints]:
        """The judge's sole points, foot by foot."""
        x, z = clip.rest[clip.soles][:, [0, 2]].T
        corners = (x > 0) + 2 * ((z > (z.min() + z.max()) / 2) & (not self.is_biped))
        return [clip.soles[corners == each] for each in np.unique(corners)]


def read_rigs(judge: Path) -> list[HeldOutRig]:
    sys.path.insert(0, str(judge))
    rigs = (HeldOutRig(file.stem, json.loads(file.read_text())) for file in sorted((judge / "rigs").glob("*.json")))
    return [rig for rig in rigs if rig.data["kind"] in ("biped", "quadruped")]


def forwards(motion: rigmate.Motion, joint: int) -> Floats:
    """(F, 3): where the joint turns what faced forward at rest."""
    return rotate(from_quaternions(motion.rotations[:, joint]), np.array([0.0, 0, 1]))


def headings(motion: rigmate.Motion, hips: int) -> Floats:
    """(F,) in radians."""
    left = from_quaternions(motion.rotations[:, hips])[..., 0]
    return np.unwrap(np.arctan2(-left[:, 2], left[:, 0]))


def summarise(name: str, values: list[float], limit: float) -> None:
    within = sum(value <= limit for value in values)
    figures = f"mean {np.mean(values):.4f}, worst {max(values):.4f}"
    print(f"{name}: {figures}; {within} of {len(values)} within {limit:g}")
