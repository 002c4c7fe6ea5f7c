"""Trains the prompt reader and replaces its shipped weights: `python -m scripts.train_reader`."""

import argparse
import json
from pathlib import Path

from rigmate.models.language.reader import WEIGHTS
from rigmate.models.text_encoder import fetch_encoder, load_encoder
from rigmate.training.language.trainer import train_reader
from rigmate.training.language.vocabulary import load_grammar

ENCODER = "sentence-transformers/all-mpnet-base-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    tokenizer = json.loads((fetch_encoder(ENCODER) / "tokenizer.json").read_text(encoding="utf-8"))
    grammar = load_grammar(tokenizer["model"]["vocab"])
    train_reader(grammar, load_encoder(ENCODER).word_vectors, arguments.steps, arguments.seed).save(arguments.output)


if __name__ == "__main__":
    main()
