"""What a server says of itself."""

from pydantic import BaseModel

from rigmate.core import limits

from .generate import MAX_BATCH_REQUESTS
from .skeleton import MAX_SKELETON_POSES


class Limits(BaseModel):
    max_joints: int = limits.MAX_JOINTS
    max_seconds: float = limits.MAX_SECONDS
    max_poses: int = limits.MAX_POSES
    max_prompt_characters: int = limits.MAX_PROMPT_CHARACTERS
    min_fps: float = limits.MIN_FPS
    max_fps: float = limits.MAX_FPS
    max_seed: int = limits.MAX_SEED
    max_steps: int = limits.MAX_STEPS
    max_path_points: int = limits.MAX_PATH_POINTS
    max_targets: int = limits.MAX_TARGETS
    max_ground_triangles: int = limits.MAX_GROUND_TRIANGLES
    max_request_bytes: int = 64 * 2**20
    max_queued_jobs: int = 256
    max_batch_requests: int = MAX_BATCH_REQUESTS
    max_skeleton_poses: int = MAX_SKELETON_POSES
    max_video_bytes: int = limits.MAX_VIDEO_BYTES
    max_video_seconds: float = limits.MAX_VIDEO_SECONDS
    max_video_pixels: int = limits.MAX_VIDEO_PIXELS
    max_video_speed: float = limits.MAX_VIDEO_SPEED
    max_mesh_triangles: int = limits.MAX_MESH_TRIANGLES


class HealthReply(BaseModel):
    version: str
    device: str
    models: list[str]
    limits: Limits


LIMITS = Limits()
