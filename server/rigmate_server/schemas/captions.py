"""Requests to caption a clip."""

from pydantic import BaseModel, Field

from rigmate.tasks.captions.result import Caption

from .base import MAX_NAME_CHARACTERS
from .clips import SourceBody
from .video import MeshBody


class CaptionRequest(SourceBody):
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS, description="Only for `is_named` in the reply.")
    vision: bool = Field(default=False, description="Use the vision model that the server was started with.")
    mesh: MeshBody | None = Field(default=None, description="What the vision model is shown. Null is a stick figure.")


class CaptionReply(BaseModel):
    caption: Caption
    is_named: bool = Field(description="Whether the request's name says something, as `Take 001` does not.")
