"""Failures that the add-on expects. Their messages are fit to show an animator."""


class RigmateError(Exception):
    pass


class ServerError(RigmateError):
    """The server is out of reach, refused the request or sent something unusable."""


class ServerBusy(ServerError):
    """Its queue is full."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds  # to wait before another try


class RigError(RigmateError):
    """The armature cannot take a new action."""


class SetupError(RigmateError):
    """The private environment could not be made, updated or removed."""


class SetupCancelled(SetupError):
    pass
