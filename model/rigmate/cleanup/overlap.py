"""Lets loose chains lag behind the body that carries them, and swing past it when it stops.

Each bone is a damped spring about the direction that the motion gives it, the slower the further out it is. Springs are
driven by the holder's turning and acceleration, seen from the holder, so gravity and steady travel bend nothing. They
are linear, and solved by Fourier transform: that has no time step to go wrong, and a loop's answer is itself a loop.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from ..anatomy.binding import Binding
from ..anatomy.body import BodyMotion, Part
from ..anatomy.flesh import fit_flesh, measure_section
from ..anatomy.loose_chains import REMEMBERED_RIGS, find_loose_chains
from ..core.arrays import UP, Bools, Floats, Ints, cross, length, project_off, smoothstep, unit
from ..core.motion import Motion
from ..core.rotations import from_quaternions, inverse, rotate, rotation_between, to_quaternions, to_vectors
from .held_frames import measure_freedom

# At the end of a chain that is one hip height long. Both go with the root of its length, as a pendulum's period does.
SPRING_SECONDS = 0.11  # one over the spring's angular frequency
DELAY_SECONDS = 0.07
SHORTEST, LONGEST = 0.5, 1.6  # hip heights; a shorter chain would quiver, and a longer one trail too far
DAMPING = 0.5  # of the critical
INERTIA = 2.0  # how strongly acceleration bends a chain, against a weight on its end
BLUR_SECONDS = 0.025  # takes out the shock of a footfall
FURTHEST_BEND = np.radians(45)
SETTLING_SECONDS = 3.0
EASE_SECONDS = 0.3
SKIN = 0.004  # hip heights by which a chain that touches may press in
POSES_AT_ONCE = 50_000  # bones times frames, which bounds the memory
OBSTACLES = (Part.HIPS, Part.SPINE, Part.NECK, Part.HEAD)


@dataclass(frozen=True, eq=False)
class _Bones:
    """The N bones of all the loose chains. Lengths are in hip heights.

    joints, chains  (N,) each one's joint, and the number of its chain
    holders         (C,) the joint that each chain moves with
    vectors         (N, 3) at rest, in the skeleton's axes
    shares          (N,) how far out along its chain each is, from 0 to 1
    spans           (N,) its chain's length
    levels          the bones that are first in their chains, then those that are second, and so on
    movers          for each joint that swings, leaders first: the bone that it swings with
    """

    joints: Ints
    chains: Ints
    holders: Ints
    vectors: Floats
    shares: Floats
    spans: Floats
    softness: Floats
    radii: Floats
    levels: list[Ints]
    movers: dict[int, int]


def add_overlap(
    binding: Binding, on_body: BodyMotion, motion: Motion, amount: float, is_held: Bools, loop: bool
) -> Motion:
    """`motion` is `on_body` on the rig. A chain stays as it is on the frames where `is_held` (F, J) has any of it."""
    if not amount or len(motion) < 3 or not find_loose_chains(binding):
        return motion
    bones = _list_bones(binding)
    freedom = _measure_chains_freedom(bones, is_held, motion.fps, loop)
    if not freedom.any():
        return motion
    rotations = from_quaternions(motion.rotations[:, np.concatenate([bones.joints, bones.holders])])
    own, holders = rotations[:, : len(bones.joints)], rotations[:, len(bones.joints) :]
    vectors, heads = rotate(own, bones.vectors), motion.positions[:, bones.joints] / binding.unit
    axes = holders[:, bones.chains]

    directions = rotate(inverse(axes), unit(vectors))
    delayed = _delay_own_motion(bones, directions, amount, freedom, motion.fps, loop)
    bends = _swing_springs(bones, holders, heads[:, bones.levels[0]], delayed, motion.fps, loop)
    bends *= amount * bones.softness[:, None]
    limits = FURTHEST_BEND * (bones.softness * np.sqrt(amount * bones.shares))[:, None]
    sizes = length(bends)[..., None]
    angles = limits * np.tanh(sizes / limits) * freedom[..., None]
    wanted = rotate(axes, np.cos(angles) * delayed + np.sin(angles) * unit(bends))

    step = max(1, POSES_AT_ONCE // len(bones.joints))
    for frames in (slice(first, first + step) for first in range(0, len(motion), step)):
        wanted[frames] = _keep_clear(binding, bones, on_body[frames], heads[frames], vectors[frames], wanted[frames])
    return _swing_joints(binding, bones, motion, rotation_between(vectors, wanted))


@lru_cache(REMEMBERED_RIGS)
def _list_bones(binding: Binding) -> _Bones:
    chains, scale = find_loose_chains(binding), binding.unit
    runs = [chain.run for chain in chains]
    joints, counts = np.concatenate([run.joints for run in runs]), list(map(len, runs))
    numbers, places = np.repeat(np.arange(len(runs)), counts), np.concatenate([np.arange(n) for n in counts])
    vectors = np.concatenate([run.vectors for run in runs]) / scale
    hulls = [hull[~np.isnan(hull[:, 0])] / scale for hull in binding.skeleton.hulls[joints]]
    own, movers = {joint: bone for bone, joint in enumerate(joints.tolist())}, dict[int, int]()
    for joint in binding.leaders:
        bone = own.get(binding.copies.get(joint, joint), movers.get(int(binding.links[joint])))
        if bone is not None:
            movers[joint] = bone
    return _Bones(
        joints=joints,
        chains=numbers,
        holders=np.array([chain.holder for chain in chains]),
        vectors=vectors,
        shares=np.concatenate([(np.cumsum(run.lengths) - run.lengths / 3) / run.length for run in runs]),
        spans=np.array([run.length / scale for run in runs])[numbers],
        softness=np.array([chain.softness for chain in chains])[numbers],
        radii=np.array(
            [measure_section(h, unit(v))[1] if len(h) else 0.02 for h, v in zip(hulls, vectors, strict=True)]
        ),
        levels=[np.flatnonzero(places == place) for place in range(max(counts))],
        movers=movers,
    )


def _measure_chains_freedom(bones: _Bones, is_held: Bools, fps: float, loop: bool) -> Floats:
    """(F, N). A clip that is no loop starts in the pose that it was given."""
    joints, chains = np.array(list(bones.movers)), bones.chains[list(bones.movers.values())]
    freedom = np.ones((len(is_held), len(bones.holders)))
    for chain in np.unique(chains[is_held[:, joints].any(axis=0)]):
        freedom[:, chain] = measure_freedom(is_held[:, joints[chains == chain]].any(axis=1), EASE_SECONDS * fps, loop)
    onset = 1.0 if loop else smoothstep(np.arange(len(is_held)) / (EASE_SECONDS * fps))[:, None]
    return (freedom * onset)[:, bones.chains]


def _delay_own_motion(
    bones: _Bones, directions: Floats, amount: float, freedom: Floats, fps: float, loop: bool
) -> Floats:
    """A wag reaches each bone later, and loses none of its swing. A spring would damp a quick one."""
    last, each = len(directions) - 1, np.arange(len(bones.joints))
    delays = np.sqrt(amount) * _scale_time(DELAY_SECONDS, bones) * bones.softness * bones.shares
    times = np.arange(last + 1)[:, None] - (delays - delays[bones.levels[0]][bones.chains]) * fps * freedom
    times = times % last if loop else np.maximum(times, 0)
    before = np.minimum(times.astype(int), last - 1)
    share = (times - before)[..., None]
    return unit(directions[before, each] * (1 - share) + directions[before + 1, each] * share)


def _swing_springs(bones: _Bones, holders: Floats, roots: Floats, directions: Floats, fps: float, loop: bool) -> Floats:
    """(F, N, 3): where each bone's direction is drawn to, across itself, in radians and in its holder's axes.

    A direction that trails the holder's turning w by  1 / (1 + 2ζτs + τ²s²)  is off by that filter of  -(2ζτ + τ²s) w.
    """
    steps = np.diff(roots, axis=0) * fps
    leaving, arriving = rotate(inverse(holders[:-1]), steps), rotate(inverse(holders[1:]), steps)
    accelerations = (leaving - np.roll(arriving, 1, axis=0)) * fps
    spins = to_vectors(inverse(holders[:-1]) @ holders[1:]) * fps  # half a frame after their frames
    if not loop:  # the speeds at the ends go on beyond them
        accelerations[0] = 0
        spins = np.concatenate([spins, spins[-1:]])
    count = len(spins) if loop else next_fast_len(len(spins) + round(SETTLING_SECONDS * fps), real=True)

    s = 2j * np.pi * rfftfreq(count, 1 / fps)[:, None]
    seconds = _scale_time(SPRING_SECONDS, bones) * np.sqrt(bones.shares)
    delays = _scale_time(DELAY_SECONDS, bones) * bones.shares / 2
    springs = np.exp((BLUR_SECONDS * s) ** 2 / 2 - delays * s) / (1 + 2 * DAMPING * seconds * s + (seconds * s) ** 2)
    turning = -springs * (2 * DAMPING * seconds + seconds**2 * s) * np.exp(-s / (2 * fps))
    dragging = -springs * INERTIA * seconds**2 / np.maximum(bones.spans, SHORTEST)
    frames = np.arange(len(holders)) % count
    turns, drags = (
        irfft(gains[..., None] * rfft(signal, count, axis=0)[:, bones.chains], count, axis=0)[frames]
        for gains, signal in ((turning, spins), (dragging, accelerations))
    )
    return cross(turns, directions) + project_off(drags, directions)


def _scale_time(seconds: float, bones: _Bones) -> Floats:
    return seconds * np.sqrt(np.clip(bones.spans, SHORTEST, LONGEST))


def _keep_clear(
    binding: Binding, bones: _Bones, on_body: BodyMotion, heads: Floats, vectors: Floats, wanted: Floats
) -> Floats:
    """The wanted directions, as near as they leave each bone's tip out of the floor and the body.

    A tip that the motion itself has in either goes no deeper.
    """
    normals, rooms = _measure_rooms(binding, bones, on_body, heads + vectors)
    for level in bones.levels[:0:-1]:  # or the last bone alone would have to give way
        rooms[:, level - 1] = np.minimum(rooms[:, level - 1], rooms[:, level])
    sizes, aimed = length(bones.vectors)[:, None], np.empty_like(wanted)
    shifts = np.zeros((len(wanted), len(bones.holders), 3))  # of each chain's last tip so far
    for level in bones.levels:
        chains, ways, room, direction = bones.chains[level], normals[:, level], rooms[:, level], wanted[:, level]
        start = shifts[:, chains] - vectors[:, level]
        inward = -(ways @ (start + sizes[level] * direction)[..., None])[..., 0]
        # The first half of the room is free, and the rest takes up any move smoothly.
        if (excess := np.maximum(inward - room / 2, 0)).any():
            excess -= room / 2 * np.tanh(2 * excess / room)
            pushes = ((excess**2)[:, :, None] @ ways)[:, :, 0] / (excess.sum(axis=-1, keepdims=True) + 1e-12)
            direction = unit(direction + pushes / np.maximum(sizes[level], length(pushes)[..., None]))
        aimed[:, level], shifts[:, chains] = direction, start + sizes[level] * direction
    return aimed


def _measure_rooms(binding: Binding, bones: _Bones, on_body: BodyMotion, tips: Floats) -> tuple[Floats, Floats]:
    """For K capsules of the body and the floor: (F, N, K, 3) the way out of each, and (F, N, K) how far off it is."""
    body, origin = binding.body, binding.origin / binding.unit
    parts = [bone for chain in body.chains if chain.part in OBSTACLES for bone in chain.bones]
    parts += [bone for leg in body.legs[:2] for bone in leg.upper]
    ends = on_body.tips[:, parts] @ binding.facing.T + origin
    spans = rotate(on_body.rotations[:, parts], body.vectors[parts]) @ binding.facing.T
    spokes = tips[:, :, None] - ends[:, None]
    along = np.einsum("fnki,fki->fnk", spokes, spans) / (length(body.vectors[parts]) ** 2 + 1e-12)
    spokes -= np.clip(along, -1, 0)[..., None] * spans[:, None]
    distances = length(spokes) + 1e-12
    # The ground may be uneven, so the lowest joint of the hindquarters stands for it.
    hind = [0, *(bone for leg in body.legs[:2] for bone in (*leg.upper, *leg.foot))] if body.legs else slice(None)
    floor = on_body.tips[:, hind, 1].min(axis=1) + origin[1]
    heights = np.full(tips.shape[:2], 1e3) if binding.is_fixed else tips[..., 1] - floor[:, None]
    normals = np.concatenate([spokes / distances[..., None], np.broadcast_to(UP, tips.shape)[:, :, None]], axis=2)
    gaps = np.concatenate([distances - fit_flesh(binding).radii[parts], heights[..., None]], axis=2)
    return normals, np.maximum(gaps - bones.radii[:, None], 0) + SKIN


def _swing_joints(binding: Binding, bones: _Bones, motion: Motion, swings: Floats) -> Motion:
    """By (F, N, 3, 3) in world axes, with all that hangs from them."""
    joints = list(bones.movers)
    rotations, positions = motion.rotations.copy(), motion.positions.copy()
    turned = to_quaternions(swings[:, list(bones.movers.values())] @ from_quaternions(rotations[:, joints]))
    rotations[:, joints] = turned * np.where((turned[0] * rotations[0, joints]).sum(axis=-1, keepdims=True) < 0, -1, 1)
    for joint in joints:
        if (link := int(binding.links[joint])) in bones.movers:
            offset = motion.positions[:, joint] - motion.positions[:, link]
            positions[:, joint] = positions[:, link] + rotate(swings[:, bones.movers[link]], offset)
    return Motion(motion.fps, rotations, positions)
