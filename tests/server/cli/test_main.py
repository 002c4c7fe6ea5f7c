import json
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image

import rigmate
from rigmate.formats import read_rig
from rigmate.models.builtin.checkpoint import TEXT_ENCODER
from rigmate.models.store import BUILT_IN, find_model
from rigmate.models.text_encoder import fetch_encoder

LIST_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(run):
    return set(re.findall(r"^import time:.*\| +(\S+)$", run.stderr, re.MULTILINE))


def error_line(run):
    [line] = [line for line in run.stderr.splitlines() if line.startswith("Error: ")]
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return line


def test_version(rigmate_command):
    assert rigmate_command("--version").stdout == f"rigmate {rigmate.__version__}\n"


def test_help_imports_nothing_slow(rigmate_command):
    run = rigmate_command("--help", **LIST_IMPORTS)
    assert "serve" in run.stdout and "animate" in run.stdout
    assert imported(run) & {"typer", "torch", "scipy", "fastapi", "transformers", "av"} == {"typer"}


def test_animate_imports_only_what_it_needs(rigmate_command, rig, tmp_path):
    fetch_encoder(TEXT_ENCODER)
    run = rigmate_command("animate", rig, "--prompt", "walks", "-o", tmp_path / "out.bvh", **LIST_IMPORTS)
    assert run.returncode == 0, run.stderr
    unneeded = {"transformers", "httpx", "fastapi", "PIL", "av", "scipy.integrate", "scipy.stats", "torch._dynamo"}
    assert imported(run) & {"torch", *unneeded} == {"torch"}


def test_animate_writes_the_clip_and_the_preview_and_tells_the_seed(rigmate_command, heavy_command, rig, tmp_path):
    output, preview, again = tmp_path / "[bold] walk.bvh", tmp_path / "walk.gif", tmp_path / "again.bvh"
    animate = ("animate", rig, "--prompt", "walks [/forward]", "--seconds", 0.5, "--fps", 24)
    run = rigmate_command(*animate, "-o", output, "--preview", preview)
    assert run.returncode == 0, run.stderr
    assert str(output) in run.stdout
    assert re.search(r"Frames:\s+13\n", output.read_text())
    assert read_rig(output).skeleton.names == read_rig(rig).skeleton.names
    with Image.open(preview) as picture:
        assert picture.n_frames > 1

    [seed] = re.findall(r"seed (\d+)", run.stdout)
    heavy_command(*animate, "--seed", seed, "-o", again)
    assert again.read_text() == output.read_text()


def test_animate_and_batch_name_the_examples(heavy_command, rig, tmp_path):
    run = heavy_command("animate", rig, "--prompt", "walks", "--seconds", 1, "--seed", 0, "-o", tmp_path / "out.bvh")
    examples = re.findall(r"^Drew on (.+)\.$", run.stdout, re.MULTILINE)
    assert examples and examples[0].startswith("walk")

    (shots := tmp_path / "shots.csv").write_text(f"rig,prompt,seconds,seed\n{rig.name},walks,1,0\n", encoding="utf-8")
    run = heavy_command("batch", shots, "-o", tmp_path / "animated")
    assert f"seed 0. Drew on {'; '.join(examples)}." in run.stdout


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--seconds", "500", "--seconds must be at most 120"),
        ("--fps", "nan", "--fps must be a finite number"),
        ("--seed", "-1", "--seed must be at least 0"),
        ("-o", "{folder}/out.fbx", "out.fbx"),
        ("-o", "{folder}/missing/out.bvh", "missing"),
        ("--preview", "{folder}/out.mp4", ".gif"),
        ("--preview", "{folder}/missing/out.gif", "missing"),
    ],
)
def test_arguments_are_checked_before_torch_is_loaded(light_command, rig, tmp_path, option, value, words):
    options = ("-o", tmp_path / "out.bvh", option, value.format(folder=tmp_path))
    run = light_command("animate", rig, "--prompt", "walks", *options)
    assert words in error_line(run)
    assert not run.has_torch
    assert list(tmp_path.iterdir()) == [rig]


@pytest.mark.parametrize("content", [None, "not a rig"])
def test_an_unreadable_rig_is_named(light_command, tmp_path, content):
    rig = tmp_path / "[red]rig.glb"
    if content:
        rig.write_text(content)
    assert rig.name in error_line(light_command("animate", rig, "--prompt", "walks", "-o", tmp_path / "out.glb"))


@pytest.mark.parametrize("option", ["--model", "--device"])
def test_an_unknown_model_or_device_is_named(heavy_command, rig, tmp_path, option):
    run = heavy_command("animate", rig, "--prompt", "walks", "-o", tmp_path / "out.bvh", option, "abacus")
    assert "abacus" in error_line(run)


@pytest.mark.slow
def test_without_the_text_encoder_animate_says_what_to_do(rigmate_command, rig, tmp_path, no_text_encoder):
    run = rigmate_command("animate", rig, "--prompt", "walks", "-o", tmp_path / "out.bvh", **no_text_encoder)
    assert "internet" in error_line(run)
    assert not (tmp_path / "out.bvh").exists()


def test_inspect_lists_and_draws_the_limbs_without_the_model(light_command, rig, tmp_path):
    run = light_command("inspect", rig, "--picture", tmp_path / "rig.png")
    assert run.stdout.startswith("An upright body with 2 legs, 2 arms and a head.\nIt faces +z.")
    assert re.search(r"^left leg +LeftUpLeg, LeftLeg, LeftFoot, LeftToe$", run.stdout, re.MULTILINE)
    assert len(Image.open(tmp_path / "rig.png").getcolors(10**6)) > 10
    assert not run.has_torch


def test_inspect_takes_corrections(light_command, rig):
    run = light_command("inspect", rig, "--json", "--facing", "-z", "--exclude", "Neck", "--hips", "Spine")
    understood = json.loads(run.stdout)
    assert (understood["forward"], understood["hips"]) == ([0, 0, -1], 1)
    assert [joint["role"] for joint in understood["joints"][2:4]] == ["excluded", "excluded"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--hips", "hips"], "Did you mean 'Hips'?"), (["--facing", "+y"], "Y is up"), (["--fingers", "flat"], "'fist'")],
)
def test_a_faulty_correction_stops_animate_early(light_command, rig, tmp_path, options, cause):
    run = light_command("animate", rig, "--prompt", "walks", "-o", tmp_path / "out.glb", *options)
    assert cause in error_line(run)
    assert not run.has_torch


def test_a_batch_goes_on_past_faults_and_resumes(heavy_command, rig):
    manifest, folder = rig.with_name("shots.csv"), rig.with_name("animated")
    rig.with_name("broken.glb").write_text("no rig")
    rows = [
        f"{rig.name},walks,",
        f"{rig.name},walks,",
        "broken.glb,runs,",
        "absent.glb,runs,",
        f"{rig.name},jumps,mine",
    ]

    def run(*options):
        manifest.write_text("\n".join(["rig,prompt,output", *rows]), encoding="utf-8")
        return heavy_command("batch", manifest, "--seconds", 0.3, *options)

    folder.mkdir()
    (folder / "mine.bvh").write_text("the animator's own")
    first = run()
    assert (first.returncode, first.stdout.splitlines()[-1]) == (1, "Written: 2. Done before: 0. Failed: 3.")
    assert sorted(re.findall(r"Error: Line (\d)", first.stderr)) == ["4", "5", "6"]
    assert (folder / "mine.bvh").read_text() == "the animator's own"
    one, other = folder / "héro-red-walks.bvh", folder / "héro-red-walks.2.bvh"
    assert len(read_rig(one).clip("")) == 10
    assert (kept := one.read_bytes()) != other.read_bytes()

    rows[2:] = []
    other.unlink()
    second = run()
    assert (second.returncode, second.stdout.splitlines()[-1]) == (0, "Written: 1. Done before: 1. Failed: 0.")
    assert one.read_bytes() == kept
    assert re.findall(r"seed \d+", second.stdout) == re.findall(r"walks\.2\.bvh, 10 frames, (seed \d+)", first.stdout)

    rig.touch()
    assert "Written: 0. Done before: 2." in run().stdout

    other.write_text("edited since")
    assert "Written: 1. Done before: 0. Failed: 1." in run("--fps", 10).stdout
    assert (len(read_rig(one).clip("", fps=10)), other.read_text()) == (4, "edited since")
    assert "Written: 2." in run("--overwrite").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="a default Ctrl-C ends a process differently there")
def test_a_second_ctrl_c_prints_no_traceback():
    script = """
import atexit, signal
from rigmate_server.cli import main as cli
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.app.command("wait")(lambda: signal.raise_signal(signal.SIGINT))
atexit.register(signal.raise_signal, signal.SIGINT)
cli.main()
"""
    run = subprocess.run([sys.executable, "-c", script, "wait"], capture_output=True, text=True)
    assert (run.returncode, run.stderr.strip()) == (-2, "")


def test_an_existing_output_is_replaced_with_overwrite(heavy_command, rig):
    output, preview = rig.with_name("old.glb"), rig.with_name("old.png")
    for command in (("animate", rig, "--prompt", "walks", "--seconds", 0.2), ("transfer", output, rig)):
        target = output if command[0] == "animate" else output.with_suffix(".bvh")
        for path in (target, preview):
            path.write_text("old")
        run = heavy_command(*command, "-o", target, "--preview", preview, "--overwrite")
        assert run.returncode == 0, run.stderr
        assert len(read_rig(target).clip_names) == 1 and preview.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("corpus", ".", "-o"), "inferred-clips.csv"),
        (("train",), "checkpoint.pt"),
        (("train-parts",), "weights.safetensors"),
    ],
)
def test_training_commands_replace_no_file_unasked(heavy_command, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    run = heavy_command(*(tmp_path if word == "." else word for word in command), tmp_path)
    assert re.search(f"{name} exists.*--overwrite", error_line(run))
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "mine")]


def test_damaged_weights_are_told_in_one_line(heavy_command, rig):
    weights = shutil.copytree(find_model(BUILT_IN), rig.with_name("model")) / "weights.safetensors"
    with weights.open("r+b") as file:
        file.seek(2**22)
        file.write(bytes(2**22))
    run = heavy_command("animate", rig, "--prompt", "walks", "-o", rig.with_name("out.glb"), "--model", weights.parent)
    assert "are damaged" in error_line(run)
    assert not rig.with_name("out.glb").exists()


def test_transfer_takes_the_named_clip_and_names_what_is_missing(heavy_command, rig, tmp_path):
    def transfer(source, *options):
        return heavy_command("transfer", source, rig, "-o", tmp_path / "moved.glb", *options)

    clips = tmp_path / "clips.glb"
    for source, prompt in ((rig, "walks"), (clips, "a=b")):
        assert heavy_command("animate", source, "--prompt", prompt, "--seconds", 0.3, "-o", clips).returncode == 0
    assert "'walks', 'a=b'" in error_line(transfer(clips))
    assert "Did you mean 'Head'" in error_line(transfer(clips, "--action", "walks", "--pair", "head=Neck"))
    assert "--mix-action" in error_line(transfer(clips, "--action", "walks", "--mix", "head"))
    assert "Export it as GLB" in error_line(transfer(tmp_path / "clips.fbx"))
    assert "no clip named 'b'" in error_line(heavy_command("finetune", clips, "--name", "x", "--action", "b=hops"))
    assert "it is the source" in error_line(heavy_command("transfer", clips, rig, "--action", "walks", "-o", clips))
    assert not (tmp_path / "moved.glb").exists()

    run = transfer(clips, "--action", "walks", "--mix", "head, arms", "--mix-action", "a=b", "--pair", "LeftArm=")
    assert "by the direct method" in run.stdout
    assert read_rig(tmp_path / "moved.glb").clip_names == ("walks",)
    assert re.search(r"LeftLeg +LeftLeg +\(by anatomy\)", heavy_command("match", clips, rig).stdout)
    assert heavy_command("phases", clips, "--action", "a=b").stdout.split() == ["Frame", "0", "0.00", "s", "A"]
