"""Train the networks that read motion from video. Each part goes on from what the run's folder holds."""

import argparse
import logging
from pathlib import Path

import torch

from rigmate.models.video.patches import load_image_encoder
from rigmate.network.device import choose_device
from rigmate.network.pose_network import ABLATIONS
from rigmate.training.data.corpus import load_corpus
from rigmate.training.schedule import Schedule
from rigmate.training.video.characters import choose_subjects, read_characters
from rigmate.training.video.figures import read_subjects, write_subjects
from rigmate.training.video.trainer import train_lifter, train_pose_network
from rigmate_server import console

from .pictures.common import run

MESHES = Path("../shared/corpus")
SUBJECTS = "subjects.safetensors"  # beside the prepared clips, so that later runs need no meshes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.train_video", description=__doc__)
    parser.add_argument("part", choices=("pose", "lifter"))
    parser.add_argument("run", type=Path, help="the folder for the weights")
    parser.add_argument("--corpus", type=Path, default=Path("runs/corpus"), help="what `rigmate corpus` wrote")
    parser.add_argument(
        "--meshes", type=Path, help=f"what `rigmate corpus` read (default: those of the last run, or {MESHES})"
    )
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
            path = options.corpus / SUBJECTS
            if options.meshes or not path.exists():
                characters = read_characters(options.meshes or MESHES, corpus, progress)
                write_subjects(path, choose_subjects(characters, load_image_encoder(device, progress), progress))
            subjects = read_subjects(path)
            steps = train_pose_network(corpus, subjects, options.run, schedule, device, options.without, progress)
    console.say(f"Trained for {steps} steps in all.")


if __name__ == "__main__":
    run(main)
