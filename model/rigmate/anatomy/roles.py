"""What each joint of a rig is for."""

from enum import StrEnum, auto

from .binding import Binding
from .body import Chain, Part
from .kinds import Kind
from .name_hints import Hint
from .tree import NO_PARENT


class Role(StrEnum):
    # The core body, which the model moves.
    HIPS = auto()
    BASE = auto()
    SPINE = auto()
    NECK = auto()
    HEAD = auto()
    TAIL = auto()
    LEG = auto()
    FOOT = auto()
    SHOULDER = auto()
    ARM = auto()
    HAND = auto()
    WING = auto()
    FIN = auto()
    # Posed by rule.
    TWIST = auto()
    FINGER = auto()
    # Carried along.
    ROOT = auto()
    CONTROL = auto()
    POLE = auto()
    END = auto()
    FACE = auto()
    HAIR = auto()
    CLOTH = auto()
    PROP = auto()
    TOE = auto()
    OTHER = auto()
    EXCLUDED = auto()


NAMED = {Hint.HAIR: Role.HAIR, Hint.CLOTH: Role.CLOTH, Hint.PROP: Role.PROP, Hint.POLE: Role.POLE}


def find_roles(binding: Binding) -> list[Role]:
    core, skeleton = binding.core, binding.skeleton
    roles = {joint: role_of_chain(binding, core.chain_of[bone]) for joint, bone in core.bone_of.items()}
    roles |= {twist.joint: Role.TWIST for twist in binding.twists if twist.joint not in roles}
    roles |= {
        copy: Role.HAND
        for copy, joint in binding.copies.items()
        if roles[joint] == Role.HAND and copy in core.tree.parents
    }
    roles |= {joint: Role.FINGER for hand in binding.hands for joint in hand.joints}
    (above,) = core.tree.children[NO_PARENT]
    while (above := int(skeleton.parents[above])) != NO_PARENT:
        roles.setdefault(above, Role.ROOT)
    for joint in skeleton.order:
        if joint not in roles:
            roles[joint] = _role_of_follower(binding, joint, roles.get(int(skeleton.parents[joint])))
    return [Role.EXCLUDED if core.excluded[joint] else roles[joint] for joint in range(len(skeleton))]


def role_of_chain(binding: Binding, chain: Chain) -> Role:
    if chain.part == Part.HIPS and binding.is_fixed:
        return Role.BASE
    if chain.part in (Part.ARM, Part.HAND) and (kind := binding.core.kind_of_arm(chain)) != Kind.ARM:
        return Role[kind.name]
    return Role.SHOULDER if chain.part == Part.COLLAR else Role[chain.part.name]


def _role_of_follower(binding: Binding, joint: int, parents_role: Role | None) -> Role:
    core, tree = binding.core, binding.core.tree
    if named := [role for hint, role in NAMED.items() if hint in tree.hints[joint]]:
        return named[0]
    if parents_role in (Role.HAIR, Role.CLOTH, Role.PROP):
        return parents_role
    host = core.hosts.get(joint, core.hosts.get(core.reading.accessories.get(joint, joint)))
    part = None if host is None else core.chain_of[core.bone_of[host]].part
    if joint in tree.parents:
        return _role_on_the_body(binding, joint, part)
    if core.reading.kinds[joint] == Kind.HELPER or tree.hints[joint] & (Hint.CONTROL | Hint.END):
        return _role_of_helper(binding, joint)
    # It has skin, but was set aside: it hangs like cloth, or lies far from the body.
    return Role.PROP if part in (None, Part.HAND) else Role.HAIR if part in (Part.HEAD, Part.NECK) else Role.CLOTH


def _role_on_the_body(binding: Binding, joint: int, part: Part | None) -> Role:
    core, tree = binding.core, binding.core.tree
    if not (tree.children[joint] or tree.bone_length(joint)) and Hint.END in tree.hints[joint]:
        return Role.END
    if part in (Part.LEG, Part.FOOT, Part.ARM) and _is_in_line(binding, joint):
        return Role.TWIST
    if part == Part.HEAD and not binding.is_fixed:
        hangs = tree.tips[tree.descendants(joint), 1].min() < tree.heads[core.hosts[joint], 1] - 0.05 * tree.size
        return Role.HAIR if hangs and len(core.body.legs) == 2 and Hint.FACE not in tree.hints[joint] else Role.FACE
    if part in (Part.ARM, Part.HAND):
        limb = role_of_chain(binding, core.chain_of[core.bone_of[core.hosts[joint]]])
        return Role.OTHER if limb == Role.ARM else limb  # palm bones belong to the hand, and feathers to the wing
    return Role.TOE if part == Part.FOOT else Role.FACE if Hint.FACE in tree.hints[joint] else Role.OTHER


def _is_in_line(binding: Binding, joint: int) -> bool:
    """Whether the limb passes through the joint on its way to another core joint."""
    core = binding.core
    return bool(core.tree.bone_length(joint)) and any(child in core.bone_of for child in core.tree.children[joint])


def _role_of_helper(binding: Binding, joint: int) -> Role:
    core, tree, skeleton = binding.core, binding.core.tree, binding.skeleton
    parent = int(skeleton.parents[joint])
    ends_a_bone = tree.children.get(parent) == [] and len(skeleton.children[parent]) == 1
    if not skeleton.children[joint] and (ends_a_bone or Hint.END in tree.hints[joint]):
        return Role.END
    # A pole target floats off to one side, level with a knee or an elbow.
    for chain in core.body.chains:
        if chain.part in (Part.LEG, Part.ARM) and len(chain.bones) > 1 and not skeleton.children[joint]:
            upper = core.segments[chain.bones[0]]
            across, up, ahead = abs((tree.heads[joint] - upper.points[-1]) @ binding.facing)
            if max(2 * across, up) < 0.6 * upper.length < ahead / 1.5:
                return Role.POLE
    return Role.CONTROL
