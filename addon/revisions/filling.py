"""From a reply to keys in the active action's gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats
from ..controls.goals import Clip
from ..controls.guided import Guide, solve_guided
from ..controls.wiring import Wiring
from ..curves.data_paths import bone_named_in, bone_path
from ..curves.keys import GENERATED, OUTLINE, frames_of, inside, keyed_values, read_keys
from ..curves.sheet import Sheet
from ..rig.channels import rotation_attribute
from ..rig.joining import bone_tracks, object_tracks
from ..rig.layers import Clock, curves_beneath
from ..rig.playback import playing
from ..rig.span import Span
from ..server.messages import Reply, Understanding
from ..takes.options import RootMotion
from ..takes.reading import Reading
from ..takes.travel import obstacle_to
from .landing import Carriers, land
from .parts import PLACING, Parts
from .scope import Scope, Task
from .surroundings import Surroundings, has_generated_keys, has_keys_in_the_way
from .whereabouts import Whereabouts
from .writing import Writer


@dataclass(frozen=True)
class Filling:
    rig: Object
    scene: Scene
    wiring: Wiring
    reading: Reading
    parts: Parts
    span: Span
    sheet: Sheet
    is_edit: bool

    @cached_property
    def _around(self) -> Surroundings:
        return Surroundings(self.sheet, self.parts)

    def carriers(self, scope: Scope, asked: RootMotion, understanding: Understanding) -> tuple[Carriers, list[str]]:
        """Travel that the animator has shaped stays. Stepped or generated travel, or that of an edit, is remade."""
        if understanding.is_fixed or scope.bones or scope.strength is not None:
            return Carriers(False, set()), []

        def is_remade(paths: set[str]) -> bool:
            moves, is_rough = self._around.travel_of(paths, self.span)
            return is_rough or (moves and scope.task is Task.EDIT)

        bones = {root: self.rig.pose.bones[self.reading.body.bones[root]] for root in self.parts.roots}
        roots = {root for root, bone in bones.items() if is_remade(set(map(bone.path_from_id, PLACING)))}
        is_object = is_remade(set(PLACING)) and not obstacle_to(self.rig, RootMotion.OBJECT, None)
        if not scope.goes_on:
            return Carriers(is_object, roots), []
        if obstacle := obstacle_to(self.rig, asked, understanding.root):
            return Carriers(is_object, roots), [f"{obstacle}, so the hips carry the travel."]
        if asked is RootMotion.ROOT:
            roots |= bones.keys() & {understanding.root}
        return Carriers(is_object or asked is RootMotion.OBJECT, roots), []

    def write(
        self, reply: Reply, lead: int, whereabouts: Whereabouts, carriers: Carriers, is_fresh: bool
    ) -> tuple[Writer, Clip]:
        rig, span, body = self.rig, self.span, self.reading.body
        frames = Clock.of(rig).in_scene(span.frames)
        with playing(rig, self.scene) as player:
            unkeyed = _placing_values(player.at(frames[0]))
            shown = player.play(frames, range(len(rig.pose.bones)), with_bases=True)
        clip, object_bases = land(self.reading, self.parts, carriers, span, whereabouts.put_back(shown), reply, lead)
        unmoved = {body.bones[joint] for joint in self.parts.held}
        keyed = {bone_named_in(path) for path, _ in self.sheet.curves}
        animated = {bone for bone, name in enumerate(self.wiring.rest.names) if is_fresh or name in keyed}
        guide = Guide(span, shown, self._settings(), unmoved, animated, self._movable_strays())
        solved = solve_guided(rig, self.scene, self.wiring, body, clip, guide)

        # A new action does not reach back before its first key, so it may cover the strips.
        beneath = set() if is_fresh else {(each.data_path, each.array_index) for each in curves_beneath(rig)}
        writer = Writer(self.sheet, span, unkeyed, beneath, self._around.cycle, self.is_edit)
        tracks = [] if object_bases is None else list(object_tracks(rig, object_bases, span, writer.keyed))
        for bone, bases in solved.items():
            tracks += bone_tracks(rig.pose.bones[bone], bases, shown.bases[bone], span, writer.keyed)
        for track in tracks:
            writer.write(track, self.wiring.rest.size, is_forced=is_fresh)
        return writer, clip

    def _settings(self) -> dict[str, Floats]:
        curves = [each for each in self.sheet.curves.values() if each.data_path.endswith('"]') and not each.mute]
        return {curve.data_path: keyed_values(curve, self.span.poses) for curve in curves if curve.keyframe_points}

    def _movable_strays(self) -> set[int]:
        """An eye target travels with the head if an earlier clip made it, or if the motion goes on without it."""
        if self.parts.held:
            return set()
        made, own = set(), set()
        for (path, _), curve in self.sheet.curves.items():
            if (name := bone_named_in(path)) not in self.parts.movers:
                keys = read_keys(curve, OUTLINE)
                if has_generated_keys(keys, self.span):
                    made.add(name)
                is_keyed = (inside(frames_of(keys), self.span.gaps) & (keys["type"] != GENERATED)).any()
                if is_keyed or has_keys_in_the_way(keys, self.span, self.is_edit):
                    own.add(name)
        names = self.wiring.rest.names
        return {bone for bone, name in enumerate(names) if (self.span.is_open or name in made) and name not in own}


def _placing_values(rig: Object) -> dict[str, Floats]:
    """By data path."""
    values = {name: np.array(getattr(rig, name)[:]) for name in ("location", rotation_attribute(rig))}
    for bone in rig.pose.bones:
        for name in ("location", rotation_attribute(bone), "scale"):
            values[f"{bone_path(bone.name)}.{name}"] = np.array(getattr(bone, name)[:])
    return values
