"""A rig's takes, from which the animator picks. The list is saved with the rig, and an entry's number is its place."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from typing import Any
from uuid import uuid4

import bpy
from bpy.types import Action, Object

from ..curves.keys import as_bytes
from ..errors import RigError
from ..rig.actions import HAS_SLOTS, active_curves, all_curves, play, push_down
from ..stored import FORMAT_VERSION


class Shortlist:
    def __init__(self, rig: Object) -> None:
        self.rig, self.entries = rig, rig.rigmate_takes

    @property
    def shown(self) -> int | None:
        """The one that the rig plays."""
        action = self._active_action
        return next((number for number, entry in enumerate(self.entries) if action and entry.action == action), None)

    @property
    def playable(self) -> list[int]:
        """All but those whose action was deleted in another editor."""
        return [number for number, entry in enumerate(self.entries) if entry.action]

    @property
    def obstacle(self) -> str | None:
        """In tweak mode the rig's own action is set aside, and another take would replace it unlisted."""
        animation = self.rig.animation_data
        return "Leave NLA tweak mode first." if animation and animation.use_tweak_mode else None

    @contextmanager
    def adding(self) -> Iterator[None]:
        """Lists the action that the block gives the rig, after the one that it replaces."""
        earlier = self._unlisted()
        yield
        self.discard([number for number, entry in enumerate(self.entries) if entry.action is None])
        if earlier:
            self._add(**earlier)
        if new := self._unlisted():
            self._add(**new | {"is_kept": False, "digest": _digest(new["action"])})

    def show(self, number: int) -> None:
        if obstacle := self.obstacle:
            raise RigError(obstacle)
        if number not in self.playable:
            raise RigError(f"'{self.rig.name}' has no take {number + 1}.")
        if earlier := self._unlisted():
            self._add(**earlier)
        entry = self.entries[number]
        if number != self.shown:
            self._rewind()
            play(self.rig, entry.action, entry.slot_handle)

    def push_to_nla(self) -> str:
        """The one that is shown. Returns its name."""
        entry = self.entries[self.shown]
        push_down(self.rig)
        entry.is_kept = True
        return str(entry.action.name)

    def discard(self, numbers: list[int]) -> list[str]:
        """Returns the names of the actions that only left the list: those with the animator's work, or in use."""
        if self.shown in numbers:
            self._show_another(numbers)
        spared = []
        for number in sorted(numbers, reverse=True):
            action, digest = self.entries[number].action, self.entries[number].digest
            self.entries[number].action = None  # removing an entry does not give up its use of the action
            self.entries.remove(number)
            if action is None or action.library:
                continue
            if action.users > action.use_fake_user or action.asset_data or digest != _digest(action):
                action.use_fake_user = True
                spared.append(action.name)
            else:
                bpy.data.actions.remove(action)
        return spared[::-1]

    @property
    def _active_action(self) -> Action | None:
        animation = self.rig.animation_data
        return animation.action if animation and not animation.use_tweak_mode else None

    def _unlisted(self) -> dict[str, Any] | None:
        """An entry for an active action that has none, so that the animator can flip back to their own work."""
        if self._active_action is None or self.shown is not None:
            return None
        handle = self.rig.animation_data.action_slot_handle if HAS_SLOTS else 0
        return {"action": self._active_action, "slot_handle": handle, "is_kept": True}

    def _add(self, **fields: Any) -> None:
        self.rig.rigmate_format_version = FORMAT_VERSION
        entry = self.entries.add()
        entry.name = uuid4().hex  # a library override tells its entries apart by name
        for name, value in fields.items():
            setattr(entry, name, value)

    def _show_another(self, leaving: list[int]) -> None:
        if staying := [number for number in self.playable if number not in leaving]:
            self.show(next((number for number in staying if number > max(leaving)), staying[-1]))
        else:
            self._rewind()
            self.rig.animation_data.action = None

    def _rewind(self) -> None:
        """What the next take does not animate, such as a travelling object, would stay wherever this one left it."""
        for curve in active_curves(self.rig):
            if curve.data_path.rpartition(".")[2].startswith(("location", "rotation_")) and curve.keyframe_points:
                with suppress(ValueError, TypeError, IndexError):  # a curve may outlive its bone
                    self.rig.path_resolve(curve.data_path)[curve.array_index] = curve.keyframe_points[0].co.y


def _digest(action: Action) -> str:
    """It leaves out the curves' names, which change with the bones'."""
    digest = blake2b(digest_size=8)
    for curve in all_curves(action):
        digest.update(as_bytes(curve))
        digest.update("".join(modifier.type for modifier in curve.modifiers).encode())
    digest.update("".join(str(marker.frame) for marker in action.pose_markers).encode())
    return digest.hexdigest()
