"""Trains the hand network."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from ...core.arrays import Floats, Ints
from ...models.hands.arm_features import CHANNELS
from ...models.hands.network import HandNetwork, list_tokens
from ..data.catalogue import Catalogue
from .labels import Labels, Text
from .samples import UNKNOWN, Samples

BATCH, LEARNING_RATE, WEIGHT_DECAY = 512, 6e-3, 0.05
TEXTS, MOST_TOKENS = 300, 24  # for each action, and of each text
# The shares of samples without a text, as in a transfer, and with another action's, which must outweigh the motion.
SILENT, SWAPPED = 0.35, 0.4
NOISE = 0.06
BIAS = 0.15  # of a whole track, as another build has; only without a text, where the network would learn its bodies


def train_hands(samples: Sequence[Samples], steps: int, seed: int = 0) -> HandNetwork:
    torch.manual_seed(seed)
    rng, labels, catalogue = np.random.default_rng(seed), Labels(), Catalogue()
    actions = sorted({each.action for each in samples})
    weights = np.array([catalogue.named(action).weight for action in actions]) ** 0.75
    texts = [text for each in labels.draw_texts(actions, TEXTS, random.Random(seed)) for text in each]
    texts.append(Text("", None, 0))
    network, tokens = _number_texts(texts)
    text_labels, is_named = np.array([text.label for text in texts]), np.array([bool(text.action) for text in texts])
    own_labels = np.array([labels.find(action) for action in actions])

    features, roles, states, keyed = (
        np.concatenate([getattr(each, name) for each in samples]) for name in ("features", "roles", "states", "keyed")
    )
    action_of = np.concatenate([np.full(len(each.roles), actions.index(each.action)) for each in samples])
    chances = _share_out(samples, dict(zip(actions, weights, strict=True)))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for drawn in rng.choice(len(chances), (steps, BATCH), p=chances):
        own, kinds = action_of[drawn], rng.random(BATCH)
        is_silent, is_swapped = kinds < SILENT, kinds > 1 - SWAPPED
        told = np.where(is_swapped, rng.choice(len(actions), BATCH, p=weights / weights.sum()), own)
        text = np.where(is_silent, -1, told * TEXTS + rng.integers(TEXTS, size=BATCH))
        label = np.where(is_silent, own_labels[own], text_labels[text])
        # A label goes before an artist's fingers, or one clip would set the shape for all that move like it.
        is_keyed = (keyed[drawn] != UNKNOWN) & (told == own) & (label == 0)
        wanted = np.where(is_keyed, keyed[drawn], labels.tables[label, *states[drawn].T])

        motion = torch.from_numpy(features[drawn])
        motion[:, : 2 * CHANNELS] += BIAS * torch.randn(BATCH, CHANNELS).repeat(1, 2) * torch.tensor(is_silent[:, None])
        logits = network(
            torch.from_numpy(tokens[text]),
            motion + NOISE * torch.randn_like(motion),
            torch.from_numpy(roles[drawn] * is_named[text]).float(),
        )
        torch.nn.functional.cross_entropy(logits, torch.from_numpy(wanted)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return network


def _number_texts(texts: Sequence[Text]) -> tuple[HandNetwork, Ints]:
    """A new network that knows their tokens, and those as (texts, MOST_TOKENS)."""
    listed = [list_tokens(text.phrase, text.action) for text in texts]
    network, tokens = HandNetwork(sorted(set().union(*listed))), np.zeros((len(texts), MOST_TOKENS), int)
    torch.nn.init.normal_(network.words.weight[1:], std=0.05)
    for row, each in zip(tokens, listed, strict=True):
        numbers = network.number_tokens(each)[:MOST_TOKENS]
        row[: len(numbers)] = numbers
    return network, tokens


def _share_out(samples: Sequence[Samples], weights: dict[str, float]) -> Floats:
    """Each sample's chance. An action's weight is shared evenly by its clips."""
    clips = Counter(each.action for each in samples)
    chances = np.concatenate(
        [np.full(len(each.roles), weights[each.action] / clips[each.action] / len(each.roles)) for each in samples]
    )
    return chances / chances.sum()
