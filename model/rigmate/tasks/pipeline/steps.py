"""A prompt as a sequence of steps: "walks for 3 seconds, then jumps"."""

import re
from collections.abc import Sequence

from ...core import limits
from ...core.constraints import Step
from ...core.errors import InputError
from ...core.parsing import check_text
from ...models.language.clauses import split_clauses

_THEN = re.compile(r"(?<!now and )\b(?:then|after that|afterwards?)\b", re.IGNORECASE)
_LOOSE_ENDS = re.compile(r"^[\s,;.]+|(?:[\s,;.]|\band\b)+$", re.IGNORECASE)
_COUNTS = {
    word: count
    for count, word in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1)
}
_DURATION = re.compile(
    rf"\bfor ([0-9]{{0,3}}\.?[0-9]{{1,3}}|a|{'|'.join(_COUNTS)}) ?(s|secs?|seconds?|mins?|minutes?)\b",
    re.IGNORECASE | re.ASCII,
)
LEAST_SECONDS = 1.0  # that are kept for a step without a duration


def parse_steps(prompt: str | Sequence[Step], seconds: float) -> list[Step]:
    """Text is split where it says "then", and fills `seconds`. Steps stand as they are."""
    if isinstance(prompt, str):
        _check([Step(prompt, seconds)])
        steps = _split(prompt, seconds)
    else:
        steps = list(prompt)
    _check(steps)
    return steps


def count_frames(steps: Sequence[Step], fps: float) -> int:
    return round(round(sum(step.seconds for step in steps), 12) * fps) + 1


def _split(text: str, seconds: float) -> list[Step]:
    parts = [part for part in (_LOOSE_ENDS.sub("", part) for part in _THEN.split(text)) if part]
    if len(parts) < 2:
        return [Step(text, seconds)]
    stated = [_parse_duration(part) for part in parts]
    # A step that lists two actions needs twice the time.
    shares = [
        0 if each else len(split_clauses(part, lambda _: False)) for part, each in zip(parts, stated, strict=True)
    ]
    spare = max((seconds - sum(stated)) / max(1, sum(shares)), LEAST_SECONDS)
    lengths = [duration or spare * share for duration, share in zip(stated, shares, strict=True)]
    return [
        Step(" ".join(_DURATION.sub("", part).split()), seconds * (length / sum(lengths)))
        for part, length in zip(parts, lengths, strict=True)
    ]


def _parse_duration(part: str) -> float:
    """0 if none is stated."""
    if not (found := _DURATION.search(part)):
        return 0
    count = float(found[1]) if found[1][-1].isdigit() else _COUNTS.get(found[1].lower(), 1)
    return count * (60 if found[2].lower().startswith("m") else 1)


def _check(steps: list[Step]) -> None:
    if not 0 < len(steps) <= limits.MAX_STEPS:
        raise InputError(f"A sequence must have 1 to {limits.MAX_STEPS} prompts, not {len(steps)}.")
    for step in steps:
        check_text(step.prompt, "prompt", limits.MAX_PROMPT_CHARACTERS)
    for seconds in (*(step.seconds for step in steps), round(sum(step.seconds for step in steps), 9)):
        if not 0 <= seconds <= limits.MAX_SECONDS or not all(step.seconds for step in steps):
            raise InputError(f"seconds must be above 0 and at most {limits.MAX_SECONDS:g}, not {seconds:g}.")
