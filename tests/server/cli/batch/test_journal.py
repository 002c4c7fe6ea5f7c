"""Which clips a batch keeps. The model is left out: a clip is a line of text, made of its row and its seed."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from rigmate.core.errors import FileError
from rigmate.formats import read_rig
from rigmate_server.cli.batch.clip_spec import ClipSpecReader
from rigmate_server.cli.batch.journal import JOURNAL_FILE, Journal
from rigmate_server.cli.batch.manifest import read_rows
from rigmate_server.cli.batch.planning import make_request, plan_rows
from rigmate_server.cli.batch.records import hash_rig
from rigmate_server.schemas.generate import Settings

FORMAT_1 = Path(__file__).with_name("fixtures") / "batch_format_1"  # as commit 3137cdc left it
OUT = Path("animated")
NEW_SEEDS = itertools.count(1000)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OUT.mkdir()
    shutil.copy(FORMAT_1 / "hero.bvh", ".")


def plan(*rows, manifest="shots.csv", project=Path()):
    if rows:
        (project / manifest).write_text("\n".join(["rig,prompt,seconds,seed,output", *rows]))
    journal, reader = Journal(project / OUT, project / manifest), ClipSpecReader(project, project / OUT, Settings())
    specs = map(reader.read, read_rows(project / manifest))
    asked = [
        (spec, make_request(spec, hash_rig(read_rig(spec.rig), spec.suffix), "built-in", journal)) for spec in specs
    ]
    return plan_rows(asked, journal), journal


def run(*rows, **options):
    """The names and seeds of the clips that it makes."""
    (plans, journal), made = plan(*rows, **options), {}
    for each in (each for each in plans if not each.is_done):
        assert not each.fault and (not each.output.exists() or (each.entry and journal.is_untouched(each.output)))
        seed = made[each.output.name] = next(NEW_SEEDS) if each.seed is None else each.seed
        journal.write(each.output, f"{each.request} {seed}".encode(), each.request, seed)
    return made


def change_rig():
    """Its size and its time stay."""
    rig, before = Path("hero.bvh"), Path("hero.bvh").stat()
    rig.write_bytes(rig.read_bytes().replace(b"0 1 0", b"0 2 0"))
    os.utime(rig, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_touching_and_moving_things_costs_no_clip():
    assert list(run("hero.bvh,runs", "hero.bvh,runs")) == ["hero-runs.bvh", "hero-runs.2.bvh"]
    os.utime("hero.bvh", (0, 0))
    assert not run()
    assert not run(project=OUT / "..")
    copy = Path(shutil.copytree(".", "../" + Path.cwd().name + " copy", copy_function=shutil.copy))
    (copy / "rigs").mkdir()
    (copy / "hero.bvh").rename(copy / "rigs" / "hero.bvh")
    assert not run("rigs/hero.bvh,runs", "rigs/hero.bvh,runs", project=copy)
    assert len(run("rigs/hero.bvh,runs,1", "rigs/hero.bvh,runs,1", project=copy)) == 2
    assert len(list((copy / OUT).glob("*.bvh"))) == 2


def test_deleting_an_earlier_row_replaces_nothing_now_or_later():
    run("hero.bvh,runs,1", "hero.bvh,runs,2")
    assert not run("hero.bvh,runs,2")
    assert list(run("hero.bvh,runs,3", "hero.bvh,runs,2")) == ["hero-runs.3.bvh"]
    assert not run("hero.bvh,runs,2", "hero.bvh,runs,3", "hero.bvh,runs,1")


@settings(max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_inserting_deleting_and_reordering_rows_changes_no_finished_clip(data):
    shutil.rmtree(OUT)
    OUT.mkdir()
    any_row = st.sampled_from(["hero.bvh,runs,1", "hero.bvh,runs,2", "hero.bvh,runs,1,5", "hero.bvh,Runs!,1"])
    rows, clips = [], {}
    for _ in range(4):  # a row deleted and a like one inserted in one go would be an edit
        if len(rows) > 1 and data.draw(st.booleans()):
            rows = data.draw(st.permutations(rows))[1:]
        else:
            rows = data.draw(st.permutations(rows + data.draw(st.lists(any_row, min_size=1, max_size=2))))
        run(*rows)
        before, clips = clips, {path: path.read_bytes() for path in OUT.glob("*.bvh")}
        assert before.items() <= clips.items()
        plans = plan()[0]
        assert all(each.is_done for each in plans) and len({each.output for each in plans}) == len(rows)


def test_a_clip_keeps_its_name_and_seed_whenever_it_is_made_again():
    first = run("hero.bvh,runs,1", "hero.bvh,runs,2", "hero.bvh,jumps,1,,jump")
    change_rig()
    assert run("hero.bvh,jumps,1,,jump", "hero.bvh,runs,2", "hero.bvh,runs,1") == first
    (OUT / "hero-runs.bvh").unlink()
    assert run("hero.bvh,leaps,1,,jump", "hero.bvh,runs,3", "hero.bvh,runs,1") == first
    assert run("hero.bvh,leaps,1,,leap") == {"leap.bvh": first["jump.bvh"]}


def test_a_seed_may_be_stated_changed_and_taken_out_again():
    [seed] = run("hero.bvh,runs").values()
    assert not run(f"hero.bvh,runs,,{seed}")
    assert not run("hero.bvh,runs")
    assert run("hero.bvh,runs,,5") == {"hero-runs.bvh": 5}
    assert [record.seed for record in plan()[1].entries["hero-runs.bvh"].earlier] == [seed]


def test_another_list_or_rig_of_the_same_name_takes_no_clip_over():
    run("hero.bvh,runs,1", "hero.bvh,jumps,1,,jump")
    assert list(run("hero.bvh,runs,2", manifest="other.csv")) == ["hero-runs.2.bvh"]
    assert plan("hero.bvh,dies,1,,jump", manifest="third.csv")[0][0].entry is None
    Path("old").mkdir()
    shutil.copy("hero.bvh", "old")
    change_rig()
    made = run("hero.bvh,runs,1", "old/hero.bvh,runs,1")
    assert list(made) == ["hero-runs.3.bvh"]


def test_a_named_output_does_not_take_another_rows_clip():
    run("hero.bvh,runs")
    named, other = plan("hero.bvh,dies,,,hero-runs.bvh", "hero.bvh,runs")[0]
    assert "Line 3 already writes" in named.fault and other.is_done


@pytest.mark.parametrize("name", ["skin.png", "hero.bin"])
def test_a_rigs_other_files_are_part_of_it(name):
    Image.new("RGB", (1, 1)).save("skin.png")
    Path("hero.bin").write_bytes(bytes(4))
    nodes = {"nodes": [{"children": [1]}, {"translation": [0, 1, 0]}], "skins": [{"joints": [0, 1]}]}
    files = {"images": [{"uri": "skin.png"}], "buffers": [{"uri": "hero.bin", "byteLength": 4}]}
    Path("hero.gltf").write_text(json.dumps({"asset": {"version": "2.0"}, **nodes, **files}))
    first = run("hero.gltf,runs", "hero.gltf,jumps,,,bare.bvh")
    os.utime(name, (0, 0))
    assert not run()
    Path(name).write_bytes(Path(name).read_bytes()[:-1] + b"\1")
    if name == "skin.png":
        del first["bare.bvh"]  # it holds no texture
    assert run() == first


def test_a_rig_that_changes_during_the_run_is_not_done():
    [each], journal = plan("hero.bvh,runs")
    change_rig()
    journal.write(each.output, b"a clip of the old rig", each.request, 0)
    assert not plan()[0][0].is_done


def test_a_failed_save_does_not_claim_the_file():
    [each], journal = plan("hero.bvh,runs")
    each.output.mkdir()
    with pytest.raises(FileError):
        journal.write(each.output, b"a clip", each.request, 0)
    assert not plan()[1].entries


def test_a_run_killed_while_it_saves_goes_on_but_spares_a_later_file():
    first = run("hero.bvh,runs")
    (OUT / JOURNAL_FILE).write_text(
        (OUT / JOURNAL_FILE).read_text().replace('"is_finished": true', '"is_finished": false')
    )
    killed = (OUT / JOURNAL_FILE).read_text()
    assert run() == first
    (OUT / JOURNAL_FILE).write_text(killed)
    (OUT / "hero-runs.bvh").write_text("the animator's own")
    assert not plan()[1].is_untouched(OUT / "hero-runs.bvh")


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 3}', '{"format_version": 1, "outputs": {"a": 1}}'])
def test_a_damaged_or_later_journal_is_left_alone(content):
    (OUT / JOURNAL_FILE).write_text(content)
    with pytest.raises(FileError, match="damaged, or from a later"):
        plan("hero.bvh,runs")
    assert (OUT / JOURNAL_FILE).read_text() == content


@pytest.fixture
def old_outputs():
    """With the line ends and the times that the files had, neither of which git keeps."""
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    outputs = json.loads((OUT / JOURNAL_FILE).read_text())["outputs"]
    for key, entry in outputs.items():
        for path, (_, time) in ((OUT / key, entry["written"]), (Path("hero.bvh"), entry["asked"]["rig_stamp"])):
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n"))
            os.utime(path, ns=(time, time))
            time = path.stat().st_mtime_ns  # as exact as this disk is
            (entry["written"] if path.parent != Path() else entry["asked"]["rig_stamp"])[1] = time
    (OUT / JOURNAL_FILE).write_text(json.dumps({"format_version": 1, "outputs": outputs}))
    return outputs


@pytest.mark.parametrize("is_touched", [False, True])
def test_a_journal_of_format_1_keeps_its_clips_and_seeds(light_command, old_outputs, tmp_path, is_touched):
    if is_touched:
        os.utime("hero.bvh", (0, 0))
    for is_first in (True, False):
        done = light_command("batch", tmp_path / "shots.csv")
        assert done.stdout == "Written: 0. Done before: 3. Failed: 0.\n"
        assert ("another date" in done.stderr) == (is_touched and is_first)
    assert json.loads((OUT / JOURNAL_FILE).read_text())["format_version"] == 2
    change_rig()
    assert run() == {Path(key).name: entry["seed"] for key, entry in old_outputs.items()}


def test_format_1_survives_a_deleted_row_a_changed_rig_and_an_edited_clip(old_outputs):
    (OUT / "mine" / "bow.bvh").write_text("edited")
    Path("hero.bvh").write_bytes(Path("hero.bvh").read_bytes() + b"\n")
    assert run("hero.bvh,sways,0.2") == {"hero-sways.2.bvh": old_outputs["hero-sways.2.bvh"]["seed"]}
    journal = plan()[1]
    assert journal.entries.keys() == old_outputs.keys()
    assert not journal.is_untouched(OUT / "mine" / "bow.bvh")
