from pathlib import Path

import pytest

from rigmate.core.errors import FileError
from rigmate_server.batch.journal import Journal
from rigmate_server.batch.listing import Row
from rigmate_server.batch.shots import ShotReader
from rigmate_server.schemas import Settings


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    Path("wolf.glb").write_text("a rig")


def start(project="."):
    folder = Path(project, "out")
    shot = ShotReader(Path(project), folder, Settings()).read(Row("Line 2", {"rig": "wolf.glb"}))
    return Journal(folder, "built-in"), shot


def test_it_resumes_from_any_working_folder():
    journal, shot = start("out/..")
    with journal.writing(shot, seed=0):
        shot.output.write_text("a clip")
    journal, shot = start()
    assert journal.is_done(shot)


def test_a_rig_that_changes_during_the_run_is_not_done():
    journal, shot = start()
    assert not journal.is_done(shot)
    shot.rig.write_text("a better rig")
    with journal.writing(shot, seed=0):
        shot.output.write_text("a clip of the old rig")
    assert not start()[0].is_done(shot)


def test_a_failed_save_does_not_claim_the_file():
    journal, shot = start()
    with pytest.raises(FileError), journal.writing(shot, seed=0):
        raise FileError("The disk is full.")
    shot.output.write_text("the animator's own")
    assert not start()[0].may_replace(shot)
