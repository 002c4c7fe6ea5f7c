"""How much faster than another checkout this one animates a person, warm and cold, and in how much memory. For Linux.

Warm is a request to a running server, with a new prompt and seed each time. Cold is a whole `rigmate animate`, with its
files in the disk cache. The two checkouts take turns, so that a busy machine slows both.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import httpx
import numpy as np
import psutil

from rigmate import Motion
from rigmate.formats.rig_file import as_new_bvh

from ..demo.bodies import HUMAN
from ..demo.launch import running_server
from ..demo.skeletons import skeleton_of
from ..run import ROOT
from .generation import SECONDS, json_of

ACTIONS = ("walks forward", "runs", "jumps", "waves hello", "kicks", "sits down", "dances")
PROMPTS = [f"{who} {action}" for who in ("a person", "a tired man", "the woman") for action in ACTIONS]


class Cost(NamedTuple):
    clock: float  # seconds
    processor: float
    memory: float  # the process's peak so far, in GB


def environment_of(checkout: Path) -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": os.pathsep.join(str(checkout / part) for part in ("model", "server"))}


@contextmanager
def serving(checkout: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    earlier = set(psutil.Process().children())
    with (
        patch.dict(os.environ, environment_of(checkout)),
        running_server() as address,
        httpx.Client(base_url=address, timeout=None, trust_env=False) as client,
    ):
        (server,) = set(psutil.Process().children()) - earlier
        measure_request(client, server, "warms up", 0)
        yield client, server


def measure_request(client: httpx.Client, server: psutil.Process, prompt: str, seed: int) -> Cost:
    request = {"skeleton": json_of(HUMAN), "prompt": prompt, "seconds": SECONDS, "seed": seed}
    used, began = sum(server.cpu_times()[:2]), time.perf_counter()
    client.post("/v1/generate", json=request).raise_for_status()
    clock, processor = time.perf_counter() - began, sum(server.cpu_times()[:2]) - used
    kibibytes = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(clock, processor, int(kibibytes) * 1024 / 1e9)


def measure_command(checkout: Path, rig: Path, prompt: str, seed: int) -> Cost:
    clip = rig.with_stem("animated")
    clip.unlink(missing_ok=True)  # older checkouts have no --overwrite
    command = [sys.executable, "-m", "rigmate_server", "animate", str(rig), "-o", str(clip)]
    command += ["--prompt", prompt, "--seconds", str(SECONDS), "--seed", str(seed)]
    log, began = rig.with_suffix(".log"), time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment_of(checkout), stdout=output, stderr=output)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"rigmate animate failed in {checkout}:\n{log.read_text()}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def write_rig(path: Path) -> None:
    skeleton = skeleton_of(HUMAN)
    at_rest = Motion(30, np.tile([0.0, 0, 0, 1], (1, len(skeleton), 1)), skeleton.positions[None])
    path.write_bytes(as_new_bvh(skeleton, at_rest))


def report(name: str, rounds: list[list[Cost]]) -> None:
    """Each round has this checkout's cost, then the other's."""
    ours, theirs = (list(zip(*costs, strict=True)) for costs in zip(*rounds, strict=True))
    for field, own, other in zip(Cost._fields, ours, theirs, strict=True):
        if field == "memory":
            print(f"{name}, peak memory: {max(own):.2f} GB against {max(other):.2f} GB")
        else:
            here, there = statistics.median(own), statistics.median(other)
            print(f"{name}, median {field} time: {here:.2f} s against {there:.2f} s, {there / here:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="The other checkout, which has model/ and server/.")
    counts = range(1, len(PROMPTS) + 1)
    parser.add_argument("--requests", type=int, choices=counts, metavar="N", default=len(PROMPTS))
    parser.add_argument("--commands", type=int, choices=counts, metavar="N", default=5)
    options = parser.parse_args()
    if not all((options.other / part).is_dir() for part in ("model/rigmate", "server/rigmate_server")):
        parser.error(f"{options.other} is not a checkout of Rigmate.")
    checkouts, takes = (ROOT, options.other.resolve()), [(prompt, seed) for seed, prompt in enumerate(PROMPTS, 1)]

    with ExitStack() as stack:
        servers = [stack.enter_context(serving(checkout)) for checkout in checkouts]
        warm = [[measure_request(*server, *take) for server in servers] for take in takes[: options.requests]]
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        write_rig(rig := Path(scratch, "person.bvh"))
        cold = [[measure_command(each, rig, *take) for each in checkouts] for take in takes[: options.commands]]
    report("warm request", warm)
    report("cold command", cold)


if __name__ == "__main__":
    main()
