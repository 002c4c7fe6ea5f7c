"""The example that is laid out for a take, and the check of a take against it. No network has a part in these."""

from dataclasses import replace

import numpy as np
import pytest

from rigmate.examples.arrangement import arrange
from rigmate.examples.misses import find_miss
from rigmate.models import features
from rigmate.models.language.reading import Reading
from rigmate.models.library.editing import gesture_bones
from rigmate.models.library.measures import Measures
from rigmate.models.library.postures import Posture, find_postures
from rigmate.models.library.request import Match, Request
from rigmate.models.library.signals import find_bouts
from rigmate.models.library.tracks import Tracks
from rigmate.models.sampling.conditioning import TextCondition
from rigmate.models.sampling.known_motion import KnownMotion
from rigmate.models.sampling.windows import PromptSegment


@pytest.fixture
def ask(library):
    def make(*names, gesture=None, excluded=None, **reading):
        gesture, excluded = (name and Match.exactly(library, name) for name in (gesture, excluded))
        matches = tuple(Match.exactly(library, name) for name in names)
        return Request(Reading(names, **reading), matches, (gesture,) if gesture else (), excluded)

    return make


@pytest.fixture
def lay_out(library, actor):
    def make(*requests, frames=90, known=None, body=actor.body):
        """Each request is a step of so many frames."""
        segments = [
            PromptSegment(number * frames, TextCondition(request.actions[0].code, request=request))
            for number, request in enumerate(requests)
        ]
        known = known or KnownMotion.blank(body, frames * len(requests))
        return arrange(library, body, segments, known, 0.3, np.random.default_rng(0))

    return make


def names_in(arranged):
    return [move.choice.action.name for move in arranged.moves]


def test_someone_who_sits_and_waves_stays_seated(lay_out, ask, actor):
    arranged = lay_out(ask("sit down"), ask("wave"), ask("nod"))
    tracks = Tracks(actor.body, arranged.example.features[90:])
    assert names_in(arranged) == ["sit down", "wave", "nod"]
    assert set(find_postures(tracks)) == {Posture.SEATED}
    assert find_bouts(tracks, "waving") and find_bouts(tracks, "nodding")


def test_someone_who_sits_stands_up_to_walk(lay_out, ask, library):
    arranged = lay_out(ask("sit down"), ask("walk"))
    assert names_in(arranged) == ["sit down", "stand up", "walk"]
    assert [each.frame for each in arranged.segments] == [move.start for move in arranged.moves]
    assert [library.actions[each.condition.code.argmax()].name for each in arranged.segments] == names_in(arranged)
    assert {"sit down: made up", "stand up: made up", "walk: made up"} <= set(arranged.sources)


def test_a_seated_key_is_stood_up_from_and_is_left_as_it_is(lay_out, ask, actor):
    is_keyed = np.arange(120) < 5
    seated = features.decode(actor.body, actor.sit([1] * 120))
    known = KnownMotion(seated, np.tile(is_keyed[:, None], len(actor.body)), is_keyed)
    arranged = lay_out(ask("jump"), known=known)
    assert names_in(arranged) == ["stand up", "jump"] and not arranged.example.mask[:5].any()


@pytest.mark.parametrize(("keys", "spans"), [([0, 22, 44, 66, 89], []), ([0, 35, 89], [(36, 89)])])
def test_an_event_goes_in_the_longest_gap_between_keys_if_that_has_room(lay_out, ask, actor, keys, spans):
    known = KnownMotion.blank(actor.body, 90)
    known.pose_mask[keys] = known.root_mask[keys] = True
    assert [(move.start, move.stop) for move in lay_out(ask("jump"), known=known).moves] == spans


@pytest.mark.parametrize("keys", [[0], [20], [0, 4, 8, 12], range(13)])
def test_still_keys_far_from_the_origin_are_not_taken_for_travel(library, actor, keys):
    known = KnownMotion.blank(actor.body, 90)
    known.pose_mask[keys] = known.root_mask[keys] = True
    known = known.translate(np.outer(known.root_mask, [0, 0, 20]))

    def around_keys(request):
        segment = PromptSegment(0, TextCondition(library.codes[0], request=request))
        return arrange(library, actor.body, [segment], known, 0.3, np.random.default_rng(0))

    assert [move.choice.action.name for move in around_keys(None).moves] == ["idle"]
    example = around_keys(Request(Reading(), (Match.exactly(library, "wave"),))).example
    assert np.abs(Tracks(actor.body, example.features).rates).max() < 0.1


@pytest.mark.parametrize("side", [1, -1])
def test_an_edit_of_one_arm_waves_with_that_arm(lay_out, ask, actor, side):
    is_kept = np.tile(~gesture_bones(actor.body, "arms", side), (90, 1))
    known = KnownMotion(features.decode(actor.body, actor.idle(90)), is_kept, np.ones(90, bool))
    found = Measures.of(actor.body, lay_out(ask("wave"), known=known).example.features, "waving")
    assert found.count and found.side == side


@pytest.mark.parametrize("side", [1, -1])
def test_a_small_turn_goes_only_the_way_that_is_asked(lay_out, ask, actor, side):
    arranged = lay_out(ask("turn", turn_side=side, turn=5))
    assert arranged.moves[0].choice.measures.turn * side > 0
    assert Measures.of(actor.body, arranged.example.features).turn == pytest.approx(5 * side, abs=1)
    assert find_miss(actor.body, arranged.example.features, arranged.moves[0]) is None


def test_what_is_ruled_out_is_not_chosen(lay_out, ask, library):
    request = ask("idle")
    request.actions[0].likeness[library.numbers["jump"]] = 0.1
    assert names_in(lay_out(request)) == ["jump"]
    assert names_in(lay_out(replace(request, excluded=Match.exactly(library, "jump")))) == ["idle"]


def test_a_gesture_is_laid_over_a_gait(lay_out, ask, actor):
    found = Measures.of(actor.body, lay_out(ask("walk", gesture="wave", side=1)).example.features, "waving")
    assert found.count and found.side == 1 and found.speed > 1


def test_another_body_borrows_only_what_it_can(lay_out, ask, bodies):
    assert names_in(lay_out(ask("nod"), body=bodies["dog"])) == ["nod"]
    assert lay_out(ask("walk"), body=bodies["eel"]).example is None


@pytest.mark.parametrize("frames", [2, 3, 9])
@pytest.mark.parametrize("names", [["walk"], ["jump"], ["turn"], ["wave"], ["sit down", "walk"]])
def test_the_briefest_take_can_be_laid_out(lay_out, ask, names, frames):
    example = lay_out(ask(*names, count=2, turn_side=1), frames=frames).example
    assert example is None or (len(example.features) == frames and np.isfinite(example.features).all())


@pytest.mark.parametrize(
    ("name", "asked", "made", "miss"),
    [
        ("jump", {"count": 3}, {"count": 2}, "happens 2 times, not 3"),
        ("wave", {"side": 1}, {"side": -1}, "is not on the left"),
        ("turn", {"turn_side": -1, "turn": 180}, {"turn_side": -1, "turn": 90}, "not -180°"),
        ("walk", {"turn_side": 1}, {}, "not 90°"),
    ],
)
def test_an_example_meets_its_own_request_and_misses_another(lay_out, ask, actor, name, asked, made, miss):
    own, other = (lay_out(ask(name, **reading), frames=130) for reading in (asked, made))
    assert find_miss(actor.body, own.example.features, own.moves[0]) is None
    assert find_miss(actor.body, other.example.features, own.moves[0]).endswith(miss)


def test_a_take_misses_if_it_lacks_the_action_or_shows_what_was_ruled_out(lay_out, ask, actor):
    jump, still = (lay_out(each, frames=44).moves[0] for each in (ask("jump"), ask("idle", excluded="jump")))
    assert [find_miss(actor.body, actor.idle(44), move) for move in (jump, still)] == ["shows no sign of 'jump'", None]
    assert [find_miss(actor.body, actor.jump(), move) for move in (jump, still)] == [None, "still shows 'jump'"]
    assert find_miss(actor.body, actor.idle(44), replace(jump, match=replace(jump.match, is_known=False))) is None


def test_a_posture_that_has_been_reached_is_not_taken_again(lay_out, ask):
    assert names_in(lay_out(ask("sit down", "sit down"))) == ["sit down"]
