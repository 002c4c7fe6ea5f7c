"""From a reply to keys in the active action's gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, Y, compose, from_quaternions, rigid, rotation_about, transform, transform_about
from ..client.messages.replies import Reply, Understanding
from ..controls.goals import Clip
from ..controls.graph import topological_order
from ..controls.keyed_solver import KeyedPoses, solve_through_keys
from ..controls.rig_graph import RigGraph
from ..curves.data_paths import bone_named_in, bone_path
from ..curves.keys import GENERATED, OUTLINE, frames_of, inside, keyed_values, read_keys
from ..curves.transaction import CurveTransaction
from ..generate.options import RootMotion
from ..generate.placement import choose_carrier, obstacle_to
from ..generate.rig_snapshot import RigSnapshot
from ..interpolation import Blend
from ..rig.channels import rotation_attribute
from ..rig.continuity import bone_tracks, object_tracks
from ..rig.nla import StripTime, curves_beneath
from ..rig.playback import EvaluatedPoses, playing
from ..rig.space import Y_UP_FROM_Z_UP
from ..rig.span import Span
from .context import ActionContext, has_generated_keys, has_keys_in_the_way
from .curve_writer import CurveWriter
from .joints import PLACING, AffectedJoints
from .scope import Scope, Task
from .snapshot import ObjectSnapshot


@dataclass(frozen=True)
class Carriers:
    """What takes the reply's path over the floor. The others keep their curves, and the hips make up the difference."""

    is_object: bool
    roots: set[int]


def place_reply(
    snapshot: RigSnapshot,
    joints: AffectedJoints,
    carriers: Carriers,
    span: Span,
    shown: EvaluatedPoses,
    reply: Reply,
    lead: int,
) -> tuple[Clip, Floats | None]:
    """And the object's `matrix_basis`, if it travels. The span starts on the reply's frame `lead`."""
    body, rest, placement = snapshot.body, snapshot.rest, snapshot.placement
    steps, pivots = lead + span.steps, transform(placement.to_server, body.pivots)
    onto = Blend(np.arange(len(reply.headings), dtype=float), steps, is_eased=False)
    ground = compose(rotation_about(Y, onto.values(np.unwrap(reply.headings))), onto.values(reply.path))

    def carried(changes: Floats, pivot: Floats) -> Floats:
        """Over the ground, and as it is now on the held frames."""
        now = rigid(changes @ compose(np.eye(3), pivot))
        # Its offset from the ground's frame G is G⁻¹ now on the held frames, and is blended between them.
        wanted = ground @ span.blend.transforms(np.linalg.inv(ground[span.held]) @ now[span.held])
        return wanted @ np.linalg.pinv(now) @ changes

    world, object_bases = Y_UP_FROM_Z_UP @ shown.world, None
    changes = world @ shown.poses[body.bones] @ rest.inverses[body.bones, None] @ placement.to_armature
    for root in carriers.roots:
        changes[root] = carried(changes[root], pivots[root])
    if carriers.is_object:
        moved = carried(world @ placement.to_armature, placement.to_server[:3, 3]) @ placement.to_server
        object_bases, shift = shown.object_bases @ np.linalg.pinv(world) @ moved, moved @ np.linalg.pinv(world)
        on_the_object = sorted(set(range(len(changes))) - carriers.roots)
        changes[on_the_object], world = shift @ changes[on_the_object], moved
    followed = sorted(joints.followed)
    changes[followed] = _sampled(reply, body.parents, pivots, steps, onto)[followed]

    kept = set(range(len(changes))) - joints.followed - carriers.roots
    present = shown.poses[:, span.held[-1]] @ rest.inverses
    return Clip(np.linalg.pinv(world) @ changes @ placement.to_server, kept, set(joints.roots), present), object_bases


def _sampled(reply: Reply, parents: list[int | None], pivots: Floats, steps: Floats, onto: Blend) -> Floats:
    """(J, F, 4, 4). Between the server's frames, a joint is blended against its parent, so bones keep their length."""
    changes = transform_about(from_quaternions(reply.rotations), pivots, reply.positions).swapaxes(0, 1)
    if np.allclose(steps, steps.round(), rtol=0, atol=1e-4):
        return changes[:, steps.round().astype(int)]
    sampled = np.empty((len(changes), len(steps), 4, 4))
    for joint in topological_order(range(len(parents)), lambda each: [p for p in [parents[each]] if p is not None]):
        parent, at_pivot = parents[joint], compose(np.eye(3), pivots[joint])
        own = changes[joint] if parent is None else np.linalg.inv(changes[parent]) @ changes[joint]
        own = onto.transforms(own @ at_pivot) @ np.linalg.inv(at_pivot)
        sampled[joint] = own if parent is None else sampled[parent] @ own
    return sampled


@dataclass(frozen=True)
class GapFiller:
    rig: Object
    scene: Scene
    graph: RigGraph
    snapshot: RigSnapshot
    joints: AffectedJoints
    span: Span
    transaction: CurveTransaction
    is_edit: bool

    @cached_property
    def _existing(self) -> ActionContext:
        return ActionContext(self.transaction, self.joints)

    def carriers(self, scope: Scope, asked: RootMotion, understanding: Understanding) -> tuple[Carriers, list[str]]:
        """Travel that the animator has shaped stays. Stepped or generated travel, or that of an edit, is remade."""
        if understanding.is_fixed or scope.keeps_some:
            return Carriers(False, set()), []

        def is_remade(paths: set[str]) -> bool:
            moves, is_rough = self._existing.travel_of(paths, self.span)
            return is_rough or (moves and scope.task is Task.EDIT)

        bones = {root: self.rig.pose.bones[self.snapshot.body.bones[root]] for root in self.joints.roots}
        roots = {root for root, bone in bones.items() if is_remade(set(map(bone.path_from_id, PLACING)))}
        is_object = is_remade(set(PLACING)) and not obstacle_to(self.rig, RootMotion.OBJECT, None)
        if not scope.goes_on:
            return Carriers(is_object, roots), []
        carrier, warnings = choose_carrier(self.rig, asked, self.snapshot.body, understanding)
        if carrier is RootMotion.ROOT:
            roots |= bones.keys() & {understanding.root}
        return Carriers(is_object or carrier is RootMotion.OBJECT, roots), warnings

    def write(
        self, reply: Reply, lead: int, object_snapshot: ObjectSnapshot, carriers: Carriers, is_fresh: bool
    ) -> tuple[CurveWriter, Clip]:
        rig, span, body = self.rig, self.span, self.snapshot.body
        frames = StripTime.of(rig).in_scene(span.frames)
        with playing(rig, self.scene) as player:
            unkeyed = _placing_values(player.at(frames[0]))
            shown = player.play(frames, range(len(rig.pose.bones)), with_bases=True)
        clip, object_bases = place_reply(
            self.snapshot, self.joints, carriers, span, object_snapshot.put_back(shown), reply, lead
        )
        unmoved = {body.bones[joint] for joint in self.joints.held}
        keyed = {bone_named_in(path) for path, _ in self.transaction.curves}
        animated = {bone for bone, name in enumerate(self.graph.rest.names) if is_fresh or name in keyed}
        keyed_poses = KeyedPoses(span, shown, self._settings(), unmoved, animated, self._movable_detached())
        solved = solve_through_keys(rig, self.scene, self.graph, body, clip, keyed_poses)

        # A new action does not reach back before its first key, so it may cover the strips.
        beneath = set() if is_fresh else {(each.data_path, each.array_index) for each in curves_beneath(rig)}
        writer = CurveWriter(self.transaction, span, unkeyed, beneath, self._existing.cycle, self.is_edit)
        tracks = [] if object_bases is None else list(object_tracks(rig, object_bases, span, writer.keyed))
        for bone, bases in solved.items():
            tracks += bone_tracks(rig.pose.bones[bone], bases, shown.bases[bone], span, writer.keyed)
        for track in tracks:
            writer.write(track, self.graph.rest.size, is_forced=is_fresh)
        return writer, clip

    def _settings(self) -> dict[str, Floats]:
        curves = [each for each in self.transaction.curves.values() if each.data_path.endswith('"]') and not each.mute]
        return {curve.data_path: keyed_values(curve, self.span.poses) for curve in curves if curve.keyframe_points}

    def _movable_detached(self) -> set[int]:
        """An eye target travels with the head if an earlier clip made it, or if the motion goes on without it."""
        if self.joints.held:
            return set()
        made, own = set(), set()
        for (path, _), curve in self.transaction.curves.items():
            if (name := bone_named_in(path)) not in self.joints.movers:
                keys = read_keys(curve, OUTLINE)
                if has_generated_keys(keys, self.span):
                    made.add(name)
                is_keyed = (inside(frames_of(keys), self.span.gaps) & (keys["type"] != GENERATED)).any()
                if is_keyed or has_keys_in_the_way(keys, self.span, self.is_edit):
                    own.add(name)
        names = self.graph.rest.names
        return {bone for bone, name in enumerate(names) if (self.span.is_open or name in made) and name not in own}


def _placing_values(rig: Object) -> dict[str, Floats]:
    """By data path."""
    values = {name: np.array(getattr(rig, name)[:]) for name in ("location", rotation_attribute(rig))}
    for bone in rig.pose.bones:
        for name in ("location", rotation_attribute(bone), "scale"):
            values[f"{bone_path(bone.name)}.{name}"] = np.array(getattr(bone, name)[:])
    return values
