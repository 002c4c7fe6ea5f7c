"""`rigmate corpus`, `train`, `train-parts`, `train-gaps` and `evaluate`."""

import json
import math
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from rigmate.core.errors import InputError
from rigmate.network.config import ABLATIONS
from rigmate.training.recipe import RECIPES

from .. import console
from .options import AllowFolderOption, OverwriteOption


def corpus(
    source: Annotated[Path, typer.Argument(help="A folder of GLB, glTF, VRM or BVH clips. A clips.csv is optional.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path("runs/corpus"),
    overwrite: OverwriteOption = False,
    allow_folder: AllowFolderOption = None,
) -> None:
    """Prepare motion files and their captions for training."""
    from rigmate.formats.access import check_folders
    from rigmate.training.data.corpus import CLIPS, INFERRED, TEXTS, build_corpus
    from rigmate.training.data.sources import TABLE

    from .outputs import InputFiles, check_outputs

    inputs = InputFiles()
    for table in (*source.rglob(TABLE), *source.rglob("rigs.csv")):
        inputs.add(table, f"the table {table}")
    check_outputs([output / name for name in (CLIPS, TEXTS, INFERRED)], inputs, overwrite)

    with console.show_progress() as progress:
        report = build_corpus(source, output, progress, console.warn, check_folders(allow_folder or ()))
    console.say(f"Wrote {output}. Clips to train on: {report.kept}. Held out: {report.held_out}.")
    for reason, count in report.left_out.most_common():
        console.say(f"Left out {count}: {reason}")
    if report.inferred:
        console.say(f"Captions and morphologies were inferred; check them in {report.inferred}.")
        console.say(f"To correct them, save that table as {source / TABLE} and run this again with --overwrite.")


def train(
    run: Annotated[Path, typer.Argument(help="The run's folder. If it holds a checkpoint, training goes on from it.")],
    corpus: Annotated[Path, typer.Option(help="The folder that `rigmate corpus` wrote.")] = Path("runs/corpus"),
    minutes: Annotated[float, typer.Option(min=0, help="How long to train this time.")] = 60,
    decay_minutes: Annotated[float, typer.Option(min=0, help="Lower the rate to zero over the last so many.")] = 0,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop sooner, at this many steps in all.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="NAME_OR_FOLDER", help="Start a new run from this model's weights.")
    ] = None,
    recipe: Annotated[str, typer.Option(metavar="|".join(RECIPES), help="The sizes and rates.")] = "built-in",
    width: Annotated[int | None, typer.Option(min=16, help="For a new network: its width.")] = None,
    blocks: Annotated[int | None, typer.Option(min=1, help="For a new network: its depth.")] = None,
    heads: Annotated[int | None, typer.Option(min=1, help="For a new network: its attention heads.")] = None,
    without: Annotated[
        str | None, typer.Option(metavar="|".join(ABLATIONS), help="For a new network: a part to leave out.")
    ] = None,
    compiled: Annotated[
        bool, typer.Option("--compile", help="Faster steps after a slow start. It needs a C++ compiler.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    overwrite: OverwriteOption = False,
    device: Annotated[str, typer.Option(help="auto, cuda, mps or cpu.")] = "auto",
) -> None:
    """Train a model. Stop it whenever you like: the same command goes on from there."""
    if not math.isfinite(minutes + decay_minutes):
        raise InputError("--minutes and --decay-minutes must be finite numbers.")
    if recipe not in RECIPES:
        raise InputError(f"--recipe must be one of {', '.join(RECIPES)}, not {recipe!r}.")
    if without not in (None, *ABLATIONS):
        raise InputError(f"--without must be one of {', '.join(ABLATIONS)}, not {without!r}.")
    base = replace(RECIPES[recipe], without=without, compiled=compiled or RECIPES[recipe].compiled)
    chosen = replace(
        base, width=width or base.width, blocks=blocks or base.blocks, heads=heads or base.heads, seed=seed
    )
    if chosen.width % (4 * chosen.heads):
        raise InputError(f"--width must be a multiple of four times --heads ({4 * chosen.heads}), not {chosen.width}.")
    _require_packages("accelerate", "matplotlib", "threadpoolctl")
    from rigmate.models.store import find_model
    from rigmate.network.device import choose_device
    from rigmate.training.data.corpus import load_corpus
    from rigmate.training.monitor import CURVES, SAMPLES
    from rigmate.training.trainer import CHECKPOINT, MODEL, Trainer

    from .outputs import InputFiles, check_outputs

    if not (run / MODEL).exists():  # or else the run goes on, and these are its own
        check_outputs([run / name for name in (CHECKPOINT, CURVES, SAMPLES)], InputFiles(), overwrite)
    start_folder, torch_device = find_model(start) if start else None, choose_device(device)
    with console.show_progress() as progress:
        trainer = Trainer(load_corpus(corpus, progress), run, chosen, torch_device, start_folder)
        trainer.train(minutes, decay_minutes, progress, steps or math.inf)
    console.say(f"Trained for {trainer.info.trained_steps} steps in all. Try it with --model {run / MODEL}")


def train_parts(
    run: Annotated[Path, typer.Argument(help="The run's folder. If it holds weights, training goes on from them.")],
    corpus: Annotated[Path, typer.Option(help="The folder that `rigmate corpus` wrote.")] = Path("runs/corpus"),
    steps: Annotated[int, typer.Option(min=0, help="How many more to take. 0 only measures.")] = 4000,
    parts: Annotated[int, typer.Option(min=1, max=64, help="For a new network: its number of part tokens.")] = 8,
    attention_loss: Annotated[bool, typer.Option(help="Tie each of 8 tokens to a group of bones.")] = True,
    overwrite: OverwriteOption = False,
) -> None:
    """Train the part tokens that `rigmate transfer` can use, and measure them on held-out clips."""
    import torch

    from rigmate.evaluation.reconstruction import reconstruction_errors
    from rigmate.models.builtin.checkpoint import CONFIG, WEIGHTS
    from rigmate.training.data.corpus import load_corpus
    from rigmate.training.parts.codec_trainer import train_codec

    from .outputs import InputFiles, check_outputs

    if not (run / CONFIG).exists():  # or else the run goes on from them
        check_outputs([run / WEIGHTS], InputFiles(), overwrite)
    torch.set_num_threads(1)  # its matrices are too small to share
    with console.show_progress() as progress:
        clips = load_corpus(corpus, progress)
        network = train_codec(clips, run, steps, parts, attention_loss, progress)
    console.say(f"{'Error over the longest path':30}{'pose':>9}{'whole':>9}")
    for name, errors in reconstruction_errors(network, clips).items():
        console.say(f"{name:30}{errors.pose:9.4f}{errors.whole:9.4f}")


def train_gaps(
    run: Annotated[Path, typer.Argument(help="The run's folder. If it holds weights, training goes on from them.")],
    corpus: Annotated[Path, typer.Option(help="The folder that `rigmate corpus` wrote.")] = Path("runs/corpus"),
    minutes: Annotated[float, typer.Option(min=0, max=100_000, help="How long to train this time.")] = 30,
    people: Annotated[bool, typer.Option("--people", help="Train the one that is only for people.")] = False,
    device: Annotated[str, typer.Option(help="auto, cuda, mps or cpu.")] = "auto",
) -> None:
    """Train a network that fills short gaps between keys."""
    _require_packages("threadpoolctl")
    import torch

    from rigmate.network.device import choose_device
    from rigmate.training.data.corpus import load_corpus
    from rigmate.training.gap_trainer import train_gaps

    torch.set_num_threads(1)  # its matrices are too small to share
    with console.show_progress() as progress:
        steps = train_gaps(load_corpus(corpus, progress), run, minutes, choose_device(device), progress, people)
    console.say(f"Trained for {steps} steps in all.")


def evaluate(
    model: Annotated[str, typer.Option(metavar="NAME_OR_FOLDER", help="The model to measure.")] = "built-in",
    corpus: Annotated[Path, typer.Option(help="The folder that `rigmate corpus` wrote.")] = Path("runs/corpus"),
    clips: Annotated[int | None, typer.Option(min=1, help="Use only so many held-out clips.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    device: Annotated[str, typer.Option(help="auto, cuda, mps or cpu.")] = "auto",
) -> None:
    """Measure a model on the corpus's held-out clips."""
    from rigmate import load_model
    from rigmate.evaluation.evaluate import evaluate
    from rigmate.training.data.corpus import load_corpus

    with console.show_progress() as progress:
        found = evaluate(load_model(model, device), load_corpus(corpus, progress), clips, progress)
    if as_json:
        return console.say(json.dumps(asdict(found)))
    console.say(f"{f'On {found.clips} held-out clips':34}{'model':>9}{'real':>9}")
    for name, figure in found.motion.items():
        console.say(f"{name:34}{figure.model:9.3f}{figure.beside:9.3f}")
    for group, figures in found.keys.items():
        console.say("")
        console.say(f"{f'Error with keys, {group}':34}{'model':>9}{'plain':>9}{'ratio':>9}")
        for name, figure in figures.items():
            ratio = figure.model / figure.beside if figure.beside else math.nan
            console.say(f"{name:34}{figure.model:9.3f}{figure.beside:9.3f}{ratio:9.2f}")


def _require_packages(*names: str) -> None:
    if not all(map(find_spec, names)):
        raise InputError("Training needs more packages: pip install 'rigmate[train]'")
