import csv

import numpy as np
import pytest

from rigmate.anatomy.understand import understand
from rigmate.core.rotations import from_vectors
from rigmate.training.data.corpus import build_corpus, load_corpus
from rigmate.training.data.sources import COLUMNS

LEG = """JOINT {side}Thigh {{ OFFSET {x} 0 0 CHANNELS 3 Xrotation Yrotation Zrotation
  JOINT {side}Shin {{ OFFSET 0 -45 1 CHANNELS 3 Xrotation Yrotation Zrotation
   JOINT {side}Foot {{ OFFSET 0 -42 -1 CHANNELS 3 Xrotation Yrotation Zrotation End Site {{ OFFSET 0 -6 14 }}
}} }} }}"""
HIERARCHY = f"""HIERARCHY
ROOT Hips {{ OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Xrotation Yrotation Zrotation
 JOINT Head {{ OFFSET 0 55 0 CHANNELS 3 Xrotation Yrotation Zrotation End Site {{ OFFSET 0 20 0 }} }}
 {LEG.format(side="Left", x=9)}
 {LEG.format(side="Right", x=-9)} }}"""


def nodding_bvh(frames=70):
    values = np.zeros((frames, 27))
    values[:, 1], values[:, 6] = 93, 20 * np.sin(np.arange(frames) / 4)
    lines = HIERARCHY.replace(" {", "\n{\n").replace(" }", "\n}").replace(" CH", "\nCH").replace(" End", "\nEnd")
    return f"{lines}\nMOTION\nFrames: {frames}\nFrame Time: 0.0333333\n" + "\n".join(
        " ".join(map(str, row)) for row in values
    )


@pytest.fixture(scope="session")
def collections(tmp_path_factory):
    """One usable clip, one held out by its name, and a fragment."""
    root = tmp_path_factory.mktemp("collections")
    folder = root / "cmu"
    folder.mkdir()
    rows = [("01_01.bvh", "nod in agreement"), ("01_07.bvh", "nod in agreement"), ("01_02.bvh", "jump start")]
    with (folder / "clips.csv").open("w", newline="") as table:
        csv.writer(table).writerows([COLUMNS, *([file, "", 0, 2.3, "biped", text, "model"] for file, text in rows)])
    for file, _ in rows:
        (folder / file).write_text(nodding_bvh())
    return root


@pytest.fixture(scope="session")
def built(collections, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    return folder, build_corpus(collections, folder)


@pytest.fixture(scope="session")
def corpus(built):
    return load_corpus(built[0])


@pytest.fixture(scope="session")
def treadmill(rigs):
    """A person who swings straight legs in place, lifting each on its way forward: (body, motion)."""
    body = understand(rigs["person"]).body
    turns, phase = np.zeros((31, len(body), 3)), np.linspace(0, 2 * np.pi, 31)
    for leg, offset in zip(body.legs, (0, np.pi), strict=True):
        turns[:, leg.upper, 0] = 0.3 * np.sin(phase + offset)[:, None]
        turns[:, leg.upper, 0] += np.maximum(0, -np.cos(phase + offset))[:, None] * [-0.5, 0.5]
    return body, body.forward_kinematics(from_vectors(turns), np.tile(body.tips[0], (31, 1)))
