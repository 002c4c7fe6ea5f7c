from rigmate.models.builtin.model import read_library
from rigmate.models.store import BUILT_IN, find_model
from rigmate.training.clip_notes import find_note, read_notes
from rigmate.training.data.catalogue import Catalogue


def test_notes_are_for_actions_that_exist():
    assert set(read_notes()) <= set(Catalogue().actions)


def test_the_built_in_library_has_the_present_notes():
    entries = read_library(find_model(BUILT_IN)).entries
    kept = {note for entry in entries if (note := find_note(entry.clip))}
    followed = {
        note
        for each in entries
        if (note := find_note(each.clip)) and (each.flaw, each.words) == (note.flaw, note.words)
    }
    assert kept and followed == kept


def test_further_wordings_are_for_actions_of_the_built_in_library():
    assert set(Catalogue().more_wordings) <= set(read_library(find_model(BUILT_IN)).numbers)
