"""The sizes that tell one TADiT from another."""

import math
from dataclasses import dataclass

ABLATIONS = ("graph-bias", "spec-rope", "conditioner")


@dataclass(frozen=True)
class TaditConfig:
    """The defaults are those of UniMate's v2 release."""

    width: int = 512
    blocks: int = 10
    heads: int = 8
    ff_size: int = 2048
    input_size: int = 12  # per token
    output_size: int = 12
    rest_size: int = 12  # per joint
    label_size: int = 768
    text_size: int = 768
    max_depth: int = 19  # deeper joints share its embedding
    max_rows: int = 60  # sets the base of the time angles; longer inputs still run
    eigenvectors: int = 8
    summary_queries: int = 4
    time_scale: float = 1.0  # multiplies t before it is embedded
    without: str | None = None  # one of ABLATIONS, to measure what that part is worth

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def rotary_base(self) -> int:
        return 100 * (int(8 * (self.max_rows + 1) / math.pi) // 100 + 1)
