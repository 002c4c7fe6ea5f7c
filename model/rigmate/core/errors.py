"""Errors whose messages are fit to show an animator."""

from collections.abc import Sequence


class RigmateError(Exception):
    """A failure with a known cause. `code` names the kind for programs."""

    code = "error"


class InputError(RigmateError):
    """A value is malformed or out of range."""

    code = "invalid_request"


class SkeletonError(InputError):
    """The joints do not form a skeleton that can be animated."""

    code = "invalid_skeleton"


class FileError(InputError):
    """A file cannot be read or written."""

    code = "invalid_file"


class ArmatureChoiceError(FileError):
    """A file has several armatures, or none of the name asked for. `choices` describes each, by its name."""

    MOST_LISTED = 20

    def __init__(self, fault: str, choices: Sequence[str], advice: str = "choose with --armature among") -> None:
        super().__init__(fault, choices, advice)
        self.fault, self.choices, self.advice = fault, choices, advice

    def __str__(self) -> str:
        more = f" and {left} more" if (left := len(self.choices) - self.MOST_LISTED) > 0 else ""
        return f"{self.fault}; {self.advice} {', '.join(self.choices[: self.MOST_LISTED])}{more}."


class ModelError(RigmateError):
    """A model, or the device asked for, cannot be used."""

    code = "model_unavailable"


class UnknownModelError(ModelError, InputError):
    """No model of that name is installed."""

    code = "unknown_model"


class TextEncoderError(ModelError):
    """The text encoder is not on this machine and cannot be downloaded."""

    code = "text_encoder_missing"
