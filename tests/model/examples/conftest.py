import numpy as np
import pytest

from rigmate.models.builtin.text_adapter import CODE_SIZE
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.library.library import Library
from rigmate.models.library.traits import Traits
from rigmate.models.library.vocabulary import Vocabulary
from rigmate.training.library import make_entry


@pytest.fixture(scope="session")
def library(actor):
    """One made-up clip of a person for each of a few actions."""
    clips = {
        Traits("idle", start="standing", end="standing"): actor.idle(),
        Traits("walk", travel="forward"): actor.walk(),
        Traits("sit idle", start="seated", end="seated"): actor.sit(1 + 0.02 * np.sin(np.arange(44) / 7)),
        Traits("sit down", kind="event", start="standing", end="seated"): actor.sit_down(),
        Traits("stand up", kind="event", start="low", end="standing"): actor.sit_down()[::-1],
        Traits("jump", kind="event", stays=True, signal="airborne"): actor.jump(),
        Traits("turn", kind="event", stays=True, signal="turning"): actor.turn(),
        Traits("wave", kind="event", signal="waving", bones="arms"): actor.wave(),
        Traits("nod", kind="event", signal="nodding", bones="head"): actor.nod(),
    }
    entries = []
    for action, clip in clips.items():
        motion, ends = PackedMotion.of(actor.body, clip), "loop" if action.kind == "cycle" else "hold"
        entries.append(make_entry(Clip(actor.body, motion, action.name, "made up", beyond_ends=ends), action))
    vocabulary = Vocabulary.fit(np.eye(len(clips))[:, None], [1] * len(clips))
    return Library(list(clips), np.eye(len(clips), CODE_SIZE), vocabulary, entries)


@pytest.fixture(scope="session")
def actions(library):
    return {action.name: action for action in library.actions}
