"""Several takes of one prompt for one rig."""

from dataclasses import replace

from bpy.types import Context, Object

from ..client.http import Address
from ..errors import RigmateError
from ..generate.base_job import Outcome
from ..generate.job import GenerateJob
from ..generate.options import Options, later_seed
from ..generate.takes import TakeList
from ..rig.selection import object_with
from .group import Item, JobGroup, Status

MOST_TAKES = 16


class SeveralTakes(JobGroup):
    """Their seeds count up from the one that is given, so each can be had again by itself."""

    def __init__(self, context: Context, rig: Object, address: Address, options: Options, count: int) -> None:
        if not 1 <= count <= MOST_TAKES:
            raise RigmateError(f"Ask for 1 to {MOST_TAKES} takes, not {count}.")
        super().__init__(address)
        each = [replace(options, seed=later_seed(options.seed, number)) for number in range(count)]
        first = GenerateJob(context, rig, address, each[0], self._queue)
        generations = [first, *(first.with_seed(other.seed, self._queue) for other in each[1:])]
        self.items = [Item(rig.session_uid, rig.name, *pair) for pair in zip(each, generations, strict=True)]
        self._queue.start()

    def _conclude(self) -> Outcome:
        keyed = self.having(Status.KEYED)
        failures = list(dict.fromkeys(item.message for item in self.having(Status.FAILED)))
        if not keyed:
            if failures:
                raise RigmateError(failures[0])
            return Outcome("Cancelled. Nothing was keyed.", [], has_keys=False)
        if rig := object_with(keyed[0].rig_uid):
            takes = TakeList(rig)
            takes.show(
                [entry.action and entry.action.session_uid for entry in takes.entries].index(keyed[0].action_uid)
            )
        warnings = dict.fromkeys(warning for item in keyed for warning in item.warnings)
        made = len(keyed) if len(keyed) == len(self.items) else f"{len(keyed)} of {len(self.items)}"
        return Outcome(f"Made {made} takes. Flip through them under Takes.", [*failures, *warnings])
