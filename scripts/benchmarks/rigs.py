"""How well the corpus's rigs are understood: `python -m scripts.benchmarks.rigs ../shared/corpus out/rigs`."""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import rigmate
from rigmate.anatomy.diagram import draw_understanding
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import length
from rigmate.core.rotations import about_y
from rigmate.formats import RigFile, read_rig

# For the first rig of each family that has leg bones: how many. Model-labelled, from pictures of the skin.
FAMILIES_BY_LEGS = {
    2: """accad_female1 accad_male1 animalia_bat animalia_bird cmu cmu_subjects draconis godot_robot kaykit kenney_mini
    m2m_bird m2m_kaiju mannequiny q_2017_eagle q_2018_flyer q_2018_skeleton q_2019_chibi q_2019_human q_cube_chicken
    q_cube_enemy q_cyber_walker q_fruit q_mech q_modular_human q_robot q_toon q_trilobite rocketbox ual_mannequin""",
    4: """animalia_quadruped godot_enemy khronos_fox m2m_dragon m2m_quadruped q_2016_fox q_2017_quadruped q_animal
    q_cube_animal q_dinosaur q_farm q_frog q_quadshell q_rat""",
    6: "q_wasp",
    8: "m2m_spider q_spider",
}
LEGS = {family: count for count, families in FAMILIES_BY_LEGS.items() for family in families.split()}
DEGREES = {"q_2016_fox": 180, "q_2017_eagle": 180, "q_2017_quadruped": 90, "q_fruit": 90, "q_wasp": 90}  # else +Z
INFERRED = "wil_"  # these families' hierarchies were guessed by a program, so they measure nothing
CELL_WIDTH, COLUMNS = 320, 6


def rig_files(corpus: Path) -> Iterator[tuple[str, Path]]:
    """Each rig, with its family. A collection that lists none has one skeleton."""
    for clips in sorted(corpus.glob("*/clips.csv")):
        has_list = (rigs := clips.with_name("rigs.csv")).exists()
        with (rigs if has_list else clips).open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))[: None if has_list else 1]
        yield from ((row.get("family", clips.parent.name), clips.parent / row["file"]) for row in rows)


def first_of_each_family(corpus: Path) -> dict[str, Path]:
    firsts: dict[str, Path] = {}
    for family, path in rig_files(corpus):
        if not family.startswith(INFERRED):
            firsts.setdefault(family, path)
    return firsts


def disguised(skeleton: rigmate.Skeleton, nameless: bool, degrees: float) -> rigmate.Skeleton:
    turn = about_y(np.radians(degrees)).T
    names = [f"Bone.{joint:03}" for joint in range(len(skeleton))] if nameless else skeleton.names
    return rigmate.Skeleton(names, skeleton.parents, skeleton.positions @ turn, skeleton.tips @ turn, skeleton.weights)


def misread(skeletons: dict[str, rigmate.Skeleton], nameless: bool, degrees: float = 0) -> list[str]:
    """The legged families whose facing or number of legs comes out wrong."""

    def is_right(family: str) -> bool:
        found = rigmate.inspect(disguised(skeletons[family], nameless, degrees))
        forward = about_y(np.radians(DEGREES.get(family, 0) + degrees))[:, 2]
        return bool(forward @ found.forward > 0.99) and sum(limb.bears_weight for limb in found.limbs) == LEGS[family]

    return [family for family in LEGS if not is_right(family)]


def round_trip_errors(rig: RigFile, clips: tuple[str, ...]) -> Iterator[tuple[float, float]]:
    """For each clip, the skinned joints' mean error over the rig's size: as it is, and with rigid bones."""
    skeleton, binding = rig.skeleton, understand(rig.skeleton)
    skinned = skeleton.weights != 0
    points = np.concatenate([skeleton.positions[skinned], skeleton.tips[skinned]])
    size = (np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max()
    for name in clips:
        clip = rig.clip(name)
        on_body = binding.to_body(clip)
        whole, rigid = (
            float(length(binding.to_rig(motion, clip.fps).positions - clip.positions)[:, skinned].mean() / size)
            for motion in (on_body, binding.body.forward_kinematics(on_body.rotations, on_body.hips))
        )
        yield whole, rigid


def contact_sheet(skeletons: dict[str, rigmate.Skeleton], nameless: bool) -> Image.Image:
    rigs = {family: disguised(skeleton, nameless, 0) for family, skeleton in skeletons.items() if family in LEGS}
    cells = [draw_understanding(rig, rigmate.inspect(rig), family, CELL_WIDTH) for family, rig in rigs.items()]
    sheet = Image.new("RGB", (COLUMNS * CELL_WIDTH, -(-len(cells) // COLUMNS) * cells[0].height), "white")
    for number, cell in enumerate(cells):
        sheet.paste(cell, (number % COLUMNS * cell.width, number // COLUMNS * cell.height))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pictures", type=Path, help="the folder for the contact sheets")
    arguments = parser.parse_args()

    arguments.pictures.mkdir(parents=True, exist_ok=True)
    skeletons = {family: read_rig(path).skeleton for family, path in first_of_each_family(arguments.corpus).items()}
    for nameless, label in ((False, "named"), (True, "nameless")):
        contact_sheet(skeletons, nameless).save(arguments.pictures / f"{label}.png")
        for degrees in (0, 90, 180):
            wrong = misread(skeletons, nameless, degrees)
            print(f"{label}, turned {degrees}: {len(LEGS) - len(wrong)} of {len(LEGS)} right; wrong:", *wrong)

    errors: dict[str, list[tuple[float, float]]] = defaultdict(list)
    files = list(rig_files(arguments.corpus))
    for family, path in files:
        rig = read_rig(path)
        rigmate.inspect(rig.skeleton)
        if path.suffix == ".glb" and not family.startswith(INFERRED):
            errors[family] += round_trip_errors(rig, rig.clip_names)
    whole, rigid = np.concatenate(list(errors.values())).T
    print(f"{len(files)} rigs understood without an error")
    print(f"round trip of {len(whole)} keyframed clips: mean {whole.mean():.2%}, median {np.median(whole):.2%}")
    print(f"with rigid bones: mean {rigid.mean():.2%}, median {np.median(rigid):.2%}")
    means = {family: np.mean(each, axis=0)[0] for family, each in errors.items()}
    print("families over 1 %:", *(f"{family} {mean:.1%}" for family, mean in means.items() if mean > 0.01))


if __name__ == "__main__":
    main()
