import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.errors import InputError
from rigmate_server.cli.batch.clip_spec import COLUMNS, ClipSpecReader
from rigmate_server.cli.batch.manifest import read_rows
from rigmate_server.schemas.generate import Settings

PROMPT = "walks, à la française"


def read_specs(folder, content, name="list.csv", encoding=None):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    reader = ClipSpecReader(Path("project"), Path("out"), Settings(prompt="idles"))
    return [reader.read(row) for row in read_rows(folder / name, encoding)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'rig,prompt,seconds,seed,in_place\nrigs/a.glb,"{PROMPT}",1.5,7,yes'),
        ("a.csv", f"Rig;Prompt;Seconds;Seed;In place\r\nrigs\\a.glb;{PROMPT};1,5;7,00;VRAI\r\n;;;;"),
        ("a.csv", f"sep=;\nShots, day 2;;\n\nrig;prompt;seconds;seed;in-place;\nrigs/a.glb; {PROMPT} ;1.5;7;x;"),
        ("a.txt", f"seed\trig\tprompt\tseconds\tin_place\r7\trigs/a.glb\t{PROMPT}\t1.5\tTRUE\r".encode("utf-16")),
        ("a.csv", '\ufeffrig,prompt,seconds,seed,in_place\nrigs/a.glb,"walks,\nà la française","1,5",7.0,1'),
        ("a.json", json.dumps([{"rig": "rigs/a.glb", "prompt": PROMPT, "seconds": 1.5, "seed": 7, "in_place": True}])),
    ],
)
def test_lists_as_they_are_really_saved(tmp_path, name, content):
    [spec] = read_specs(tmp_path, content, name)
    assert (spec.rig, spec.output) == (Path("project/rigs/a.glb"), Path("out/a-walks-à-la-française.glb"))
    assert spec.settings == Settings(prompt=PROMPT, seconds=1.5, seed=7, in_place=True)


@pytest.mark.parametrize(("row", "encoding"), [("a.bvh;turns 90°", "cp1252"), ("кот.bvh;идёт", "cp1251")])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_code_page_is_named_and_never_guessed(tmp_path, row, encoding, newline):
    text = newline.join(["Shots", "rig;prompt", row])
    with pytest.raises(InputError, match=r"line 3 is not UTF-8 text\. Save the file as UTF-8.*--encoding"):
        read_specs(tmp_path, text.encode(encoding))
    for saved_as in (encoding, "utf-8-sig", "utf-16"):  # a mark goes before the option
        [spec] = read_specs(tmp_path, text.encode(saved_as), encoding=encoding)
        assert [spec.rig.name, spec.settings.prompt] == row.split(";")


@pytest.mark.parametrize("encoding", ["klingon", "hex", "undefined", "", "\0"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="no encoding named"):
        read_specs(tmp_path, "rig\na.glb", encoding=encoding)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe"]), st.binary(max_size=12))
def test_any_bytes_are_read_or_refused_with_a_cause(tmp_path_factory, mark, content):
    try:
        assert read_specs(tmp_path_factory.getbasetemp(), mark + b"rig\n" + content)
    except InputError as error:
        assert "malformed" not in str(error)


def test_a_facing_may_be_written_as_other_numbers_are(tmp_path):
    specs = read_specs(tmp_path, "rig;facing\na.glb;22,5\na.glb;\N{MINUS SIGN}90\na.glb;\N{MINUS SIGN}z")
    assert [spec.corrections.degrees for spec in specs] == [22.5, -90, 180]


def test_names_stay_in_the_folder(tmp_path):
    specs = read_specs(tmp_path, f"rig,prompt\na.gltf,\nb/A.glb,\na.bvh.xz,../../up\na.fbx,{'走' * 900}")
    assert [spec.output.name for spec in specs[:3]] == ["a-idles.glb", "A-idles.glb", "a-up.bvh"]
    assert all(spec.output.parent == Path("out") and len(spec.output.name.encode()) < 255 for spec in specs)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("file,prompt\na.glb,runs", "no column 'rig'"),
        ("rig,prompt\n", "lists no rig"),
        ("rig,seed,Seed\na.glb,1,2", "two columns named 'seed'"),
        ("rig,prompt\na.glb,runs, then jumps", "more cells than the header"),
        ('rig,prompt\na.glb,"runs\nb.glb,jumps\n', "quote on line 2"),
        ("rig,seed\na.glb,1.000", "plain digits"),
        ("rig,seed\na.glb,1.2E+09", "plain digits"),
        ("rig,seconds\na.glb,121", "'seconds' must be at most 120"),
        ("rig,output\na.glb,/", "names no file"),
        ("rig,output\na.glb,.", "names no file"),
        ("rig,loop\na.glb,maybe", "yes or no"),
        ("rig,output\na.glb,x.glb\nb.glb,X.glb", "Line 2 already writes"),
        pytest.param("x" * 200_000, "line 1 is not CSV", id="no-table"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_fault_is_named(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read_specs(tmp_path, content)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(COLUMNS), st.text(max_size=6) | st.sampled_from(["/", ".", "..", "nan", "1"])))
def test_any_row_is_read_or_refused(tmp_path_factory, cells):
    cells = {"rig": "a.glb"} | cells
    csv.writer(text := io.StringIO()).writerows([cells, cells.values()])
    with suppress(InputError):
        assert len(read_specs(tmp_path_factory.getbasetemp(), text.getvalue())) == 1
