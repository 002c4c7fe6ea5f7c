"""Errors whose messages are fit to show an animator."""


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


class ModelError(RigmateError):
    """A model, or the device asked for, cannot be used."""

    code = "model_unavailable"


class UnknownModelError(ModelError, InputError):
    """No model of that name is installed."""

    code = "unknown_model"


class TextEncoderError(ModelError):
    """The text encoder is not on this machine and cannot be downloaded."""

    code = "text_encoder_missing"
