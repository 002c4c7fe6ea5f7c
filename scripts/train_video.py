"""Train the networks that read motion from video. Each part goes on from what the run's folder holds."""

import argparse
import logging
from pathlib import Path

import torch

from rigmate.formats.disk import make_folder
from rigmate.models.video import checkpoint
from rigmate.models.video.patches import load_image_encoder
from rigmate.network.device import choose_device
from rigmate.network.pose_network import ABLATIONS
from rigmate.training.data.corpus import load_corpus
from rigmate.training.schedule import Schedule
from rigmate.training.video.characters import read_characters
from rigmate.training.video.pose_batches import PoseBatches
from rigmate.training.video.render_store import fill_store
from rigmate.training.video.renders import Renderer
from rigmate.training.video.trainer import train_lifter, train_pose_network
from rigmate_server import console

from .pictures.common import run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.train_video", description=__doc__)
    parser.add_argument("part", choices=("pose", "lifter"))
    parser.add_argument("run", type=Path, help="the folder for the weights")
    parser.add_argument("--corpus", type=Path, default=Path("runs/corpus"), help="what `rigmate corpus` wrote")
    parser.add_argument("--meshes", type=Path, default=Path("../shared/corpus"), help="what `rigmate corpus` read")
    parser.add_argument("--store", type=Path, default=Path("runs/renders"), help="the folder for encoded renders")
    parser.add_argument("--renders", type=int, default=60_000, help="how many to train on (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=60, help="(default: %(default)s)")
    parser.add_argument("--steps", type=int, help="train for so many steps instead")
    parser.add_argument("--without", choices=ABLATIONS, help="a part of a new pose network, for an ablation")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rigmate").setLevel(logging.INFO)
    torch.set_num_threads(1)  # the matrices are too small to share, so train the two parts side by side
    device, schedule = choose_device(options.device), Schedule(options.minutes, options.steps)

    with console.show_progress() as progress:
        corpus = load_corpus(options.corpus, progress)
        if options.part == "lifter":
            steps = train_lifter(corpus, options.run, schedule, device, progress)
        else:
            renderer = Renderer(corpus, read_characters(options.meshes, corpus, progress))
            batches = PoseBatches(renderer, encoder := load_image_encoder(device, progress))
            batches.add(fill_store(options.store, renderer, encoder, options.renders, progress))
            make_folder(options.run)
            checkpoint.write_bodies(options.run, renderer.find_typical_bodies())
            steps = train_pose_network(batches, options.run, schedule, device, options.without, progress)
    console.say(f"Trained for {steps} steps in all.")


if __name__ == "__main__":
    run(main)
