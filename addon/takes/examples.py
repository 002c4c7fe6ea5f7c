"""Prompts to start from. Only what the built-in model does well is offered: see the model card."""

from ..server.messages import Understanding

PEOPLE = (
    "walks forward",
    "runs",
    "stands idle",
    "jumps",
    "sneaks forward",
    "walks backward",
    "waves",
    "dances",
    "sits down",
    "picks something up",
)
QUADRUPEDS = ("walks forward", "runs", "stands idle", "jumps", "attacks", "grazes")
INSECTS = ("walks forward", "stands idle")


def examples_for(understanding: Understanding) -> list[str]:
    plan, limbs = understanding.plan, {limb.kind for limb in understanding.limbs}
    if plan == "humanoid":
        return list(PEOPLE)
    if plan == "fixed":
        return []
    flight = ["flies"] if "wing" in limbs else []
    if plan == "legless":
        return flight or (["swims"] if "fin" in limbs else ["slithers", "swims"])
    return [*flight, *{"four_legs": QUADRUPEDS, "many_legs": INSECTS}.get(plan, ())]
