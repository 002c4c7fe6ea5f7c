"""A clip for each of many rigs."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from typing import Any
from zlib import crc32

import bpy
from bpy.types import Collection, Context, Object

from ..client.http import Address
from ..controls.pose_check import format_names
from ..errors import RigmateError
from ..generate.base_job import Outcome
from ..generate.job import GenerateJob
from ..generate.options import Options, later_seed
from ..rig.selection import object_with
from ..rig.skin import armature_of
from ..stored import FORMAT_VERSION
from .group import Item, JobGroup, Status


class RigScope(Enum):
    """Named as the panel's property names them."""

    SELECTED = "SELECTED"
    COLLECTION = "COLLECTION"
    SCENE = "SCENE"


def rigs_within(context: Context, reach: RigScope, collection: Collection | None) -> list[Object]:
    """By name, and never none. A selected mesh stands for its rig."""
    objects: Iterable[Object | None]
    if reach is RigScope.SELECTED:
        objects = map(armature_of, context.view_layer.objects.selected)
        lack = "Select some armatures, or meshes that they move."
    elif reach is RigScope.SCENE:
        objects, lack = context.scene.objects, "The scene has no armature."
    elif collection:
        objects, lack = collection.all_objects, f"'{collection.name}' has no armature."
    else:
        objects, lack = (), "Choose a collection."
    if not (rigs := {each for each in objects if each and each.type == "ARMATURE"}):
        raise RigmateError(lack)
    return sorted(rigs, key=lambda rig: rig.name_full)


def reason_to_skip(rig: Object) -> str | None:
    if (generated := _generated_from(rig.data)) and generated != rig and generated.users_collection:
        return f"It is the metarig of '{generated.name}'."
    return None


def _generated_from(armature: Object) -> Object | None:
    """Rigify may be switched off. Its properties are then custom ones, or from Blender 5.0 on hidden ones."""
    hidden = armature.bl_system_properties_get() if hasattr(armature, "bl_system_properties_get") else None
    target = (hidden or {}).get("rigify_target_rig") or armature.get("rigify_target_rig")
    return target if isinstance(target, Object) else None


def options_for(rig: Object, shared: Options) -> Options:
    """The seed goes by the rig's name, so that copies differ, and a rig's take does not depend on its company."""
    options = replace(
        shared,
        seconds=rig.rigmate_seconds if rig.rigmate_use_seconds else shared.seconds,
        seed=rig.rigmate_seed if rig.rigmate_use_seed else later_seed(shared.seed, crc32(rig.name.encode())),
        label=rig.name,
    )
    return replace(options, prompt=rig.rigmate_prompt, sequence=()) if rig.rigmate_prompt.strip() else options


UNFINISHED = (Status.FAILED, Status.CANCELLED)
TOLD_CAUSES = 3


class Batch(JobGroup):
    def __init__(
        self,
        context: Context,
        rigs: Iterable[Object],
        address: Address,
        shared: Options,
        earlier: Iterable[Item] = (),
        uses_targets: bool = False,
    ) -> None:
        """`earlier` are the results that a retry leaves as they are. `uses_targets`: each rig's pins and looks."""
        super().__init__(address)
        self._uses_targets = uses_targets
        self.first_frame, self._earlier = context.scene.frame_current, list(earlier)
        self.items = [self._begin(context, rig, address, shared) for rig in rigs]
        self._warn_of_twins()
        self._queue.start()

    @property
    def results(self) -> list[Item]:
        return sorted([*self._earlier, *self.items], key=lambda item: item.rig_name)

    @property
    def standing_results(self) -> list[Item]:
        """Without the clips that undo has taken back."""
        actions = {action.session_uid for action in bpy.data.actions}
        return [item for item in self.results if item.status is not Status.KEYED or item.action_uid in actions]

    @property
    def unfinished_rigs(self) -> list[Object]:
        return [rig for item in self.having(*UNFINISHED) if (rig := object_with(item.rig_uid))]

    def report(self) -> dict[str, Any]:
        actions = {action.session_uid: action.name for action in bpy.data.actions}
        rigs = [
            {
                "rig": item.rig_name,
                "status": item.status.value,
                "message": item.message,
                "warnings": item.warnings,
                "action": actions.get(item.action_uid),
                "seed": item.options.seed if item.options else None,
            }
            for item in self.standing_results
        ]
        return {"format_version": FORMAT_VERSION, "rigs": rigs}

    def _begin(self, context: Context, rig: Object, address: Address, shared: Options) -> Item:
        item = Item(rig.session_uid, rig.name)
        if reason := reason_to_skip(rig):
            item.end(Status.SKIPPED, reason)
            return item
        try:
            directing = shared.directing.with_targets_of(rig) if self._uses_targets else shared.directing
            item.options = options_for(rig, replace(shared, directing=directing))
            item.generation = GenerateJob(context, rig, address, item.options, self._queue)
        except Exception as error:
            item.fail(error)
        return item

    def _warn_of_twins(self) -> None:
        """Duplicating a rig duplicates its own seed too."""
        firsts: dict[tuple[str, int], Item] = {}
        for item in self.items:
            if request := item.generation and item.generation.request:
                first = firsts.setdefault((request.prompt, request.seed), item)
                if first is not item:
                    item.warnings.append(f"It has the prompt and seed of '{first.rig_name}', so they may move alike.")

    def _conclude(self) -> Outcome:
        keyed, failures = self.having(Status.KEYED), self._failures()
        if failures and not keyed:
            raise RigmateError(" ".join(failures))
        if len(self.having(Status.SKIPPED)) == len(self.items):
            raise RigmateError(f"'{self.items[0].rig_name}' was skipped. {self.items[0].message}")
        count = len(self.items)
        counts = {status: len(self.having(status)) for status in (*UNFINISHED, Status.SKIPPED)}
        others = "".join(f", {number} {status.value}" for status, number in counts.items() if number)
        warned = [item.rig_name for item in keyed if item.warnings]
        warnings = [f"There are warnings for {format_names(warned)}. The Batch panel has them."] if warned else []
        summary = f"Animated {len(keyed)} of {count} {'rig' if count == 1 else 'rigs'}{others}."
        return Outcome(summary, failures + warnings, has_keys=bool(keyed))

    def _failures(self) -> list[str]:
        """A dead server is told of once, and not for each rig."""
        causes: dict[str, list[str]] = {}
        for item in self.having(Status.FAILED):
            causes.setdefault(item.message, []).append(item.rig_name)
        told = [f"{format_names(names)} failed: {cause}" for cause, names in causes.items()]
        untold = [name for names in list(causes.values())[TOLD_CAUSES:] for name in names]
        return [*told[:TOLD_CAUSES], f"{format_names(untold)} failed too."] if untold else told
