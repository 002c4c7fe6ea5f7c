"""Trains the matcher's members, one after another."""

import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...core.arrays import Floats, unit
from ...core.errors import FileError
from ...core.progress import Progress, silent
from ...formats.disk import make_folder, write_atomically
from ...models.captions.matcher import Matcher
from ...models.captions.network import MotionEncoder, Sizes, describe_windows
from ...network.device import prefers_bfloat16
from ..data.catalogue import Catalogue
from ..optim import apply_gradients, make_block_optimizers
from .samples import REDIRECTED, Sample, draw_window, weigh_samples

MUON_RATE, ADAM_RATE, WEIGHT_DECAY, WARM_UP_STEPS = 4e-3, 2e-3, 0.15, 20
TEXT_SIZE = 64
SMOOTHING, MIXUP = 0.05, 0.1
SAVE_STEPS = 250
CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class CaptionRecipe:
    members: int = 2
    steps: int = 3500  # of each member
    batch: int = 128
    seed: int = 0
    sizes: Sizes = field(default_factory=Sizes)


class Learner(nn.Module):
    """An action's code is made from its wordings' embedding, so kindred actions share what is learned of each.

    A part of its own is added, since words do not tell everything.
    """

    def __init__(self, sizes: Sizes, texts: Tensor) -> None:
        super().__init__()
        self.encoder, self.texts = MotionEncoder(sizes), texts
        self.from_text = nn.Linear(texts.shape[1], 2 * sizes.width, bias=False)
        self.own = nn.Linear(2 * sizes.width, len(texts))

    def make_codes(self) -> Tensor:
        return self.from_text(self.texts) + 0.5 * self.own.weight

    def forward(self, rows: Tensor, summary: Tensor) -> Tensor:
        return nn.functional.linear(self.encoder(rows, summary), self.make_codes(), self.own.bias)


def train_matcher(
    samples: list[Sample],
    wordings: Mapping[str, Floats],
    folder: Path,
    recipe: CaptionRecipe,
    progress: Progress = silent,
) -> Matcher:
    """It goes on from the folder's checkpoint, and then gives what an unbroken run would."""
    make_folder(folder)
    names = sorted({each.action.name for each in samples} | {name for pair in REDIRECTED.values() for name in pair})
    catalogue = Catalogue()
    matcher = Matcher([catalogue.named(name).traits for name in names], recipe.sizes, recipe.members)
    torch.manual_seed(recipe.seed)
    texts = _embed_actions(names, matcher.membership, wordings)
    learners = [Learner(recipe.sizes, texts) for _ in range(recipe.members)]
    optimizers = [make_block_optimizers(each, MUON_RATE, ADAM_RATE, WEIGHT_DECAY) for each in learners]
    parts: list[nn.Module | torch.optim.Optimizer] = [*learners, *(each for own in optimizers for each in own)]
    run = {**asdict(recipe), "actions": names, "clips": len(samples)}
    chances, membership = weigh_samples(samples), torch.from_numpy(matcher.membership).float()
    total = recipe.members * recipe.steps
    for done in range(_resume(folder / CHECKPOINT, run, parts), total):
        progress("Training", done / total)
        member, step = divmod(done, recipe.steps)
        rng = np.random.default_rng([recipe.seed, done])
        torch.manual_seed(int(rng.integers(2**31)))
        drawn = [draw_window(samples[each], rng) for each in rng.choice(len(samples), recipe.batch, p=chances)]
        inputs = describe_windows([window for window, _ in drawn])
        actions = torch.tensor([names.index(name) for _, name in drawn])
        _measure_mixed_loss(learners[member], inputs, actions, membership, rng).backward()
        rate = min(1.0, (step + 1) / WARM_UP_STEPS, 1.5 * (1 - step / recipe.steps))
        apply_gradients(learners[member], optimizers[member], rate)
        if not (done + 1) % SAVE_STEPS or done + 1 == total:
            torch.save({"run": run, "done": done + 1, "parts": [p.state_dict() for p in parts]}, data := io.BytesIO())
            write_atomically(folder / CHECKPOINT, data.getvalue())
    for learner, own in zip(learners, matcher.members, strict=True):
        encoder = learner.encoder.state_dict(prefix="encoder.")
        own.load_state_dict(encoder | {"codes.weight": learner.make_codes(), "codes.bias": learner.own.bias})
    return matcher


def _resume(path: Path, run: dict[str, object], parts: list[nn.Module | torch.optim.Optimizer]) -> int:
    """Returns the steps that are done."""
    if not path.exists():
        return 0
    saved = torch.load(path, weights_only=True)
    if saved["run"] != run:
        raise FileError(f"{path} is from a run with other options or clips. Choose another folder.")
    for part, state in zip(parts, saved["parts"], strict=True):
        part.load_state_dict(state)
    return int(saved["done"])


def _embed_actions(names: list[str], membership: Floats, wordings: Mapping[str, Floats]) -> Tensor:
    """The main directions of each action's mean wording, and its group. One that no clip has is only its group."""
    known = {name: unit(wordings[name].mean(axis=0)) for name in names if name in wordings}
    centre = np.mean(list(known.values()), axis=0)
    means = np.stack([known.get(name, centre) for name in names]) - centre
    main = means @ np.linalg.svd(means, full_matrices=False)[2][:TEXT_SIZE].T
    return torch.from_numpy(np.hstack([unit(main), 0.7 * membership])).float()


def _measure_mixed_loss(
    learner: Learner, inputs: tuple[Tensor, ...], actions: Tensor, membership: Tensor, rng: np.random.Generator
) -> Tensor:
    """Mixup: each window is blended with its neighbour in the batch, and so are their losses."""
    shares = torch.from_numpy(rng.beta(MIXUP, MIXUP, len(actions))).float()
    mixed = [each.lerp(each.roll(1, 0), shares.view(-1, *[1] * (each.ndim - 1))) for each in inputs]
    with torch.autocast("cpu", enabled=prefers_bfloat16(torch.device("cpu"))):
        scores = learner(*mixed).float()
    own, other = (_measure_losses(scores, each, membership) for each in (actions, actions.roll(1)))
    return own.lerp(other, shares).mean()


def _measure_losses(scores: Tensor, actions: Tensor, membership: Tensor) -> Tensor:
    """Naming another group costs more than naming another action of the right one."""
    in_group = (scores.softmax(dim=-1) * (membership @ membership.T)[actions]).sum(dim=-1)
    losses = nn.functional.cross_entropy(scores, actions, reduction="none", label_smoothing=SMOOTHING)
    return losses - (in_group + 1e-6).log()
