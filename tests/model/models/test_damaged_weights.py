"""Each kind of weights is tried as it is written now, and, if it is that old, as it was before files had checksums."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch

import rigmate
from rigmate.core.errors import ModelError
from rigmate.models.builtin import gap_networks
from rigmate.models.builtin.checkpoint import CONFIG, LIBRARY, WEIGHTS, ModelInfo, read_model, write_model
from rigmate.models.builtin.denoiser import Denoiser, DenoiserConfig
from rigmate.models.builtin.model import read_library
from rigmate.models.format4 import checkpoint as format4
from rigmate.models.format4.adapter import BASE, TENSORS
from rigmate.models.format4.denoiser import Denoiser as Format4Denoiser
from rigmate.models.parts.checkpoint import GENERATOR
from rigmate.models.parts.codec import DEFAULT_CONFIG, SHIPPED, read_codec, write_codec
from rigmate.models.store import BUILT_IN, find_model
from rigmate.models.tensor_file import read_tensors, write_tensors
from rigmate.models.unimate.checkpoint import CHANNELS, Checkpoint, parse_statistics
from rigmate.models.unimate.converted import write_converted
from rigmate.network.config import TaditConfig
from rigmate.network.part_vqvae import PartAutoencoder
from rigmate.network.tadit import Tadit


def load(folder):
    return rigmate.load_model(folder, "cpu")


def copy_of(source):
    return lambda folder: shutil.copytree(source, folder)


def write_format4_adapter(folder):
    shutil.copytree(Path(__file__).with_name("release_0_1_0") / "learned", folder)
    write_tensors(folder / TENSORS, read_tensors(folder / TENSORS).tensors)


def write_unimate(folder):
    folder.mkdir()
    network = Tadit(TaditConfig(width=128, blocks=1, heads=4, ff_size=256))
    write_converted(folder, Checkpoint(network, 20, 2.0, parse_statistics({"objaverse": np.ones((2, 2, CHANNELS))})))


def write_trained(folder):
    write_model(folder, Denoiser(DenoiserConfig(width=16, blocks=1, heads=2)), ModelInfo("young"))


KINDS = {  # how it is made, the file to damage, and how it is read
    "built-in": (copy_of(find_model(BUILT_IN)), WEIGHTS, read_model),
    "library": (copy_of(find_model(BUILT_IN)), LIBRARY, read_library),
    "gaps": (copy_of(gap_networks.SHIPPED), WEIGHTS, gap_networks.FOR_ANY_BODY.read),
    "people's gaps": (copy_of(gap_networks.SHIPPED), gap_networks.FOR_PEOPLE.file, gap_networks.FOR_PEOPLE.read),
    "parts model": (copy_of(find_model("parts")), GENERATOR, load),
    "trained": (write_trained, WEIGHTS, read_model),
}
OLD_KINDS = {
    "format 4": (copy_of(BASE), WEIGHTS, format4.read_model),
    "format 4 lexicon": (copy_of(BASE), format4.LEXICON, format4.read_model),
    "format 4 adapter": (write_format4_adapter, TENSORS, load),
    "shipped parts": (copy_of(SHIPPED), WEIGHTS, read_codec),
    "trained parts": (lambda folder: write_codec(folder, *read_codec(SHIPPED)), WEIGHTS, read_codec),
    "unimate": (write_unimate, WEIGHTS, load),
}
KINDS |= OLD_KINDS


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


@pytest.mark.parametrize(
    ("kind", "has_checksum"), [*((kind, True) for kind in KINDS), *((kind, False) for kind in OLD_KINDS)]
)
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


@pytest.mark.parametrize("kind", ["trained", "library"])
def test_a_file_of_a_kind_that_always_had_a_checksum_is_refused_without(tmp_path, kind):
    (make, name, read), folder = KINDS[kind], tmp_path / "model"
    make(folder)
    (folder / name).write_bytes((folder / name).read_bytes().replace(b'"crc32"', b'"crc33"', 1))
    assert_damaged(read, folder)


def test_layers_that_start_at_zero_are_no_damage(tmp_path):
    config = json.loads((BASE / CONFIG).read_text()) | {"name": "young", "trained_steps": 0}
    config["network"] |= {"width": 64, "blocks": 1, "heads": 2}
    (tmp_path / CONFIG).write_text(json.dumps(config))
    write_tensors(tmp_path / WEIGHTS, Format4Denoiser(TaditConfig(**config["network"])).state_dict())
    write_codec(tmp_path / "parts", PartAutoencoder(DEFAULT_CONFIG), 0)
    remove_checksums(tmp_path)
    remove_checksums(tmp_path / "parts")
    assert format4.read_model(tmp_path)[1].name == "young"
    assert read_codec(tmp_path / "parts")[1] == 0
