"""Teaching the built-in model an animator's clips."""

import importlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import rigmate
from rigmate import Lesson, Motion, Source
from rigmate.anatomy.understand import understand
from rigmate.core.errors import InputError, ModelError
from rigmate.models import store
from rigmate.models.builtin.adapter import hash_of
from rigmate.models.builtin.checkpoint import read_model, write_model
from rigmate.network.lora import add_factors, merge
from rigmate.training.finetune_data import prepare_lessons


@pytest.fixture(scope="module")
def source(rigs, walk):
    return Source(rigs["person"], walk)


@pytest.fixture(scope="module")
def taught(source, model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importlib.import_module("rigmate.training.finetune"), "REHEARSALS", 1)
        patch.setattr("rigmate.models.builtin.model.load_encoder", lambda *_: model.prepare())
        before = hash_of(store.find_model(store.BUILT_IN))
        yield rigmate.finetune([Lesson(source, "Hero_Walk_01"), Lesson(source, prompt="gloops")], "hero", steps=2)
        assert hash_of(store.find_model(store.BUILT_IN)) == before
    store.remove("hero")


def test_an_adapter_is_small_and_is_chosen_like_a_model(taught, model, rigs):
    assert taught.prompts == ("walk", "gloops")
    assert "hero" in store.installed()
    assert sum(each.stat().st_size for each in taught.folder.iterdir()) < 1e6
    adapted, body = rigmate.load_model("hero"), understand(rigs["person"]).body
    takes = [rigmate.generate(each, rigs["person"], "gloops", seconds=1, seed=0) for each in (model, adapted)]
    assert [(take.model, len(take.warnings)) for take in takes] == [("built-in", 1), ("hero", 0)]
    np.testing.assert_array_equal(
        adapted.encode_prompt("the knight is walking", body).code, adapted.learned_prompts[0].code
    )
    np.testing.assert_array_equal(
        adapted.encode_prompt("walks backwards", body).code, model.encode_prompt("walks backwards", body).code
    )


@pytest.mark.parametrize("was_backward", [False, True])
def test_a_taught_gait_is_reversed_only_to_go_the_other_way(taught, model, rigs, was_backward):
    adapted, body = rigmate.load_model("hero"), understand(rigs["dog"]).body
    adapted.learned_prompts = [
        replace(
            adapted.learned_prompts[0], usual_code=model.encode_prompt("trots", body).code, is_reversed=was_backward
        )
    ]
    conditions = [adapted.encode_prompt(prompt, body) for prompt in ("trots", "trots backward")]
    assert [each.is_reversed for each in conditions] == [was_backward, not was_backward]
    assert all(each.code is adapted.learned_prompts[0].code for each in conditions)


def test_an_adapter_outlasts_an_update_of_the_built_in_weights(taught, tmp_path, monkeypatch):
    before, find = rigmate.load_model("hero").denoiser.tadit.cond_embedder.bias, store.find_model
    denoiser, info = read_model(find(store.BUILT_IN))
    denoiser.tadit.cond_embedder.bias.data += 1
    write_model(tmp_path, denoiser, info)
    monkeypatch.setattr(store, "find_model", lambda name: tmp_path if name == store.BUILT_IN else find(name))
    after = rigmate.load_model("hero")
    assert not after.warnings
    assert torch.equal(after.denoiser.tadit.cond_embedder.bias, before)
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path / "another computer"))
    assert "Teach it again" in rigmate.load_model(taught.folder).warnings[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "Update Rigmate"), ({"cues": []}, "damaged"), ({"base": ".."}, "damaged")],
)
def test_a_faulty_adapter_is_refused(taught, tmp_path, change, message):
    index = shutil.copytree(taught.folder, tmp_path / "copy") / "adapter.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        rigmate.load_model(index.parent)


def test_merged_factors_give_what_they_gave_in_training():
    trained, plain = (read_model(store.find_model(store.BUILT_IN))[0].tadit for _ in range(2))
    factors, x = add_factors(trained, 2), torch.randn(3, trained.config.width)
    for factor in factors.values():
        factor.data.normal_(std=0.1)
    merge(plain, factors)
    torch.testing.assert_close(
        plain.transformer_blocks[1].mlp(x), trained.transformer_blocks[1].mlp(x), atol=1e-3, rtol=1e-3
    )


def test_useless_clips_are_named_and_left_out(source):
    still = Source(source.skeleton, Motion(30, source.motion.rotations[[0] * 20], source.motion.positions[[0] * 20]))
    ready, warnings = prepare_lessons(
        [Lesson(source, "Take 001"), Lesson(still, "Idle"), Lesson(source, "Strut", "struts")]
    )
    assert [each.prompt for each in ready] == ["struts"]
    assert ["needs a prompt" in warnings[0], warnings[1]] == [True, "Left out 'Idle': static."]
    with pytest.raises(InputError, match="No clip can be learned"):
        prepare_lessons([Lesson(still, "Idle")])


@pytest.mark.parametrize("name", ["hero", "built-in", "Not/A Name", "unimate-v3"])
def test_a_name_that_cannot_be_had_is_refused_before_any_work(taught, source, name):
    with pytest.raises(InputError, match="name"):
        rigmate.finetune([Lesson(source, "walk")], name, progress=pytest.fail)


def test_nothing_is_kept_if_there_was_no_time_to_learn(taught, source):
    with pytest.raises(ModelError, match="only 0 of 600 steps"):
        rigmate.finetune([Lesson(source, "walk")], "hasty", minutes=1e-6)
    assert "hasty" not in store.installed()
