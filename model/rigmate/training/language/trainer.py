"""Trains the reader's tagger."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...models.language.reader import Reader
from ...models.language.tagger import EMBEDDING, FIELDS, Tag, Tagger, WordVectors, embed_words
from .grammar import Grammar, Sentence

BATCH = 64
LONGEST = 36  # words
LEARNING_RATE = 5e-3
WORD_DROPOUT = 0.04
NOISE = 0.5  # against embeddings of unit variance
BLEND = 0.35  # the most of another word's embedding that is added, as a synonym differs
FIELD_WEIGHT = 0.4
REPORT_STEPS = 250


@dataclass(frozen=True)
class Batch:
    """Sentences of one length, so that none is padded."""

    words: Tensor  # (B, N), rows of the table of embeddings
    tags: Tensor  # (B, N)
    classes: Tensor  # (B, fields)


def train_reader(
    grammar: Grammar, word_vectors: WordVectors, steps: int, seed: int = 0, report: Callable[[str], None] = print
) -> Reader:
    """No sentence is used twice."""
    torch.manual_seed(seed)
    batches, keys = _draw_batches(grammar, steps, random.Random(seed))
    table = embed_words(keys, word_vectors)
    tagger = Tagger()
    optimizer = torch.optim.AdamW(tagger.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    total = 0.0
    for step, batch in enumerate(batches, 1):
        tags, fields = tagger(_corrupt(table, batch))
        loss = cross_entropy(tags.flatten(0, 1), batch.tags.flatten())
        for logits, classes in zip(fields.values(), batch.classes.T, strict=True):
            loss = loss + FIELD_WEIGHT * cross_entropy(logits, classes)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        total += loss.item()
        if step % REPORT_STEPS == 0:
            report(f"step {step} of {steps}: loss {total / REPORT_STEPS:.4f}")
            total = 0.0
    return Reader(tagger)


def _draw_batches(grammar: Grammar, count: int, rng: random.Random) -> tuple[list[Batch], list[str]]:
    """And the words that they index."""
    rows: dict[str, int] = {}
    by_length: dict[int, list[Sentence]] = defaultdict(list)
    batches: list[Batch] = []
    while len(batches) < count:
        sentence = grammar.draw(rng)
        if not 0 < (length := len(sentence.words)) <= LONGEST:
            continue
        by_length[length].append(sentence)
        if len(by_length[length]) == BATCH:
            sentences = by_length.pop(length)
            words = [[rows.setdefault(word, len(rows)) for word in each.words] for each in sentences]
            tags, classes = [each.tags for each in sentences], [_classify(each) for each in sentences]
            batches.append(Batch(torch.tensor(words), torch.tensor(tags), torch.tensor(classes)))
    rng.shuffle(batches)
    return batches, list(rows)


def _classify(sentence: Sentence) -> list[int]:
    given = [(sentence.values.get(name, ()), classes) for name, classes in FIELDS.items()]
    return [classes.index(min(values)) if len(values) == 1 else 0 for values, classes in given]


def _corrupt(table: Tensor, batch: Batch) -> Tensor:
    """(B, N, inputs). Only the actions' words are masked: a masked "left" would teach it to guess a side."""
    inputs, shape = table[batch.words], (*batch.words.shape, 1)
    others = table[torch.randint(len(table), batch.words.shape), :EMBEDDING]
    inputs[..., :EMBEDDING] += BLEND * torch.rand(shape) * others + NOISE * torch.randn_like(others)
    is_plain = (batch.tags <= Tag.SECOND) & (batch.classes[:, 1:] == 0).all(1, keepdim=True)
    return inputs.masked_fill_(is_plain[..., None] & (torch.rand(shape) < WORD_DROPOUT), 0)
