"""Windows of the corpus's clips, varied to look as other artists' clips do in their files."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Plan
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...models import features
from ...models.captions.actions import GROUPS
from ...models.captions.landmarks import NAMES, OPTIONAL, PATH, TURN, VECTORS, Landmarks, put_on_floor
from ...models.captions.network import LONGEST
from ...models.library.clip import Clip
from ..data.catalogue import Action

KEYFRAMED_SHARE = 0.55
# Of the derived clips, those that differ from their sources. The others are copies under another name.
DERIVED = ("walk backward", "walk slowly", "turn", "trot", "lie down", "sit down")
# Of captures, and of keyframed clips.
TEMPO_SPREADS, SWING_SPREADS, POSTURE_SPREADS, IN_PLACE_CHANCES = (0.15, 0.35), (0.15, 0.45), (0.05, 0.2), (0.3, 0.8)
DROP_CHANCE, NO_BUILD_CHANCE = 0.04, 0.15  # of each vector, and of the build
LOSS_CHANCE, REDIRECT_CHANCE = 0.12, 0.12
REDIRECTED = {"walk": ("walk backward", "sidestep"), "run": ("run backward", "strafe run")}
_LOST_WITH = {"tail": ("tail root", "tail"), "foot": ("foot",), "hand": ("hand",)}
_LIMBS = {"thigh": "hind limb", "foot": "hind limb", "upper arm": "fore limb", "hand to head": "fore limb"}
_PART_OF = np.unique([_LIMBS.get(name, name.split()[0] + " limb") for name in NAMES], return_inverse=True)[1]
_IS_POSTURE = np.isin(NAMES, ("path", "turn", "heights", "clearances"), invert=True)[:, None]
_LEGS = np.isin(NAMES, ("thigh", "hind limb"))


@dataclass(frozen=True)
class Sample:
    """A loop's last frame is its first."""

    landmarks: Landmarks
    action: Action
    clip: Clip


def prepare_samples(clips: list[Clip], actions: dict[str, Action], progress: Progress = silent) -> list[Sample]:
    usable = [clip for clip in clips if clip.action in GROUPS and (clip.weight == 1 or clip.action in DERIVED)]
    samples = []
    for number, clip in enumerate(usable):
        progress("Measuring clips", number / len(usable))
        frames = clip.motion.unpack(clip.body)
        frames = np.concatenate([frames, frames[:1]]) if clip.beyond_ends == "loop" else frames
        motion = features.Trajectory.of(frames).to_world(features.decode_poses(clip.body, frames))
        samples.append(Sample(Landmarks.of(clip.body, put_on_floor(clip.body, motion)), actions[clip.action], clip))
    return samples


def weigh_samples(samples: list[Sample]) -> Floats:
    """Their chances. A family's rigs share their clips, so those count little more than one."""
    counts = Counter((each.clip.family, each.clip.action, each.clip.weight) for each in samples)
    weights, is_captured = np.zeros(len(samples)), np.array([each.clip.captured for each in samples])
    for number, each in enumerate(samples):
        clip, action = each.clip, each.action
        copies = counts[clip.family, clip.action, clip.weight] ** (0.35 if clip.captured else 0.7)
        trust = 0.4 ** clip.family.startswith("wil_") * 0.2 ** (action.isolated and not clip.captured)
        weights[number] = trust * clip.weight**1.5 * action.weight**0.2 / copies
    for kind, share in ((is_captured, 1 - KEYFRAMED_SHARE), (~is_captured, KEYFRAMED_SHARE)):
        weights[kind] *= share / (weights[kind].sum() or 1)
    return weights / weights.sum()


def draw_window(sample: Sample, rng: Generator) -> tuple[Landmarks, str]:
    """And the action that it shows."""
    action, is_keyframed = sample.action, not sample.clip.captured
    vectors, name = _cut(sample, np.exp(rng.normal(0, TEMPO_SPREADS[is_keyframed])), rng), action.name
    if action.travel and name != "turn" and rng.random() < IN_PLACE_CHANCES[is_keyframed]:
        vectors[:, PATH, ::2] -= vectors[:, PATH, ::2].mean(axis=0)
    if name in (*REDIRECTED, "jog") and sample.clip.body.legs and rng.random() < REDIRECT_CHANCE:
        backward, sideways = REDIRECTED[GROUPS[name]]
        is_sideways = len(sample.clip.body.legs) == 2 and rng.random() < 0.5
        vectors, name = (_step_sideways(vectors), sideways) if is_sideways else (_reverse(vectors), backward)
    vectors, build = _restyle(vectors, action, is_keyframed, rng), sample.landmarks.build.copy()
    build[-4:] += rng.normal(0, 0.15, 4) * (build[-4:] != 0)
    for part, names in _LOST_WITH.items():
        if rng.random() < LOSS_CHANCE and (sample.clip.body.legs or part != "tail"):
            vectors[:, np.isin(NAMES, names)], build[len(Plan) + OPTIONAL.index(part)] = 0, 0
    vectors[:, rng.random(VECTORS) < DROP_CHANCE * rng.uniform(0, 2)] = 0
    build *= rng.random() >= NO_BUILD_CHANCE
    window = Landmarks(vectors.astype(np.float32), build)
    return (window.mirror() if rng.random() < 0.5 else window), name


def _cut(sample: Sample, tempo: float, rng: Generator) -> Floats:
    """Whole laps of a loop, a stretch of another cycle, or an event with more or less time around it."""
    vectors, last = sample.landmarks.vectors, len(sample.landmarks) - 1
    if loops := sample.clip.beyond_ends == "loop":
        start = rng.uniform(0, last)
        span = last * rng.choice([1, 1, 1, 1, 1, 2, 3, rng.uniform(1, 4)])
    elif sample.action.kind == "cycle":
        span = min(last, rng.uniform(24, 1.3 * LONGEST))
        start = rng.uniform(0, last - span)
    else:
        start, end = last * rng.uniform(-0.2, 0.12, 2) * (rng.random(2) < 0.5)
        span = last - start - end
        tempo = max(tempo, span / LONGEST)
    span = min(span, tempo * LONGEST)
    frames = max(4, round(span / tempo))
    times = start + np.linspace(0, span, frames + 1)
    if sample.action.kind == "event" and not loops:  # another artist's wind-up is longer or shorter
        times += rng.uniform(-0.15, 0.15) * span * np.sin(np.linspace(0, np.pi, frames + 1))
    inside = times % last if loops else times.clip(0, last)
    before = np.minimum(inside.astype(int), last - 1)
    shares = (inside - before).astype(np.float32)[:, None, None]
    cut = vectors[before] + shares * (vectors[before + 1] - vectors[before])
    rates = np.gradient(times) * (loops | (times == inside))
    cut[:, PATH, ::2] *= rates[:, None]
    cut[:, TURN, 0] *= rates
    return cut


def _restyle(vectors: Floats, action: Action, is_keyframed: bool, rng: Generator) -> Floats:
    """Each part swings more or less, is held otherwise, and sways a little with the rest."""
    spread = SWING_SPREADS[is_keyframed]
    scales = np.exp(rng.normal(0, spread * 0.7) + rng.normal(0, spread, VECTORS)[_PART_OF])[:, None]
    if action.is_transition:  # how far the body goes down is what tells these apart
        scales **= 0.3
    about = vectors.mean(axis=0) if action.kind == "cycle" else vectors[0]
    changes = vectors - about
    is_moved = _IS_POSTURE & vectors.any(axis=(0, 2))[:, None]
    posture = rng.normal(0, POSTURE_SPREADS[is_keyframed] * rng.uniform(0, 2), (VECTORS, 3))
    sway = changes[:, rng.integers(TURN + 1, VECTORS, VECTORS), rng.integers(0, 3, VECTORS), None]
    sway = sway * rng.normal(0, spread / 2, (VECTORS, 3)).astype(np.float32)
    return (about + posture * is_moved).astype(np.float32) + scales.astype(np.float32) * changes + sway * is_moved


def _reverse(vectors: Floats) -> Floats:
    flipped = vectors[::-1].copy()
    flipped[:, PATH, ::2] *= -1
    flipped[:, TURN, 0] *= -1
    return flipped


def _step_sideways(vectors: Floats) -> Floats:
    """The legs swing to the left as they did forwards, in shorter steps."""
    mean = vectors[:, _LEGS].mean(axis=0)
    vectors[:, _LEGS] = mean + (vectors[:, _LEGS] - mean)[..., ::-1] * [0.7, 1, -1]
    vectors[:, PATH] = vectors[:, PATH, ::-1] * [0.7, 1, -1]
    return vectors
