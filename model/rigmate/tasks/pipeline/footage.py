"""From a video's cutouts to a body's motion."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.aiming import aim_bones
from ...anatomy.body import Body, Plan
from ...core.arrays import Floats, find_runs
from ...core.progress import Progress, silent
from ...core.video import Cutouts
from ...footage.remarks import name_frames
from ...models import features
from ...models.builtin.activations import compare_bones
from ...models.video.detections import Detections, detect_joints
from ...models.video.kinds import KIND_OF_LABEL, KINDS, TITLES, is_of_kind
from ...models.video.lifting import lift
from ...models.video.patches import load_image_encoder
from ...models.video.reader import VideoReader
from ...models.video.skin import Skin
from ...models.video.skin_features import measure_skin_features
from ...models.video.tracking import track_body
from ...network.pose_network import Pictures
from ...retargeting.direct import retarget_features
from ...retargeting.matching import Matching

# A frame's mean error, in halves of a cutout's side: about twice what clear footage has.
UNSURE_OF_PEOPLE, UNSURE_OF_ANIMALS = 0.085, 0.14
BRIEFEST_DOUBT = 0.2  # seconds


@dataclass(frozen=True, eq=False)
class Footage:
    """`times` are the video's, for each of the model's frames."""

    reader: VideoReader
    cutouts: Cutouts
    pictures: list[Pictures]
    times: Floats

    def read_motion(
        self, body: Body, skin: Skin | None, code: Floats, seed: int, progress: Progress = silent
    ) -> tuple[Floats, list[str]]:
        """Features and warnings. A rig of another kind than the subject gets a typical body's motion, transferred."""
        kind = self.reader.choose_kind(self.cutouts, self.pictures, body)
        if is_of_kind(body, kind):
            clip, warnings = self.read_directly(body, skin, code, seed, progress)
        else:
            clip, warnings = self.read_through(self.reader.bodies[kind], body, code, seed, progress)
        if kind != KIND_OF_LABEL.get(self.cutouts.label):
            warnings.insert(0, f"The subject was taken for {TITLES[KINDS.index(kind)]}.")
        return clip, warnings

    def read_directly(
        self, body: Body, skin: Skin | None, code: Floats, seed: int, progress: Progress = silent
    ) -> tuple[Floats, list[str]]:
        looks = measure_skin_features(load_image_encoder(self.reader.device), skin) if skin else None
        found = detect_joints(self.reader.pose_network, self.pictures, body, looks)
        seen = track_body(body, self.cutouts, found, self.times)
        clip = lift(self.reader.lifter, body, seen, code, seed, progress)
        aimed = aim_bones(body, features.decode_poses(body, clip))  # positions are known better than rotations
        return features.replace_poses(body, clip, aimed), self._list_doubts(body, found)

    def read_through(
        self, typical: Body, body: Body, code: Floats, seed: int, progress: Progress = silent
    ) -> tuple[Floats, list[str]]:
        clip, warnings = self.read_directly(typical, None, code, seed, progress)
        matching = Matching.by_anatomy(typical, body).complete(lambda: compare_bones(typical, body))
        moved = retarget_features(clip, typical, body, matching)
        freedom = clip[:, features.flight_flag_bones(typical), features.CONTACT].mean(axis=1, keepdims=True)
        moved[:, features.flight_flag_bones(body), features.CONTACT] = freedom
        if bool(typical.legs) != bool(body.legs):
            warnings.append("Only one of the subject and the rig has legs, so no steps were carried over.")
        return moved, warnings

    def _list_doubts(self, body: Body, found: Detections) -> list[str]:
        cutouts, errors = self.cutouts, found.errors[:, found.presences.mean(axis=0) > 0]
        most = UNSURE_OF_PEOPLE if body.plan == Plan.HUMANOID else UNSURE_OF_ANIMALS
        is_unsure = (errors.sum(axis=1) > most * errors.shape[1]) & cutouts.is_shown
        runs = [
            (cutouts.numbers[start], cutouts.numbers[stop - 1])
            for start, stop in find_runs(is_unsure)
            if np.ptp(cutouts.times[start:stop]) >= min(BRIEFEST_DOUBT, cutouts.seconds / 2)
        ]
        return [f"The subject's pose is hard to read in {name_frames(runs)}. Check its motion there."] if runs else []
