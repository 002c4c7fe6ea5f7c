"""A clip's features while they are being filled in."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import HORIZONTAL, Bools, Floats, Ints, length, stretches
from ...core.bending import EXACT, alike_columns, bent_through
from .. import features
from ..features import CONTACT, PATH, Trajectory
from .conditioning import Keys
from .known_motion import KnownMotion

POSE_FADE = 12.0  # frames over which the mending of a missed key dies away
WAYPOINT_WEIGHT, END_WEIGHT = 0.05, 100.0
FAR = 1.5  # hip heights; to go further than this between keys, a body turns the way that it goes


@dataclass(eq=False)
class FeatureBuffer:
    """As a `KnownMotion`, but what has been made counts as posed and placed too.

    features  (F, B, 10); of the hips' path channels, `ground` and `heading` are the truth
    made      (F,) where the network has spoken, so that the contact channel holds its opinion
    """

    features: Floats
    ground: Floats
    heading: Floats
    posed: Bools
    placed: Bools
    made: Bools

    def __len__(self) -> int:
        return len(self.placed)

    @classmethod
    def of(cls, body: Body, sketch: KnownMotion) -> "FeatureBuffer":
        is_given = sketch.posed[:, 0] | sketch.placed | (sketch.likeness is not None)
        heading = np.zeros(len(sketch))
        for start, stop in stretches(is_given):
            heading[start:stop] = features.heading_of(sketch.motion.rotations[start:stop, 0])
        heading[is_given] = np.unwrap(heading[is_given])
        path = Trajectory(sketch.motion.hips * HORIZONTAL, heading)
        encoded = features.encode(body, sketch.motion, path)
        return cls(encoded, path.ground, heading, sketch.posed.copy(), sketch.placed.copy(), np.zeros_like(is_given))

    def motion(self, body: Body) -> BodyMotion:
        return features.decode(body, self.features, Trajectory(self.ground, self.heading))

    def at(self, frames: Ints) -> "FeatureBuffer":
        """A copy. Frames past the end are unknown."""
        part = FeatureBuffer(*(each.take(frames, axis=0, mode="clip") for each in vars(self).values()))
        is_inside = frames < len(self)
        return replace(part, posed=part.posed & is_inside[:, None], placed=part.placed & is_inside)

    def backwards(self) -> "FeatureBuffer":
        return replace(self.at(np.arange(len(self))[::-1]), features=features.backwards(self.features))

    def window(self, start: int, frames: int) -> "FeatureBuffer":
        """If the next known place lies beyond the window, its last frame is placed on the way there."""
        window, last = self.at(np.arange(start, start + frames)), start + frames - 1
        later = last + np.flatnonzero(self.placed[last:])
        if len(later) and later[0] > last and window.placed.any():
            ends = [start + np.flatnonzero(window.placed)[-1], later[0]]
            share, way = (last - ends[0]) / (ends[1] - ends[0]), self.ground[ends[1]] - self.ground[ends[0]]
            heading = self.heading[ends[0]] + share * (self.heading[ends[1]] - self.heading[ends[0]])
            turn = np.angle((way[2] + 1j * way[0]) * np.exp(-1j * heading))
            is_backing = abs(turn) > 0.75 * np.pi and abs(np.ptp(self.heading[ends])) < np.pi / 2
            window.heading[-1] = heading + turn * (length(way) > FAR and share < 0.8 and not is_backing)
            window.ground[-1], window.placed[-1] = self.ground[ends[0]] + share * way, True
        return window

    def likely_path(self) -> Trajectory:
        """Straight from each known place to the next."""
        if not self.placed.any():
            return Trajectory.of(self.features)
        frames, columns = np.arange(len(self)), np.column_stack([self.ground, self.heading])[self.placed].T
        path = np.column_stack([np.interp(frames, frames[self.placed], column) for column in columns])
        return Trajectory(path[:, :3], path[:, 3])

    def keys(self) -> Keys:
        known = self.features.copy()
        known[:, 0, PATH] = self.likely_path().to_channels()
        return Keys.taken_from(known, self.posed, self.placed)

    def filled_with(self, made: Floats) -> "FeatureBuffer":
        """The network's features, bent so that they pass through all that is known here."""
        weights = self.placed * np.where(self.posed[:, 0], EXACT, WAYPOINT_WEIGHT)
        ends = [*np.flatnonzero(self.placed)[:1], *np.flatnonzero(self.placed)[-1:]]
        weights[ends] = np.maximum(weights[ends], END_WEIGHT)
        heading = bent_through(Trajectory.of(made).heading, self.heading, weights)
        ground = bent_through(Trajectory.of(made, heading).ground, self.ground, weights)

        bent = made.copy()
        for keyed, bones in alike_columns(self.posed):
            poses, goals = made[:, bones, :CONTACT], self.features[:, bones, :CONTACT]
            bent[:, bones, :CONTACT] = bent_through(poses, goals, EXACT * keyed, POSE_FADE)
        bent[self.made, :, CONTACT] = self.features[self.made, :, CONTACT]
        bent[:, 0, PATH] = Trajectory(ground, heading).to_channels()
        everywhere = np.ones_like(self.placed)
        return FeatureBuffer(bent, ground, heading, np.ones_like(self.posed), everywhere, everywhere.copy())

    def put(self, start: int, part: "FeatureBuffer") -> None:
        for own, given in zip(vars(self).values(), vars(part).values(), strict=True):
            own[start : start + len(part)] = given
