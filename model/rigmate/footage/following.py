"""Keeps to one subject through a video: chooses it, follows it, and finds it again after a cut or an absence."""

import math

import numpy as np
import torch

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.progress import Progress
from ..core.video import Video
from .boxes import area, frame_box, intersect, middle, size, to_shares
from .detector import Detector
from .finding import SAME_OVERLAP, Candidate, find_candidates
from .outlines import Outline
from .prompting import MOST_TRIED, Sighting, sight, sight_at
from .segmenter import Segmenter
from .shots import ShotFrame
from .tracking import Track

HIDDEN_SECONDS = 0.5  # so long it is expected to come out where it was heading
SEARCH_SECONDS = (0.2, 1.0)  # between searches: soon after it was lost, and long after
SAME_COLOURS = 0.8
RIVAL = 0.3  # of the subject's prominence


class Follower:
    def __init__(self, video: Video, device: torch.device, progress: Progress) -> None:
        self._video = video
        self._detector, self._segmenter = Detector(device, progress), Segmenter(device, progress)
        self._track: Track | None = None
        self._colours: Floats | None = None  # once a subject is chosen
        self._seen, self._next_search = 0.0, -math.inf
        self._is_new_shot = False
        self.label = ""
        self.place: Floats | None = None  # where it was chosen, from 0 to 1
        self.rivals: list[tuple[str, Floats]] = []  # the labels and places of the others

    @property
    def quality(self) -> float:
        """Of the last outline."""
        return self._track.quality if self._track else 0.0

    def find(self, shown: ShotFrame) -> Outline | None:
        time, outline = shown.frame.time, None
        if shown.is_cut:
            self._track, self._seen, self._next_search, self._is_new_shot = None, time, time, True
        if self._track:
            outline = self._track.follow(shown.frame.pixels, time)
        if outline is None and time >= self._next_search:
            self._next_search = time + float(np.clip((time - self._seen) / 4, *SEARCH_SECONDS))
            if sighting := self._search(shown):
                self._track, outline = Track(self._segmenter, sighting, time), sighting.outline
                self._colours, self._is_new_shot = outline.count_colours(shown.frame.pixels), False
        if outline:
            self._seen = time
        elif time - self._seen > HIDDEN_SECONDS:
            self._track = None
        return outline

    def _search(self, shown: ShotFrame) -> Sighting | None:
        pixels, candidates = shown.frame.pixels, find_candidates(self._detector, shown)
        if self._colours is None:
            return self._choose(shown, candidates)
        best, most = None, 0.0
        for candidate in candidates[:MOST_TRIED]:
            if found := sight(self._segmenter, pixels, candidate, candidates):
                likeness = float(found.outline.count_colours(pixels) @ self._colours)
                # Another shot may have other light. Within a shot, other colours are somebody else's.
                is_alike = likeness >= SAME_COLOURS or (self._is_new_shot and candidate.label == self.label)
                if is_alike and (score := likeness + candidate.prominence / 4) > most:
                    best, most = found, score
        return best

    def _choose(self, shown: ShotFrame, candidates: list[Candidate]) -> Sighting | None:
        pixels, frame = shown.frame.pixels, frame_box(shown.frame.pixels)
        if self._video.subject is not None:
            found = sight_at(self._segmenter, pixels, np.array(self._video.subject) * size(frame), candidates)
            if found is None:
                raise InputError(
                    f"No subject is at that place in frame {shown.frame.number} of {self._video.title}. "
                    "Click its body, in the first frame of the range."
                )
        else:
            sightings = (sight(self._segmenter, pixels, each, candidates) for each in candidates[:MOST_TRIED])
            if (found := next(filter(None, sightings), None)) is None:
                return None
            chosen = found.candidate
            self.rivals = [
                (each.label, to_shares(middle(each.box), frame))
                for each in candidates
                if each is not chosen and each.prominence >= RIVAL * chosen.prominence
                if each.label
                or area(intersect(each.box, chosen.box)) < SAME_OVERLAP * min(area(each.box), area(chosen.box))
            ]
        self.label, self.place = found.candidate.label, to_shares(middle(found.outline.box), frame)
        return found
