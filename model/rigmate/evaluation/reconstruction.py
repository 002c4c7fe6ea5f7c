"""How well the part-token autoencoder gives held-out clips back."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import shortest_path

from ..anatomy.aiming import aim_bones
from ..anatomy.body import Body
from ..core.arrays import Floats, length
from ..core.errors import InputError
from ..models import features
from ..models.parts.codec import decode_clip, describe_body, encode_clips
from ..network.part_vqvae import PartAutoencoder
from ..training.data.corpus import Corpus
from ..training.shards import Piece

FRAMES = 60


@dataclass(frozen=True)
class Errors:
    """The mean distance of the bones' tips from the real ones, over the longest path through the body."""

    pose: float  # with the true travel and turning
    whole: float  # with its own, whose errors add up


def reconstruction_errors(network: PartAutoencoder, corpus: Corpus) -> dict[str, Errors]:
    """Beside those of holding the first pose. Each family counts alike, since most clips are of one."""
    rng, by_family = np.random.default_rng(0), dict[str, list[list[Floats]]]()
    for clip in (clip for clip in corpus.held_out if clip.fills(FRAMES)):
        body, real = clip.body, Piece.of(clip, corpus.actions[clip.action]).cut(FRAMES, None, rng).astype(float)
        frozen = np.repeat(real[:1], FRAMES, axis=0)
        frozen[:, 0, features.PATH] = 0
        skeleton = describe_body(body)
        decoded = decode_clip(network, network.quantiser(encode_clips(network, real[None], skeleton)[0]), skeleton)
        errors = [_errors(body, real, made) for made in (decoded, frozen)]
        by_family.setdefault(clip.family, []).append(errors)
    if not by_family:
        raise InputError("The corpus has no held-out clip to measure on.")
    tokens, first_pose = np.mean([np.mean(each, axis=0) for each in by_family.values()], axis=0).tolist()
    return {"part tokens": Errors(*tokens), "frozen first pose": Errors(*first_pose)}


def longest_path(body: Body) -> float:
    """From tip to tip, along the bones."""
    steps = np.zeros((len(body), len(body)))
    steps[range(1, len(body)), body.parents[1:]] = length(body.tips - body.tips[body.parents])[1:] + 1e-7
    return float(shortest_path(steps, directed=False).max())


def _errors(body: Body, real: Floats, made: Floats) -> Floats:
    truth, poses = features.decode_poses(body, real), aim_bones(body, features.decode_poses(body, made))
    placed = [features.Trajectory.of(clip).to_world(each).tips for clip, each in ((real, truth), (made, poses))]
    return np.array([length(truth.tips - poses.tips).mean(), length(placed[0] - placed[1]).mean()]) / longest_path(body)
