"""Puts the clips of a set on the rig."""

from dataclasses import dataclass, field

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import Part
from ...anatomy.tree import NO_PARENT
from ...core.motion import GroundPath, Motion
from ...core.rotations import from_quaternions
from ...models.features import Trajectory
from ..pipeline.hands import Acted
from ..pipeline.keyframes import Keyframes, apply_keyframes
from ..pipeline.styling import Style, Styler
from ..root_bone import carry_root
from .clips import Footfall, LocomotionClip, SetOptions
from .transitions import Draft

SIDES = {1: "Left", -1: "Right", 0: "Middle"}
NEIGHBOURS = {"start": ("idle", "walk"), "stop": ("walk", "idle")}  # what plays before and after, if not the idle
ACTIONS = {"start": "walk", "stop": "walk", "gallop": "run"}  # the library's name for a kind of clip, if it has another


@dataclass(frozen=True, eq=False)
class Finisher:
    binding: Binding
    options: SetOptions
    style: Style
    root: int | None  # the joint that is to carry the travel, if not the hips
    _first_poses: dict[str, Motion] = field(default_factory=dict)  # of the first loop of each kind

    def finish(
        self, name: str, kind: str, draft: Draft, speed: float = 0.0, direction: float = 0.0, turn: float = 0.0
    ) -> LocomotionClip:
        """The speed is in hip heights. The idle and the forward walk must be finished before what meets them."""
        binding, footwork, motion, path = self.binding, draft.footwork, draft.motion, draft.path
        if self.options.in_place:
            # A long body turns about its middle, which takes its hips round but is no travel.
            belt = path.ground * (not turn)
            motion, path = motion.translate(-belt), Trajectory(path.ground - belt, path.heading)
        is_held = np.zeros((len(motion), len(binding.links)), bool)
        acted = Acted(0, len(motion), action := ACTIONS.get(kind, kind), action)
        styler = Styler(binding, self.style, footwork.fps, footwork.loop, is_held, [acted])
        on_rig = styler.put_on_rig(styler.adjust_body(motion))
        if footwork.loop:
            self._first_poses.setdefault(kind, Motion(on_rig.fps, on_rig.rotations[:1], on_rig.positions[:1]))
        else:
            on_rig = self._meet_loops(on_rig, *NEIGHBOURS.get(kind, ("idle", "idle")))
        ground = GroundPath(binding.to_rig_space(path.ground), path.heading)
        on_rig = carry_root(binding, on_rig, ground, self.root)
        feet = _name_feet(binding)
        footfalls = tuple(Footfall(frame, *feet[leg]) for frame, leg in footwork.landings if leg in feet)
        numbers = float(speed * binding.unit), float(direction), float(turn)
        return LocomotionClip(name, kind, binding.stance.to_rig(on_rig), ground, footwork.loop, *numbers, footfalls)

    def _meet_loops(self, motion: Motion, *kinds: str) -> Motion:
        """The body meets them already, but a tail's lag and the fingers are found for each clip by itself."""
        poses = [self._first_poses[kind] for kind in kinds]
        rotations = from_quaternions(np.concatenate([pose.rotations for pose in poses]))
        positions = np.concatenate([pose.positions for pose in poses])
        is_keyed = np.tile(self.binding.links != NO_PARENT, (2, 1))
        return apply_keyframes(
            self.binding, motion, Keyframes(np.array([0, len(motion) - 1]), rotations, positions, is_keyed)
        )


def _name_feet(binding: Binding) -> dict[int, tuple[str, int]]:
    """For each leg that the rig has, its foot's name and its last joint. Many legs are counted from the front."""
    chains = [chain for chain in binding.body.chains if chain.part == Part.LEG]
    last, feet = max(chain.rank for chain in chains), {}
    for number, (chain, leg) in enumerate(zip(chains, binding.body.legs, strict=True)):
        foot = ("Foot", ("Hind Foot", "Front Foot")[chain.rank > 0], f"Foot {1 + last - chain.rank}")[min(last, 2)]
        joints = [joint for bone in (*leg.upper, *leg.foot) for joint in binding.core.segments[bone].joints]
        if joints:
            feet[number] = f"{SIDES[chain.side]} {foot}", int(joints[-1])
    return feet
