"""An action's records, brought up to date with what the animator has done since the last run."""

import numpy as np
from bpy.types import Action

from ..curves.imprints import Authorship, imprint
from ..curves.keys import GENERATED, KEYFRAME, Channel, Flags, Keys, is_among, is_locked, read_field
from ..curves.ledger import Entry
from ..curves.sheet import Sheet
from ..stored import inbetween_records, store_inbetween_records
from ..takes.cues import read_cues, store_cues

Ledger = dict[Channel, Entry]


class Records:
    """Until it is closed, the keys of the type Generated are those that Rigmate may replace, and no others.

    Its keys that were changed are promoted for good. Any others of that type get it back on closing.
    """

    def __init__(self, sheet: Sheet, action: Action, slot: int) -> None:
        self._sheet, self._action, self._slot = sheet, action, slot
        self._authorship = authorship = Authorship(sheet.curves, action, slot)
        self._cues = read_cues(action, slot)
        self.ledger: Ledger = {}
        for recorded, entry in _read_ledger(action, slot).items():
            if (channel := authorship.channel_of(recorded)) and channel in sheet.curves:
                retiming = authorship.retiming_of(channel)
                stays = retiming.is_identity or is_locked(sheet.curves[channel])  # which keeps its imprint too
                self.ledger[channel] = entry if stays else entry.retimed(retiming, sheet.keys(channel))
        for channel, frames in authorship.changed.items():
            if len(frames):
                sheet.promote(channel[0], frames)
        self._set_aside = {}
        for channel, frames in authorship.unknown.items():
            if len(frames):
                points, types = (read_field(sheet.curves[channel], name) for name in ("co", "type"))
                self._set_aside[channel] = points[np.isin(points[:, 0], frames) & (types == GENERATED)]
                sheet.set_type(channel, self._set_aside[channel], KEYFRAME)

    def is_set_aside(self, channel: Channel, keys: Keys) -> Flags:
        return is_among(keys["co"], self._set_aside.get(channel, keys["co"][:0]))

    def close(self) -> None:
        """Stores them, with the keys as they are now."""
        _store_ledger(self._action, self._slot, self.ledger)
        imprint(self._sheet.curves, self._action, self._slot, self._authorship)
        if len(self._cues) > 1:
            store_cues(self._action, self._slot, self._cues)
        for channel, points in self._set_aside.items():
            self._sheet.set_type(channel, points, GENERATED)


def has_inbetweens(action: Action, slot: int) -> bool:
    return bool(_read_ledger(action, slot))


def _read_ledger(action: Action, slot: int) -> Ledger:
    try:
        records = inbetween_records(action, slot)
        return {(each.pop("data_path"), each.pop("index")): Entry.from_record(each) for each in records}
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged: its in-betweens count as keys of a take
        return {}


def _store_ledger(action: Action, slot: int, ledger: Ledger) -> None:
    records = [
        {"data_path": path, "index": index, **entry.to_record()}
        for (path, index), entry in ledger.items()
        if entry.gaps or entry.unkeyed_value is not None
    ]
    store_inbetween_records(action, slot, records)
