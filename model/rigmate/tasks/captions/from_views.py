"""Captions by a vision-language model, as in UniMate's data pipeline."""

import re
from pathlib import Path

from PIL import Image

from ...core.progress import Progress
from ...models.captions.actions import GROUPS, PHRASES
from ...models.captions.vision import describe_picture
from ...models.language.stems import list_stems
from .result import SURE, UNKNOWN, Caption, CaptionStep, Direction
from .wording import Details, word_name, word_prompt

# Each with the opening of its answer. Asked both at once, a small model answers neither.
SCENE = "These are frames of an animation, seen from four sides, one in each row."
ACTION = f"{SCENE} What is the character doing?", "The character is"
TRAVEL = f"{SCENE} Does the character travel forward, backward, to its left, to its right, or stay in place?", "It"
DIRECTIONS: dict[Direction | None, str] = {
    None: r"\b(in place|on the spot|stationary)",
    "backward": r"\bbackwards?\b",
    "forward": r"\b(forwards?|ahead)\b",
    "left": r"\b(to|towards?) (the|its|his|her|their) left\b|\bleftwards?\b",
    "right": r"\b(to|towards?) (the|its|his|her|their) right\b|\brightwards?\b",
}
OTHER_WORDINGS = {"stands": "idle", "sits": "sit idle", "lies": "sleep", "falls": "fall over", "eats": "graze"}
OTHER_WORDINGS |= {"leaps": "jump", "hops": "jump", "fights": "attack", "climbs": "climb up", "idles": "idle"}
OTHER_WORDINGS |= {"dying": "die", "lying": "sleep", "laying": "sleep", "flying": "fly"}
SHORTEST_STEM = 3  # or "dies" and "doing" would share one
PASSED_OVER = {"a", "an", "the", "does", "with", "to", "on", "in", "something"}


def caption_views(sheet: Image.Image, seconds: float, model: str | Path, device: str, progress: Progress) -> Caption:
    (doing, confidence), (going, _) = (
        describe_picture(sheet, *ask, model, device, progress) for ask in (ACTION, TRAVEL)
    )
    return read_answers(f"{ACTION[1]} {doing}", f"{TRAVEL[1]} {going}", round(confidence, 3), seconds, str(model))


def read_answers(doing: str, going: str, confidence: float, seconds: float, model: str) -> Caption:
    """An answer that names no known action is its own prompt, and is never sure."""
    direction = next((name for name, pattern in DIRECTIONS.items() if re.search(pattern, going.lower())), None)
    if action := _find_action(doing.lower()):
        prompt, name = word_prompt(action, Details(direction)), word_name(action, Details(direction))
    else:
        action, prompt, name = UNKNOWN, doing.rstrip("."), "Unknown"
    step = CaptionStep(prompt, name, action, direction, confidence, 0.0, seconds)
    is_sure = confidence >= SURE and action != UNKNOWN
    return Caption(prompt, name, action, direction, confidence, is_sure, (step,), (), model, f"{doing} {going}")


def _find_action(text: str) -> str | None:
    """The one with most words, all of which the text has; of those the first that it names, and the plainest."""
    said = [list_stems(word) for word in re.findall(r"[a-z]+", text)]
    wordings = [(phrase.format(direction="", side=""), action) for action, phrase in PHRASES.items()]
    found = []
    for wording, action in [*wordings, *OTHER_WORDINGS.items()]:
        words = (word for word in wording.split() if word not in PASSED_OVER)
        stems = [{word} | {stem for stem in list_stems(word) if len(stem) >= SHORTEST_STEM} for word in words]
        places = [next((place for place, own in enumerate(said) if own & each), -1) for each in stems]
        if min(places) >= 0:
            found.append((-len(places), min(places), GROUPS[action] != action, action))
    return min(found)[-1] if found else None
