"""Measure how often a prompt of one action is read as an action that an animator would accept, and warned of if not.

A model wrote the prompts in phrases.tsv without seeing the catalogue, and then labelled them with its actions.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

import rigmate
from rigmate.anatomy.body import Body
from rigmate.anatomy.understand import understand
from rigmate.formats import read_rig

from ..pictures.common import run
from .flesh import find_character

PHRASES = Path(__file__).with_name("phrases.tsv")
RIGS = {"person": "mannequiny", "quadruped": "Fox", "bird": "Eagle", "swimmer": "Dolphin"}


def rate(model: "rigmate.Model", body: Body, prompt: str, accepted: str) -> str:
    condition = model.encode_prompt(prompt, body)
    if not (request := condition.request):
        return "not read as actions"
    is_right = any(match.action.name in accepted.split("|") for match in request.matches)
    outcome = "right" if is_right else "wrong" if accepted else "not in the library"
    return f"{outcome}, {'warned' if request.warnings or not condition.is_known else 'no warning'}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.phrases", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    options = parser.parse_args()
    rigs = {kind: read_rig(find_character(options.corpus, name)) for kind, name in RIGS.items()}
    bodies = {kind: understand(rig.skeleton).body for kind, rig in rigs.items()}
    with PHRASES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    model = rigmate.load_model(options.model)
    for name, half in (("Seen in development", rows[::2]), ("Not seen", rows[1::2])):
        counts = Counter(rate(model, bodies[row["body"]], row["prompt"], row["accepted"]) for row in half)
        print(f"{name}, {len(half)} prompts:", "; ".join(f"{key} {count}" for key, count in sorted(counts.items())))


if __name__ == "__main__":
    run(main)
