"""Words an action and its measures as a prompt, and as a name."""

from dataclasses import dataclass

from ...models.captions.actions import PHRASES
from ...models.library.postures import Posture
from .result import Direction

DIRECTIONS = {"forward": "forward", "backward": "backward", "left": "to the left", "right": "to the right", None: ""}
SIDES = {1: "left", -1: "right"}
COUNTS = {2: "twice", 3: "three times", 4: "four times", 5: "five times"}
SIDEWAYS = ("sidestep", "strafe run", "dodge", "take a step")
LIMBS = {"kick": "leg", "kick a ball": "foot"}
NAMES = {"get hit": "hit", "sit idle": "sit", "graze": "eat", "strafe run": "strafe", "swim strokes": "swim"}
POSES = {
    Posture.STANDING: ("stands still", "Standing Pose"),
    Posture.CROUCHED: ("stays crouched", "Crouched Pose"),
    Posture.SEATED: ("sits still", "Seated Pose"),
    Posture.ON_THE_GROUND: ("sits on the ground", "Seated Pose"),
    Posture.LYING: ("lies on the ground", "Lying Pose"),
    None: ("stays still", "Pose"),
}
AROUND = 150.0  # degrees


@dataclass(frozen=True)
class Details:
    """Left is positive. Whatever is not worth saying is 0."""

    direction: Direction | None = None
    turn: float = 0.0  # degrees
    side: int = 0
    count: int = 0
    is_seated: bool = False


def word_prompt(action: str, details: Details) -> str:
    side = SIDES.get(details.side)
    with_side = f"with the {side} {LIMBS.get(action, 'hand')}" if side else ""
    way = DIRECTIONS[details.direction]
    if details.direction in SIDES.values() and action not in SIDEWAYS:  # "sneaks to the left" would ask for a turn
        way = f"sideways {way}"
    phrase = PHRASES[action].format(direction=way, side=with_side)
    if action == "look aside":
        phrase = f"looks to the {side or 'side'}"
    elif action == "raise an arm" and side:
        phrase = f"raises the {side} arm"
    if details.turn:
        way = SIDES[1 if details.turn > 0 else -1]
        turn = f"around to the {way}" if abs(details.turn) > AROUND else way
        phrase += f" {turn}" if phrase.endswith("turns") else f" while turning {way}"
    return " ".join(f"{phrase} {COUNTS.get(details.count, '')} {'while sitting' * details.is_seated}".split())


def word_name(action: str, details: Details) -> str:
    """Such as "Walk", "Sneak Backward" or "Punch Left". Forward goes without saying."""
    way = details.direction if "{direction}" in PHRASES[action] and details.direction != "forward" else None
    side = SIDES.get(details.side) if "{side}" in PHRASES[action] else None
    turn = SIDES[1 if details.turn > 0 else -1] if details.turn else None
    turn = f"turn {turn}" if turn and not action.endswith("turn") else turn
    words = " ".join(filter(None, [NAMES.get(action, action), way, side, turn])).split()
    return " ".join(word.capitalize() for word in words if word not in ("a", "an", "the", "and"))
