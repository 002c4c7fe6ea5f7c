"""Inspects pickled skeletons with whichever Rigmate is on the path, so that two checkouts can be compared."""

import inspect
import pickle
import sys
import time
from dataclasses import asdict
from typing import Any

import rigmate


def inspect_skeleton(fields: dict[str, Any]) -> dict[str, Any]:
    known = inspect.signature(rigmate.Skeleton).parameters
    skeleton, began = rigmate.Skeleton(**{name: fields[name] for name in known}), time.process_time()
    return asdict(rigmate.inspect(skeleton)) | {"seconds": time.process_time() - began}


if __name__ == "__main__":
    pickle.dump([inspect_skeleton(fields) for fields in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
