"""Words a prompt as the released models' captions are worded: "An object walks forward." """

import re

GAITS = "walk run jog sprint trot gallop canter crawl sneak creep stroll march swim fly slither limp stride"
OTHER_VERBS = """
act aim attack balance bark bend bite block bounce bow box breathe carry cast catch charge cheer chew clap climb coil
collapse cough crouch cry curl dance dart dash defend die dig dive dodge drag drink drop duck eat fall fight flap
flinch flip float gesture get glide go grab graze growl hang hit hold hop hover howl idle jump kick kneel land laugh
lean leap lie lift look lower lunge move nod open pace peck perform pick play point pounce pull punch push put raise
reach rear rest rise roar roll rotate salute scratch shake shoot shrug shuffle sit skip slash sleep slide sniff spin
squat stab stagger stand step stomp stop stretch strike stumble sway swing swipe take talk throw tilt turn twist wag
wait wake wave wiggle do be
"""
IRREGULAR = """
ran:run crept:creep swam:swim flew:fly strode:stride bent:bend bit:bite caught:catch dug:dig drank:drink ate:eat
fell:fall fought:fight got:get went:go hung:hang held:hold knelt:kneel leapt:leap lay:lie rose:rise shook:shake
shot:shoot sat:sit slept:sleep slid:slide spun:spin stood:stand struck:strike swung:swing took:take threw:throw
woke:wake did:do dying:die lying:lie is:be was:be are:be were:be
"""
DETERMINERS = {"a", "an", "the", "my", "our", "this", "that", "his", "her"}
STYLES = "slow fast quick sad happy angry tired drunk heavy light big small high low long short sneaky zombie"
NEGATION = re.compile(r"never|not|.*n['\u2019]t")
WAY = re.compile(r"(for|back|side|up|down)(wards?|ways)|back|side|left|right")
DIRECTION = re.compile(r"\b(for|back|side|left|right|up|down|in place|on the spot|around|away|circle|turn)", re.I)


def make_caption(prompt: str) -> str:
    """The subject goes, since the skeleton says what moves. A gait gets a direction, or the rig would stay put."""
    words = prompt.strip().rstrip(".!").split()
    plain = [word.lower().strip(",;") for word in words]
    if (at := _find_verb(plain)) is None:
        is_sentence = len(words) > 2 and plain[0] in DETERMINERS
        return f"An object {' '.join(words[2:] if is_sentence else words)}."
    verb, lead = _FORMS.get(plain[at]), plain[:at]
    opening = int(plain[0] in DETERMINERS)  # further on, a side describes the subject: "a man with a sword on his left"
    side = opening if WAY.fullmatch(plain[opening]) and verb != "be" else at
    lead, rest = lead[:side], " ".join([*lead[side:], *words[at + 1 :]])
    way = "forward" if verb in GAITS.split() and not DIRECTION.search(rest) else ""
    phrase = _verb_phrase(lead, plain[at], verb) if verb else words[at]
    return " ".join(filter(None, ["An object", phrase, way, rest])) + "."


def _find_verb(words: list[str]) -> int | None:
    """A word that is not listed counts if it looks like a verb and another follows: "somersaults and lands"."""
    padded = ["", *words, "", ""]
    for at in range(len(words)):
        before, word, after, later = padded[at : at + 4]
        is_helper = _FORMS.get(word) == "be" and after in _FORMS and after.endswith("ing")
        is_adjective = word.endswith("ing") and _FORMS.get(after) == after
        is_verb = word in _FORMS or (after in ("and", "then") and later in _FORMS and word.endswith(("s", "ed", "ing")))
        if is_verb and before not in DETERMINERS and not (is_helper or is_adjective):
            return at
    return None


def _verb_phrase(lead: list[str], word: str, verb: str) -> str:
    """With what the words before it say of the motion, rather than of the subject."""
    if any(map(NEGATION.fullmatch, lead)):
        return f"never {_third_person(verb)}"
    if lead and lead[-1].endswith("ly") and lead[-1] not in _FORMS:
        return f"{lead[-1]} {_third_person(verb)}"
    kind = lead[lead[:1] in (["a"], ["an"]) :]
    if word == verb and kind and all(each in STYLES.split() or each.endswith("ing") for each in kind):
        return f"does {'an' if kind[0].startswith(tuple('aeiou')) else 'a'} {' '.join(kind)} {verb}"
    return _third_person(verb)


def _third_person(verb: str) -> str:
    if verb == "be":
        return "is"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def _forms_of(verb: str) -> list[str]:
    """More than English has, which does no harm."""
    stems = (verb, verb + verb[-1], verb.removesuffix("e"), re.sub("y$", "i", verb))
    return [verb, _third_person(verb), *(stem + ending for stem in stems for ending in ("ing", "ed") if verb != "be")]


_FORMS = {form: verb for verb in f"{GAITS} {OTHER_VERBS}".split() for form in _forms_of(verb)}
_FORMS |= dict(pair.split(":") for pair in IRREGULAR.split())
