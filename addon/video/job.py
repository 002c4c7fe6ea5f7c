"""A video's motion, keyed on a rig as a new action."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Action, Context, Object

from ..arrays import from_quaternions, rotation_of, to_quaternions, transform
from ..client.http import Address
from ..client.jobs import inspect
from ..client.messages.replies import Reply
from ..client.messages.requests import Key, Request
from ..client.messages.skeleton import Poses
from ..client.messages.video import MOST_VIDEO_BYTES, Video, VideoRequest
from ..edit.key_poses import PoseReader
from ..errors import RigmateError, ServerError
from ..generate.job import GenerateJob
from ..generate.options import Options
from ..generate.placement import find_start
from ..generate.provenance import Footage, store_footage
from ..generate.rig_snapshot import RigSnapshot
from ..rig.nla import StripTime, require_plain_playback
from ..rig.playback import playing
from ..stored import Take
from .mesh import read_mesh
from .movie import require_file


class VideoJob(GenerateJob):
    def __init__(
        self,
        context: Context,
        rig: Object,
        address: Address,
        options: Options,
        video: Video,
        key_frames: Sequence[float] = (),
    ) -> None:
        """The take passes through the poses that the rig has on `key_frames` of its action."""
        require_file(video.file)
        if video.file.stat().st_size > MOST_VIDEO_BYTES:
            raise RigmateError(
                f"{video.file.name} is larger than {MOST_VIDEO_BYTES >> 20} MB. Export the part that you need."
            )
        self._video, self._key_frames = video, key_frames
        super().__init__(context, rig, address, replace(options, label=video.file.stem, model=""))

    def _request_for(self, snapshot: RigSnapshot, fps: float) -> Request:
        return self._options.request(snapshot.skeleton, fps)

    def _add_scene(
        self, context: Context, rig: Object, address: Address, snapshot: RigSnapshot, request: Request
    ) -> Request:
        if self._key_frames:
            request = replace(request, keys=self._read_keys(context, rig, address, snapshot))
        return VideoRequest(**vars(request), video=self._video, mesh=read_mesh(rig, snapshot))

    def _read_keys(self, context: Context, rig: Object, address: Address, snapshot: RigSnapshot) -> list[Key]:
        """The server starts from the rest pose's place, so it is given the poses as seen from there."""
        require_plain_playback(rig)
        strip_time, frames = StripTime.of(rig), np.array(self._key_frames)
        steps = (strip_time.in_scene(frames) - self._start_pose.frame).round().astype(int).tolist()
        rows = {step: row for row, step in enumerate(steps) if step >= 0}
        if not rows:
            raise RigmateError("The selected keys are all before the current frame, where the take starts.")
        with playing(rig, context.scene) as player:
            poses = PoseReader(player, strip_time, snapshot).poses(frames)
        understanding = inspect(address, snapshot.skeleton).result()
        to_clip = np.linalg.inv(find_start(rig, snapshot, self._start_pose, understanding).start)
        turns = rotation_of(to_clip) @ from_quaternions(poses.rotations)
        poses = Poses(to_quaternions(turns), transform(to_clip, poses.positions))
        return [Key(step, poses[row]) for step, row in rows.items()]

    def _store_take(self, action: Action, take: Take, reply: Reply) -> None:
        if reply.video_range is None:
            raise ServerError("The server's reply does not say which part of the video it shows.")
        file, first, steps = str(self._video.file), self._start_pose.frame, len(reply.positions) - 1
        asked = self._video.to_json() | {"file": file, "use_keys": bool(self._key_frames)}
        replace(take, seconds=steps / take.fps, settings=take.settings | {"video": asked}).store_in(action)
        hips = self._snapshot.skeleton.joints[reply.understanding.hips].name
        store_footage(action, 0, Footage(file, *reply.video_range, first, first + steps, hips))
