import json
import shutil

import pytest
import safetensors.torch
import torch

import rigmate
from rigmate.core.errors import ModelError
from rigmate.models.builtin.checkpoint import CONFIG, LEXICON, WEIGHTS, read_model, write_model
from rigmate.models.store import BUILT_IN, find_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model(BUILT_IN), tmp_path / "my model")


def test_the_built_in_weights_are_small_and_in_half_precision(folder):
    assert (folder / WEIGHTS).stat().st_size <= 16e6
    assert {tensor.dtype for tensor in safetensors.torch.load_file(folder / WEIGHTS).values()} == {torch.float16}


def test_a_model_loads_by_folder(folder):
    assert rigmate.load_model(folder, "cpu").name == BUILT_IN


def test_a_later_format_asks_for_an_update(folder):
    (folder / CONFIG).write_text(json.dumps(json.loads((folder / CONFIG).read_text()) | {"format_version": 99}))
    with pytest.raises(ModelError, match="Update Rigmate"):
        rigmate.load_model(folder)


@pytest.mark.parametrize("file", [CONFIG, WEIGHTS])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_damaged_folder_is_named(folder, file, damage):
    damage(folder / file)
    with pytest.raises(ModelError, match="my model"):
        rigmate.load_model(folder)


def test_the_lexicon_may_be_missing_but_not_damaged(folder, rigs):
    (folder / LEXICON).write_bytes((folder / LEXICON).read_bytes()[:99])
    with pytest.raises(ModelError, match=LEXICON):
        rigmate.load_model(folder)
    (folder / LEXICON).unlink()
    assert rigmate.generate(rigmate.load_model(folder), rigs["dog"], "files a tax return", seconds=0.2).warnings == ()


@pytest.mark.parametrize(("version", "inputs", "written"), [(1, 73, 1), (2, 73, 4), (3, 115, 4)])
def test_an_earlier_format_gains_inputs_that_count_for_nothing(folder, tmp_path, version, inputs, written):
    config, weights = json.loads((folder / CONFIG).read_text()), safetensors.torch.load_file(folder / WEIGHTS)
    name, config["network"]["input_size"] = "tadit.input_layer.joint_x_embedder.0.weight", inputs
    earlier = {
        key: each[:, :inputs].contiguous() if "_x_embedder.0.w" in key else each for key, each in weights.items()
    }
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(earlier))
    del config["checksums"]
    (folder / CONFIG).write_text(json.dumps(config | {"format_version": version}))

    write_model(tmp_path / "copy", *read_model(folder))
    assert json.loads((tmp_path / "copy" / CONFIG).read_text())["format_version"] == written
    layer = read_model(tmp_path / "copy")[0].state_dict()[name]
    assert torch.equal(layer[:, :inputs].half(), earlier[name]) and not layer[:, inputs:].any()
