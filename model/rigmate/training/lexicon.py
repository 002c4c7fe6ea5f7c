"""Fits a model's lexicon to the corpus's wordings."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ..anatomy.body import Plan
from ..core.arrays import Floats
from ..models.builtin.denoiser import TextAdapter
from ..models.builtin.lexicon import Lexicon
from .data.body_groups import BodyGroup
from .data.catalogue import Catalogue, side_of, swap_sides
from .data.corpus import Corpus
from .data.text_embeddings import left_code

WEIGHT_DECAY = 2e-7
WORD_WEIGHT = 20.0  # of the few single words that name a side or a pace


@torch.no_grad()
def fit_lexicon(adapter: TextAdapter, corpus: Corpus, body_groups: Iterable[BodyGroup]) -> Lexicon:
    plans: dict[str, set[Plan]] = {}
    for body_group in body_groups:
        for name, clips in body_group.by_action.items():
            for each in (name, swap_sides(name)):
                plans.setdefault(each, set()).update(clip.body.plan for clip in clips)
    names, catalogue = sorted(plans), Catalogue()
    texts = [catalogue.wordings(corpus.actions[name]) for name in names]
    groups = [corpus.wordings[name] for name in names]
    device = next(adapter.parameters()).device
    paces = [np.array([catalogue.pace_of(text) for text in each], float) for each in texts]
    examples = dict(zip(chain(*texts), np.concatenate(groups), strict=True)) | corpus.words
    return Lexicon(
        names=tuple(names),
        codes=np.stack([adapter(torch.from_numpy(group).to(device)).mean(0).cpu().numpy() for group in groups]),
        centres=np.stack([group.mean(axis=0) for group in groups]),
        left_code=left_code(adapter.size),
        plans=np.array([[plan in plans[name] for plan in Plan] for name in names]),
        weights=np.array([corpus.actions[name].weight for name in names], float),
        mirrors=np.array([names.index(swap_sides(name)) for name in names]),
        sides=np.array([side_of(name) for name in names]),
        paces=np.array([each.mean() for each in paces]),
        ahead=np.array([corpus.actions[name].travel == "forward" or name == "jump forward" for name in names]),
        side_probe=_fit_probe(examples, side_of),
        pace_probe=_fit_probe(examples, catalogue.pace_of),
    )


@torch.enable_grad()
def _fit_probe(examples: dict[str, Floats], label_of: Callable[[str], int]) -> Floats:
    """A logistic regression for the labels -1, 0 and 1."""
    x = torch.from_numpy(np.pad(list(examples.values()), [(0, 0), (0, 1)], constant_values=1))
    y = torch.tensor([label_of(text) + 1 for text in examples])
    emphasis = torch.tensor([WORD_WEIGHT if label_of(text) and " " not in text else 1.0 for text in examples])
    weights = torch.zeros(3, x.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = (
            emphasis * cross_entropy(x @ weights.T, y, reduction="none")
        ).mean() + WEIGHT_DECAY * weights.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return weights.detach().numpy()
