"""Measure, on the corpus's skinned meshes, how deep arms go into the body and fallen bodies into the floor.

Each clip is made twice with one seed: without flesh, and with it. Depths are in hundredths of a hip height.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.corrections import NO_CORRECTIONS
from rigmate.anatomy.flesh import NOT_FLESH
from rigmate.anatomy.roles import find_roles
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import Floats, Ints, unit
from rigmate.core.constraints import Constraints
from rigmate.core.errors import InputError
from rigmate.core.progress import silent
from rigmate.formats import read_rig
from rigmate.tasks.generate import generate_constrained
from rigmate.tasks.pipeline.styling import Style

from ..pictures.common import run
from .skinned_mesh import SkinnedMesh, measure_depths, scatter_points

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


@dataclass(frozen=True, eq=False)
class Character:
    """
    trunk           the triangles of the trunk, the neck and the head
    arms, shares    points spread over the arms' skin: their triangles, and their shares of the corners
    is_beyond       whether each point is past the middle of the upper arm; the rest is the shoulder and the armpit
    flesh           the vertices that are not hair, cloth or props
    """

    skeleton: rigmate.Skeleton
    mesh: SkinnedMesh
    scale: float
    trunk: Ints
    arms: Ints
    shares: Floats
    is_beyond: np.ndarray
    flesh: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Character":
        skeleton, mesh = read_rig(path).skeleton, SkinnedMesh.read(path)
        binding = understand(skeleton)
        core, roles = binding.core, find_roles(binding)
        parts = np.full(len(skeleton), -1)
        for joint, host in core.hosts.items():
            parts[joint] = -1 if roles[joint] in NOT_FLESH else core.chain_of[core.bone_of[host]].part
        owned = parts[mesh.owners][mesh.triangles]
        trunk = mesh.triangles[np.isin(owned, [*BODY, Part.COLLAR]).all(axis=1)]
        arms, shares = mesh.triangles[np.isin(owned, [Part.ARM, Part.HAND]).all(axis=1)], np.empty((0, 3))
        if len(arms):
            chosen, shares = scatter_points(mesh.vertices[arms], POINTS)
            arms = arms[chosen]
        points, is_beyond = (shares[:, None] @ mesh.vertices[arms])[:, 0], np.ones(len(arms), bool)
        for upper in (core.segments[chain.bones[0]] for chain in core.body.chains if chain.part == Part.ARM):
            is_own = np.isin([core.hosts[joint] for joint in mesh.owners[arms[:, 0]]], upper.joints)
            is_beyond &= ~is_own | ((points - upper.points[0]) @ unit(upper.chord) > upper.length / 2)
        return cls(skeleton, mesh, binding.unit, trunk, arms, shares, is_beyond, parts[mesh.owners] >= 0)

    def measure_arms(self, motion: rigmate.Motion) -> Floats:
        """The mean over frames of the deepest point: past the middle of the upper arm, and of the whole arm.

        What lies as deep in the modelled pose does not count.
        """
        poses = [self.mesh.vertices, *(self.mesh.pose(motion, frame) for frame in range(0, len(motion), EVERY))]
        built, *posed = (measure_depths((self.shares[:, None] @ v[self.arms])[:, 0], v[self.trunk]) for v in poses)
        depths = 100 * np.maximum(np.array(posed) - built, 0) / self.scale
        return np.array([depths[:, self.is_beyond].max(axis=1).mean(), depths.max(axis=1).mean()])

    def measure_floor(self, motion: rigmate.Motion) -> float:
        """Of the lowest vertex on the last frame, under the lowest at rest. Negative if it hovers."""
        lowest = self.mesh.pose(motion, -1)[self.flesh, 1].min()
        return float(100 * (self.mesh.vertices[self.flesh, 1].min() - lowest) / self.scale)

    def animate(self, model: "rigmate.Model", prompt: str, seconds: float, seed: int, flesh: bool) -> rigmate.Motion:
        skeleton = self.skeleton if flesh else self.skeleton.replace(hulls=None)
        make = partial(generate_constrained, model, skeleton, prompt, Constraints(), seconds=seconds, fps=30, seed=seed)
        return make(corrections=NO_CORRECTIONS, style=Style(clears_arms=flesh), progress=silent).motion


def report(title: str, arms: Floats, floors: Floats) -> None:
    """From (clips, without and with, 2) and (falls, without and with)."""
    cells = [f"{a:5.2f} → {b:5.2f} ({b / max(a, 1e-9):4.0%})" for a, b in (arms.mean(axis=0).T if len(arms) else ())]
    sunk, hover = np.maximum(floors, 0).mean(axis=0), np.maximum(-floors, 0).mean(axis=0)
    cells = [*(cells or [""] * 2), *(f"{a:5.2f} → {b:5.2f}" for a, b in (sunk, hover))]
    print(f"{title:28}" + "".join(f"{cell:24}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.flesh", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--characters", nargs="+", metavar="NAME", help="the stems of other files to measure")
    options = parser.parse_args()
    model, groups = rigmate.load_model(options.model), {"Broad": BROAD, "Slim": SLIM, "Four-legged": FOUR_LEGGED}
    print(" " * 28 + "".join(f"{each:24}" for each in ("Arms", "With the armpits", "Fallen, in the floor", "Above it")))
    all_arms, all_floors = list[Floats](), list[Floats]()
    for group, names in ({"Chosen": options.characters} if options.characters else groups).items():
        first = len(all_arms)
        for name in names:
            if not (paths := sorted(options.corpus.rglob(f"{name}.glb"))):
                raise InputError(f"{options.corpus} has no {name}.glb.")
            one = Character.read(paths[0])
            arms = [
                [one.measure_arms(one.animate(model, action, SECONDS, options.seed, flesh)) for flesh in (False, True)]
                for action in (ACTIONS if len(one.arms) else ())
            ]
            floors = [
                [
                    one.measure_floor(one.animate(model, fall, FALL_SECONDS, options.seed, flesh))
                    for flesh in (False, True)
                ]
                for fall in FALLS
            ]
            all_arms.append(np.reshape(arms, (-1, 2, 2)))
            all_floors.append(np.array(floors))
            report(f"  {name}", all_arms[-1], all_floors[-1])
        report(group, np.concatenate(all_arms[first:]), np.concatenate(all_floors[first:]))
    report("All", np.concatenate(all_arms), np.concatenate(all_floors))


if __name__ == "__main__":
    run(main)
