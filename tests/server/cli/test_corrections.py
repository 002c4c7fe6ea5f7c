"""Declared limbs, the floor and the up axis on the command line, and doubts before the work starts."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from rigmate import Motion, Skeleton
from rigmate.formats import read_rig
from rigmate.formats.gltf import motion_export
from rigmate.formats.gltf.armature import Armature
from rigmate.formats.gltf.write import bare_document
from rigmate.formats.rig_file import as_new_bvh

# Each takes a rig that stands along Y to one that stands along that axis.
TURNS = {
    "y": np.eye(3),
    "-y": np.diag([-1, -1, 1]),
    "z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "-z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "x": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
    "-x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
}
SIX_ARMS = [f"{side}{name}=arm" for side in ("Left", "Right") for name in ("Arm", "Middle0", "Low0")]
DOUBT = "more than the model can move"
HEAD = 3


@pytest.fixture
def write(tmp_path, joints):
    """Writes the rig with a clip in which it raises its left arm."""

    def write(name, up="y"):
        positions = np.array([joint["position"] for joint in joints]) @ np.transpose(TURNS[up])
        parents = [-1 if joint["parent"] is None else joint["parent"] for joint in joints]
        skeleton = Skeleton([joint["name"] for joint in joints], parents, positions)
        rotations, places = np.tile([0.0, 0, 0, 1], (20, len(joints), 1)), np.tile(positions, (20, 1, 1))
        for frame, angle in enumerate(np.linspace(0, 1, 20)):
            turn = Rotation.from_rotvec(TURNS[up] @ np.array([0, 0, angle]))
            rotations[frame, 4:7] = turn.as_quat()
            places[frame, 4:7] = positions[4] + turn.apply(positions[4:7] - positions[4])
        clip = Motion(30, rotations, places)
        if name.endswith(".bvh"):
            content = as_new_bvh(skeleton, clip)
        else:
            document = bare_document(skeleton)
            content = motion_export.export_motion(document, Armature(document), clip, "waves")
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture
def six_armed(joints, write):
    for side, sign in (("Left", 1), ("Right", -1)):
        for name, height in (("Middle", 1.3), ("Low", 1.15)):
            for link, x in enumerate((0.2, 0.4, 0.6)):
                parent = len(joints) - 1 if link else 1
                joints.append({"name": f"{side}{name}{link}", "parent": parent, "position": [sign * x, height, 0]})
    return write("six.glb")


def repeated(option, values):
    return [word for value in values for word in (option, value)]


def inspect(command, *arguments):
    run = command("inspect", *arguments, "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_limbs_and_the_floor_can_be_given(light_command, joints, write):
    joints[4]["name"] = "a=b"
    understood = inspect(
        light_command, write("rig.glb"), "--limb", "a=b=wing", "--limb", "RightArm=Wing", "--floor", -0.5
    )
    assert sorted(limb["kind"] for limb in understood["limbs"] if limb["side"]) == ["leg", "leg", "wing", "wing"]
    assert understood["floor"] == -0.5


@pytest.mark.parametrize("up", TURNS)
@pytest.mark.parametrize("name", ["rig.glb", "rig.bvh"])
def test_every_format_takes_every_up_axis(light_command, write, name, up):
    understood = inspect(light_command, write(name, up), "--up", up)
    assert (understood["plan"], understood["forward"]) == ("humanoid", [0, 0, 1])
    assert understood["up"] == (np.array(TURNS[up if name == "rig.glb" else "y"]) @ [0, 1, 0]).tolist()


def test_inspect_tells_and_draws_that_a_rig_is_stood_up(light_command, write, tmp_path):
    pictures = []
    for up in ("y", "-z"):
        run = light_command("inspect", write("rig.glb", up), "--up", up, "--picture", tmp_path / f"up{up}.png")
        assert ("stood up to move, as with --up -z" in run.stdout) == (up == "-z")
        pictures.append(np.array(Image.open(tmp_path / f"up{up}.png"), float))
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.1


@pytest.mark.parametrize(("name", "axis"), [("rig.glb", 1), ("rig.bvh", 0)])
def test_a_glb_is_stood_up_and_a_bvh_keeps_its_own_axis(heavy_command, write, tmp_path, name, axis):
    output = tmp_path / f"out{name}"
    run = heavy_command("animate", write(name, "x"), "--up", "x", "--prompt", "walks", "--seconds", 0.5, "-o", output)
    assert run.returncode == 0, run.stderr
    saved = read_rig(output, up="y" if name == "rig.bvh" else None)
    assert saved.clip(saved.clip_names[-1]).positions[:, HEAD, axis].min() > 1.4


def test_transfer_corrects_both_rigs(heavy_command, write, tmp_path):
    source, target, output = write("source.glb", "z"), write("target.glb", "-x"), tmp_path / "out.glb"
    run = heavy_command("transfer", source, target, "--source-up", "z", "--up", "-x", "--floor", 2, "-o", output)
    assert run.returncode == 0, run.stderr
    saved = read_rig(output)
    assert saved.clip(saved.clip_names[-1]).positions[:, HEAD, 1] == pytest.approx(3.6, abs=0.15)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--limb", "LeftArm"], "--limb takes BONE=KIND"),
        (["--limb", "LeftArm=tentacle"], "one of leg, arm, wing"),
        (["--limb", "leftarm=leg"], "Did you mean 'LeftArm'?"),
        (["--limb", "LeftArm=leg", "--limb", "LeftArm=fin"], "both leg and fin"),
        (["--limb", "LeftHand=fin", "--exclude", "LeftArm"], "it is excluded"),
        (["--floor", "nan"], "--floor must be a finite number"),
        (["--up", "sky"], "must be one of x, y, z, -x, -y, -z"),
    ],
)
def test_a_faulty_correction_is_refused_before_the_model_is_loaded(light_command, write, tmp_path, options, cause):
    run = light_command("animate", write("rig.glb"), "--prompt", "walks", "-o", tmp_path / "out.glb", *options)
    assert (run.returncode, run.has_torch) == (1, False)
    assert cause in " ".join(run.stderr.split())


@pytest.mark.parametrize("command", ["inspect", "animate", "batch", "transfer", "finetune"])
def test_a_doubt_is_told_once(heavy_command, rig, six_armed, tmp_path, command):
    (tmp_path / "list.csv").write_text(f"rig,limb,prompt\nsix.glb,{'; '.join(SIX_ARMS)},waves\n")
    limbs, output = repeated("--limb", SIX_ARMS), ["-o", tmp_path / "out.glb"]
    arguments = {
        "inspect": [six_armed, *limbs],
        "animate": [six_armed, "--prompt", "waves", "--seconds", 0.3, *limbs, *output],
        "batch": [tmp_path / "list.csv", "--seconds", 0.3],
        "transfer": [six_armed, rig, *repeated("--source-limb", SIX_ARMS), *output],
        "finetune": [six_armed, *limbs, "-o", tmp_path / "learned"],
    }
    run = heavy_command(command, *arguments[command])
    assert run.returncode == 0, run.stderr
    assert " ".join(run.stderr.split()).count(DOUBT) == 1


def test_doubts_are_told_before_the_model_is_loaded(heavy_command, six_armed, tmp_path):
    (tmp_path / "list.json").write_text(json.dumps([{"rig": "six.glb", "limb": ", ".join(SIX_ARMS)}]))
    animate = ["animate", six_armed, *repeated("--limb", SIX_ARMS), "-o", tmp_path / "out.glb"]
    for arguments in (animate, ["batch", tmp_path / "list.json"]):
        run = heavy_command(*arguments, "--prompt", "waves", "--model", "not-installed")
        assert run.returncode == 1 and DOUBT in " ".join(run.stderr.partition("Error")[0].split())


def test_a_batch_makes_a_clip_again_only_when_its_corrections_change(heavy_command, write, tmp_path):
    write("rig.glb", "z")

    def run(limb, floor):
        (tmp_path / "list.csv").write_text(f"rig,up,limb,floor\nrig.glb,z,{limb},{floor}\n")
        return heavy_command("batch", tmp_path / "list.csv", "--prompt", "walks", "--seconds", 0.3).stdout

    assert "Written: 1" in run("", "")
    assert "Written: 1" in run("LeftArm=wing", "2")
    assert "Done before: 1" in run("LeftArm = wing;", "2.0")
    assert "Failed: 1" in run("LeftArm", "2")
    assert read_rig(tmp_path / "animated" / "rig-walks.glb").clip("walks").positions[:, HEAD, 1].min() > 3.4
