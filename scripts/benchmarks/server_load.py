"""Whether a server under 8 clients gives every job its own result, in memory that does not grow."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import psutil

from ..demo.bodies import HUMAN, QUADRUPED
from ..demo.launch import running_server
from .request_speed import json_of

CLIENTS = 8
SECONDS = 0.5
PROMPTS = ("walks forward", "runs", "jumps", "dies", "stands idle")
SKELETONS = [json_of(HUMAN), json_of(QUADRUPED)]


def request_for(number: int) -> dict[str, Any]:
    prompt, skeleton = PROMPTS[number % len(PROMPTS)], SKELETONS[number // 2 % 2]
    return {"skeleton": skeleton, "prompt": prompt, "seconds": SECONDS, "seed": number}


def is_answered(client: httpx.Client, number: int) -> bool:
    """Half of the requests block, and half are jobs."""
    request = request_for(number)
    if number % 2:
        result = client.post("/v1/generate", json=request).json()
    else:
        job = client.post("/v1/jobs", json=request).json()
        while job.get("state") in ("queued", "running"):
            time.sleep(0.25)
            job = client.get(f"/v1/jobs/{job['id']}").json()
        result = job.get("result") or {}
    return result.get("seed") == number and len(result["motion"]["positions"][0]) == len(request["skeleton"]["joints"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1000)
    count = parser.parse_args().requests
    with running_server() as address, httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
        (server,) = psutil.Process().children()
        with ThreadPoolExecutor(CLIENTS) as pool:
            answers = pool.map(lambda number: is_answered(client, number), range(count))
            outcomes = [(answer, server.memory_info().rss / 1e6) for answer in answers]
    tenth = max(1, count // 10)
    early, late = (statistics.median(size for _, size in outcomes[at:][:tenth]) for at in (tenth, -tenth))
    print(f"lost: {sum(not answer for answer, _ in outcomes)} of {count}")
    print(f"server memory: {early:.0f} MB in the second tenth, {late:.0f} MB in the last: {late / early:.3f} times")


if __name__ == "__main__":
    main()
