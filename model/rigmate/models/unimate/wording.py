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
DIRECTION = re.compile(r"\b(for|back|side|left|right|up|down|in place|on the spot|around|away|circle|turn)", re.I)


def caption_for(prompt: str) -> str:
    """The subject goes, since the skeleton says what moves. A gait gets a direction, or the rig would stay put."""
    words = prompt.strip().rstrip(".!").split()
    plain = [word.lower().strip(",;") for word in words]
    verbs = [at for at, word in enumerate(plain) if word in _FORMS and (not at or plain[at - 1] not in DETERMINERS)]
    if not verbs:
        is_sentence = len(words) > 2 and plain[0] in DETERMINERS
        return f"An object {' '.join(words[2:] if is_sentence else words)}."
    at = verbs[0] + (_FORMS[plain[verbs[0]]] == "be" and verbs[0] + 1 in verbs and plain[verbs[0] + 1].endswith("ing"))
    verb, rest = _FORMS[plain[at]], " ".join(words[at + 1 :])
    manner = [word for word in plain[1:at][-1:] or plain[:at] if word.endswith("ly") and word not in _FORMS]
    way = "forward" if verb in GAITS.split() and not DIRECTION.search(rest) else ""
    return " ".join(filter(None, ["An object", *manner, _third_person(verb), way, rest])) + "."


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
