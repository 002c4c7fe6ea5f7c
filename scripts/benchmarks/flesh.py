"""Measure, on the corpus's skinned meshes, how deep limbs go into the body and fallen bodies into the floor.

Each clip is made twice with one seed: without flesh, and with it. Depths are in hundredths of a hip height.
"""

import argparse
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import rigmate
from rigmate.anatomy.body import Part, Plan
from rigmate.anatomy.corrections import NO_CORRECTIONS
from rigmate.anatomy.flesh import NOT_FLESH
from rigmate.anatomy.roles import find_roles
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import Floats, Ints, unit
from rigmate.core.constraints import Constraints
from rigmate.core.errors import InputError
from rigmate.core.progress import silent
from rigmate.formats import read_rig
from rigmate.formats.gltf.armature import Armature
from rigmate.formats.gltf.document import load
from rigmate.formats.gltf.mesh import read_mesh
from rigmate.tasks.generate import generate_constrained
from rigmate.tasks.pipeline.styling import Style

from ..pictures.common import run
from .mesh_depths import measure_areas, measure_depths, scatter_points
from .rigs import INFERRED, rig_files

BROAD = (
    *("Big_Yeti", "Big_Bunny", "Knight", "Mannequin_Large", "Sushi_Panda", "Pirate_Captain_Barbarossa"),
    *("Platformer_Character", "Chibi_Goblin_Male", "Pineapple", "player"),
)
SLIM = ("mannequiny", "ual1_mannequin", "Male_Casual", "Woman_Casual", "RPG_ranger", "Man_Worker")
FOUR_LEGGED = ("khronos_fox/Fox", "Bull", "Husky")
ACTIONS = ("stands idle", "walks forward", "runs", "waves", "claps", "crosses its arms", "punches", "dances")
FALLS = ("dies", "lies down")
SECONDS, FALL_SECONDS, EVERY = 2.0, 3.0, 6  # every sixth frame is measured
POINTS = 240
BODY = (Part.HIPS, Part.SPINE, Part.NECK, Part.HEAD)
LIMB_MEASURES = ("Arms", "With the armpits", "Arms, mean of the skin", "Legs", "All limbs, mean")
OWN_ACTIONS = re.compile("idle|walk|run|wave|punch", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Skin:
    """Points spread evenly over a part of a mesh: their triangles (N, 3), and their shares (N, 3) of the corners."""

    triangles: Ints
    shares: Floats
    area: float

    @classmethod
    def of(cls, mesh: rigmate.Mesh, triangles: Ints) -> "Skin":
        if not len(triangles):
            return cls(triangles, np.empty((0, 3)), 0.0)
        chosen, shares = scatter_points(mesh.vertices[triangles], POINTS)
        return cls(triangles[chosen], shares, float(measure_areas(mesh.vertices[triangles]).sum()))

    def place(self, vertices: Floats) -> Floats:
        return (self.shares[:, None] @ vertices[self.triangles])[:, 0]


@dataclass(frozen=True, eq=False)
class Character:
    """
    trunk      the triangles of the trunk, the neck and the head
    is_beyond  whether each point of the arms is past the middle of the upper arm; the rest is shoulder and armpit
    flesh      the vertices that are not hair, cloth or props
    """

    skeleton: rigmate.Skeleton
    mesh: rigmate.Mesh
    scale: float
    trunk: Ints
    arms: Skin
    legs: Skin
    is_beyond: np.ndarray
    flesh: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Character":
        skeleton, document = read_rig(path).skeleton, load(path)
        if not (mesh := read_mesh(document, Armature(document), with_rigid=False)):  # those are weapons and hats
            raise InputError(f"{path} has no skinned mesh.")
        binding = understand(skeleton)
        core, roles = binding.core, find_roles(binding)
        parts = np.full(len(skeleton), -1)
        for joint, host in core.hosts.items():
            parts[joint] = -1 if roles[joint] in NOT_FLESH else core.chain_of[core.bone_of[host]].part
        owned = parts[mesh.owners][mesh.triangles]
        trunk = mesh.triangles[np.isin(owned, [*BODY, Part.COLLAR]).all(axis=1)]
        arms, legs = (
            Skin.of(mesh, mesh.triangles[np.isin(owned, limb).all(axis=1)])
            for limb in ([Part.ARM, Part.HAND], [Part.LEG, Part.FOOT])
        )
        points, is_beyond = arms.place(mesh.vertices), np.ones(len(arms.shares), bool)
        for upper in (core.segments[chain.bones[0]] for chain in core.body.chains if chain.part == Part.ARM):
            is_own = np.isin([core.hosts[joint] for joint in mesh.owners[arms.triangles[:, 0]]], upper.joints)
            is_beyond &= ~is_own | ((points - upper.points[0]) @ unit(upper.chord) > upper.length / 2)
        return cls(skeleton, mesh, binding.unit, trunk, arms, legs, is_beyond, parts[mesh.owners] >= 0)

    def measure_limbs(self, motion: rigmate.Motion) -> Floats:
        """LIMB_MEASURES, as means over frames. Those that are no means of the skin are of its deepest point."""
        poses = [self.mesh.pose(self.skeleton, motion, frame) for frame in range(0, len(motion), EVERY)]
        arms, legs = (self.measure_skin(skin, poses) for skin in (self.arms, self.legs))
        deepest = [each.max(axis=1, initial=0).mean() for each in (arms[:, self.is_beyond], arms, legs)]
        whole = (arms.sum() * self.arms.area + legs.sum() * self.legs.area) / (self.arms.area + self.legs.area)
        return np.array([*deepest[:2], arms.mean(), deepest[2], whole / arms.size])

    def measure_skin(self, skin: Skin, poses: list[Floats]) -> Floats:
        """(poses, points) inside the trunk. What lies as deep in the modelled pose does not count."""
        built, *posed = (measure_depths(skin.place(each), each[self.trunk]) for each in (self.mesh.vertices, *poses))
        return 100 * np.maximum(np.array(posed) - built, 0) / self.scale

    def measure_floor(self, motion: rigmate.Motion) -> float:
        """Of the lowest vertex on the last frame, under the lowest at rest. Negative if it hovers."""
        lowest = self.mesh.pose(self.skeleton, motion, -1)[self.flesh, 1].min()
        return float(100 * (self.mesh.vertices[self.flesh, 1].min() - lowest) / self.scale)

    def animate(self, model: "rigmate.Model", prompt: str, seconds: float, seed: int, flesh: bool) -> rigmate.Motion:
        skeleton = self.skeleton if flesh else self.skeleton.replace(hulls=None)
        make = partial(generate_constrained, model, skeleton, prompt, Constraints(), seconds=seconds, fps=30, seed=seed)
        return make(corrections=NO_CORRECTIONS, style=Style(clears_arms=flesh), progress=silent).motion


def measure_own_clips(path: Path, character: Character) -> list[Floats]:
    """LIMB_MEASURES of the artist's plain clips. None can be expected to be much less."""
    rig = read_rig(path)
    names = [name for name in rig.clip_names if OWN_ACTIONS.search(name)][: len(ACTIONS)]
    return [character.measure_limbs(rig.clip(name)) for name in names if len(character.arms.shares)]


def find_other_bipeds(corpus: Path) -> Iterator[Path]:
    """Every upright character with a skinned trunk and arms, but those that the solver was tuned on."""
    for family, path in rig_files(corpus):
        if path.suffix != ".glb" or family.startswith(INFERRED) or path.stem in (*BROAD, *SLIM):
            continue
        with suppress(InputError):
            one = Character.read(path)
            if len(one.trunk) and len(one.arms.shares) and understand(one.skeleton).body.plan == Plan.HUMANOID:
                yield path


def find_character(corpus: Path, name: str) -> Path:
    if not (paths := sorted(corpus.rglob(f"{name}.glb"))):
        raise InputError(f"{corpus} has no {name}.glb.")
    return paths[0]


def report(title: str, limbs: Floats, floors: Floats) -> None:
    """From (clips, without and with, LIMB_MEASURES) and (falls, without and with)."""
    cells = [f"{a:6.3f} → {b:6.3f} ({b / max(a, 1e-9):4.0%})" for a, b in (limbs.mean(axis=0).T if len(limbs) else ())]
    sunk, hover = np.maximum(floors, 0).mean(axis=0), np.maximum(-floors, 0).mean(axis=0)
    cells = [*(cells or [""] * len(LIMB_MEASURES)), *(f"{a:5.2f} → {b:5.2f}" for a, b in (sunk, hover))]
    print(f"{title:28}" + "".join(f"{cell:24}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.flesh", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--characters", nargs="+", metavar="NAME", help="the stems of the files to measure")
    options = parser.parse_args()
    model, named = rigmate.load_model(options.model), {"Broad": BROAD, "Slim": SLIM, "Four-legged": FOUR_LEGGED}
    named = {"Chosen": options.characters} if options.characters else named
    groups = {group: [find_character(options.corpus, name) for name in names] for group, names in named.items()}
    if not options.characters:
        groups["Other bipeds"] = list(find_other_bipeds(options.corpus))
    print(" " * 28 + "".join(f"{each:24}" for each in (*LIMB_MEASURES, "Fallen, in the floor", "Above it")))
    all_limbs, all_floors, beside_artists = list[Floats](), list[Floats](), list[Floats]()
    for group, paths in groups.items():
        first = len(all_limbs)
        for path in paths:
            one = Character.read(path)
            limbs = [
                [one.measure_limbs(one.animate(model, action, SECONDS, options.seed, flesh)) for flesh in (False, True)]
                for action in (ACTIONS if len(one.arms.shares) else ())
            ]
            floors = [
                [
                    one.measure_floor(one.animate(model, fall, FALL_SECONDS, options.seed, flesh))
                    for flesh in (False, True)
                ]
                for fall in FALLS
            ]
            all_limbs.append(np.reshape(limbs, (-1, 2, len(LIMB_MEASURES))))
            all_floors.append(np.array(floors))
            report(f"  {path.stem[:25]}", all_limbs[-1], all_floors[-1])
            if own := measure_own_clips(path, one):
                beside_artists.append(np.array([np.mean(own, axis=0), all_limbs[-1][:, 1].mean(axis=0)]))
        report(group, np.concatenate(all_limbs[first:]), np.concatenate(all_floors[first:]))
    report("All", np.concatenate(all_limbs), np.concatenate(all_floors))
    report(f"{len(beside_artists)} artists' clips → ours", np.array(beside_artists), np.zeros((1, 2)))


if __name__ == "__main__":
    run(main)
