"""Reading progress from what the installing programs print. A parser takes a line, and may make sense of it."""

import json
import re
from collections.abc import Callable

StepProgress = tuple[str, float]  # a stage, and the finished share of the step
Parser = Callable[[str], StepProgress | None]

DOWNLOADING_SHARE = 0.8  # the rest is unpacking or loading, which reports nothing
TESTING_GPU = "Testing the graphics card"


class PipParser:
    """For `--progress-bar raw`, which counts each file by itself and does not know how many will follow."""

    def __init__(self, subject: str, expected_megabytes: int) -> None:
        self._subject, self._expected = subject, expected_megabytes
        self._earlier_files = self._this_file = 0

    def __call__(self, line: str) -> StepProgress | None:
        if line.startswith("Downloading "):
            self._earlier_files, self._this_file = self._earlier_files + self._this_file, 0
        elif line.startswith("Installing collected packages"):
            return f"Installing {self._subject}", DOWNLOADING_SHARE
        elif counted := re.fullmatch(r"Progress (\d+) of \d+", line):
            self._this_file = int(counted[1])
            megabytes = (self._earlier_files + self._this_file) / 1e6
            share = min(1.0, megabytes / self._expected)
            return f"Downloading {self._subject}: {megabytes:,.0f} MB", share * DOWNLOADING_SHARE
        return None


class SetupCheckParser:
    """For `rigmate_server.setup_check`. It also keeps what that found out."""

    def __init__(self) -> None:
        self.has_reached_gpu = False  # so the CPU has made its clip
        self.device: str | None = None  # set by the last line
        self.gpu_fault: str | None = None

    def __call__(self, line: str) -> StepProgress | None:
        try:
            report = json.loads(line)
            if "device" in report:
                self.device, self.gpu_fault = report["device"], report["gpu_fault"]
            stage, share = str(report["stage"]), float(report["share"])
        except (ValueError, KeyError, TypeError):
            return None
        self.has_reached_gpu |= stage == TESTING_GPU
        if stage.startswith("Downloading"):
            return f"{stage}: {share:.0%}", share * DOWNLOADING_SHARE
        return stage, DOWNLOADING_SHARE


def ignore_line(line: str) -> None:
    return None
