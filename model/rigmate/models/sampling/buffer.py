"""A clip's features while they are being filled in."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import Body, BodyMotion
from ...core.arrays import HORIZONTAL, Bools, Floats, Ints, find_runs, length
from ...core.curve_correction import EXACT, bend_through, group_columns
from ...core.rotations import twist_about_y
from .. import features
from ..features import CONTACT, PATH, Trajectory
from .conditioning import Example, KeyCondition
from .known_motion import KnownMotion

POSE_FADE = 12.0  # frames over which the correction of a missed key fades
WAYPOINT_WEIGHT, END_WEIGHT = 0.05, 100.0
FAR = 1.5  # hip heights; to go further than this between keys, a body turns the way that it goes


@dataclass(eq=False)
class FeatureBuffer:
    """As a `KnownMotion`, but what has been sampled is in both masks too.

    features  (F, B, 10); of the hips' path channels, `ground` and `heading` take precedence
    sampled   (F,) the frames that the network has filled in; only those have contacts
    """

    features: Floats
    ground: Floats
    heading: Floats
    pose_mask: Bools
    root_mask: Bools
    sampled: Bools

    def __len__(self) -> int:
        return len(self.root_mask)

    @classmethod
    def of(cls, body: Body, known: KnownMotion) -> "FeatureBuffer":
        is_posed = known.pose_mask[:, 0] | (known.likeness is not None)
        is_given = is_posed | known.root_mask
        # A waypoint's heading has no sway to blur out, and a blur would bend the ends of a turning run of them.
        heading = np.angle(twist_about_y(known.motion.rotations[:, 0])) * is_given
        for start, stop in find_runs(is_posed):
            heading[start:stop] = features.heading_of(known.motion.rotations[start:stop, 0])
        heading[is_given] = np.unwrap(heading[is_given])
        path = Trajectory(known.motion.hips * HORIZONTAL, heading)
        encoded = features.encode(body, known.motion, path)
        return cls(
            encoded, path.ground, heading, known.pose_mask.copy(), known.root_mask.copy(), np.zeros_like(is_given)
        )

    def motion(self, body: Body) -> BodyMotion:
        return features.decode(body, self.features, Trajectory(self.ground, self.heading))

    def at(self, frames: Ints) -> "FeatureBuffer":
        """A copy. Frames past the end are unknown."""
        part = FeatureBuffer(*(each.take(frames, axis=0, mode="clip") for each in vars(self).values()))
        is_inside = frames < len(self)
        return replace(part, pose_mask=part.pose_mask & is_inside[:, None], root_mask=part.root_mask & is_inside)

    def window(self, start: int, frames: int) -> "FeatureBuffer":
        """If the next known place lies beyond the window, its last frame is placed on the way there."""
        window, last = self.at(np.arange(start, start + frames)), start + frames - 1
        later = last + np.flatnonzero(self.root_mask[last:])
        if len(later) and later[0] > last and window.root_mask.any():
            ends = [start + np.flatnonzero(window.root_mask)[-1], later[0]]
            share, way = (last - ends[0]) / (ends[1] - ends[0]), self.ground[ends[1]] - self.ground[ends[0]]
            heading = self.heading[ends[0]] + share * (self.heading[ends[1]] - self.heading[ends[0]])
            turn = np.angle((way[2] + 1j * way[0]) * np.exp(-1j * heading))
            is_backing = abs(turn) > 0.75 * np.pi and abs(np.ptp(self.heading[ends])) < np.pi / 2
            window.heading[-1] = heading + turn * (length(way) > FAR and share < 0.8 and not is_backing)
            window.ground[-1], window.root_mask[-1] = self.ground[ends[0]] + share * way, True
        return window

    def interpolate_path(self) -> Trajectory:
        """Straight from each known place to the next."""
        if not self.root_mask.any():
            return Trajectory.of(self.features)
        frames, columns = np.arange(len(self)), np.column_stack([self.ground, self.heading])[self.root_mask].T
        path = np.column_stack([np.interp(frames, frames[self.root_mask], column) for column in columns])
        return Trajectory(path[:, :3], path[:, 3])

    def keys(self, example: Example | None = None) -> KeyCondition:
        known = self.features.copy()
        known[:, 0, PATH] = self.interpolate_path().to_channels()
        return KeyCondition.from_features(known, self.pose_mask, self.root_mask, example)

    def merge(self, sampled: Floats) -> "FeatureBuffer":
        """The network's features, bent so that they pass through all that is known here."""
        weights = self.root_mask * np.where(self.pose_mask[:, 0], EXACT, WAYPOINT_WEIGHT)
        ends = [*np.flatnonzero(self.root_mask)[:1], *np.flatnonzero(self.root_mask)[-1:]]
        weights[ends] = np.maximum(weights[ends], END_WEIGHT)
        heading = bend_through(Trajectory.of(sampled).heading, self.heading, weights)
        ground = bend_through(Trajectory.of(sampled, heading).ground, self.ground, weights)

        bent = sampled.copy()
        for keyed, bones in group_columns(self.pose_mask):
            poses, goals = sampled[:, bones, :CONTACT], self.features[:, bones, :CONTACT]
            bent[:, bones, :CONTACT] = bend_through(poses, goals, EXACT * keyed, POSE_FADE)
        bent[self.sampled, :, CONTACT] = self.features[self.sampled, :, CONTACT]
        bent[:, 0, PATH] = Trajectory(ground, heading).to_channels()
        everywhere = np.ones_like(self.root_mask)
        return FeatureBuffer(bent, ground, heading, np.ones_like(self.pose_mask), everywhere, everywhere.copy())

    def put(self, start: int, part: "FeatureBuffer") -> None:
        for own, given in zip(vars(self).values(), vars(part).values(), strict=True):
            own[start : start + len(part)] = given
