"""A rig's takes, from which the animator picks. The list is saved with the rig, and an entry's number is its place."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import uuid4

import bpy
from bpy.types import Action, Object, PropertyGroup

from ..curves.keys import Channel, curves_by_channel
from ..errors import RigError
from ..rig.actions import (
    HAS_SLOTS,
    action_digest,
    active_curves,
    own_action,
    owner_with,
    play,
    played_actions,
    push_down,
)
from ..rig.renames import find_renames, rename_curves, usable_renames
from ..stored import FORMAT_VERSION
from .baseline import Baseline, nla_settings, set_nla_settings

NO_ACTION = "none"  # in place of an entry's name
EARLIER_SUFFIX = " (earlier)"


class TakeList:
    def __init__(self, rig: Object) -> None:
        self.rig, self.entries = rig, rig.rigmate_takes

    @property
    def shown(self) -> int | None:
        """The one that the rig plays."""
        return None if self.obstacle else self._number_of(own_action(self.rig)[0])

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
    def adding(self, is_kept: bool = False) -> Iterator[None]:
        """Lists the action that the block gives the rig, after the one that it replaces. If kept, both are."""
        with self._changing():
            earlier = own_action(self.rig)
            yield
            self.discard([number for number, entry in enumerate(self.entries) if entry.action is None])
            replaced = self._entry_for(*earlier)
            if replaced and is_kept:
                replaced.is_kept = True
            self._add(*own_action(self.rig), is_kept, replaced.name if replaced else NO_ACTION)

    @contextmanager
    def revising(self) -> Iterator[Callable[[bool], None]]:
        """The block edits the active action. The yielded function lists a copy from before, as kept if given True."""
        animation, requests = self.rig.animation_data, list[bool]()
        handle, earlier = animation.action_slot_handle if HAS_SLOTS else 0, animation.action.copy()
        earlier.name = animation.action.name.partition(EARLIER_SUFFIX)[0] + EARLIER_SUFFIX
        earlier.use_fake_user = False
        with ExitStack() as cleanup, self._changing() as baseline:
            cleanup.callback(bpy.data.actions.remove, earlier)
            yield requests.append
            if requests:
                cleanup.pop_all()
                present = self._entry_for(*own_action(self.rig))
                entry = self._add(earlier, handle, any(requests), present.name if present else NO_ACTION)
                baseline.nla[entry.name] = nla_settings(self.rig)  # or it would play with those of the take before it

    def show(self, number: int | None) -> None:
        """None leaves the rig without an action."""
        if obstacle := self.obstacle:
            raise RigError(obstacle)
        if number is not None and number not in self.playable:
            raise RigError(f"'{self.rig.name}' has no take {number + 1}.")
        self._entry_for(*own_action(self.rig))
        with self._changing() as baseline:
            if number == self.shown:
                return
            if baseline.values is None:
                self._reset_to_first_keys()
            if number is None:
                self.rig.animation_data.action = None
            else:
                play(self.rig, self.entries[number].action, self.entries[number].slot_handle)

    def push_to_nla(self) -> str:
        """Pushes the shown take to a new NLA track, keeps it, and returns its name."""
        entry = self.entries[self.shown]
        with self._changing():
            push_down(self.rig)
        entry.is_kept = True
        return str(entry.action.name)

    def discard(self, numbers: list[int]) -> list[str]:
        """Returns the names of the actions that only left the list: those with the animator's work, or in use."""
        if self.shown in numbers:
            self.show(self._successor(self.shown, numbers))
        spared = []
        for number in sorted(numbers, reverse=True):
            entry = self.entries[number]
            for later in (each for each in self.entries if each.replaced == entry.name):
                later.replaced = entry.replaced
            action, is_untouched = entry.action, _is_untouched(entry)
            entry.action = None  # removing an entry does not give up its use of the action
            self.entries.remove(number)
            if action is None or action.library:
                continue
            if is_untouched and not action.users:  # a fake user counts as one
                bpy.data.actions.remove(action)
            else:
                action.use_fake_user = True
                spared.append(action.name)
        return spared[::-1]

    @contextmanager
    def _changing(self) -> Iterator[Baseline]:
        """The block changes the rig's action. What is then no longer animated is put back as the animator had it."""
        rig, baseline = self.rig, Baseline.of(self.rig)
        (action, _), outgoing, settings = own_action(rig), self._channels, nla_settings(rig)
        was_switched = baseline.shown != self._name_of(action)  # in another editor
        if renames := find_renames(baseline.bones, rig):
            baseline.follow(renames)
            self._follow_renames(renames, was_switched)
        yield baseline
        baseline.change_channels(rig, outgoing, self._channels)
        if action is None or self._number_of(action) is not None:
            name = self._name_of(action)
            baseline.nla[name] = baseline.nla.get(name, settings) if was_switched else settings
        baseline.shown = self._name_of(own_action(rig)[0])
        if own_action(rig)[0] != action:
            set_nla_settings(rig, baseline.nla.get(baseline.shown, {}))
            if (left := self._number_of(action)) is not None and not _is_untouched(self.entries[left]):
                protect(self.entries[left])
        baseline.nla = {name: each for name, each in baseline.nla.items() if name == NO_ACTION or name in self.entries}
        made = {entry.action for entry in self.entries if entry.digest}
        owners = (owner_with(*played) for played in played_actions(rig) if played[0] in made)
        baseline.store_in(rig, (curve for owner in owners if owner for curve in owner.fcurves))

    @property
    def _channels(self) -> list[Channel]:
        """Those that the rig's own action sets."""
        action, handle = own_action(self.rig)
        curves = curves_by_channel(owner) if (owner := action and owner_with(action, handle)) else {}
        return [channel for channel, curve in curves.items() if not (curve.mute or (curve.group and curve.group.mute))]

    def _follow_renames(self, renames: dict[str, str], was_switched: bool) -> None:
        """Blender has seen to the actions that were playing. One that another rig needs as it is, is copied."""
        if was_switched:  # then nothing tells which those were, so only names that are gone are safe to change
            renames = {old: new for old, new in renames.items() if old not in self.rig.data.bones}
        rigs = [each for each in bpy.data.objects if each.type == "ARMATURE"]
        played = {each for rig in rigs if rig.data == self.rig.data for each in played_actions(rig)}
        others = [rig for rig in rigs if rig != self.rig]
        shared = {each for rig in others for each in played_actions(rig)}
        shared |= {(entry.action, entry.slot_handle) for rig in others for entry in rig.rigmate_takes}
        for entry in self.entries:
            wanted = entry.action, entry.slot_handle
            owner = entry.action and wanted not in played and owner_with(*wanted)
            if not (usable := owner and usable_renames(owner, renames)):
                continue
            if wanted in shared or entry.action.library:
                _replace_with_copy(entry)
            rename_curves(owner_with(entry.action, entry.slot_handle), usable)

    def _number_of(self, action: Action | None) -> int | None:
        return next((number for number, entry in enumerate(self.entries) if action and entry.action == action), None)

    def _name_of(self, action: Action | None) -> str:
        return NO_ACTION if (number := self._number_of(action)) is None else self.entries[number].name

    def _entry_for(self, action: Action | None, slot_handle: int) -> PropertyGroup | None:
        """An action that has none is listed, so that the animator can flip back to their own work."""
        if action is None:
            return None
        if (number := self._number_of(action)) is None:
            return self._add(action, slot_handle, is_kept=True)
        self.entries[number].slot_handle = slot_handle
        return self.entries[number]

    def _add(self, action: Any, slot_handle: int, is_kept: bool, replaced: str = "") -> PropertyGroup:
        """Only an action that Rigmate has just made says what it `replaced`."""
        self.rig.rigmate_format_version = FORMAT_VERSION
        entry = self.entries.add()
        entry.name = uuid4().hex  # a library override tells its entries apart by name
        entry.action, entry.slot_handle, entry.replaced = action, slot_handle, replaced
        entry.digest, entry.is_kept = action_digest(action) if replaced else "", is_kept
        return entry

    def _successor(self, number: int, leaving: list[int]) -> int | None:
        """The next take that is still to be judged, or else what the rig played before this one."""
        staying = [each for each in self.playable if each not in leaving]
        if waiting := [each for each in staying if each > number and not self.entries[each].is_kept]:
            return waiting[0]
        replaced = self.entries[number].replaced
        if replaced == NO_ACTION or not staying:
            return None
        return self.entries.find(replaced) if self.entries.find(replaced) in staying else staying[-1]

    def _reset_to_first_keys(self) -> None:
        """Without a baseline, the first keys are the best guess at where a travelling object stood."""
        for curve in active_curves(self.rig):
            if curve.data_path.rpartition(".")[2].startswith(("location", "rotation_")) and curve.keyframe_points:
                with suppress(ValueError, TypeError, IndexError):  # a curve may outlive its bone
                    self.rig.path_resolve(curve.data_path)[curve.array_index] = curve.keyframe_points[0].co.y


def protect(entry: PropertyGroup) -> None:
    """A fake user saves an action even if its rig is deleted."""
    if entry.action and not (entry.action.library or entry.action.use_fake_user):
        entry.action.use_fake_user, entry.gave_fake_user = True, bool(entry.digest)


def follow_keep(entry: PropertyGroup, _context: object) -> None:
    """A take that is let go loses the fake user that keeping gave it, so that any other is the animator's."""
    if entry.is_kept:
        protect(entry)
    elif entry.gave_fake_user and entry.action:
        entry.action.use_fake_user = entry.gave_fake_user = False


def _replace_with_copy(entry: PropertyGroup) -> None:
    was_untouched, entry.action = _is_untouched(entry), entry.action.copy()
    entry.action.use_fake_user = entry.gave_fake_user = False
    if was_untouched:
        entry.digest = action_digest(entry.action)
    follow_keep(entry, None)


def _is_untouched(entry: PropertyGroup) -> bool:
    return bool(entry.action and entry.digest == action_digest(entry.action))
