"""Makes a caption of a clip's terse name, such as `Armature|Wolf_Run_01`: one that the catalogue knows, if it can."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from .catalogue import Action, Catalogue

EXPORTERS_WORDS = re.compile(
    r"mixamo\.com|unreal ?take|base ?layer|root[ _]?motion|no[ _]?skin|anim ?stack|action stash|cinema[ _]4d[ _]main"
    r"|\b(all|new) ?(anim|action|clip)(ation)?s?\b|\bbip0+\d|(?<=\d )[ap]m$|\(edit\)",
    re.IGNORECASE,
)
BLENDERS_DEFAULT = re.compile(r"\SAction(\.\d+)?$")  # after the object's name
NOISE = re.compile(
    r"action|anim|animation|armature|baked|bvh|clip|copy|cycle|default|final|inplace|ip|layer|loop|looping|mocap"
    r"|motion|nla|rig|rm|root|scene|skeleton|take|track|untitled|[a-z]|gltf|metarig|unnamed"
    r"|aktion|acción|ação|azione|действие|アクション|动作|動作|액션"  # "Action", in other languages of Blender
)
SPELLINGS = {
    "forward": "fw fwd forwards",
    "backward": "back backwards bck bk bw bwd",
    "left": "l lft lt",
    "right": "r rgt rt",
    "attack": "atk att",
    "die": "dead death dying",
    "hit": "damage dmg hurt",
    "slow": "slowly",
    "fast": "quick quickly",
}
STRAFE = re.compile(r"^walk (left|right)$")  # as the name of a clip; in a capture's caption, it may be a bend
FILLERS = {"a", "an", "the"}
# With the words of the actions' names, these change what a clip is, and so are never passed over.
QUALIFIERS = re.compile(r"begin|end|enter|exit|from|gun|injured|intro|ladder|out|outro|pistol|prone|rifle|wounded")

Key = tuple[str, ...]


def words_in(name: str) -> list[str]:
    """Lower-cased and without numbers. Blender puts the object's name before a bar, and Unity before an @."""
    for part in reversed(re.split(r"[|@]", EXPORTERS_WORDS.sub(" ", unicodedata.normalize("NFC", name)))):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", part)
        words = re.findall(r"(?<!\d)[12]h\b|[^\W\d]+", spaced.lower().replace("_", " "))
        if not all(map(NOISE.fullmatch, words)):
            return words
    return []


class Captioner:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        actions = sorted(catalogue.actions.values(), key=lambda action: -action.weight)
        self._plain = {form: base for action in actions for base, *forms, _ in phrases_of(action) for form in forms}
        self._plain |= {form: word for word, forms in SPELLINGS.items() for form in forms.split()}
        self._telling = {word for name in catalogue.actions for word in self._clean(name.split())}
        self._by_wording: dict[Key, list[Action]] = {}
        wordings = [(action.name, action) for action in actions]
        wordings += [(label, action) for action in actions for label in action.labels]
        wordings += [(f"{base} {rest}", action) for action in actions for base, *_, rest in phrases_of(action)]
        for wording, action in wordings:
            self._by_wording.setdefault(_key(self._clean(re.findall(r"\w+", wording))), []).append(action)

    def caption(self, names: Sequence[str], morphology: str) -> str:
        """From the first of the names that the catalogue knows; else the words of the first that says something."""
        spoken = [words for name in names if (words := words_in(name))]
        known = (caption for words in spoken if (caption := self.known(words, morphology)))
        return next(known, None) or next(
            (self._spell_out(words_in(name)) for name in names if self.says_something(name)), ""
        )

    def says_something(self, name: str) -> bool:
        """`Take 001` does not. Nor do `Wolf` and `BobAction.003`, which only tell who moves."""
        words = [word for word in words_in(name) if word not in FILLERS and not NOISE.fullmatch(word)]
        if BLENDERS_DEFAULT.search(name):
            return any(self._is_motion_word(word) or (word,) in self._by_wording for word in self._clean(words))
        return any(word not in self._catalogue.subject_words or self._is_motion_word(word) for word in words)

    def known(self, words: list[str], morphology: str) -> str | None:
        """A caption that the catalogue sorts into an action, or skips as a fragment."""
        for simplified in filter(None, self._simplify(words)):
            caption = STRAFE.sub(r"walk sideways to the \1", " ".join(simplified))
            action = self._catalogue.classify(caption, morphology)
            if action is None or (action.match and action.suits(morphology)):
                return caption
            for action in self._by_wording.get(_key(simplified), ()):
                if action.suits(morphology):
                    return action.name
        return None

    def _spell_out(self, words: list[str]) -> str:
        spelled = (self._plain.get(word, word) if len(word) <= 3 else word for word in words)
        return " ".join(word for word in spelled if word in FILLERS or not NOISE.fullmatch(word))

    def _simplify(self, words: list[str]) -> Iterator[list[str]]:
        """Ever barer. A word that says nothing of motion is taken for the name of a character or a project."""
        yield words
        yield (cleaned := self._clean(words))
        yield from (
            cleaned[start:] for start in range(1, len(cleaned)) if not any(map(self._is_motion_word, cleaned[:start]))
        )
        yield (telling := list(filter(self._is_motion_word, cleaned)))
        yield [word for word in telling if word not in ("forward", "in", "place")]
        yield [word for word in telling if word != "idle"]  # an attack or a turn from a standstill

    def _clean(self, words: list[str]) -> list[str]:
        plain = (self._plain.get(word, word) for word in words if word not in FILLERS)
        return [word for word in plain if not NOISE.fullmatch(word)]

    def _is_motion_word(self, word: str) -> bool:
        return word in self._telling or bool(QUALIFIERS.fullmatch(word))


@cache
def load_captioner() -> Captioner:
    return Captioner(Catalogue())


def phrases_of(action: Action) -> Iterator[list[str]]:
    """Each as the verb's three forms and the rest."""
    for phrase in action.phrases:
        base, third, last = phrase.split("|")
        yield [base, third, *last.partition(" ")[::2]]


def _key(words: list[str]) -> Key:
    """`Left Turn` is `Turn Left`, but `Sit To Stand` is not `Stand To Sit`."""
    return tuple(words if "to" in words else sorted(words))
