"""The models that a server has, and those that it can download."""

from dataclasses import dataclass
from typing import Self

from .messages.skeleton import Json


@dataclass(frozen=True)
class Download:
    progress: float
    error: str | None

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(float(data["progress"]), data["error"] and str(data["error"]["message"]))


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    is_installed: bool
    is_removable: bool
    is_non_commercial: bool
    licence: str
    megabytes: int  # to download
    download: Download | None
    learning: Download | None

    @property
    def is_downloading(self) -> bool:
        return self.download is not None and self.download.error is None

    @property
    def is_learning(self) -> bool:
        return self.learning is not None and self.learning.error is None

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            name=str(data["name"]),
            title=str(data["title"]),
            is_installed=bool(data["installed"]),
            is_removable=bool(data["removable"]),
            is_non_commercial=bool(data["non_commercial"]),
            licence=str(data["licence"] or ""),
            megabytes=int(data["megabytes"] or 0),
            download=data["download"] and Download.from_json(data["download"]),
            learning=data["learning"] and Download.from_json(data["learning"]),
        )


@dataclass(frozen=True)
class Catalogue:
    own: Model  # the one that the server was started with
    others: list[Model]

    @property
    def models(self) -> list[Model]:
        return [self.own, *self.others]

    def find(self, name: str) -> Model | None:
        """The empty name stands for the server's own."""
        return next((model for model in self.models if model.name == name), None) if name else self.own

    def obstacle_to_using(self, name: str) -> str | None:
        if (model := self.find(name)) is None:
            return (
                f"The server has no model called '{name}'. Choose another in the Model menu, "
                f"or install it with: rigmate models import FOLDER --name {name}"
            )
        if model.is_installed:
            return None
        if model.learning:
            return (
                model.learning.error or f"{model.title} is still learning. Wait, or choose another in the Model menu."
            )
        if model.is_downloading:
            return f"{model.title} is still downloading. Wait, or choose another in the Model menu."
        return f"{model.title} is not installed. Download it from the Model menu, or choose another."

    @classmethod
    def from_json(cls, data: Json) -> Self:
        own, *others = map(Model.from_json, data["models"])
        return cls(own, others)
