"""One step of a prompt, as a model with a library understands it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...anatomy.body import Body
from ...core.arrays import Floats, unit
from ..language.reading import Reading
from .agreement import measure_agreement
from .library import Library
from .suitability import measure_misfits
from .traits import Traits

FAMILIAR = 0.66  # a phrase's likeness to an action, below which it means something else
NAMED = 0.12  # is added if it has the words of the action's name, which a long subject can drown in an embedding
WORDED = (0, 0.07, 0.2, 0.22, 0.24, 0.24)  # and so much, if it has that many keywords of one of the action's wordings
SURE = 0.8  # below this likeness, an action with none of the phrase's words is only a guess
SHORT_SHARE = 0.6  # of what a short form of the phrase has more of that likeness
NEED_OF_SHORT = (0.7, 0.85), (1, 0.3)  # the whole phrase's best likeness, and how much those two still count
AGREEING = 0.2  # is lost if the action moves another part of the body than the phrase says
BY_CODE = 0.1  # times the cosine of their codes is added too, but only to tell whether it is familiar
AS_NEAR = 0.2  # an action that this body has may be so much less like the phrase than one that it lacks
EVERYDAY = 0.04  # the head start of a common action over a rare one
MISFIT_SHARE = 0.02  # of likeness, for an action whose examples suit the body badly
OTHER_KIND = 0.25  # is lost by what is no gait, if the phrase names one that the body lacks
STOPS = ("walk and stop", "run and stop")
SUGGESTIONS, COMMON = 3, 0.3  # how many actions are offered, and their least weight


@dataclass(frozen=True, eq=False)
class Match:
    """A phrase, and the actions that it may mean for a body."""

    phrase: str
    code: Floats
    likeness: Floats  # (A,) minus infinity for an action that has no example for the body
    action: Traits  # the likeliest
    is_known: bool
    nearest: tuple[str, ...]
    is_guess: bool = False  # it is near enough to be shown, but may well be something else
    keywords: int = 0  # how many of the action's the phrase has
    closeness: float = 1.0  # of the phrase to the action, by its embedding alone

    @classmethod
    def of(
        cls, library: Library, body: Body, phrase: str, embedding: Floats, code: Floats, shorts: Mapping[str, Floats]
    ) -> "Match":
        """`shorts` has the embeddings of the phrase's short forms, in which the scenery cannot drown the verb."""
        forms = {phrase: embedding, **shorts}
        found = np.stack([library.likeness(each) + NAMED * library.are_named_in(form) for form, each in forms.items()])
        likeness, whole = found[0] + SHORT_SHARE * (found.max(axis=0) - found[0]), library.likeness(embedding)
        if shorts:  # "stands up from the floor" is a known wording, which says more than its "stands up"
            likeness = whole + np.interp(whole.max(), *NEED_OF_SHORT) * (likeness - whole)
        agreement, is_named = measure_agreement(phrase, library.actions), library.are_named_in(phrase)
        keywords = library.count_keywords(phrase) * (agreement == 0)
        likeness = likeness + np.take(WORDED, keywords) + AGREEING * agreement
        misfits = np.full(len(likeness), np.inf)
        np.minimum.at(misfits, library.action_of, measure_misfits(library, body))
        if body.legs and (idle := library.numbers.get("idle")) is not None:  # with no clip of stopping, it just stands
            alike = [at for name in STOPS if (at := library.numbers.get(name)) is not None and np.isinf(misfits[at])]
            likeness[idle], keywords[idle] = likeness[[idle, *alike]].max(), keywords[[idle, *alike]].max()
        own = likeness + EVERYDAY * np.log([action.weight for action in library.actions]) - MISFIT_SHARE * misfits
        usual = library.actions[int(likeness.argmax())]
        lacks_the_gait = _goes_ahead(usual) and bool(np.isinf(own[likeness.argmax()]))
        if lacks_the_gait:  # a dog that cannot limp had better walk than die
            own = own - OTHER_KIND * np.array(
                [not _goes_ahead(each) or each.free != usual.free for each in library.actions]
            )
        order, best = np.argsort(-own)[: np.isfinite(own).sum()], int(own.argmax())
        is_familiar = likeness[best] + BY_CODE * library.codes[best] @ unit(code) > FAMILIAR
        # A dog's lunge is an attack, though the word is nearer to an exercise.
        is_as_near = likeness[best] > likeness.max() - AS_NEAR or keywords[best] >= max(keywords.max(), 1)
        is_known = bool(len(order) and is_familiar and is_as_near)
        is_guess = is_known and library.keywords and not (keywords[best] or is_named[best]) and likeness[best] < SURE
        if len(order) and not is_known and lacks_the_gait:
            is_known = is_guess = bool(likeness.max() > SURE and _goes_ahead(library.actions[best]))
        offered = (
            library.actions[at] for at in order if (is_known and at == best) or library.actions[at].weight >= COMMON
        )
        return cls(
            phrase,
            code,
            own,
            library.actions[best],
            is_known,
            tuple(each.name for each in islice(offered, SUGGESTIONS)),
            is_guess=bool(is_guess),
            keywords=int(keywords[best]),
            closeness=float(whole[best]),
        )

    @property
    def is_sure(self) -> bool:
        return self.is_known and not self.is_guess

    def can_be(self, library: Library, name: str) -> bool:
        """Whether the body has an example of that action."""
        return name in library.numbers and bool(np.isfinite(self.likeness[library.numbers[name]]))

    @property
    def advice(self) -> str:
        """To end a warning with: other actions to ask for."""
        others = [name for name in self.nearest if not self.is_known or name != self.action.name]
        return f" The nearest things that it knows: {', '.join(others)}." if others else ""

    @classmethod
    def exactly(cls, library: Library, name: str, phrase: str = "") -> "Match":
        number = library.numbers[name]
        likeness = np.where(np.arange(len(library.actions)) == number, 0, -np.inf)
        return cls(
            phrase or name, library.code_of(library.actions[number]), likeness, library.actions[number], True, ()
        )


def _goes_ahead(action: Traits) -> bool:
    return action.kind == "cycle" and action.travel == "forward"


@dataclass(frozen=True)
class Request:
    reading: Reading
    actions: tuple[Match, ...]  # one after the other
    gestures: tuple[Match, ...] = ()  # laid over them, each on bones of its own
    excluded: Match | None = None
    is_cartoon: bool = False  # asked to be
    clauses: tuple["Request", ...] = ()  # of a long step, each with its own reading; `actions` has all of theirs
    tempo: float = 1.0  # a step is played so much faster; a clause, against its step
    warnings: tuple[str, ...] = ()  # about what the prompt says and this leaves out

    @property
    def parts(self) -> tuple["Request", ...]:
        """One after the other."""
        return self.clauses or (replace(self, tempo=1.0),)

    @property
    def matches(self) -> list[Match]:
        """All that are to be shown."""
        return [match for part in self.parts for match in (*part.actions, *part.gestures)]

    @property
    def moves_the_body(self) -> bool:
        """Over the floor, off it, or round."""
        return any(each.action.travel or each.action.signal in ("airborne", "turning") for each in self.actions)
