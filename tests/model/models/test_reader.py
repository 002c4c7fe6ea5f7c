"""The shipped reader, on model-written sentences that were written before its grammar."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rigmate.core.errors import ModelError
from rigmate.models.language.reader import WEIGHTS, Reader
from rigmate.models.language.reading import Reading
from rigmate.models.language.words import parse_number, split_words
from rigmate.models.tensor_file import read_tensors, write_tensors
from rigmate.models.text_encoder import load_encoder


def case(text, actions=None, **fields):
    """The actions are the whole text unless given. " + " parts two in turn, and " & " two at once."""
    parts = (text,) if actions is None else tuple(filter(None, actions.replace(" & ", " + ").split(" + ")))
    return text, Reading(parts, " & " in (actions or ""), **fields)


DEVELOPMENT = [
    case("an old man walks sadly"),
    case("sits on a chair"),
    case("idle"),
    case("walk_fwd", "walk fwd", direction=0),
    case("Turn90L", "Turn", turn=90, turn_side=1),
    case("Strafe Left", "Strafe", direction=90),
    case("waves with the left hand", "waves with the hand", side=1),
    case("The goalkeeper punts the ball with her right foot.", "The goalkeeper punts the ball with her foot", side=-1),
    case("glances over his left shoulder", "glances over his shoulder", side=1),
    case("turns the head left", "turns the head", side=1),
    case("a dog barks three times", "a dog barks", count=3),
    case("two punches", "punches", count=2),
    case("hop 4x", "hop", count=4),
    case("nods a couple of times", "nods", count=2),
    case("the boxer backpedals", direction=180),
    case("a crab scuttles sideways to the right", "a crab scuttles sideways", direction=-90),
    case("shuffles sideways"),
    case("jogs diagonally forward and to the left", "jogs diagonally forward", direction=45),
    case("walks to the left", "walks", turn_side=1),
    case("the horse veers right at a gallop", "the horse veers at a gallop", turn_side=-1),
    case("rotate 135 degrees clockwise", "rotate clockwise", turn=135, turn_side=-1),
    case("she turns around", turn=180),
    case("a shark swims in a circle", turn=360),
    case("make a quarter turn to the right", "make a quarter turn", turn=90, turn_side=-1),
    case("marches in a straight line", turn=0),
    case("gets up nice and slow", pace=-1),
    case("a quick bow", pace=1),
    case("leans slightly to the right", "leans slightly", side=-1, amount=-1),
    case("flails his arms wildly", amount=1),
    case("runs at 18 km/h", "runs", speed=5),
    case("walk 1.5 m/s", "walk", speed=1.5),
    case("walks and waves", "walks + waves"),
    case("sits down and claps", "sits down + claps"),
    case("walks, waving", "walks & waving"),
    case("claps while seated", "claps & seated"),
    case("A pirate whistles as he swabs the deck", "A pirate whistles & he swabs the deck"),
    case("paces back and forth"),
    case("doesn't jump", "", excluded="jump"),
    case("walks without swinging the arms", "walks", excluded="swinging the arms"),
    case("stroll, no running", "stroll", excluded="running"),
    case("looks around"),
    case("sits down right away"),
    case("the cat lies on its back"),
    case("falls backward"),
    case("the wolf throws its head back and howls", "the wolf throws its head back + howls"),
    case("turns a screwdriver"),
    case("gives a high five"),
    case("balances on one leg"),
    case("can't stop laughing"),
    case("stands without moving"),
    case("a big troll picks up a small stone"),
    case("dances for 5 seconds", "dances"),
    case("a child who was left behind cries"),
    case("Attack_02", "Attack"),
    case("kicks twice with the left leg while hopping", "kicks with the leg & hopping", side=1, count=2),
    case("the eagle banks left, flapping its wings", "the eagle banks & flapping its wings", turn_side=1),
    case("Exhausted after the long battle, the knight slowly sinks to his knees", pace=-1),
    case("take three steps back", "take steps back", count=3, direction=180),
    case("a tall and thin butler carries a tray of tea and biscuits"),
    case(
        "quickly dodges right and throws a left hook", "quickly dodges + throws a hook", pace=1, direction=-90, side=1
    ),
]

# Scored once, after the last training run. Do not tune the grammar on these.
HELD_OUT = [
    case("a tired nurse rubs her eyes"),
    case("crawls on all fours"),
    case("Run_Bwd", "Run Bwd", direction=180),
    case("TurnRight180", "Turn", turn=180, turn_side=-1),
    case("dodge_l", "dodge", direction=90),
    case("raise your right arm", "raise your arm", side=-1),
    case("the puppy offers its left paw", "the puppy offers its paw", side=1),
    case("A tourist points to the right.", "A tourist points", side=-1),
    case("peeks left", "peeks", side=1),
    case("tilts her head to the right", "tilts her head", side=-1),
    case("knocks on the door 3 times", "knocks on the door", count=3),
    case("does five push-ups", "does push-ups", count=5),
    case("double jump", "jump", count=2),
    case("the rooster crows once", "the rooster crows", count=1),
    case("the frightened deer backs away slowly", direction=180, pace=-1),
    case("sidestep to the left twice", "sidestep", direction=90, count=2),
    case("a robot walks in reverse", direction=180),
    case("steps diagonally back to the right", "steps diagonally back", direction=-135),
    case("leaps forward", direction=0),
    case("the fish curves to the left", "the fish curves", turn_side=1),
    case("pivot 45° right", "pivot", turn=45, turn_side=-1),
    case("the cadet does an about-face", turn=180),
    case("a ballerina spins anticlockwise", turn=360, turn_side=1),
    case("runs and makes a U-turn", "runs + makes a U-turn", turn=180),
    case("turn left by ninety degrees", "turn", turn=90, turn_side=1),
    case("the thief hurriedly climbs the ladder", pace=1),
    case("an elephant sways gently", amount=-1),
    case("takes a deep bow", amount=1),
    case("a frog jumps really high", amount=1),
    case("a cheetah sprints at 50 mph", "a cheetah sprints", speed=22.35),
    case("jogging at 3 metres per second", "jogging", speed=3),
    case("yawns and stretches", "yawns + stretches"),
    case("a farmer kneels and pulls out a weed", "a farmer kneels + pulls out a weed"),
    case("reads a book while lying down", "reads a book & lying down"),
    case("whilst jogging, she checks her watch", "jogging & she checks her watch"),
    case(
        "The sailor staggers along the pier, clutching a bottle",
        "The sailor staggers along the pier & clutching a bottle",
    ),
    case("bounces up and down"),
    case("never sits down", "", excluded="sits down"),
    case("the guard patrols but does not look back", "the guard patrols", excluded="look back"),
    case("runs forward without turning left", "runs forward", direction=0, excluded="turning left"),
    case("don't wave, just nod", "nod", excluded="wave"),
    case("walks around the room"),
    case("stands upright"),
    case("start dancing right now"),
    case("does a backflip"),
    case("leans back in the armchair"),
    case("lifts the crate with both hands"),
    case("shakes the head no"),
    case("turns the pages of a newspaper"),
    case("signals that everything is all right"),
    case("a little girl wades through deep water"),
    case("a 70 year old woman knits"),
    case("walks 10 meters", "walks"),
    case("looks left and right"),
    case("a bear stands on two legs and roars", "a bear stands on two legs + roars"),
    case("In the pale light of dawn, a lone samurai draws his sword with great care"),
    case(
        "salutes with his right hand while marching forward",
        "salutes with his hand & marching forward",
        side=-1,
        direction=0,
    ),
    case(
        "the zombie lurches forward and turns slightly left",
        "the zombie lurches forward + turns slightly",
        direction=0,
        turn_side=1,
        amount=-1,
    ),
    case("stomp the left foot four times, fast", "stomp the foot, fast", side=1, count=4, pace=1),
    case("jumps to the right for two seconds", "jumps", direction=-90),
]


@pytest.fixture(scope="module")
def read():
    reader, encoder = Reader.load(), load_encoder("sentence-transformers/all-mpnet-base-v2")
    return lambda text: reader.read(text, encoder.word_vectors)


def find_misread(read, cases):
    readings = [(text, read(text), expected) for text, expected in cases]
    return {
        text: found
        for text, found, expected in readings
        if replace(found, speed=found.speed and round(found.speed, 2)) != expected
    }


def test_the_development_sentences_are_read_exactly(read):
    assert not find_misread(read, DEVELOPMENT)


def test_most_held_out_sentences_are_read_exactly(read):
    assert len(misread := find_misread(read, HELD_OUT)) <= 3, misread


@pytest.mark.parametrize("text", ["", " \n", "...", "🙂", "向左走", "идёт налево", "बाएँ मुड़ो"])
def test_what_is_not_english_is_kept_and_sets_no_field(read, text):
    assert read(text) == Reading((text,) if text.strip(" \n.") else ())


WORDS = sorted({word for text, _ in DEVELOPMENT for word in text.split()})


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.text(max_size=2000) | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join))
@example("a," * 1000)
@example(f"turns {'9' * 1900} degrees")
@example("jumps ² times at ٣ mph")
@example("jumps 0 times")
@example("\ud800")
def test_any_text_is_read(read, text):
    reading = read(text)
    assert len(reading.actions) <= 2 and all(reading.actions)
    assert len(reading.actions) == 2 or not reading.is_simultaneous
    assert reading.count in (None, *range(1, 101))
    assert all(value is None or 0 <= value < 10_000 for value in (reading.turn, reading.speed))


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,5", 1.5), (".5", 0.5), ("forty-five", 45), ("one eighty", 180), ("a hundred and twenty", 120), ("cat", None)],
)
def test_numbers_are_parsed(text, value):
    assert parse_number([word.key for word in split_words(text)]) == value


def test_weights_of_another_format_are_refused(tmp_path):
    write_tensors(tmp_path / "reader.safetensors", read_tensors(WEIGHTS).tensors, {"format": "0"})
    with pytest.raises(ModelError, match="format"):
        Reader.load(tmp_path / "reader.safetensors")
