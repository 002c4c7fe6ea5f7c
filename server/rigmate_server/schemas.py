"""The JSON of requests and replies: first for generating, then for the routes that bring an animator's own clips."""

import math
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rigmate.anatomy.corrections import Corrections
from rigmate.anatomy.report import Understanding
from rigmate.core import limits
from rigmate.core.constraints import Constraints, Key, Path, Step, Variation, parse_numbers
from rigmate.core.errors import InputError
from rigmate.core.motion import Motion
from rigmate.core.skeleton import Skeleton
from rigmate.formats.sample_poses import SAMPLE_FPS
from rigmate.tasks.pipeline.steps import count_frames, parse_steps
from rigmate.tasks.source import Source

MAX_NAME_CHARACTERS = 1000
MAX_BATCH_REQUESTS = 16
MAX_SKELETON_POSES = 32
MAX_FRAMES = round(limits.MAX_SECONDS * limits.MAX_FPS) + 1

Vector = Annotated[list[float], Field(min_length=3, max_length=3)]
Quaternion = Annotated[list[float], Field(min_length=4, max_length=4)]
Part = Literal["head", "spine", "tail", "arms", "left_arm", "right_arm", "legs"]
LimbKind = Literal["leg", "arm", "wing", "fin", "tail", "neck", "head", "none"]
Alias = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]
JointIndex = Annotated[int, Field(ge=0, lt=limits.MAX_JOINTS)]
T = TypeVar("T")
# Without `fail_fast`, a long list of wrong entries would become a far larger list of errors.
ByJoint = Annotated[list[T], Field(max_length=limits.MAX_JOINTS, fail_fast=True)]
ByFrame = Annotated[list[T], Field(max_length=MAX_FRAMES, fail_fast=True)]
ByPose = Annotated[list[T], Field(min_length=1, max_length=MAX_SKELETON_POSES, fail_fast=True)]


class StrictModel(BaseModel):
    """Nothing is guessed: a misspelt field, a number in quotes and NaN are all refused."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _keep_one_unknown_field(cls, given: Any) -> Any:
        """Keeps only the first unknown field, or a huge object would give an error for each."""
        if not isinstance(given, dict) or len(given) <= len(known := cls.model_fields):
            return given
        unknown = next(name for name in given if name not in known)
        return {name: given[name] for name in (*known, unknown) if name in given}


class JointBody(StrictModel):
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS)
    parent: JointIndex | None = Field(default=None, description="Index of the parent; null for a root.")
    position: Vector = Field(description="The joint at rest.")
    tip: Vector | None = Field(default=None, description="Where the bone ends.")
    weight: float | None = Field(default=None, ge=0, description="The bone's total skin weight.")
    can_translate: bool = Field(default=True, description="False for a connected bone.")


class PosesBody(StrictModel):
    """Each is like one frame of a reply."""

    rotations: ByPose[ByJoint[Quaternion]]
    positions: ByPose[ByJoint[Vector]]

    def to_motion(self) -> Motion:
        arrays = (parse_numbers(each, "The skeleton's poses") for each in (self.rotations, self.positions))
        return Motion(SAMPLE_FPS, *arrays)


class BindPoseBody(StrictModel):
    """Like one frame of a reply."""

    rotations: ByJoint[Quaternion]
    positions: ByJoint[Vector]

    def to_motion(self) -> Motion:
        arrays = (parse_numbers([each], "The skeleton's bind pose") for each in (self.rotations, self.positions))
        return Motion(SAMPLE_FPS, *arrays)


class SkeletonBody(StrictModel):
    """Joints in any order, in world space: right-handed, Y up, any unit, any facing."""

    joints: ByJoint[JointBody]
    floor: float | None = Field(default=None, description="Height of the floor; null for under the feet.")
    aliases: ByJoint[Alias] | None = Field(default=None, description="Each joint's name in a VRM's humanoid map.")
    poses: PosesBody | None = Field(default=None, description="A few from the rig's own clips, to show how it stands.")
    bind_pose: BindPoseBody | None = Field(default=None, description="How it was modelled, if it rests otherwise.")

    def to_skeleton(self) -> Skeleton:
        """Raises SkeletonError if the joints, each valid alone, do not form a skeleton."""
        return Skeleton(
            names=[joint.name for joint in self.joints],
            parents=[-1 if joint.parent is None else joint.parent for joint in self.joints],
            positions=[joint.position for joint in self.joints],
            tips=[joint.tip or [math.nan] * 3 for joint in self.joints],
            weights=[math.nan if joint.weight is None else joint.weight for joint in self.joints],
            can_translate=[joint.can_translate for joint in self.joints],
            floor=self.floor,
            aliases=self.aliases,
            poses=self.poses.to_motion() if self.poses else None,
            bind_pose=self.bind_pose.to_motion() if self.bind_pose else None,
        )


class LimbBody(StrictModel):
    joint: JointIndex = Field(description="One alone stands for its chain from there on.")
    kind: LimbKind


class CorrectionsBody(StrictModel):
    """What the animator says about the rig. Null leaves the matter to Rigmate."""

    forward: Vector | None = Field(default=None, description="The direction in which the rig faces, once upright.")
    hips: JointIndex | None = None
    excluded: list[JointIndex] = Field(
        default=[], max_length=limits.MAX_JOINTS, description="No part of the body, nor is anything below them."
    )
    fixed: bool | None = Field(default=None, description="True for an object whose base stays where it is.")
    limbs: ByJoint[LimbBody] = []
    up: Vector | None = Field(default=None, description="The direction in which the rest pose is upright.")
    floor: float | None = Field(default=None, description="Height of the floor. It overrules the skeleton's.")

    def to_corrections(self, skeleton: Skeleton) -> Corrections:
        limbs: dict[int, str] = {}
        for limb in self.limbs:
            if limbs.setdefault(limb.joint, limb.kind) != limb.kind:
                raise InputError(f"Joint {limb.joint} cannot be declared both {limbs[limb.joint]} and {limb.kind}.")
        corrections = Corrections(**self.model_dump(exclude={"limbs"}), limbs=limbs)
        corrections.check(skeleton)
        return corrections


class InspectRequest(StrictModel):
    skeleton: SkeletonBody
    corrections: CorrectionsBody = CorrectionsBody()


class KeyBody(StrictModel):
    """A pose to pass through: a value for every joint, or for those listed in `joints`."""

    frame: int = Field(ge=0)
    rotations: ByJoint[Quaternion]
    positions: ByJoint[Vector]
    joints: ByJoint[JointIndex] | None = None


class StepBody(StrictModel):
    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS)
    seconds: float = Field(gt=0, le=limits.MAX_SECONDS)


class RouteBody(StrictModel):
    """A line to follow, or one point to go to."""

    points: list[Vector] = Field(min_length=1, max_length=limits.MAX_PATH_POINTS)
    own_pace: bool = Field(default=False, description="The clip is as long as the gait takes.")


class VariationBody(StrictModel):
    """A clip to make another take of, frame for frame."""

    rotations: ByFrame[ByJoint[Quaternion]]
    positions: ByFrame[ByJoint[Vector]]
    strength: float = Field(default=0.5, ge=0, le=1)

    def to_variation(self, fps: float) -> Variation:
        arrays = (parse_numbers(each, "The poses of the variation") for each in (self.rotations, self.positions))
        return Variation(Motion(fps, *arrays), self.strength)


class StyleSettings(StrictModel):
    in_place: bool = False
    fingers: Literal["rest", "relaxed", "fist"] = "relaxed"
    arm_spacing: float = Field(
        default=0.0,
        ge=limits.MIN_ARM_SPACING,
        le=limits.MAX_ARM_SPACING,
        description="Degrees by which hanging arms are swung away from the body.",
    )


class Settings(StyleSettings):
    """What to generate, apart from the rig. The command line checks its options with this too."""

    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS)
    seconds: float = Field(default=2.5, gt=0, le=limits.MAX_SECONDS)
    fps: float = Field(default=30.0, ge=limits.MIN_FPS, le=limits.MAX_FPS)
    seed: int | None = Field(default=None, ge=0, le=limits.MAX_SEED, description="Null draws one at random.")
    loop: bool = Field(default=False, description="The last frame is the first, a lap further on.")


class GenerateRequest(Settings, InspectRequest):
    sequence: list[StepBody] = Field(default=[], max_length=limits.MAX_STEPS, description="For prompt and seconds.")
    model: str | None = Field(default=None, max_length=255, description="One of health's models; null is the first.")
    keys: ByFrame[KeyBody] = []
    path: RouteBody | None = None
    variation: VariationBody | None = None

    def to_steps(self) -> list[Step]:
        if self.sequence and (clash := sorted(self.model_fields_set & {"prompt", "seconds"})):
            raise InputError(f"A sequence has its own prompts and seconds. Leave '{clash[0]}' out.")
        return parse_steps([Step(each.prompt, each.seconds) for each in self.sequence] or self.prompt, self.seconds)

    def to_constraints(self, skeleton: Skeleton, steps: list[Step]) -> Constraints:
        constraints = Constraints(
            keys=[Key(key.frame, key.rotations, key.positions, key.joints) for key in self.keys],
            path=Path(self.path.points, self.path.own_pace) if self.path else None,
            variation=self.variation.to_variation(self.fps) if self.variation else None,
            loop=self.loop,
            in_place=self.in_place,
        )
        constraints.check(len(skeleton), count_frames(steps, self.fps))
        return constraints

    def to_settings(self) -> Settings:
        """A copy without the joints, which are bulky to keep in a queue."""
        return Settings(**self.model_dump(include=set(Settings.model_fields)))


class BatchRequest(StrictModel):
    requests: list[GenerateRequest] = Field(min_length=1, max_length=MAX_BATCH_REQUESTS, fail_fast=True)


class MotionBody(BaseModel):
    fps: float
    rotations: list[list[Quaternion]] = Field(description="[frame][joint]: the change from rest, in world axes.")
    positions: list[list[Vector]] = Field(description="[frame][joint]: the world position.")


class PathBody(BaseModel):
    positions: list[Vector] = Field(description="[frame]: the point of the floor under the hips, without their sway.")
    headings: list[float] = Field(description="[frame]: the turn since the first frame, in radians about +Y.")


class GenerateReply(BaseModel):
    motion: MotionBody
    path: PathBody
    understanding: Understanding
    seed: int
    model: str
    warnings: list[str]
    examples: list[str] = Field(description="The stored clips that the network was given.")


class ErrorBody(BaseModel):
    code: str
    message: str


class ErrorReply(BaseModel):
    error: ErrorBody


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class JobReply(BaseModel):
    id: str
    state: JobState
    stage: str
    progress: float = Field(description="The finished share of the stage, 0 to 1.")
    error: ErrorBody | None
    result: GenerateReply | None


class JobsReply(BaseModel):
    jobs: list[JobReply]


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
    max_request_bytes: int = 64 * 2**20
    max_queued_jobs: int = 256
    max_batch_requests: int = MAX_BATCH_REQUESTS
    max_skeleton_poses: int = MAX_SKELETON_POSES


class HealthReply(BaseModel):
    version: str
    device: str
    models: list[str]
    limits: Limits


LIMITS = Limits()


class GivenMotion(StrictModel):
    """As in a reply."""

    fps: float = Field(ge=limits.MIN_FPS, le=limits.MAX_FPS)
    rotations: ByFrame[ByJoint[Quaternion]]
    positions: ByFrame[ByJoint[Vector]]


class SourceBody(InspectRequest):
    motion: GivenMotion

    def to_source(self, name: str) -> Source:
        try:
            skeleton = self.skeleton.to_skeleton()
            corrections = self.corrections.to_corrections(skeleton)
        except InputError as error:
            raise type(error)(f"In {name}: {error}") from error
        arrays = (
            parse_numbers(each, f"The poses of {name}") for each in (self.motion.rotations, self.motion.positions)
        )
        source = Source(skeleton, Motion(self.motion.fps, *arrays), corrections)
        source.check(name)
        return source


class PairBody(StrictModel):
    target: JointIndex
    source: JointIndex | None = Field(description="Null lets the joint move with its parent.")


class MixBody(SourceBody):
    parts: list[Part] = Field(min_length=1, max_length=16, description="The target's parts that follow this clip.")


class TransferSettings(StyleSettings):
    method: Literal["auto", "direct", "parts"] = "auto"


class TransferRequest(TransferSettings, InspectRequest):
    """`skeleton` is the target."""

    source: SourceBody
    bone_map: ByJoint[PairBody] = Field(default=[], description="Corrections. They call for the direct method.")
    mix: MixBody | None = None


class MatchRequest(InspectRequest):
    source: InspectRequest
    features_only: bool = Field(default=False, description="By the model's inner features, whatever the anatomy says.")


class FoundPair(BaseModel):
    target: int
    source: int | None
    by: Literal["anatomy", "features", "name"] | None


class MatchReply(BaseModel):
    pairs: list[FoundPair]


class PhasesRequest(SourceBody):
    count: int | None = Field(default=None, ge=1, le=limits.MAX_PHASES, description="Null for as many as stand out.")


class PhaseBody(BaseModel):
    frame: int
    kind: int = Field(description="Phases that are alike are of one kind.")


class PhasesReply(BaseModel):
    phases: list[PhaseBody]


class LessonBody(StrictModel):
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS)
    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS, description="Empty to go by the name.")
    motion: GivenMotion


class LearnRequest(InspectRequest):
    clips: list[LessonBody] = Field(min_length=1, max_length=limits.MAX_LESSONS, fail_fast=True)
    minutes: float = Field(
        default=limits.LEARNING_MINUTES,
        gt=0,
        le=limits.MAX_LEARNING_MINUTES,
        description="No effect: learning takes seconds.",
    )

    def to_sources(self) -> list[Source]:
        bodies = (SourceBody(skeleton=self.skeleton, corrections=self.corrections, motion=c.motion) for c in self.clips)
        return [body.to_source(f"clip {number}") for number, body in enumerate(bodies)]
