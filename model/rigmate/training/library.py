"""Chooses the few clips of each action that a model keeps as examples."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..anatomy.body import Plan
from ..core.arrays import Floats, unit
from ..models import features
from ..models.features import PATH
from ..models.library.clip import Clip
from ..models.library.editing import find_loop, find_widest, join, measure_spread
from ..models.library.evidence import find_fault
from ..models.library.keywords import list_keywords
from ..models.library.library import Entry, Library
from ..models.library.measures import Measures
from ..models.library.signals import QUICK
from ..models.library.tracks import RAISED, Tracks
from ..models.library.traits import Traits
from ..models.library.vocabulary import Vocabulary
from .clip_notes import find_note
from .data.body_groups import sort_by_body
from .data.catalogue import Action, Catalogue
from .data.corpus import Corpus
from .flaws import compare_flaws, is_a_drawn_strike, measure_own_flaws

GAIT_FRAMES, CYCLE_FRAMES = (16, 100), (60, 135)  # the shortest and longest loops
SEAM, VEERING, REVERSED = 1.5, 0.7, 1.5  # the flaws of a loop's mismatch, of its turn, and of being played backwards
WORTH_KEEPING = 1.0  # the flaw below which a clip that has a note is always kept
POOR = 2.3  # and above which one is kept only if the action has few others
TYPICAL = 0.55  # of a clip's range of poses, that a loop must have to stand for it
JOINING = 4  # frames
MOST_CANDIDATES = 50  # of one action and kind of body, from each family


def build_library(corpus: Corpus, codes: Mapping[str, Floats]) -> Library:
    entries: list[Entry] = []
    for clips in sort_by_body(corpus.clips).values():
        alike: dict[tuple[str, bool], list[Clip]] = defaultdict(list)
        for clip in clips:
            alike[clip.action, clip.captured].append(clip)
        for (name, _), found in alike.items():
            action, candidates = corpus.actions[name], _thin_out([_finish(clip, found) for clip in found])
            chosen = list(_choose(_rate(candidates, action), action))
            entries += [*chosen, *_derive_backward(chosen, action)]
    if not entries:  # a tiny corpus may have no clip that passes, and a library needs one
        entries = [make_entry(clip, corpus.actions[clip.action]) for clip in corpus.clips]
    names, more = sorted({entry.clip.action for entry in entries}), Catalogue().more_wordings
    return Library(
        [corpus.actions[name].traits for name in names],
        unit(np.stack([unit(codes[name]).mean(axis=0) for name in names])),
        Vocabulary.fit([corpus.wordings[name] for name in names], [corpus.actions[name].weight for name in names]),
        entries,
        {name: list_keywords([*_list_wordings(corpus.actions[name]), *more.get(name, ())]) for name in names},
    )


def make_entry(clip: Clip, action: Traits, flaw: float = 0.0) -> Entry:
    return Entry(clip, Measures.of(clip.body, clip.features.astype(float), action.signal), flaw)


def _list_wordings(action: Action) -> list[str]:
    return [action.name, *action.labels, *(re.sub(r"\|\S+", "", phrase) for phrase in action.phrases)]


def _finish(clip: Clip, others: list[Clip]) -> Clip:
    """A game may keep the drawing of a bow and its release apart."""
    note = find_note(clip)
    rest = next((each for each in others if note and each.source == note.then and each.body is clip.body), None)
    return clip.with_features(join(clip.features.astype(float), rest.features.astype(float), JOINING)) if rest else clip


def _thin_out(clips: list[Clip]) -> list[Clip]:
    by_family: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        by_family[clip.family].append(clip)
    kept = [clip for own in by_family.values() for clip in own[:: -(-len(own) // MOST_CANDIDATES)]]
    return list(dict.fromkeys([*kept, *filter(find_note, clips)]))


def _rate(clips: list[Clip], action: Action) -> list[Entry]:
    """The best first."""
    entries = [entry for clip in clips if (entry := _prepare(clip, action))]
    flaws = compare_flaws(entries, action).tolist() if entries else []
    rated = (_with_note(replace(entry, flaw=flaw)) for entry, flaw in zip(entries, flaws, strict=True))
    return sorted(rated, key=lambda entry: entry.flaw)


def _with_note(entry: Entry) -> Entry:
    note = find_note(entry.clip)
    return replace(entry, flaw=note.flaw, words=note.words) if note else entry


def _prepare(clip: Clip, action: Action) -> Entry | None:
    """A cycle is made into a straight loop, so that it can go on for any time. None if the result lacks the action."""
    flaw, motion = 0.0, clip.features.astype(float)
    if action.kind == "cycle" and clip.beyond_ends == "cut":
        travels = Measures.of(clip.body, motion).travels
        shortest, longest = GAIT_FRAMES if travels and not action.bones else CYCLE_FRAMES
        if not (loop := find_loop(motion, min(shortest, len(motion) * 2 // 3), longest)):
            return None
        if _happens_once(clip, loop[0], action):
            clip = clip.with_features(motion := find_widest(motion, clip.body, CYCLE_FRAMES[1]))
        else:
            motion, drift = loop[0], loop[0][:, 0, PATH].mean(axis=0)
            motion[:, 0, PATH] -= drift * [not travels, not travels, True]
            clip = replace(clip.with_features(motion), beyond_ends="loop")
            flaw = SEAM * loop[1] + VEERING * abs(drift[2])
    laps = np.concatenate([motion] * (3 if clip.beyond_ends == "loop" else 1))
    if action.signal != "turning" and find_fault(clip.body, laps, action):  # an animal turns by walking round
        return None
    entry = make_entry(clip, action)
    return replace(entry, flaw=float(flaw) + measure_own_flaws(entry, action))


def _happens_once(clip: Clip, loop: Floats, action: Action) -> bool:
    """Then its best loop is only the waiting beside it. An action outside the catalogue is a cycle by a guess."""
    if not clip.captured:
        return False
    changes_level = np.ptp(Tracks(clip.body, clip.features.astype(float)).levels) > RAISED
    is_atypical = measure_spread(loop) < TYPICAL * measure_spread(clip.features.astype(float))
    return bool((changes_level and not action.travel) or (is_atypical and not action.match))


def _choose(entries: list[Entry], action: Traits) -> Iterator[Entry]:
    """The best few of each kind. The more common the action, the more."""
    taken: dict[Hashable, int] = defaultdict(int)
    most = 1 if action.weight < 0.3 else 2 if action.weight < 2 else 4
    # Some trials are in the corpus twice, and overlapping rows give the same loop.
    for entry in sorted({_fingerprint(each): each for each in entries[::-1]}.values(), key=lambda each: each.flaw):
        kind = _kind_of(entry, action) if action.weight >= 0.3 else None
        room = most if kind is None or entry.clip.captured else 1
        has_room = taken[kind] < room and sum(taken.values()) < (6 if action.signal == "turning" else 4) * most
        has_room &= entry.flaw < POOR or sum(taken.values()) < 3 or action.signal == "turning" or action.is_transition
        if has_room or (entry.flaw <= WORTH_KEEPING and find_note(entry.clip)):
            taken[kind] += 1
            yield entry


def _derive_backward(entries: list[Entry], action: Traits) -> Iterator[Entry]:
    """Few gaits and jumps were made going backward, so the best that goes forward is also kept in reverse."""
    travelling = [entry for entry in entries if entry.measures.travels]
    can_reverse = (action.travel and action.kind == "cycle") or action.signal == "airborne"
    if (
        travelling
        and can_reverse
        and action.weight >= 0.5
        and max(abs(each.measures.direction) for each in travelling) < 90
    ):
        clip = travelling[0].clip
        yield make_entry(clip.with_features(features.reverse(clip.features)), action, travelling[0].flaw + REVERSED)


def _fingerprint(entry: Entry) -> Hashable:
    trial = entry.clip.source.partition("/")[2].partition(",")[0] if entry.clip.captured else entry.clip.source
    return (
        trial,
        len(entry.clip) // 6,
        round(entry.measures.direction / 30) * entry.measures.travels,
        entry.measures.side,
    )


def _kind_of(entry: Entry, action: Traits) -> Hashable:
    """Clips of one kind can stand in for one another. Mirror images count as one."""
    found = entry.measures
    direction = round(abs(found.direction) / 45) if found.travels else None
    turn = round(abs(found.turn) / 45) if action.signal == "turning" else round(abs(found.turn) / 180)
    count = min(found.count, 3) if action.kind == "event" and action.signal not in QUICK else 0
    # A family of people shares its strikes, and a few large families would leave no room for the others.
    is_shared = entry.clip.body.plan == Plan.HUMANOID and is_a_drawn_strike(entry, action)
    maker = None if entry.clip.captured else entry.clip.family if is_shared else entry.clip.body
    return found.start, found.end, direction, turn, count, maker
