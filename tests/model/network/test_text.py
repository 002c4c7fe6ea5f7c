"""Rigmate's own MPNet gives what transformers' does."""

import shutil

import pytest
import torch
from torch.testing import assert_close

from rigmate.core.errors import TextEncoderError
from rigmate.models.builtin.checkpoint import TEXT_ENCODER
from rigmate.models.text_encoder import WEIGHTS, fetch_encoder
from rigmate.network import mpnet, text
from rigmate.network.text import TextEncoder, TransformersEncoder

TEXTS = ["A person walks forward.", "", "Pirouettes à gauche, 走る 🙂 <mask>", "the fox trots, then sits down " * 3]


@pytest.fixture(scope="module")
def folder():
    return fetch_encoder(TEXT_ENCODER)


@pytest.fixture(scope="module")
def reference(folder):
    return TransformersEncoder(folder)


@pytest.mark.parametrize("has_onednn", {False, mpnet.HAS_ONEDNN})
def test_means_are_those_of_transformers(folder, reference, has_onednn, monkeypatch):
    monkeypatch.setattr(mpnet, "HAS_ONEDNN", has_onednn)
    assert_close(TextEncoder(folder).means(TEXTS), reference.means(TEXTS), atol=1e-4, rtol=0)


@pytest.mark.slow
def test_a_long_text_is_cut_where_transformers_cuts_it(folder, reference):
    texts = ["a dog jumps over the fence and " * 100]
    assert_close(TextEncoder(folder).means(texts), reference.means(texts), atol=1e-4, rtol=0)


def test_a_word_is_the_mean_of_its_pieces(folder, reference):
    vectors = TextEncoder(folder).word_vectors(["Walks", "moonwalking", " "])
    assert len(reference.pieces("moonwalking")) > 1
    for vector, word in zip(vectors, ["walks", "moonwalking"], strict=False):
        assert_close(vector, reference.piece_embeddings[reference.pieces(word)].mean(0))
    assert not vectors[2].any()


def test_the_last_used_texts_are_not_encoded_again(folder, monkeypatch):
    encoded = []
    monkeypatch.setattr(mpnet.Mpnet, "means", lambda _, texts: encoded.extend(texts) or torch.rand(len(texts), 768))
    monkeypatch.setattr(text, "CACHED_TEXTS", 2)
    encoder = TextEncoder(folder)
    encoder.means(["a", "b", "a"]).zero_()
    for each in "acab":
        assert encoder.means([each]).any()
    assert encoded == list("abcb")
    assert encoder.means([]).shape == encoder.word_vectors([]).shape == (0, 768)


def test_weights_that_are_cut_short_are_called_damaged(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(WEIGHTS))
    with (folder / WEIGHTS).open("rb") as file:
        (tmp_path / "copy" / WEIGHTS).write_bytes(file.read(100_000))
    with pytest.raises(TextEncoderError, match="damaged"):
        TextEncoder(tmp_path / "copy")
