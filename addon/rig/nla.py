"""The active action's place among a rig's NLA strips."""

from dataclasses import dataclass
from typing import Self

from bpy.types import FCurve, Object

from ..arrays import Floats
from ..errors import RigError
from .actions import owner_in


@dataclass(frozen=True)
class StripTime:
    """From the action's frames to the scene's, which differ while a strip is being tweaked."""

    offset: float
    rate: float

    @classmethod
    def of(cls, rig: Object) -> Self:
        animation = rig.animation_data
        if not (animation and animation.use_tweak_mode):
            return cls(0.0, 1.0)
        far = 4096  # Blender answers in single precision
        start, end = map(animation.nla_tweak_strip_time_to_scene, (0, far))
        return cls(start, (end - start) / far)

    def in_scene(self, frames: Floats) -> Floats:
        return self.offset + self.rate * frames

    def in_action(self, frame: float) -> float:
        return (frame - self.offset) / self.rate


def tweaked_strip(rig: Object) -> tuple[int, int] | None:
    """The number of its track, and its own in that track."""
    animation = rig.animation_data
    if not (animation and animation.use_tweak_mode):
        return None
    places = {
        (row, column): strip.active
        for row, track in enumerate(animation.nla_tracks)
        for column, strip in enumerate(track.strips)
        if strip.action == animation.action
    }
    return max(places, key=places.__getitem__, default=None)


def curves_beneath(rig: Object) -> list[FCurve]:
    """Those of the strips that show wherever the action has no curve."""
    animation, place = rig.animation_data, tweaked_strip(rig)
    if not (animation and animation.use_nla):
        return []
    tracks = [track for track in animation.nla_tracks[: place[0] if place else None] if not track.mute]
    strips = [strip for track in tracks for strip in track.strips if strip.action and not strip.mute]
    owners = (owner_in(strip.action, getattr(strip, "action_slot", None)) for strip in strips)
    return [curve for owner in owners if owner for curve in owner.fcurves if not curve.mute]


def require_plain_playback(rig: Object) -> None:
    """Poses are read from what the rig shows, and keyed as they are. The two must be the same."""
    if rig.data.pose_position == "REST":
        raise RigError("The armature is in Rest Position: switch it to Pose Position.")
    if (animation := rig.animation_data) is None:
        return
    if place := tweaked_strip(rig):
        strip = animation.nla_tracks[place[0]].strips[place[1]]
        is_blended = strip.blend_type != "REPLACE" and bool(curves_beneath(rig))
    else:
        if animation.use_nla and any(track.is_solo for track in animation.nla_tracks):
            raise RigError("A track is solo in the NLA editor, which silences the action.")
        is_blended = animation.action_blend_type != "REPLACE" and bool(curves_beneath(rig))
        is_blended |= animation.action_influence < 1
    if is_blended:
        raise RigError("The action is blended with others. In the NLA editor, set it to Replace at full influence.")
