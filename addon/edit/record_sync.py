"""An action's records, brought up to date with what the animator has done since the last run."""

import numpy as np
from bpy.types import Action

from ..curves.generated_keys import Authorship, record_generated_keys
from ..curves.inbetween_record import InbetweenRecord
from ..curves.keys import GENERATED, KEYFRAME, Channel, Flags, Keys, is_among, is_locked, read_field
from ..curves.transaction import CurveTransaction
from ..generate.provenance import read_footage, read_prompts, store_footage, store_prompts
from ..stored import inbetween_records, store_inbetween_records

InbetweenRecords = dict[Channel, InbetweenRecord]


class Records:
    """Until it is closed, the keys of the type Generated are those that Rigmate may replace, and no others.

    Its keys that were changed are promoted for good. Any others of that type get it back on closing.
    """

    def __init__(self, transaction: CurveTransaction, action: Action, slot: int) -> None:
        self._transaction, self._action, self._slot = transaction, action, slot
        self._authorship = authorship = Authorship(transaction.curves, action, slot)
        self._prompts, self._footage = read_prompts(action, slot), read_footage(action, slot)
        self.inbetweens: InbetweenRecords = {}
        for recorded, entry in _read_inbetweens(action, slot).items():
            if (channel := authorship.channel_of(recorded)) and channel in transaction.curves:
                retiming = authorship.retiming_of(channel)
                # A locked curve keeps its record of generated keys too.
                stays = retiming.is_identity or is_locked(transaction.curves[channel])
                self.inbetweens[channel] = entry if stays else entry.retimed(retiming, transaction.keys(channel))
        for channel, frames in authorship.changed.items():
            if len(frames):
                transaction.promote(channel[0], frames)
        self._set_aside = {}
        for channel, frames in authorship.unknown.items():
            if len(frames):
                points, types = (read_field(transaction.curves[channel], name) for name in ("co", "type"))
                self._set_aside[channel] = points[np.isin(points[:, 0], frames) & (types == GENERATED)]
                transaction.set_type(channel, self._set_aside[channel], KEYFRAME)

    def is_set_aside(self, channel: Channel, keys: Keys) -> Flags:
        return is_among(keys["co"], self._set_aside.get(channel, keys["co"][:0]))

    def close(self) -> None:
        """Stores them, with the keys as they are now."""
        _store_inbetweens(self._action, self._slot, self.inbetweens)
        record_generated_keys(self._transaction.curves, self._action, self._slot, self._authorship)
        if len(self._prompts) > 1:
            store_prompts(self._action, self._slot, self._prompts)
        if self._footage:
            store_footage(self._action, self._slot, self._footage)
        for channel, points in self._set_aside.items():
            self._transaction.set_type(channel, points, GENERATED)


def has_inbetweens(action: Action, slot: int) -> bool:
    return bool(_read_inbetweens(action, slot))


def _read_inbetweens(action: Action, slot: int) -> InbetweenRecords:
    try:
        records = inbetween_records(action, slot)
        return {(each.pop("data_path"), each.pop("index")): InbetweenRecord.from_record(each) for each in records}
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged: its in-betweens count as keys of a take
        return {}


def _store_inbetweens(action: Action, slot: int, inbetweens: InbetweenRecords) -> None:
    records = [
        {"data_path": path, "index": index, **entry.to_record()}
        for (path, index), entry in inbetweens.items()
        if entry.gaps or entry.unkeyed_value is not None
    ]
    store_inbetween_records(action, slot, records)
