"""From the words of one step to what a model with a library is asked for."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import torch

from ...anatomy.body import Body, Plan
from ...core.arrays import Floats
from ...network.text import TextEncoder
from ..language.clauses import split_clauses
from ..language.clip_names import asks_for_a_loop, drop_options, spell_out_name
from ..language.reader import Reader
from ..language.reading import Reading
from ..language.rewording import list_without_destination, reword, split_title
from ..language.short_forms import list_short_forms
from ..language.side_phrases import split_limb, split_prop
from ..library.combining import Combiner
from ..library.joining import are_one, join_clauses
from ..library.library import Library
from ..library.request import Match, Request
from ..sampling.conditioning import TextCondition
from .text_adapter import TextAdapter, combine_codes

TEMPO = 1.35  # how much faster "quickly" is, and how much slower "slowly"
CARTOON = re.compile(r"cartoon|\btoon", re.IGNORECASE)
_IDLE_WORD = re.compile(r"\bidle\b", re.IGNORECASE)
_BEHIND = re.compile(r"\b(?:back|behind)\b", re.IGNORECASE)
IDLE, OWN = "stands still", "yours"
SAME_WORDS, SIMILAR_WORDS = 0.97, 0.7  # between a phrase and a taught prompt; the second if its action was unknown


@dataclass(frozen=True, eq=False)
class Taught:
    """An animator's own action, which is in the library under `name`."""

    name: str
    embedding: Floats
    replaces: str | None  # the built-in action that its prompt names, if any


@dataclass(frozen=True, eq=False)
class Interpreter:
    library: Library
    adapter: TextAdapter
    reader: Reader
    encoder: TextEncoder
    taught: tuple[Taught, ...] = ()

    def interpret(self, prompt: str, body: Body) -> TextCondition:
        request = self._read(prompt, body)
        matches, excluded = request.matches, [part.excluded for part in request.parts]
        unknown = next((match for match in (*matches, *excluded) if match and not match.is_known), None)
        return TextCondition(
            code=combine_codes([match.code for match in matches]),
            tempo=request.tempo,
            is_known=unknown is None,
            nearest=(unknown or matches[0]).nearest,
            request=request,
        )

    def match(self, phrase: str, body: Body) -> Match:
        shorts = list_short_forms(phrase)
        embedding, *others = self.encoder.embed([phrase, *shorts])
        with torch.no_grad():
            code = self.adapter(embedding).numpy()
        shortened = {short: each.numpy() for short, each in zip(shorts, others, strict=True)}
        usual = Match.of(self.library, body, phrase, embedding.numpy(), code, shortened)
        for shorter in list_without_destination(phrase):
            if usual.is_sure:
                break
            gait = self.match(shorter, body)
            if gait.is_known and gait.action.travel and (gait.is_sure or not usual.is_known):
                usual = replace(gait, phrase=phrase)
        if usual.action.name == "idle" and (how := _IDLE_WORD.sub("", phrase).strip()) not in ("", phrase.strip()):
            held = self.match(how, body)  # "kneel idle" goes on kneeling
            is_lasting = held.action.kind == "cycle" and not (held.action.travel or held.action.bones)
            usual = replace(held, phrase=phrase) if held.is_sure and is_lasting else usual
        if not self.taught:
            return usual
        cosines = {each: float(each.embedding @ embedding.numpy()) for each in self.taught}
        is_named = self.library.are_named_in(f"{phrase} {OWN}")
        meant = [
            each
            for each, cosine in cosines.items()
            if cosine > (SAME_WORDS if each.replaces else SIMILAR_WORDS)
            or (usual.is_known and usual.action.name == each.replaces)
            or (not each.replaces and is_named[self.library.numbers[each.name]])
        ]
        # An animator's walk for a person does not replace the dog's own.
        meant = [each for each in meant if not usual.is_known or not each.replaces or self._is_made_for(each, body)]
        return Match.exactly(self.library, max(meant, key=cosines.__getitem__).name, phrase) if meant else usual

    def _is_made_for(self, taught: Taught, body: Body) -> bool:
        return any(
            each.clip.action == taught.name and each.clip.body.plan == body.plan for each in self.library.entries
        )

    def _read(self, prompt: str, body: Body) -> Request:
        if self.taught and is_taught_as(whole := self.match(prompt, body), prompt):
            return Request(Reading((prompt,)), (whole,))  # its sides and numbers describe the clip as it is
        text = spell_out_name(prompt)
        request = self._read_step(reword(drop_options(text)), body)
        if asks_for_a_loop(text) and [each.action.kind for each in request.matches] == ["event"]:
            looped = self._read_step(reword(text), body)  # "falling" ends on the floor, and "falling loop" never does
            request = (
                looped if all(each.is_sure and each.action.kind == "cycle" for each in looped.matches) else request
            )
        return replace(request, is_cartoon=bool(CARTOON.search(prompt)))

    def _read_step(self, text: str, body: Body) -> Request:
        texts = split_clauses(self._drop_title(text, body), partial(self._is_action, body=body))
        return join_clauses(
            self._read_clauses(texts, text, body) if len(texts) > 1 else [self._read_clause(texts[0], body)]
        )

    def _drop_title(self, text: str, body: Body) -> str:
        """Unless the title names an action, or the rest does not."""
        if not (found := split_title(text)):
            return text
        title, rest = found
        return rest if not self.match(title, body).is_sure and self._is_action(rest, body) else text

    def _is_action(self, words: str, body: Body) -> bool:
        return self.match(words, body).is_known

    def _read_clauses(self, texts: list[str], whole: str, body: Body) -> list[Request]:
        """Neighbours that make one action, such as "runs and turns left" or "sits and waves", are read together."""
        clauses, is_taken = [self._read_clause(texts[0], body)], False
        for before, text in pairwise(texts):
            clause, may_join = (
                self._read_clause(text, body),
                not is_taken and f"{before} followed by {text}" not in whole,
            )
            both = self._read_clause(f"{before} and {text}", body) if may_join else None
            if both and are_one(clauses[-1], clause, both, is_listed=len(texts) > 2):
                clauses[-1], is_taken = both, True
            else:
                clauses, is_taken = [*clauses, clause], False
        return clauses

    def _read_clause(self, text: str, body: Body) -> Request:
        if body.plan == Plan.HUMANOID and (
            holding := self._read_with_prop(text, body) or self._read_with_pose(text, body)
        ):
            return holding
        reading = self.reader.read(text, self.encoder.word_vectors)
        combiner = Combiner(self.library, partial(self.match, body=body))
        actions, gestures = combiner.combine(reading.actions or (IDLE if reading.excluded else text,), reading)
        excluded = self.match(reading.excluded, body) if reading.excluded else None
        is_retimed = all(match.action.pace != reading.pace for match in (*actions, *gestures))
        return Request(reading, tuple(actions), tuple(gestures), excluded, tempo=TEMPO ** (reading.pace * is_retimed))

    def _read_with_prop(self, text: str, body: Body) -> Request | None:
        """Few gaits were made with a prop, so the arms of a clip that holds one are laid over any gait or idle."""
        if not (found := split_prop(text)):
            return None
        rest, words, grip = found
        request = self._read_clause(rest, body)
        base = request.actions[0]
        is_steady = base.action.kind == "cycle" and (base.action.travel or base.action.name == "idle")
        if not (is_steady and base.can_be(self.library, grip.value)):
            return None
        return _with_gesture(request, Match.exactly(self.library, grip.value, words))

    def _read_with_pose(self, text: str, body: Body) -> Request | None:
        """The reader must not see those words: "with his hands behind his back" is no direction."""
        if not (found := split_limb(text)):
            return None
        rest, pose = found[0], self.match(found[1], body)
        if pose.is_sure and pose.action.isolated:
            return _with_gesture(self._read_clause(rest, body), pose)
        if not _BEHIND.search(pose.phrase):
            return None
        request = self._read_clause(rest, body)
        return replace(request, actions=(*request.actions, replace(pose, is_known=False, is_guess=False)))


def _with_gesture(request: Request, gesture: Match) -> Request | None:
    """None if the action is not known, or needs those bones itself."""
    if not request.actions[0].is_known or any(each.action.bones == gesture.action.bones for each in request.matches):
        return None
    return replace(request, gestures=(*request.gestures, gesture))


def is_taught_as(match: Match, prompt: str) -> bool:
    """Whether it is an animator's own action, asked for by the very words that it was taught with."""
    return match.action.name.casefold() == own_name(prompt).casefold()


def own_name(prompt: str) -> str:
    """Apart from the built-in actions' names."""
    return f"{prompt.strip()} ({OWN})"
