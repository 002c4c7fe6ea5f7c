"""Suggesting a prompt and a name for each of a rig's actions. The file changes only when they are accepted."""

import threading
from collections.abc import Iterable, Iterator
from itertools import count

import bpy
from bpy.types import Action, Context, NlaStrip, NlaTrack, Object, PropertyGroup, Scene

from ..client.http import Address, Client
from ..client.messages.clips import Caption, Clip
from ..errors import RigError
from ..generate.base_job import Outcome, Progress, ServerCall
from ..stored import rename_origin, store_caption
from .learning import actions_of, is_model_labelled
from .sources import Source

STAGE = "Captioning"
LONGEST_NAME = 59  # bytes; with a number such as ".001", all that Blender 4 keeps


class CaptionJob(ServerCall[dict[int, Caption]]):
    """Its answer is by each action's `session_uid`, which outlasts undo and renaming."""

    def __init__(self, context: Context, rig: Object, address: Address) -> None:
        clips: dict[int, tuple[str, Clip]] = {}
        self._left_out, self._abandoned, self._rig_uid = list[str](), threading.Event(), rig.session_uid
        for action in actions_of(rig):
            try:
                clip, _ = Source.of(rig, action).read_as(context, None, may_be_pose=True)
            except RigError as error:
                self._left_out.append(str(error))
            else:
                # Blender calls a new action after its object, which says nothing of the motion.
                clips[action.session_uid] = action.name.removeprefix(f"{rig.name}Action"), clip
        if not clips:
            raise RigError(self._left_out[0] if self._left_out else f"'{rig.name}' has no actions to caption.")

        def work(client: Client) -> dict[int, Caption]:
            found: dict[int, Caption] = {}
            for uid, (name, clip) in clips.items():
                if self._abandoned.is_set():
                    break
                found[uid] = client.caption(name, clip)
                self.progress = Progress(STAGE, len(found) / len(clips))
            return found

        super().__init__(address, STAGE, work)

    def abandon(self) -> None:
        self._abandoned.set()

    def finish(self, scene: Scene) -> Outcome:
        found, manager = self.answer.result(), bpy.context.window_manager
        manager.rigmate_captions.clear()
        manager.rigmate_captioned_rig = self._rig_uid
        for uid, caption in found.items():
            entry = manager.rigmate_captions.add()
            entry.action_uid, entry.name, entry.prompt = uid, caption.name, caption.prompt
            entry.confidence, entry.is_sure, entry.is_pose = caption.confidence, caption.is_sure, caption.is_pose
            entry.suggested_name, entry.suggested_prompt = caption.name, caption.prompt
            entry.use = caption.is_sure and not caption.is_named
        unsure = sum(not caption.is_sure for caption in found.values())
        summary = f"Captions, model-labelled: {len(found)}" + f", of which {unsure} unsure" * bool(unsure)
        return Outcome(f"{summary}. Tick those to keep, and press Accept.", list(dict.fromkeys(self._left_out)))


def find_action(entry: PropertyGroup) -> Action | None:
    return next((action for action in bpy.data.actions if action.session_uid == entry.action_uid), None)


def accept_captions(entries: Iterable[PropertyGroup], renames: bool) -> Outcome:
    """A prompt that the animator has typed for an action stays."""
    accepted, warnings = 0, []
    for entry in (each for each in entries if each.use):
        if (action := find_action(entry)) is None:
            warnings.append(f"The action for '{entry.name}' is gone.")
        elif action.library or action.override_library:
            warnings.append(f"'{action.name}' is linked from another file, and stays as it is.")
        else:
            if not action.rigmate_prompt or is_model_labelled(action):
                action.rigmate_prompt = entry.prompt.strip()
            store_caption(action, entry.suggested_prompt, entry.suggested_name, entry.confidence)
            if renames and entry.name.strip():
                _rename(action, entry.name.strip().encode()[:LONGEST_NAME].decode(errors="ignore"))
            accepted += 1
    return Outcome(f"Accepted captions, model-labelled: {accepted}.", warnings, has_keys=bool(accepted))


def _rename(action: Action, wanted: str) -> None:
    """No other action loses its name. Exporters name clips after strips and tracks, so those named after it follow."""
    old, taken = action.name, {each.name for each in bpy.data.actions if each != action and not each.library}
    names = (f"{wanted}.{number:03}" if number else wanted for number in count())
    action.name = next(name for name in names if name not in taken)
    tracks = list(_list_tracks())
    namesakes = [track for track in tracks if track.name == old]
    # The glTF exporter merges the tracks that share a name, so they are renamed all or none.
    if all({strip.action for strip in _list_strips(track.strips)} == {action} for track in namesakes):
        for track in namesakes:
            track.name = action.name
    for strip in (strip for track in tracks for strip in _list_strips(track.strips)):
        if strip.action == action and strip.name == old:
            strip.name = action.name
    for other in (each for each in bpy.data.actions if not each.library):
        rename_origin(other, old, action.name)


def _list_tracks() -> Iterator[NlaTrack]:
    for owner in (*bpy.data.objects, *bpy.data.shape_keys):
        if owner.animation_data and not owner.library:
            yield from owner.animation_data.nla_tracks


def _list_strips(strips: Iterable[NlaStrip]) -> Iterator[NlaStrip]:
    """Those that play an action, also inside meta strips."""
    for strip in strips:
        yield from [strip] if strip.action else _list_strips(strip.strips)
