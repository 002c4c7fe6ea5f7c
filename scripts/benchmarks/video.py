"""How near a take from a video is to the motion that the video shows.

Held-out clips are rendered on held-out meshes, over photographs, and saved as MP4. Each is then read as a user's would
be. Errors are the joints' mean distance about the hips, after one turn about the vertical for the whole clip, as a
share of the rig's longest side.
"""

import argparse
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageOps

import rigmate
from rigmate.anatomy.binding import Binding
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import Floats, length
from rigmate.core.errors import InputError
from rigmate.core.rotations import about_y
from rigmate.core.video import Cutouts
from rigmate.footage.cutting import cut_out
from rigmate.formats import RigFile, read_rig
from rigmate.formats.disk import make_folder
from rigmate.models import features
from rigmate.models.builtin.text_adapter import CODE_SIZE
from rigmate.models.features import FPS
from rigmate.models.library.clip import Clip
from rigmate.models.library.editing import find_widest, resample
from rigmate.models.video import checkpoint
from rigmate.models.video.filmed_model import FilmedModel
from rigmate.models.video.reader import VideoReader, load_video_reader
from rigmate.retargeting.direct import retarget_features
from rigmate.tasks.pipeline.footage import Footage
from rigmate.training.data.body_groups import PEOPLE
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.corpus import Corpus, load_corpus
from rigmate.training.video.characters import Character, read_characters

from ..pictures.common import run
from ..pictures.software import draw_frames

FRAMES, SIZE, VIDEO_FPS = 61, 448, 15
PITCHES = (-5, 30)  # degrees; the yaw is any


@dataclass(frozen=True, eq=False)
class Case:
    character: Character
    rig: RigFile
    binding: Binding
    action: str
    truth: rigmate.Motion

    def locate_joints(self, motion: rigmate.Motion) -> Floats:
        """(F, J, 3) of the joints that the model turns, about the hips."""
        spokes = motion.positions[:, self.binding.is_driven] - motion.positions[:, [self.binding.core.hips]]
        return spokes / self.rig.skeleton.size

    def measure_error(self, joints: Floats) -> float:
        true, turns = self.locate_joints(self.truth), about_y(np.radians(np.arange(0, 360, 2.0)))
        return float(min(length(joints @ turn - true).mean() for turn in turns))


def list_clips(corpus: Corpus, character: Character) -> list[Clip]:
    """Its own and, for a person, the held-out captures."""
    source = f"{character.path.parent.name}/{character.path.stem},"
    return [
        clip
        for clip in corpus.held_out
        if clip.source.startswith(source) or (clip.captured and character.group == PEOPLE)
        if clip.fills(FRAMES) and "idle" not in clip.action
    ]


def draw_cases(corpus: Corpus, characters: Sequence[Character], count: int, rng: Generator) -> Iterator[Case]:
    """People, quadrupeds and the others take turns. No idle is drawn, and no rig has an action twice."""
    groups, used = defaultdict(list), set()
    for character in (each for each in characters if each.is_held_out):
        groups[character.group if character.group in (PEOPLE, "quadrupeds") else "others"].append(character)
    for number in range(count):
        own = groups[(PEOPLE, "quadrupeds", PEOPLE, "quadrupeds", "others")[number % 5]]
        choices = {each: [c for c in list_clips(corpus, each) if (each, c.action) not in used] for each in own}
        if not (own := [each for each in own if choices[each]]):
            continue
        character = own[rng.integers(len(own))]
        action = str(rng.choice(sorted({clip.action for clip in choices[character]})))
        clips, rig = [clip for clip in choices[character] if clip.action == action], read_rig(character.path)
        clip = clips[rng.integers(len(clips))]
        used.add((character, action))
        times = np.arange(max(FRAMES, len(clip)), dtype=float)
        window = find_widest(resample(clip.features, times, clip.beyond_ends == "loop"), clip.body, FRAMES).astype(
            float
        )
        binding = understand(rig.skeleton)
        window = retarget_features(window, clip.body, binding.body) if clip.captured else window
        truth = binding.stance.to_rig(binding.to_rig(features.decode(binding.body, window), FPS))
        yield Case(character, rig, binding, action, truth)


def write_video(path: Path, case: Case, photograph: Path, rng: Generator) -> None:
    mesh, angles = case.rig.mesh(), (rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(*PITCHES)))
    assert mesh
    with Image.open(photograph) as picture, av.open(str(path), "w") as container:
        backdrop, frames = ImageOps.fit(picture.convert("RGB"), (SIZE, SIZE)), range(0, FRAMES, FPS // VIDEO_FPS)
        stream = container.add_stream("libx264", VIDEO_FPS, width=SIZE, height=SIZE)
        for each in draw_frames(
            case.rig.skeleton, mesh, case.truth, frames, angles, SIZE, fill=0.75, backdrop=backdrop
        ):
            container.mux(stream.encode(av.VideoFrame.from_image(each)))
        container.mux(stream.encode())


def cut_out_once(path: Path) -> tuple[Cutouts, bool]:
    """And whether the subject had to be clicked. That is the slow part, so its result is kept beside the video."""
    if not (kept := path.with_suffix(".pickle")).exists():
        try:
            result = cut_out(rigmate.Video(path)), False
        except InputError:
            result = cut_out(rigmate.Video(path, subject=(0.5, 0.5))), True
        kept.write_bytes(pickle.dumps(result))
    return pickle.loads(kept.read_bytes())


def measure_case(
    model: rigmate.Model, readers: dict[str, VideoReader], case: Case, cutouts: Cutouts
) -> dict[str, float]:
    body, code, seconds = case.binding.body, np.zeros(CODE_SIZE), (FRAMES - 1) / FPS

    def measure(model: rigmate.Model, prompt: str = "") -> float:
        take = rigmate.generate(model, case.rig.skeleton, prompt, seconds=seconds, seed=0)
        return case.measure_error(case.locate_joints(take.motion))

    errors: dict[str, float] = {}
    for number, (name, reader) in enumerate(readers.items()):
        footage = Footage(reader, cutouts, pictures := reader.encode(cutouts), np.arange(FRAMES) / FPS)
        ways = {name: footage.read_motion(body, case.character.skin, code, 0)}
        if not number:
            ways["without the mesh"] = footage.read_motion(body, None, code, 0)
            typical = reader.bodies[reader.choose_kind(cutouts, pictures, body)]
            ways["through transfer"] = footage.read_through(typical, body, code, 0)
        errors |= {way: measure(FilmedModel(model, *read)) for way, read in ways.items()}
    catalogue = Catalogue()
    return errors | {"text alone": measure(model, catalogue.wordings(catalogue.named(case.action))[0])}


def find_median_pose(poses: Floats) -> Floats:
    """Each joint's geometric median, by Weiszfeld's iteration. No constant pose is nearer."""
    median = poses.mean(axis=0)
    for _ in range(30):
        weights = 1 / (length(poses - median)[..., None] + 1e-6)
        median = (weights * poses).sum(axis=0) / weights.sum(axis=0)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.video", description=__doc__)
    parser.add_argument("meshes", type=Path, help="the folder that `rigmate corpus` read")
    parser.add_argument("photographs", type=Path, help="a folder of JPEG files")
    parser.add_argument("output", type=Path, help="the folder for the videos; those that it holds are used again")
    parser.add_argument("--corpus", type=Path, default=Path("runs/corpus"), help="what `rigmate corpus` wrote")
    parser.add_argument("--weights", type=Path, nargs="+", default=[checkpoint.SHIPPED], help="folders to compare")
    parser.add_argument("--clips", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not (photographs := sorted(options.photographs.glob("*.jpg"))):
        parser.error(f"{options.photographs} holds no .jpg file")
    make_folder(options.output)
    corpus, model = load_corpus(options.corpus), rigmate.load_model()
    readers = {folder.name: load_video_reader(torch.device("cpu"), folder) for folder in options.weights}
    characters = read_characters(options.meshes, corpus, only_held_out=True)
    cases = list(draw_cases(corpus, characters, options.clips, np.random.default_rng(options.seed)))

    rows = defaultdict(list)
    for number, case in enumerate(cases):
        if not (path := options.output / f"{options.seed}-{number:02}.mp4").exists():
            write_video(
                path, case, photographs[number % len(photographs)], np.random.default_rng([options.seed, number])
            )
        cutouts, is_clicked = cut_out_once(path)
        errors = measure_case(model, readers, case, cutouts)
        alike = [each.locate_joints(each.truth) for each in cases if each.character is case.character]
        errors["the rig's best pose"] = case.measure_error(find_median_pose(np.concatenate(alike)))
        errors["the clip's best pose"] = case.measure_error(find_median_pose(case.locate_joints(case.truth)))
        name = f"{number} {case.character.path.stem}, {case.action}{', clicked' * is_clicked}"
        print(f"{name:45}", *(f"{error:.3f}" for error in errors.values()), flush=True)
        for group in ("all", case.character.group):
            rows[group].append(errors)
    for group, own in rows.items():
        print(f"{group} ({len(own)}):", "; ".join(f"{way} {np.mean([row[way] for row in own]):.3f}" for way in own[0]))


if __name__ == "__main__":
    run(main)
