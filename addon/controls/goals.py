"""Where each control should be, given the body's motion."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, Y, compose, length, rotate, rotation_about, swing, transform, transform_about
from .body import Body
from .graph import reach
from .ik_limbs import Limb, limbs_of
from .links import Effect
from .rig_graph import RigGraph
from .targets import gazes

NEGLIGIBLE_SLIDE = 1e-5  # of the rig's size: rounding in the reply, not motion
NEGLIGIBLE_SWIVEL = np.radians(1)


@dataclass(frozen=True, eq=False)
class Clip:
    """What the body's J joints do on F frames, in armature space.

    changes  (J, F, 4, 4) from rest
    kept     joints that stay as the animator posed them; their changes mean nothing
    roots    joints above the hips, such as a root bone, which keep the scale that the animator gave them
    present  (B, 4, 4) every bone's change from rest in the animator's pose
    resized  other controls that keep their scale
    """

    changes: Floats
    kept: set[int]
    roots: set[int]
    present: Floats
    resized: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return self.changes.shape[1]

    def during(self, frames: slice | list[int]) -> Self:
        return replace(self, changes=self.changes[:, frames])

    @property
    def followed(self) -> list[int]:
        return [joint for joint in range(len(self.changes)) if joint not in self.kept]


class Goals:
    """Each control's part in a clip. Those that have none are not keyed.

    followers move with a deforming bone
    pinned    followers that only turn
    detached  belong to a part that keeps its pose, but hang from elsewhere, as an excluded arm's IK hand does;
              or are looked at, and would be left behind
    poles     by their limbs
    matchers  are switched off, and copy the bone that they would drive: FK controls while a limb is in IK
    neutral   could disturb the body, and go to rest
    """

    def __init__(self, rig: Object, graph: RigGraph, body: Body, clip: Clip) -> None:
        self._graph, self._body, self._rest = graph, body, graph.rest
        followed = {body.bones[joint] for joint in clip.followed}
        self.paired = {control: bone for control, bone in body.pairing.paired.items() if bone in followed}
        every_limb = list(limbs_of(rig, graph, body.pairing.paired))
        self.limbs = [limb for limb in every_limb if followed.issuperset(limb.deforming)]
        self.poles = {limb.pole: limb for limb in self.limbs if limb.pole is not None and limb.pole not in self.paired}
        self.matchers = self._matchers()
        self.followers = (graph.controls & self.paired.keys()) - self.matchers.keys()
        self.swivels = {limb.swivel for limb in self.limbs}
        self.in_chains = (graph.chained & self.paired.keys()) - self.followers
        self.pinned = body.pairing.spreaders | self._without_slide(clip)
        self.detached = self._detached(clip, every_limb) | self._gaze_targets(clip)
        self.involved = set(reach(followed, graph.influences))
        self.neutral = (
            (graph.controls & self.involved) - body.pairing.paired.keys() - self.poles.keys() - self.detached.keys()
        )

    @property
    def keyed(self) -> list[int]:
        return sorted({*self.followers, *self.poles, *self.detached, *self.matchers, *self.neutral})

    def changes(self, clip: Clip) -> dict[int, Floats]:
        """By bone and not by joint."""
        return dict(zip(self._body.bones, clip.changes, strict=True))

    def matrices(self, clip: Clip) -> dict[int, Floats]:
        """(F, 4, 4) for every control that is switched on."""
        rest, changes = self._rest, self.changes(clip)
        # A follower is rigid with its deforming bone, so both have the same D, and M = D_bone R_control.
        wanted = {control: changes[self.paired[control]] @ rest.matrices[control] for control in self.followers}
        for control, end in self._body.pairing.aims.items():
            if control in wanted and end in self.paired:
                head, target = wanted[control][:, :3, 3], transform(changes[self.paired[end]], rest.heads[end])
                wanted[control] = (
                    transform_about(swing(rotate(wanted[control], Y), target - head), head, head) @ wanted[control]
                )
        for limb in self.limbs:
            if limb.swivel in wanted:
                hip = limb.posed_points(changes)[0]
                wanted[limb.swivel] = transform_about(limb.twist_to_hinge(changes), hip, hip) @ wanted[limb.swivel]
        for pole, limb in self.poles.items():
            if limb.uses_pole:
                wanted[pole] = limb.pole_matrix(changes, limb.thigh_turn(changes), rest.heads[pole])
        for control, anchor in self.detached.items():
            # It keeps its present place against the anchor: M = D_anchor (present D_anchor)⁻¹ (present M).
            offset = np.linalg.pinv(clip.present[anchor]) @ clip.present[control] @ rest.matrices[control]
            wanted[control] = changes[anchor] @ offset
        return wanted

    def idle_matrices(self, clip: Clip, poses: Floats) -> dict[int, Floats]:
        """For those that are switched off, from the poses that the others gave."""
        rest, changes = self._rest, self.changes(clip)
        # As for a follower, but with the D that Blender evaluated: M = (M_bone R_bone⁻¹) R_control.
        wanted = {each: poses[to] @ rest.inverses[to] @ rest.matrices[each] for each, to in self.matchers.items()}
        for pole, limb in self.poles.items():
            if not limb.uses_pole:
                thigh_turn = poses[limb.thigh] @ rest.inverses[limb.thigh]
                wanted[pole] = limb.pole_matrix(changes, thigh_turn, rest.heads[pole])
        return wanted

    def correct_swivels(self, wanted: dict[int, Floats], changes: dict[int, Floats], poses: Floats) -> None:
        """Without a pole, only Blender's own solver can tell where a knee ends up."""
        for limb in self.limbs:
            if limb.swivel in wanted and limb.hinge is not None and not limb.uses_pole:
                error = limb.swivel_error(changes, poses[limb.thigh] @ self._rest.inverses[limb.thigh])
                turn = rotation_about(Y, np.where(np.abs(error) > NEGLIGIBLE_SWIVEL, error, 0))
                wanted[limb.swivel] = wanted[limb.swivel] @ compose(turn, np.zeros(3))

    def _matchers(self) -> dict[int, int]:
        graph = self._graph
        matchers: dict[int, int] = {}
        in_ik = {link.switch for link in graph.all_links if link.is_full and link.target in graph.chained} - {None}
        for owner, links in enumerate(graph.links):
            if any(link.switch in in_ik and link.is_full and Effect.ROTATION in link.takes for link in links):
                leader = graph.leader(owner, Effect.ROTATION)
                idle = [link.target for link in links if Effect.ROTATION in link.takes and link.target != leader]
                controls = [owner] if owner in graph.controls else map(graph.first_control, idle)
                matchers |= {control: owner for control in controls if control in self.paired}
        return matchers

    def _without_slide(self, clip: Clip) -> set[int]:
        """Joints that are posed directly. If a lock holds their parent back, they stay with it."""
        rest, body = self._rest, self._body
        return {
            bone
            for joint, (bone, parent) in enumerate(zip(body.bones, body.parents, strict=True))
            if parent is not None
            and body.bones[parent] == rest.parents[bone]
            and length(transform(clip.changes[joint] - clip.changes[parent], rest.heads[bone])).max()
            < NEGLIGIBLE_SLIDE * rest.size
        }

    def _detached(self, clip: Clip, limbs: list[Limb]) -> dict[int, int]:
        """Each with the nearest bone above it that follows the clip."""
        body, detached = self._body, {}
        paired = body.pairing.paired | {limb.pole: limb.deforming[0] for limb in limbs if limb.pole is not None}
        kept = {body.bones[joint]: joint for joint in clip.kept}
        for control in (each for each in self._graph.controls.intersection(paired) if paired[each] in kept):
            anchor = next((each for each in body.ancestry(kept[paired[control]]) if each not in clip.kept), None)
            _, *holders = self._graph.holders(control)
            carrier = next((paired[each] for each in holders if each in paired), None)
            if anchor is not None and carrier not in kept and carrier != body.bones[anchor]:
                detached[control] = body.bones[anchor]
        return detached

    def _gaze_targets(self, clip: Clip) -> dict[int, int]:
        """Those that hang from the root or from nothing, each with the bone that carries whatever looks at it."""
        graph, paired, targets = self._graph, self._body.pairing.paired, {}
        standing = {None, *(self._body.bones[joint] for joint in clip.roots)}
        for gaze in gazes(graph):
            control = next((each for each in reversed(gaze.handles) if each in graph.controls), None)
            anchor = next((self.paired[each] for each in graph.holders(gaze.looker) if each in self.paired), None)
            carrier = next((paired[each] for each in graph.holders(gaze.handles[0]) if each in paired), None)
            if control is not None and anchor is not None and carrier in standing and anchor not in standing:
                targets[control] = anchor
        return targets
