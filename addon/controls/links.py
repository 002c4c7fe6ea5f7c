"""Constraints and drivers, reduced to what one bone takes from another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Flag, auto

from bpy.types import ID, Constraint, Object

from ..curves.data_paths import bone_named_in
from .graph import chain

GLOBAL_SPACES = ("WORLD", "POSE")
FULL_INFLUENCE = 0.999


class Effect(Flag):
    SOMETHING = 0
    ROTATION = auto()  # in place of its own
    LOCATION = auto()
    EXTRA_ROTATION = auto()  # on top of its own
    PARENTING = auto()  # Child Of and Armature
    AIM = auto()
    REACH = auto()  # an IK target
    POLE = auto()


@dataclass(frozen=True)
class Setting:
    """A custom property that a driver reads."""

    holder: ID
    path: str


@dataclass(frozen=True)
class Link:
    owner: int
    target: int
    takes: Effect
    influence: float  # 0 while disabled
    is_local: bool = False
    constraint: str = ""
    setting: Setting | None = None  # what drives the influence
    switch: Setting | None = None  # the same, if it chooses between IK and FK

    @property
    def is_full(self) -> bool:
        return self.influence > FULL_INFLUENCE

    @property
    def can_override(self) -> bool:
        """Has it full influence in IK or in FK?"""
        return self.is_full or self.switch is not None


def read_links(rig: Object, parents: list[int | None]) -> tuple[list[Link], dict[int, list[int]]]:
    """All links in the order of evaluation, and each IK chain from its root, by the bone that has the constraint."""
    numbers = {name: number for number, name in enumerate(rig.pose.bones.keys())}
    settings = _driving_settings(rig)
    links, chains = list(_driver_links(rig, numbers)), {}
    for owner, bone in enumerate(rig.pose.bones):
        for constraint in bone.constraints:
            setting = settings.get(constraint.path_from_id())
            influence = constraint.influence * constraint.enabled
            is_local = constraint.owner_space not in GLOBAL_SPACES
            for name, takes, weight in _targets(rig, constraint):
                if name in numbers and (influence or setting):
                    links.append(
                        Link(owner, numbers[name], takes, influence * weight, is_local, constraint.name, setting)
                    )
                    if takes is Effect.REACH:
                        upwards = list(chain(owner if constraint.use_tail else parents[owner], parents.__getitem__))
                        chains[owner] = upwards[: constraint.chain_count or None][::-1]
    return _with_switches(links, chains), chains


def _targets(rig: Object, constraint: Constraint) -> Iterator[tuple[str, Effect, float]]:
    if constraint.type == "ARMATURE":
        targets = [each for each in constraint.targets if each.target == rig and each.weight]
        total = sum(each.weight for each in targets)
        yield from ((each.subtarget, Effect.PARENTING, each.weight / total) for each in targets)
    elif getattr(constraint, "target", None) == rig:
        yield getattr(constraint, "subtarget", ""), _takes(constraint), 1.0
        if constraint.type == "IK" and constraint.pole_target == rig:
            yield constraint.pole_subtarget, Effect.POLE, 1.0


def _takes(constraint: Constraint) -> Effect:
    match constraint.type:
        case "COPY_TRANSFORMS" | "COPY_ROTATION" if constraint.mix_mode != "REPLACE":
            return Effect.EXTRA_ROTATION
        case "COPY_TRANSFORMS":
            return Effect.ROTATION | Effect.LOCATION
        case "COPY_ROTATION" if constraint.use_x and constraint.use_y and constraint.use_z:
            return Effect.ROTATION
        case "COPY_LOCATION" if not constraint.use_offset:
            return Effect.LOCATION
        case "CHILD_OF":
            return Effect.PARENTING
        case "DAMPED_TRACK" | "LOCKED_TRACK" | "STRETCH_TO" | "TRACK_TO":
            return Effect.AIM
        case "IK":
            return Effect.REACH
    return Effect.SOMETHING


def _driving_settings(rig: Object) -> dict[str, Setting]:
    """By the path of the constraint that they turn on and off."""
    settings = {}
    for curve in rig.animation_data.drivers if rig.animation_data else ():
        constraint, _, attribute = curve.data_path.rpartition(".")
        if attribute in ("influence", "mute", "enabled") and not curve.mute:
            for variable in curve.driver.variables:
                target = variable.targets[0]
                if variable.type == "SINGLE_PROP" and target.id and target.data_path.endswith('"]'):
                    settings[constraint] = Setting(target.id, target.data_path)
    return settings


def _driver_links(rig: Object, numbers: dict[str, int]) -> Iterator[Link]:
    """Drivers that read a bone's transform."""
    for curve in rig.animation_data.drivers if rig.animation_data else ():
        if (owner := numbers.get(bone_named_in(curve.data_path))) is not None:
            for target in (target for variable in curve.driver.variables for target in variable.targets):
                name = target.bone_target or bone_named_in(target.data_path)
                if target.id == rig and name in numbers and not target.data_path.endswith('"]'):
                    yield Link(owner, numbers[name], Effect.SOMETHING, 1.0, is_local=True)


def is_from_ik(link: Link, chained: set[int]) -> bool:
    return link.takes is Effect.REACH or (Effect.ROTATION in link.takes and link.target in chained)


def _with_switches(links: list[Link], chains: dict[int, list[int]]) -> list[Link]:
    """A switch turns IK on and off. A setting that swaps one IK constraint for another, as for a pole, is none."""
    chained = {bone for bones in chains.values() for bone in bones}
    owners = defaultdict(list)
    for link in links:
        if link.setting and is_from_ik(link, chained):
            owners[link.setting].append(link.owner)
    switches = {setting for setting, bones in owners.items() if len(set(bones)) == len(bones)}
    return [replace(link, switch=link.setting) if link.setting in switches else link for link in links]
