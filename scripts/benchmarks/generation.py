"""How much faster than real time a warm server makes a clip, clean-up included, and in how much memory."""

import statistics
import time

import httpx
import psutil

from ..demo.bodies import HUMAN, QUADRUPED, Body
from ..demo.launch import running_server
from ..demo.skeletons import skeleton_of

SECONDS = 2.0
PROMPTS = ("walks forward", "runs", "jumps", "dies", "stands idle")


def json_of(body: Body) -> dict[str, object]:
    rig = skeleton_of(body)
    rows = zip(rig.names, rig.parents.tolist(), rig.positions.tolist(), rig.tips.tolist(), strict=True)
    return {"joints": [{"name": n, "parent": p if p >= 0 else None, "position": h, "tip": t} for n, p, h, t in rows]}


def main() -> None:
    with running_server() as address, httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
        (server,) = psutil.Process().children()
        memory = []

        def speed(body: Body, prompt: str) -> float:
            began = time.perf_counter()
            request = {"skeleton": json_of(body), "prompt": prompt, "seconds": SECONDS, "seed": 0}
            client.post("/v1/generate", json=request).raise_for_status()
            memory.append(server.memory_info().rss)
            return SECONDS / (time.perf_counter() - began)

        speed(HUMAN, "warms up")
        for name, body in (("person", HUMAN), ("quadruped", QUADRUPED)):
            speeds = [speed(body, prompt) for prompt in PROMPTS]
            print(f"{name}: {statistics.median(speeds):.1f} times real time; the slowest {min(speeds):.1f}")
        print(f"server memory: {max(memory) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
