"""The hand network's labels and trainer."""

import pytest

from rigmate.anatomy.fingers import Shape
from rigmate.models import features
from rigmate.models.hands.network import HandNetwork, list_tokens
from rigmate.training.hands.keyed_fingers import read_keyed_clips
from rigmate.training.hands.labels import SHAPES, Labels
from rigmate.training.hands.samples import ARMS, UNKNOWN, sample_keyed, sample_motion
from rigmate.training.hands.trainer import train_hands


def test_every_phrase_and_ending_has_the_words_of_its_own_label():
    labels = Labels()
    for number, label in enumerate(labels.labels):
        assert not [text for text in (*label.phrases, *label.endings) if labels.find("walk", text) != number]
    assert not [text for text in labels.scenery if labels.find("walk", text)]


def test_a_short_training_learns_the_labels_and_survives_its_file(actor, tmp_path):
    wave, idle = (
        sample_motion(name, actor.body, features.decode(actor.body, clip), features.FPS, ARMS, side)
        for name, clip, side in (("wave", actor.wave(), -1), ("punch", actor.idle(), 0))
    )
    train_hands([wave, idle], steps=80).save(tmp_path / "hands")
    network = HandNetwork.load(tmp_path / "hands")
    for samples, roles, wanted in ((wave, [-1, 1], ["relaxed", "open"]), (idle, [0, 0], ["fist", "fist"])):
        by_arm = samples.features.reshape(2, -1, samples.features.shape[1])
        chances = network.predict(list_tokens("", samples.action), by_arm, roles)
        assert [SHAPES[at] for at in chances[:, by_arm.shape[1] // 2].argmax(axis=1)] == wanted


@pytest.mark.parametrize("held_out", [False, True])
def test_held_out_fingers_are_kept_apart(shared, held_out):
    assert bool(list(read_keyed_clips(shared / "corpus" / "gdquest_mannequin", held_out))) == held_out


def test_the_fist_that_an_artist_leaves_in_most_clips_is_no_label(shared):
    clips = max(read_keyed_clips(shared / "corpus" / "mesh2motion", held_out=False), key=len)
    keyed = {each.action: set(each.keyed) for each in sample_keyed(clips)}
    assert keyed["bow"] == {UNKNOWN, SHAPES.index(Shape.OPEN)}
    assert "backflip" not in keyed
