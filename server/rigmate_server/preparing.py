"""`python -m rigmate_server.preparing` fetches the built-in model's text encoder and loads both, for Set Up.

It prints a line of JSON, with `stage` and `share`, for each percent of progress.
"""

import json
import sys

import rigmate

from . import console


class JsonLines:
    def __init__(self) -> None:
        self._last = ""

    def __call__(self, stage: str, share: float) -> None:
        if (line := json.dumps({"stage": stage, "share": round(share, 2)})) != self._last:
            print(line, flush=True)
            self._last = line


def main() -> None:
    try:
        rigmate.load_model().prepare(JsonLines())
    except rigmate.RigmateError as error:
        console.fail(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
