"""Keeps to one subject through a video: chooses it, follows it, and finds it again after a cut or an absence."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.progress import Progress
from ..core.video import Video
from .boxes import Box, area, frame_box, intersect, middle, size, to_shares
from .detector import Detector
from .finding import Candidate, find_candidates
from .outlines import Outline
from .prompting import MOST_TRIED, Sighting, sight_at, sight_whole
from .segmenter import Segmenter
from .shots import ShotFrame
from .tracking import Track

HIDDEN_SECONDS = 0.5  # so long it is expected to come out where it was heading
SEARCH_SECONDS = (0.2, 1.0)  # between searches: soon after it was lost, and long after
SEARCH_SHARE = 0.125  # of the time since it was lost
JUMP_SECONDS = 0.1  # nothing leaves its own box so quickly
SAME_COLOURS = 0.8
RIVAL = 0.3  # of the subject's prominence
OUTRANKING = 2.0


@dataclass(frozen=True, eq=False)
class Choice:
    """Places are from 0 to 1 across the frame."""

    time: float
    label: str
    place: Floats
    prominence: float
    colours: Floats
    rivals: list[tuple[str, Floats]]  # the labels and places of the others


@dataclass(frozen=True, eq=False)
class Seen:
    outline: Outline
    quality: float
    has_jumped: bool = False  # at a cut that leaves the background as it was


class Follower:
    def __init__(self, video: Video, device: torch.device, progress: Progress) -> None:
        self._video = video
        self._detector, self._segmenter = Detector(device, progress), Segmenter(device, progress)
        self._track: Track | None = None
        self._last_seen = self._next_search = self._last_check = 0.0
        self._is_new_shot = False
        self.choice: Choice | None = None

    def find(self, shown: ShotFrame) -> Seen | None:
        time = shown.frame.time
        if shown.is_cut:
            self._track, self._last_seen, self._next_search, self._is_new_shot = None, time, time, True
        track, seen = self._track, None
        if track and track.follow(shown.frame.pixels, time):
            seen = Seen(track.outline, track.quality)
        elif time - self._last_seen > HIDDEN_SECONDS:
            self._track = None
        if seen and self._is_provisional() and time >= self._last_check + SEARCH_SECONDS[1]:
            self._last_check = time
            seen = self._begin(self._reconsider(shown, seen.outline), time) or seen
        elif not seen and time >= self._next_search:
            self._next_search = time + float(np.clip((time - self._last_seen) * SEARCH_SHARE, *SEARCH_SECONDS))
            seen = self._begin(self._search(shown), time)
            if seen and track and time - self._last_seen <= JUMP_SECONDS:
                seen = Seen(seen.outline, seen.quality, not area(intersect(seen.outline.box, track.outline.box)))
        if seen:
            self._last_seen, self._next_search, self._is_new_shot = time, time, False
        return seen

    def _begin(self, sighting: Sighting | None, time: float) -> Seen | None:
        if sighting is None:
            return None
        self._track = Track(self._segmenter, sighting, time)
        return Seen(sighting.outline, sighting.segment.quality)

    def _is_provisional(self) -> bool:
        """A flag or a bush may be all that moves until the real subject comes in."""
        return self.choice is not None and not self.choice.label and self._video.subject is None

    def _reconsider(self, shown: ShotFrame, outline: Outline) -> Sighting | None:
        candidates = find_candidates(self._detector, shown)
        return self._choose(shown, self._find_outranking(candidates, outline.box), candidates)

    def _find_outranking(self, candidates: list[Candidate], followed: Box | None) -> list[Candidate]:
        least = OUTRANKING * self.choice.prominence if self.choice and self._is_provisional() else math.inf
        creatures = [each for each in candidates if each.label and each.prominence > least]
        return [each for each in creatures if followed is None or not _is_part(each.box, followed)]

    def _search(self, shown: ShotFrame) -> Sighting | None:
        pixels, candidates = shown.frame.pixels, find_candidates(self._detector, shown)
        likely = [each for each in candidates if each.prominence > 0][:MOST_TRIED]
        if self.choice is None:
            return (
                self._take_click(shown, candidates) if self._video.subject else self._choose(shown, likely, candidates)
            )
        best, most = None, 0.0
        for candidate in likely:
            if found := sight_whole(self._segmenter, pixels, candidate, candidates):
                likeness = float(found.outline.count_colours(pixels) @ self.choice.colours)
                # Another shot may have other light. Within a shot, other colours are somebody else's.
                is_alike = likeness >= SAME_COLOURS or (self._is_new_shot and candidate.label == self.choice.label)
                if is_alike and (score := likeness + candidate.prominence / 4) > most:
                    best, most = found, score
        return best or self._choose(shown, self._find_outranking(candidates, None), candidates)

    def _take_click(self, shown: ShotFrame, candidates: list[Candidate]) -> Sighting:
        pixels = shown.frame.pixels
        found = sight_at(self._segmenter, pixels, np.array(self._video.subject) * size(frame_box(pixels)), candidates)
        if found is None:
            raise InputError(
                f"No subject is at that place in frame {shown.frame.number} of {self._video.title}. "
                "Click its body, in the first frame of the range."
            )
        self.choice = _note_choice(shown, found, [])
        return found

    def _choose(self, shown: ShotFrame, likely: list[Candidate], candidates: list[Candidate]) -> Sighting | None:
        for chosen in likely[:MOST_TRIED]:
            if found := sight_whole(self._segmenter, shown.frame.pixels, chosen, candidates):
                others = [
                    each for each in candidates if each is not chosen and each.prominence >= RIVAL * chosen.prominence
                ]
                rivals = [each for each in others if each.label or not _is_part(each.box, found.outline.box)]
                self.choice = _note_choice(shown, found, rivals)
                return found
        return None


def _note_choice(shown: ShotFrame, found: Sighting, rivals: list[Candidate]) -> Choice:
    frame = frame_box(shown.frame.pixels)
    return Choice(
        shown.frame.time,
        found.candidate.label,
        to_shares(middle(found.outline.box), frame),
        found.candidate.prominence,
        found.outline.count_colours(shown.frame.pixels),
        [(each.label, to_shares(middle(each.box), frame)) for each in rivals],
    )


def _is_part(first: Box, second: Box) -> bool:
    """Either of the other."""
    return area(intersect(first, second)) > min(area(first), area(second)) / 2
