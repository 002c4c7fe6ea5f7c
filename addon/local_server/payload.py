"""What the zip carries for Set Up."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import SetupError

BUNDLED = Path(__file__).parents[1] / "payload"


@dataclass
class Payload:
    folder: Path = BUNDLED

    @property
    def wheel(self) -> Path:
        return self._find("rigmate-*.whl")

    @property
    def pip(self) -> Path:
        """Bundled because Blender's own is too old to report progress, and some distributions leave it out."""
        return self._find("pip-*.whl")

    @property
    def constraints(self) -> Path:
        """The tested version of everything but PyTorch, which an update leaves alone."""
        return self._find("constraints.txt")

    @property
    def torch_version(self) -> str:
        return self._find("torch.txt").read_text(encoding="utf-8").strip().removeprefix("torch==")

    @cached_property
    def version(self) -> str:
        return self.wheel.name.split("-")[1]

    @cached_property
    def fingerprint(self) -> str:
        """Two builds may share a version number."""
        return hashlib.sha256(self.wheel.read_bytes() + self.constraints.read_bytes()).hexdigest()

    def _find(self, pattern: str) -> Path:
        if path := next(self.folder.glob(pattern), None):
            return path
        raise SetupError(f"The add-on is incomplete: {self.folder} has no {pattern}. Install its zip again.")
