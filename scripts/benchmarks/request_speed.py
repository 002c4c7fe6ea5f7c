"""How fast a 2 s clip is made, warm and cold, in how much memory, and how well the network uses the CPU. For Linux.

Warm is a request to a running server, with a new prompt and seed each time. Cold is a whole `rigmate animate`, with its
files in the disk cache. Given another checkout to compare with, the two take turns, so that a busy machine slows both.
"""

import argparse
import os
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

from ..demo.bodies import HUMAN, QUADRUPED, Body
from ..demo.launch import running_server
from ..demo.skeletons import skeleton_of
from ..run import ROOT

SECONDS = 2.0
BODIES = {"person": HUMAN, "quadruped": QUADRUPED}
SUBJECTS = {"person": ("a person", "a tired man", "the woman"), "quadruped": ("a dog", "a tired wolf", "the horse")}
ACTIONS = {
    "person": ("walks forward", "runs", "jumps", "waves hello", "kicks", "sits down", "dances"),
    "quadruped": ("walks forward", "runs", "jumps", "eats", "attacks", "sits down", "dies"),
}
PROMPTS = {body: [f"{who} {action}" for who in SUBJECTS[body] for action in ACTIONS[body]] for body in BODIES}


class Cost(NamedTuple):
    clock: float  # seconds
    processor: float
    memory: float  # the process's peak so far, in GB


def json_of(body: Body) -> dict[str, object]:
    rig = skeleton_of(body)
    rows = zip(rig.names, rig.parents.tolist(), rig.positions.tolist(), rig.tips.tolist(), strict=True)
    return {"joints": [{"name": n, "parent": p if p >= 0 else None, "position": h, "tip": t} for n, p, h, t in rows]}


def environment_of(checkout: Path) -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": os.pathsep.join(str(checkout / part) for part in ("model", "server"))}


@contextmanager
def serving(checkout: Path, body: Body) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    earlier = set(psutil.Process().children())
    with (
        patch.dict(os.environ, environment_of(checkout)),
        running_server() as address,
        httpx.Client(base_url=address, timeout=None, trust_env=False) as client,
    ):
        (server,) = set(psutil.Process().children()) - earlier
        measure_request(client, server, body, "warms up", 0)
        yield client, server


def measure_request(client: httpx.Client, server: psutil.Process, body: Body, prompt: str, seed: int) -> Cost:
    request = {"skeleton": json_of(body), "prompt": prompt, "seconds": SECONDS, "seed": seed}
    used, began = sum(server.cpu_times()[:2]), time.perf_counter()
    client.post("/v1/generate", json=request).raise_for_status()
    clock, processor = time.perf_counter() - began, sum(server.cpu_times()[:2]) - used
    kibibytes = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(clock, processor, int(kibibytes) * 1024 / 1e9)


def measure_command(checkout: Path, rig: Path, prompt: str, seed: int) -> Cost:
    return measure_animate(checkout, rig, "--prompt", prompt, "--seconds", str(SECONDS), "--seed", str(seed))


def measure_animate(checkout: Path, rig: Path, *options: str) -> Cost:
    clip = rig.with_stem("animated")
    clip.unlink(missing_ok=True)  # older checkouts have no --overwrite
    command = [sys.executable, "-m", "rigmate_server", "animate", str(rig), "-o", str(clip), *options]
    log, began = rig.with_suffix(".log"), time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment_of(checkout), stdout=output, stderr=output)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"rigmate animate failed in {checkout}:\n{log.read_text()}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def write_rig(path: Path, body: Body) -> None:
    skeleton = skeleton_of(body)
    at_rest = Motion(30, np.tile([0.0, 0, 0, 1], (1, len(skeleton), 1)), skeleton.positions[None])
    path.write_bytes(as_new_bvh(skeleton, at_rest))


def report(name: str, rounds: list[list[Cost]]) -> None:
    """Each round has this checkout's cost, then the other's if there is one."""
    costs = np.array(rounds)
    for field, (here, *others) in zip(("clock", "processor"), np.median(costs[..., :2], axis=0).T, strict=True):
        against = "".join(f" against {there:.2f} s, {there / here:.2f} times as fast" for there in others)
        print(f"{name}, median {field} time: {here:.2f} s{against}")
    paces = SECONDS / costs[:, 0, 0]
    print(f"{name}: {np.median(paces):.1f} times real time; the slowest {paces.min():.1f}")
    print(f"{name}, peak memory:", " against ".join(f"{peak:.2f} GB" for peak in costs[..., 2].max(axis=0)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.request_speed", description=__doc__)
    parser.add_argument("other", type=Path, nargs="?", help="Another checkout, which has model/ and server/.")
    parser.add_argument("--body", choices=BODIES, default="person")
    counts = range(1, len(PROMPTS["person"]) + 1)
    parser.add_argument("--requests", type=int, choices=counts, metavar="N", default=counts[-1])
    parser.add_argument("--commands", type=int, choices=counts, metavar="N", default=5)
    options = parser.parse_args()
    checkouts = [ROOT, options.other.resolve()] if options.other else [ROOT]
    if not all((checkouts[-1] / part).is_dir() for part in ("model/rigmate", "server/rigmate_server")):
        parser.error(f"{options.other} is not a checkout of Rigmate.")
    body, takes = BODIES[options.body], [(prompt, seed) for seed, prompt in enumerate(PROMPTS[options.body], 1)]

    with ExitStack() as stack:
        servers = [stack.enter_context(serving(checkout, body)) for checkout in checkouts]
        warm = [[measure_request(*server, body, *take) for server in servers] for take in takes[: options.requests]]
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        write_rig(rig := Path(scratch, "rig.bvh"), body)
        cold = [[measure_command(each, rig, *take) for each in checkouts] for take in takes[: options.commands]]
    report("warm request", warm)
    report("cold command", cold)

    from .matrix_share import report_matrix_share  # last, or torch's memory here would count in the commands' peaks

    report_matrix_share(skeleton_of(body), takes[: options.requests], SECONDS)


if __name__ == "__main__":
    main()
