"""Clips as they are stored, and the vocabulary that finds them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.arrays import unit
from rigmate.models.features import CONTACT, PATH, decode_tips
from rigmate.models.library.clip import PATH_STEP, Clip, PackedMotion
from rigmate.models.library.clip_file import LABELS, ClipFile, NewerFormatError
from rigmate.models.library.vocabulary import Vocabulary
from rigmate.models.tensor_file import read_tensors, write_tensors

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)
NAMES = st.sampled_from(["person", "dog", "beetle", "eel", "lamp"])
TEXTS = st.sampled_from(["", "walk", 'Héro\\"走る"\n🙂'])


@seeded
@given(name=NAMES, frames=st.integers(2, 40), stride=st.integers(1, 2), seed=st.integers(0, 99))
def test_a_packed_clip_comes_back(actors, name, frames, stride, seed):
    body, clip = actors[name].body, actors[name].sway(frames, seed)
    back = PackedMotion.of(body, clip, stride).unpack(body)
    np.testing.assert_allclose(decode_tips(body, back), decode_tips(body, clip), atol=0.01 * stride**2)
    np.testing.assert_allclose(back[:, 0, PATH], clip[:, 0, PATH], atol=PATH_STEP * stride)
    np.testing.assert_array_equal(back[::stride, body.soles, CONTACT], clip[::stride, body.soles, CONTACT])


def test_a_packed_clip_is_small_and_may_be_one_frame(actor):
    assert len(PackedMotion.of(actor.body, actor.sway(100)).data) < 100 * 3 * len(actor.body)
    assert len(PackedMotion.of(actor.body, actor.sway(2)[:1], 2).unpack(actor.body)) == 1


def test_a_wild_value_does_not_spoil_the_frames_after_it(actor):
    clip = actor.idle(4)
    clip[:2, 0, PATH[0]] = 1e6, -1e6
    assert not PackedMotion.of(actor.body, clip).unpack(actor.body)[2:, 0, PATH].any()


@settings(seeded, max_examples=10)
@given(rows=st.lists(st.tuples(NAMES, TEXTS, st.booleans(), st.floats(0, 1)), max_size=4), note=TEXTS)
def test_a_file_gives_its_clips_back(actors, tmp_path_factory, rows, note):
    path, clips = tmp_path_factory.getbasetemp() / "clips.safetensors", []
    for seed, (name, text, flag, weight) in enumerate(rows):
        body = actors[name].body
        motion = PackedMotion.of(body, actors[name].sway(5 + seed, seed), 1 + flag)
        clips.append(Clip(body, motion, name, text, captured=flag, is_free=not flag, weight=weight))
    ClipFile(clips, {"note": note}, {"more": torch.arange(3)}).write(path)
    file = ClipFile.read(path)
    assert file.notes == {"note": note} and {name: each.tolist() for name, each in file.arrays.items()} == {
        "more": [0, 1, 2]
    }
    assert len({clip.body for clip in file.clips}) == len({clip.body for clip in clips})
    for back, clip in zip(file.clips, clips, strict=True):
        assert all(getattr(back, field) == getattr(clip, field) for field in ("motion", *LABELS))
        assert (back.body.plan, back.body.chains) == (clip.body.plan, clip.body.chains)
        np.testing.assert_allclose(back.features, clip.features, atol=0.01)


def test_a_file_of_another_version_is_refused(tmp_path):
    ClipFile([], {}, {}).write(path := tmp_path / "clips.safetensors")
    write_tensors(path, read_tensors(path).tensors, {"format_version": "99"})
    with pytest.raises(NewerFormatError):
        ClipFile.read(path)


def test_only_a_clip_that_was_cut_can_be_too_short(actor):
    clip = Clip(actor.body, PackedMotion.of(actor.body, actor.idle(30)), "idle")
    assert clip.fills(33) and not clip.fills(40) and replace(clip, beyond_ends="hold").fills(400)


def test_a_vocabulary_goes_by_the_action_and_not_by_the_subject():
    rng = np.random.default_rng(0)
    actions, subjects = unit(rng.normal(size=(6, 48))), 2 * unit(rng.normal(size=(3, 48)))

    def word(action, count):
        return unit(action + rng.normal(size=(count, 3)) @ subjects + rng.normal(0, 0.02, (count, 48)))

    vocabulary = Vocabulary.fit([word(each, 12 + number) for number, each in enumerate(actions[:5])], [1] * 5)
    likenesses = np.array([vocabulary.likeness(unit(each + subjects[0])) for each in actions])
    assert likenesses[:5].argmax(axis=1).tolist() == [0, 1, 2, 3, 4]
    assert likenesses[5].max() < likenesses.diagonal().min() and likenesses.max() <= 1


@pytest.mark.parametrize("counts", [[1], [5], [1, 1]])
def test_a_tiny_vocabulary_gives_a_likeness_for_each_action(counts):
    groups = [unit(np.random.default_rng(seed).normal(size=(count, 16))) for seed, count in enumerate(counts)]
    likeness = Vocabulary.fit(groups, [1] * len(counts)).likeness(groups[-1][0])
    assert np.isfinite(likeness).all() and likeness.argmax() == len(counts) - 1
