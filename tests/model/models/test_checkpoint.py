import json
import shutil

import pytest
import safetensors.torch
import torch

import rigmate
from rigmate.core.errors import ModelError
from rigmate.models.builtin.checkpoint import CONFIG, LIBRARY, WEIGHTS
from rigmate.models.format4.adapter import BASE
from rigmate.models.format4.checkpoint import LEXICON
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


@pytest.mark.parametrize("file", [CONFIG, WEIGHTS, LIBRARY])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_damaged_folder_is_named(folder, file, damage):
    damage(folder / file)
    with pytest.raises(ModelError, match="my model"):
        rigmate.load_model(folder)


@pytest.mark.parametrize("sizes", [{"heads": 0}, {"width": 8}, {"blocks": "5"}, {"depth": 3}])
def test_sizes_that_do_not_fit_the_weights_are_refused(folder, sizes):
    config = json.loads((folder / CONFIG).read_text())
    (folder / CONFIG).write_text(json.dumps(config | {"network": config["network"] | sizes}))
    with pytest.raises(ModelError, match=r"^[^\n]*my model cannot be read[^\n]*$"):
        rigmate.load_model(folder)


def test_an_earlier_models_lexicon_may_be_missing_but_not_damaged(model, rigs, tmp_path, monkeypatch):
    monkeypatch.setattr("rigmate.models.builtin.fallback.load_encoder", lambda *_: model.prepare())
    folder = shutil.copytree(BASE, tmp_path / "earlier")
    (folder / LEXICON).write_bytes((folder / LEXICON).read_bytes()[:99])
    with pytest.raises(ModelError, match=LEXICON):
        rigmate.load_model(folder)
    (folder / LEXICON).unlink()
    assert rigmate.generate(rigmate.load_model(folder), rigs["dog"], "files a tax return", seconds=0.2).warnings == ()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_format_that_no_release_wrote_is_refused(folder, version):
    (folder / CONFIG).write_text(json.dumps(json.loads((folder / CONFIG).read_text()) | {"format_version": version}))
    with pytest.raises(ModelError, match=rf"^[^\n]*my model has format version {version}. It is too old[^\n]*$"):
        rigmate.load_model(folder)
