"""A take's steps with their encoded prompts, and edits of them by time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ...core.constraints import Step
from ...models.library.request import Request
from ...models.sampling.conditioning import TextCondition

SLIVER = 0.1  # seconds; an edit leaves no step that is shorter


@dataclass(frozen=True)
class Script:
    """Times are in seconds."""

    steps: tuple[Step, ...]
    conditions: tuple[TextCondition, ...]

    @classmethod
    def of(cls, pairs: list[tuple[Step, TextCondition]]) -> "Script":
        return cls(*zip(*(pair for pair in pairs if pair[0].seconds > 0), strict=True))

    def __iter__(self) -> Iterator[tuple[Step, TextCondition]]:
        return zip(self.steps, self.conditions, strict=True)

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    @property
    def spans(self) -> list[tuple[float, float]]:
        return list(pairwise(accumulate((step.seconds for step in self.steps), initial=0.0)))

    def span_at(self, time: float) -> tuple[float, float]:
        return self.spans[self._number_at(time)]

    def condition_at(self, time: float) -> TextCondition:
        return self.conditions[self._number_at(time)]

    def find(self, test: Callable[[TextCondition], bool], start: float, stop: float) -> list[tuple[float, float]]:
        """The spans of the steps that pass the test, and lie in that time at least in part."""
        spans = (span for span, each in zip(self.spans, self.conditions, strict=True) if test(each))
        return [(first, last) for first, last in spans if first < stop - 1e-6 and last > start + 1e-6]

    def change(self, start: float, stop: float, edit: Callable[[TextCondition], TextCondition]) -> "Script":
        """Steps that the edit changes are cut at those times."""
        pairs = []
        for (first, last), (step, condition) in zip(self.spans, self, strict=True):
            begin, end = first if start < first + SLIVER else start, last if stop > last - SLIVER else stop
            if end <= begin or (edited := edit(condition)) is condition:
                pairs.append((step, condition))
                continue
            parts = (begin - first, condition), (end - begin, edited), (last - end, condition)
            pairs += [(replace(step, seconds=seconds), each) for seconds, each in parts]
        return Script.of(pairs)

    def resize(self, time: float, seconds: float) -> "Script":
        """The step at that time. Those after it move."""
        pairs, number = list(self), self._number_at(time)
        pairs[number] = replace(self.steps[number], seconds=seconds), self.conditions[number]
        return Script.of(pairs)

    def insert(self, time: float, seconds: float, condition: TextCondition) -> "Script":
        """Before the step at that time; or after the last."""
        pairs, number = list(self), len(self.steps) if time >= self.seconds - 1e-6 else self._number_at(time)
        return Script.of([*pairs[:number], (Step("", seconds), condition), *pairs[number:]])

    def scale(self, factor: float) -> "Script":
        return replace(self, steps=tuple(replace(step, seconds=step.seconds * factor) for step in self.steps))

    def split_actions(self) -> "Script":
        """Each action of a step becomes a step, with an equal share of its time."""
        pairs = []
        for step, condition in self:
            parts: list[Request | None] = [None]
            if (request := condition.request) and len(request.actions) > 1:
                parts = [replace(part, actions=(each,)) for part in request.parts for each in part.actions]
            share = replace(step, seconds=step.seconds / len(parts))
            pairs += [(share, replace(condition, request=part) if part else condition) for part in parts]
        return Script.of(pairs)

    def _number_at(self, time: float) -> int:
        return max(number for number, (first, _) in enumerate(self.spans) if first <= time + 1e-6)
