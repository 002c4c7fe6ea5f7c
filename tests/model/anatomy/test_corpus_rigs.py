import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import rigmate
from rigmate.formats import read_rig

benchmark = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "benchmarks" / "rigs.py")))


@pytest.fixture(scope="module")
def files(shared):
    return {family: read_rig(path) for family, path in benchmark.first_of_each_family(shared / "corpus").items()}


@pytest.mark.parametrize("nameless", [False, True])
def test_facing_and_legs_are_right_on_95_percent_of_the_legged_families(files, nameless):
    wrong = benchmark.misread({family: rig.skeleton for family, rig in files.items()}, nameless)
    assert len(wrong) <= 0.05 * len(benchmark.LEGS), wrong


@pytest.mark.slow
def test_artists_clips_survive_the_way_to_the_body_and_back(files):
    errors = {
        family: next(benchmark.round_trip_errors(rig, rig.clip_names[-1:]))[0]
        for family, rig in files.items()
        if rig.clip_names
    }
    assert np.mean(list(errors.values())) < 0.01
    assert all(errors[family] < 0.01 for family in ("q_animal", "q_farm", "q_modular_human", "q_toon"))  # IK feet


@pytest.mark.parametrize(
    ("file", "summary"),
    [
        ("kaykit/Knight.glb", "An upright body with 2 legs, 2 arms and a head."),  # holds a long prop
        ("quaternius_toon_characters/Pirate_Captain_Barbarossa.glb", "An upright body with 2 legs, 2 arms and a head."),
        ("quaternius_animals/Donkey.glb", "A body with 4 legs, a head and a tail."),  # each hoof is a root
        ("mesh2motion/spider.glb", "A body with 8 legs, a head and a tail."),  # each side's legs share a hub
        ("mesh2motion/dragon.glb", "A body with 4 legs, 2 wings, a head and a tail."),
        ("mesh2motion/bird.glb", "A level body with 2 legs, 2 wings, a head and a tail."),
        ("mesh2motion/shark.glb", "A legless body with 2 fins, a head and a tail."),
        ("quaternius_fish/Pirate_Tentacle.glb", "An object on a fixed base."),
    ],
)
def test_awkward_rigs(shared, file, summary):
    assert rigmate.inspect(read_rig(shared / "corpus" / file).skeleton).summary == summary
