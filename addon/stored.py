"""What the add-on leaves in .blend files. Adding an optional field keeps the version; changing a meaning does not."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from bpy.types import Action, AnimData, Scene

from .errors import RigError

FORMAT_VERSION = 1
INBETWEENS = "rigmate_inbetweens"
GENERATED_KEYS = "rigmate_generated"
PROMPTS = "rigmate_prompts"
MODELS = "rigmate_models"
EXAMPLES = "rigmate_examples"
FOOTAGE = "rigmate_footage"
BACKDROP = "rigmate_backdrop"
BIND_POSE = "rigmate_bind_pose"
PHASES = "rigmate_phases"
CAPTION = "rigmate_caption"
TRANSFERRED = "transferred_from"  # in a take's settings, if no prompt made it


@dataclass(frozen=True)
class Heights:
    """Of a take's floor, and the range of its lowest foot. From the rest pose's floor, in heights of the hips."""

    floor: float
    lowest_step: float
    highest_step: float


@dataclass(frozen=True)
class Take:
    """How an action was made. A plain custom property, so that it can be read without the add-on."""

    prompt: str
    seed: int
    model: str
    seconds: float
    fps: float
    first_sway: list[float]  # the hips' change from rest on the reply's first frame: a 4 by 4 matrix, by rows
    heights: Heights | None  # if it has legs
    settings: dict[str, Any]  # as `Options` gives them

    def store_in(self, action: Action) -> None:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        action["rigmate"] = {"format_version": FORMAT_VERSION, **fields}


@dataclass(frozen=True)
class TakeSettings:
    """The part of a `Take` that makes it again."""

    prompt: str
    seed: int
    model: str
    seconds: float
    settings: dict[str, Any]  # empty in a take from before they were stored


def settings_of(action: Action | None) -> TakeSettings | None:
    try:
        record = action["rigmate"].to_dict() if action else {}
        if record["format_version"] > FORMAT_VERSION or TRANSFERRED in record.get("settings", {}):
            return None
        settings = dict(record.get("settings", {}))
        return TakeSettings(
            str(record["prompt"]), int(record["seed"]), str(record["model"]), float(record["seconds"]), settings
        )
    except (AttributeError, KeyError, TypeError, ValueError):  # not a take
        return None


def prompt_of(action: Action | None) -> str:
    try:
        return str(action["rigmate"]["prompt"]) if action else ""
    except (KeyError, TypeError):  # not a take
        return ""


def model_of(action: Action) -> str:
    try:
        return str(action["rigmate"]["model"])
    except (KeyError, TypeError):  # not a take
        return ""


def inbetween_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One for each curve that has in-betweens, as `InbetweenRecord` describes it."""
    return _records(action, INBETWEENS, slot, "in-betweens")


def store_inbetween_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, INBETWEENS, slot, records)


def generated_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One for each curve that has generated keys, as `GeneratedKeys` writes it."""
    return _records(action, GENERATED_KEYS, slot, "keys")


def store_generated_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, GENERATED_KEYS, slot, records)


def prompt_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One for each change of prompt, as `PromptChange` describes it."""
    return _records(action, PROMPTS, slot, "prompts")


def store_prompt_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, PROMPTS, slot, records)


def model_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One for each model that has written keys, as `Credit` describes it."""
    return _records(action, MODELS, slot, "keys")


def store_model_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, MODELS, slot, records)


def example_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One for each stored clip that a model was given, with its `name`. The latest run's come first."""
    return _records(action, EXAMPLES, slot, "keys")


def store_example_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, EXAMPLES, slot, records)


def footage_records(action: Action, slot: int) -> list[dict[str, Any]]:
    """One if a video made it, as `Footage` describes it."""
    return _records(action, FOOTAGE, slot, "keys")


def store_footage_records(action: Action, slot: int, records: list[dict[str, Any]]) -> None:
    _store_records(action, FOOTAGE, slot, records)


def _records(action: Action, name: str, slot: int, subject: str) -> list[dict[str, Any]]:
    record = action[name].to_dict() if name in action else {}
    if record.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise RigError(f"The {subject} of '{action.name}' were made by a later version of Rigmate. Update it.")
    return list(_by_present_slot(action, record).get(str(slot), ()))


def _store_records(action: Action, name: str, slot: int, records: list[dict[str, Any]]) -> None:
    try:
        slots = _by_present_slot(action, action[name].to_dict())
    except (AttributeError, KeyError, TypeError, ValueError):
        slots = {}
    if slots := {number: each for number, each in (slots | {str(slot): records}).items() if each}:
        action[name] = {"format_version": FORMAT_VERSION, "slots": slots, "slot_handles": _slot_handles(action)}
    elif name in action:
        del action[name]


def _by_present_slot(action: Action, record: dict[str, Any]) -> dict[str, Any]:
    """Records are filed by their slot's place, which changes when an earlier slot is removed. Its handle does not."""
    slots, then, now = dict(record.get("slots", {})), list(record.get("slot_handles", ())), _slot_handles(action)
    if not (then and now):
        return slots
    places = {str(place): str(now.index(handle)) for place, handle in enumerate(then) if handle in now}
    return {places[place]: each for place, each in slots.items() if place in places}


def _slot_handles(action: Action) -> list[int]:
    return [slot.handle for slot in getattr(action, "slots", ())]


def store_caption(action: Action, prompt: str, name: str, confidence: float) -> None:
    """Before the action is renamed. The first name that it had is kept."""
    earlier_name = caption_field(action, "earlier_name") or action.name
    fields = {"prompt": prompt, "name": name, "confidence": confidence, "earlier_name": earlier_name}
    action[CAPTION] = {"format_version": FORMAT_VERSION, "labelled_by": "model", **fields}


def caption_field(action: Action, name: str) -> str:
    try:
        return str(action[CAPTION][name])
    except (KeyError, TypeError):  # none, or damaged
        return ""


def rename_origin(action: Action, old: str, new: str) -> None:
    """Of a take that was transferred from the action named `old`."""
    with suppress(KeyError, TypeError):  # not such a take
        if action["rigmate"]["settings"][TRANSFERRED] == old:
            action["rigmate"]["settings"][TRANSFERRED] = new


def phase_markers(scene: Scene) -> set[tuple[str, int]]:
    """The name and frame of each that Mark Phases has set."""
    try:
        return {(str(each["name"]), int(each["frame"])) for each in scene[PHASES]["markers"]}
    except (KeyError, TypeError, ValueError):  # none, or damaged
        return set()


def store_phase_markers(scene: Scene, markers: list[tuple[str, int]]) -> None:
    records = [{"name": name, "frame": frame} for name, frame in markers]
    scene[PHASES] = {"format_version": FORMAT_VERSION, "markers": records}


def first_sway_at(action: Action | None, frame: int) -> list[float] | None:
    """That of a take which starts on this frame."""
    try:
        sway = list(map(float, action["rigmate"]["first_sway"])) if action and action.frame_range[0] == frame else []
    except (KeyError, TypeError, ValueError):  # not a take, or one of an earlier version
        return None
    return sway if len(sway) == 16 else None


def heights_at(animation: AnimData | None, frame: int) -> Heights | None:
    """Those of the take that gives this frame its pose: the active action, or else the strip that began last."""
    if animation is None:
        return None
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips if not strip.mute]
    begun = sorted((strip for strip in strips if strip.frame_start <= frame), key=lambda strip: strip.frame_start)
    action = animation.action
    if begun and (action is None or action.frame_range[0] > frame):
        action = begun[-1].action
    try:
        return Heights(**{name: float(value) for name, value in action["rigmate"]["heights"].items()})
    except (AttributeError, KeyError, TypeError, ValueError):  # no action, not a take, or one without legs
        return None
