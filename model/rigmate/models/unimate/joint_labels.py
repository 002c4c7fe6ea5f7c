"""Names a body's bones in the words that the released models were trained on."""

from ...anatomy.body import Body, Chain, Part, Plan

SIDES = {1: "Left ", -1: "Right ", 0: ""}
TRUNK = {Part.HIPS: "Hips", Part.SPINE: "Spine", Part.NECK: "Neck", Part.HEAD: "Head", Part.TAIL: "Tail"}
LEG, ARM = ("Thigh", "Shin", "Foot", "Toe"), ("Upper Arm", "Forearm", "Hand", "Finger")


def labels_of(body: Body) -> list[str]:
    """They come from the anatomy, so a nameless rig fares as well as any."""
    return [SIDES[c.side] + _part(body, c, place) for c in body.chains for place in range(len(c.bones))]


def _part(body: Body, chain: Chain, place: int) -> str:
    if chain.part in TRUNK:
        return TRUNK[chain.part]
    if chain.part == Part.COLLAR:
        return "Shoulder"
    if chain.part in (Part.ARM, Part.HAND):
        if body.plan == Plan.HUMANOID and not chain.rank:
            return ARM[2 if chain.part == Part.HAND else min(place, 1)]
        is_fin = body.plan == Plan.LEGLESS and len(body.bones_of(Part.TAIL)) > len(chain.bones)
        return "Pectoral Fin" if is_fin else "Wing"
    if body.plan == Plan.MANY_LEGS:
        return "Hind Leg" if chain.rank == 0 else "Front Leg" if chain.rank == len(body.legs) // 2 - 1 else "Middle Leg"
    if chain.part == Part.FOOT:
        place += max(2, len(body.bones_of(Part.LEG, chain.side, chain.rank)))
    return (ARM if chain.rank else LEG)[min(place, len(LEG) - 1)]
