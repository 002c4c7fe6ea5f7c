"""The time and memory of a cold `rigmate animate --video`, for 5 s of footage and for ten times as much. For Linux."""

import argparse
import tempfile
from itertools import chain, cycle, islice
from pathlib import Path

import av

from rigmate import Video
from rigmate.formats.video import read_frames

from ..demo.bodies import HUMAN
from ..pictures.common import run
from ..run import ROOT
from .request_speed import measure_animate, write_rig

SECONDS, FPS, LONGEST_SIDE = (5, 50), 30, 1920


def write_longer(source: Path, path: Path, seconds: int) -> None:
    """Forwards and backwards in turn, so that it has no cut."""
    frames = [frame.pixels for frame in read_frames(Video(source), LONGEST_SIDE)]
    height, width = (side // 2 * 2 for side in frames[0].shape[:2])
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "ultrafast"}, width=width, height=height)
        for pixels in islice(cycle(chain(frames, frames[-2:0:-1])), seconds * FPS + 1):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.video_speed", description=__doc__)
    parser.add_argument("video", type=Path, help="a short clip of a person, at 30 frames a second")
    source, costs = parser.parse_args().video, []
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        write_rig(rig := Path(scratch, "rig.bvh"), HUMAN)
        for seconds in SECONDS:
            write_longer(source, video := Path(scratch, "video.mp4"), seconds)
            costs.append(cost := measure_animate(ROOT, rig, "--video", str(video)))
            print(
                f"{seconds} s: {cost.clock:.0f} s, {cost.processor:.0f} s of processor, {cost.memory:.2f} GB",
                flush=True,
            )
    print(f"{SECONDS[1] / SECONDS[0]:g} times the length takes {costs[1].clock / costs[0].clock:.1f} times as long")


if __name__ == "__main__":
    run(main)
