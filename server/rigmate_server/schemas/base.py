"""What all requests are made of."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rigmate.core import limits

MAX_NAME_CHARACTERS = 1000

Vector = Annotated[list[float], Field(min_length=3, max_length=3)]
Quaternion = Annotated[list[float], Field(min_length=4, max_length=4)]
JointIndex = Annotated[int, Field(ge=0, lt=limits.MAX_JOINTS)]
T = TypeVar("T")
# Without `fail_fast`, a long list of wrong entries would become a far larger list of errors.
ByJoint = Annotated[list[T], Field(max_length=limits.MAX_JOINTS, fail_fast=True)]
ByFrame = Annotated[list[T], Field(max_length=limits.MAX_FRAMES, fail_fast=True)]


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
