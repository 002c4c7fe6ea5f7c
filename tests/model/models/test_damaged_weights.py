"""Each kind of weights is tried as it is written now, and as it was stored before files had checksums."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

import rigmate
from rigmate.core.errors import ModelError
from rigmate.models.builtin.adapter import TENSORS, Adapter, LearnedPrompt, hash_of, keep_base
from rigmate.models.builtin.checkpoint import CONFIG, LEXICON, WEIGHTS, ModelInfo, read_lexicon, read_model, write_model
from rigmate.models.builtin.denoiser import Denoiser, network_config
from rigmate.models.part_codec import DEFAULT_CONFIG, SHIPPED, read_codec, write_codec
from rigmate.models.store import BUILT_IN, find_model
from rigmate.models.tensor_file import read_tensors
from rigmate.models.unimate.checkpoint import CHANNELS, Checkpoint, parse_statistics
from rigmate.models.unimate.converted import write_converted
from rigmate.network.config import TaditConfig
from rigmate.network.lora import add_factors
from rigmate.network.part_vqvae import PartAutoencoder
from rigmate.network.tadit import Tadit


def load(folder):
    return rigmate.load_model(folder, "cpu")


def write_adapter(folder):
    factors = {name: torch.randn_like(each) / 100 for name, each in add_factors(read_model(BASE)[0].tadit, 8).items()}
    learned = LearnedPrompt("walks", True, False, 1.0, np.ones(768), np.ones(128), np.ones(128))
    Adapter(hash_of(BASE), [learned], factors, 1.0).write(folder)


def write_unimate(folder):
    folder.mkdir()
    network = Tadit(TaditConfig(width=128, blocks=1, heads=4, ff_size=256))
    write_converted(folder, Checkpoint(network, 20, 2.0, parse_statistics({"objaverse": np.ones((2, 2, CHANNELS))})))


def write_trained(folder):
    write_model(folder, *read_model(BASE))
    read_lexicon(BASE).write(folder / LEXICON)


BASE = find_model(BUILT_IN)
KINDS = {  # how it is made, the file to damage, and how it is read
    "built-in": (lambda folder: shutil.copytree(BASE, folder), WEIGHTS, read_model),
    "built-in lexicon": (lambda folder: shutil.copytree(BASE, folder), LEXICON, read_lexicon),
    "shipped parts": (lambda folder: shutil.copytree(SHIPPED, folder), WEIGHTS, read_codec),
    "trained": (write_trained, WEIGHTS, read_model),
    "trained lexicon": (write_trained, LEXICON, read_lexicon),
    "trained parts": (lambda folder: write_codec(folder, *read_codec(SHIPPED)), WEIGHTS, read_codec),
    "adapter": (write_adapter, TENSORS, Adapter.read),
    "unimate": (write_unimate, WEIGHTS, load),
}


def remove_checksums(folder):
    for path in folder.glob("*.safetensors"):
        file = read_tensors(path)
        path.write_bytes(safetensors.torch.save(file.tensors, file.metadata or None))
    if (folder / CONFIG).exists():
        config = json.loads((folder / CONFIG).read_text())
        (folder / CONFIG).write_text(json.dumps({key: value for key, value in config.items() if key != "checksums"}))


def assert_damaged(read, folder):
    with pytest.raises(ModelError, match="damaged") as refusal:
        read(folder)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("has_checksum", [True, False])
def test_overwritten_weights_are_refused(tmp_path, kind, has_checksum):
    (make, name, read), folder = KINDS[kind], tmp_path / "model"
    make(folder)
    if not has_checksum:
        remove_checksums(folder)
    assert read(folder) is not None
    whole = (folder / name).read_bytes()
    start = len(whole) // 3
    for size in (2**22, min(2**22, start)):  # the first runs past the end of a small file
        for filler in (b"\0", b"\xff"):
            (folder / name).write_bytes(whole[:start] + filler * size + whole[start + size :])
            assert_damaged(read, folder)
    if has_checksum:
        (folder / name).write_bytes(whole[:start] + bytes([whole[start] ^ 1]) + whole[start + 1 :])
        assert_damaged(read, folder)


def test_layers_that_start_at_zero_are_no_damage(tmp_path):
    denoiser = Denoiser(network_config(64, 1, 2, 2))
    write_model(tmp_path / "model", denoiser, ModelInfo("young"))
    write_codec(tmp_path / "parts", PartAutoencoder(DEFAULT_CONFIG), 0)
    remove_checksums(tmp_path / "model")
    remove_checksums(tmp_path / "parts")
    assert read_model(tmp_path / "model")[1].name == "young"
    assert read_codec(tmp_path / "parts")[1] == 0


def test_a_damaged_copy_of_an_adapters_base_is_named_and_can_be_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path / "home"))
    write_trained(tmp_path / "earlier")
    Adapter(keep_base(tmp_path / "earlier"), [LearnedPrompt("a", True, False, 1, *np.ones((3, 4)))], {}, 1).write(
        tmp_path / "a"
    )
    [kept] = (tmp_path / "home").rglob(WEIGHTS)
    kept.write_bytes(kept.read_bytes()[:-4096] + bytes(4096))
    assert_damaged(load, tmp_path / "a")
    keep_base(tmp_path / "earlier")
    assert not load(tmp_path / "a").warnings
