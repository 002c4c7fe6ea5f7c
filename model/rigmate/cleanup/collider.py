"""The points of a body that can touch the floor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import Body, BodyMotion, Part, find_sole
from ..anatomy.flesh import fit_flesh
from ..core.arrays import Bools, Floats, Ints

THICKNESS = {Part.HIPS: 0.09, Part.SPINE: 0.09, Part.NECK: 0.06, Part.HEAD: 0.06}  # between a bone and the floor
LIMB_THICKNESS = 0.035
THICKEST_SOLE = 0.2
SOFT_SOLE, QUICK_ROLL = 0.004, 0.01  # points so near the lowest share its weight; unless one so rises against another
TRUNK = (Part.HIPS, Part.SPINE)


@dataclass(frozen=True, eq=False)
class Collider:
    """P points, each fixed to a bone: every bone's tip, and the rig's own heels, toes, muzzles and feathers.

    The last `on_skin` of them are vertices of the skin, which need no thickness.

    bones    (P,)
    offsets  (P, 3) from the bone's tip, in the neutral stance
    keyed    (P,) the lowest that an animator has put each
    ground   (F, P) the height of what is under each, in the one motion that is measured
    """

    body: Body
    bones: Ints
    offsets: Floats
    keyed: Floats | float = np.inf
    on_skin: int = 0
    skin_floor: float = 0.0  # the height of the soles' skin, which is below their bones
    ground: Floats | float = 0.0

    @classmethod
    def of_body(cls, body: Body) -> "Collider":
        return cls(body, np.arange(len(body)), np.zeros((len(body), 3)))

    @classmethod
    def of_rig(cls, binding: Binding) -> "Collider":
        core, tree = binding.core, binding.core.tree
        bones, offsets = list(range(len(core.body))), [np.zeros(3)] * len(core.body)
        owners = {joint: core.bone_of[core.hosts[joint]] for joint in tree.parents if tree.weights[joint] != 0}
        for bone, segment in enumerate(core.segments):
            joints = [joint for joint, owner in owners.items() if owner == bone]
            points = np.concatenate([tree.heads[[j for j in joints if j != segment.joints[0]]], tree.tips[joints]])
            if bone and len(points):
                own = (points - segment.points[-1]) @ binding.facing @ binding.to_neutral[bone].T / binding.unit
                outermost = np.unique([own.argmin(axis=0), own.argmax(axis=0)])
                bones += [bone] * len(outermost)
                offsets += list(own[outermost])
        return cls(core.body, np.array(bones), np.array(offsets))._add_skin(binding)

    def _add_skin(self, binding: Binding) -> "Collider":
        """Not that of the soles, whose bones tell when they are planted. Without legs, no height is the floor's."""
        body, flesh = self.body, fit_flesh(binding)
        fitted = np.flatnonzero(flesh.is_fitted).tolist()
        if not body.legs or not (bones := [bone for bone in fitted if bone not in body.soles]):
            return self
        soles = [body.tips[bone, 1] + flesh.points[bone][:, 1].min() for bone in fitted if bone in body.soles]
        owners = np.repeat(bones, [len(flesh.points[bone]) for bone in bones])
        offsets = np.concatenate([self.offsets, *(flesh.points[bone] for bone in bones)])
        floor = float(np.clip(min(soles, default=0.0), -THICKEST_SOLE, 0))
        return Collider(body, np.append(self.bones, owners), offsets, self.keyed, len(owners), floor)

    def allow_keyed_depths(self, motion: BodyMotion, pose_mask: Bools) -> "Collider":
        return replace(self, keyed=np.where(pose_mask[:, self.bones], self.levels(motion), np.inf).min(axis=0))

    @cached_property
    def heights(self) -> Floats:
        """(P,) in the neutral stance."""
        return self.body.tips[self.bones, 1] + self.offsets[:, 1]

    @cached_property
    def lowest_allowed(self) -> Floats:
        """(P,): the body's thickness above the floor; or where the point was built or keyed, if that is lower."""
        thickness = np.array(
            [THICKNESS.get(chain.part, LIMB_THICKNESS) for chain in self.body.chains for _ in chain.bones]
        )[self.bones]
        thickness[len(thickness) - self.on_skin :] = self.skin_floor
        return np.minimum(np.minimum(self.heights, self.keyed), thickness)

    @cached_property
    def on_trunk(self) -> Bools:
        return np.isin(self.bones, [bone for chain in self.body.chains if chain.part in TRUNK for bone in chain.bones])

    def find_skin(self, parts: tuple[Part, ...]) -> Bools:
        """(P,) the vertices of those parts."""
        bones = [bone for chain in self.body.chains if chain.part in parts for bone in chain.bones]
        return np.isin(self.bones, bones) & (np.arange(len(self.bones)) >= len(self.bones) - self.on_skin)

    @cached_property
    def soles(self) -> list[Ints]:
        """For each leg, the points that it stands on."""
        on_feet = [np.flatnonzero(np.isin(self.bones, leg.soles)) for leg in self.body.legs]
        return [points[find_sole(self.heights[points])] for points in on_feet]

    def points(self, motion: BodyMotion) -> Floats:
        """(F, P, 3)"""
        return self._place(motion, slice(None), slice(None)).swapaxes(1, 2)

    def levels(self, motion: BodyMotion) -> Floats:
        """(F, P): the points' heights."""
        return self._place(motion, slice(1, 2), slice(None))[:, 0]

    def clearances(self, motion: BodyMotion) -> Floats:
        """(F, legs): how far each foot's lowest point is above its neutral height."""
        rises = self.levels(motion) - self.heights
        return np.stack([rises[:, sole].min(axis=1) for sole in self.soles], axis=1)

    def slides(self, motion: BodyMotion) -> Floats:
        """(F - 1, legs, 3): each frame's step of the point that bears the weight, as a foot rolls from heel to toe."""
        on_bones = slice(len(self.bones) - self.on_skin)
        points = self._place(motion, slice(None), on_bones).swapaxes(1, 2)
        steps, rises = np.diff(points, axis=0), points[..., 1] - self.heights[on_bones]
        slides = []
        for sole in self.soles:
            heights = np.maximum(rises[1:, sole], rises[:-1, sole])
            # A foot that rolls within one frame stands on one point. Held by the mean of two, it would slide on both.
            softness = np.where(np.ptp(np.diff(rises[:, sole], axis=0), axis=1) > QUICK_ROLL, 1e-6, SOFT_SOLE)
            bearing = np.exp(-(heights - heights.min(axis=1, keepdims=True)) / softness[:, None])[..., None]
            slides.append((steps[:, sole] * bearing).sum(axis=1) / bearing.sum(axis=1))
        return np.stack(slides, axis=1)

    def depths(self, motion: BodyMotion) -> Floats:
        """(F, P): how far each point is too low. Negative above the floor."""
        return self.lowest_allowed + self.ground - self.levels(motion)

    @cached_property
    def _skinning(self) -> Floats:
        """(4 B, P): takes the bones' rotations and tips to the points, in one product."""
        matrix = np.zeros((len(self.body), 4, len(self.bones)))
        matrix[self.bones, :, np.arange(len(self.bones))] = np.column_stack([self.offsets, np.ones(len(self.bones))])
        return matrix.reshape(-1, len(self.bones))

    def _place(self, motion: BodyMotion, axes: slice, points: slice) -> Floats:
        """(F, axes, points)"""
        poses = np.concatenate([motion.rotations[:, :, axes], motion.tips[:, :, axes, None]], axis=-1).swapaxes(1, 2)
        return (poses.reshape(-1, len(self._skinning)) @ self._skinning[:, points]).reshape(*poses.shape[:2], -1)
