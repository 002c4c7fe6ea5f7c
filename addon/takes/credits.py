"""Which models have written keys into an action.

None is ever struck off: its poses may live on in promoted keys, and in the motion that another model joined to them.
"""

from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Action

from ..stored import model_of, model_records, store_model_records


class Credit(NamedTuple):
    name: str
    non_commercial: bool


def read_credits(action: Action, slot: int) -> list[Credit]:
    try:
        found = [Credit(str(each["name"]), bool(each["non_commercial"])) for each in model_records(action, slot)]
    except (AttributeError, KeyError, TypeError):  # damaged
        found = []
    # A take from before there was a choice of models names its own.
    return found or [Credit(name, False) for name in [model_of(action)] if name and slot == 0]


def store_credits(action: Action, slot: int, models: Iterable[Credit]) -> None:
    store_model_records(action, slot, [credit._asdict() for credit in dict.fromkeys(models)])
