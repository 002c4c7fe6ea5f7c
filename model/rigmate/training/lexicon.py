"""Fits a model's lexicon to the corpus's wordings."""

from collections.abc import Iterable

import numpy as np
import torch

from ..anatomy.body import Plan
from ..core.arrays import Floats
from ..models.denoiser import TextAdapter
from ..models.lexicon import Lexicon
from .catalogue import Catalogue, side_of, swap_sides
from .corpus import Corpus
from .kinds import Kind

RIDGE = 0.03


@torch.no_grad()
def fit_lexicon(adapter: TextAdapter, corpus: Corpus, kinds: Iterable[Kind]) -> Lexicon:
    plans: dict[str, set[Plan]] = {}
    for kind in kinds:
        for name, clips in kind.by_action.items():
            for each in (name, swap_sides(name)):
                plans.setdefault(each, set()).update(clip.body.plan for clip in clips)
    names, catalogue = sorted(plans), Catalogue()
    texts = [catalogue.wordings(corpus.actions[name]) for name in names]
    groups = [corpus.wordings[name] for name in names]
    device = next(adapter.parameters()).device
    paces = [np.array([catalogue.pace_of(text) for text in each], float) for each in texts]
    return Lexicon(
        names=tuple(names),
        codes=np.stack([adapter(torch.from_numpy(group).to(device)).mean(0).cpu().numpy() for group in groups]),
        centres=np.stack([group.mean(axis=0) for group in groups]),
        plans=np.array([[plan in plans[name] for plan in Plan] for name in names]),
        mirrors=np.array([names.index(swap_sides(name)) for name in names]),
        sides=np.array([side_of(name) for name in names]),
        paces=np.array([each.mean() for each in paces]),
        side_probe=_probe(groups, [np.array([side_of(text) for text in each], float) for each in texts]),
        # Only differences within an action count, so that the probe learns adverbs and not what is done fast.
        pace_probe=_probe([group - group.mean(axis=0) for group in groups], [each - each.mean() for each in paces]),
    )


def _probe(embeddings: list[Floats], labels: list[Floats]) -> Floats:
    x, y = np.concatenate(embeddings).astype(float), np.concatenate(labels)
    return np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)
