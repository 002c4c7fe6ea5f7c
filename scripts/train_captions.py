"""Trains the caption network: `python -m scripts.train_captions PREPARED RUN`. The same command resumes it."""

import argparse
from pathlib import Path

from rigmate.models.captions.matcher import WEIGHTS
from rigmate.training.captioning.samples import prepare_samples
from rigmate.training.captioning.trainer import CaptionRecipe, train_matcher
from rigmate.training.captioning.validation import is_for_validation, validate
from rigmate.training.data.corpus import load_corpus
from rigmate_server import console


def main() -> None:
    parser, usual = argparse.ArgumentParser(description=__doc__), CaptionRecipe()
    parser.add_argument("prepared", type=Path, help="the folder that `rigmate corpus` wrote")
    parser.add_argument("run", type=Path, help="the folder for the checkpoint and the weights")
    parser.add_argument("--steps", type=int, default=usual.steps, help="of each member")
    parser.add_argument("--members", type=int, default=usual.members)
    parser.add_argument("--seed", type=int, default=usual.seed)
    parser.add_argument("--validate", action="store_true", help="set some families aside, and measure on those")
    arguments = parser.parse_args()
    recipe = CaptionRecipe(arguments.members, arguments.steps, seed=arguments.seed)
    with console.show_progress() as progress:
        corpus = load_corpus(arguments.prepared, progress)
        samples = prepare_samples(corpus.clips, corpus.actions, progress)
        trained = [each for each in samples if not (arguments.validate and is_for_validation(each.clip))]
        matcher = train_matcher(trained, corpus.wordings, arguments.run, recipe, progress)
    matcher.write(arguments.run / WEIGHTS.name)
    if arguments.validate:
        for name, share in validate(matcher, [each for each in samples if is_for_validation(each.clip)]).items():
            print(f"{name}: {share:.1%}")


if __name__ == "__main__":
    main()
