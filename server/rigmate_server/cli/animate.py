"""`rigmate animate`, and the saving of a take, which `transfer` shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

import rigmate
from rigmate.core.errors import InputError
from rigmate.formats import RigFile
from rigmate.models.store import SHIPPED

from .. import console
from ..generate import generate_take
from ..schemas.generate import Settings
from ..validation import describe_fault
from .blender import check_output, open_rig, resolve_corrections
from .corrections import NamedCorrections
from .directing import NamedTargets
from .doubts import Doubts
from .outputs import InputFiles, check_outputs

Parsed = TypeVar("Parsed", bound=BaseModel)

NAME_BYTES = 59  # Blender keeps 63, of which a taken name needs 4
UNPROMPTED_CLIP_NAME = "Rigmate"


def parse_settings(**options: object) -> Settings:
    return parse_options(Settings, options)


def parse_options(kind: type[Parsed], options: dict[str, object]) -> Parsed:
    """A fault names its option."""
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        detail = error.errors()[0]
        option = str(detail["loc"][0]).replace("_", "-")
        raise InputError(f"--{option} {describe_fault(detail)}.") from error


def name_clip(settings: Settings, model: str, unprompted: str = UNPROMPTED_CLIP_NAME) -> str:
    """Another model's licence may bind the clip, and a name is the one record that survives every importer."""
    name = settings.prompt.strip() or unprompted
    if model in SHIPPED:
        return name
    credit = f" ({model})"
    return name.encode()[: max(NAME_BYTES - len(credit.encode()), 1)].decode(errors="ignore") + credit


@dataclass
class TakeWriter:
    """Saves one take, and perhaps its preview."""

    output: Path
    preview: Path | None
    overwrite: bool
    doubts: Doubts = field(default_factory=Doubts, init=False)
    _replaceable: set[Path] = field(default_factory=set, init=False)

    def check_names(self, rig: Path) -> None:
        """Before the rig is opened, which may be slow."""
        check_output(rig, self.output)
        if self.preview:
            from rigmate.formats.preview import check_preview  # imports Pillow

            check_preview(self.preview)

    def check(
        self, rig: RigFile, sources: Sequence[RigFile] = (), ground: Sequence[Path] = (), video: Path | None = None
    ) -> None:
        """Before the take is made. The rig's own file may be the output if it only gains a clip."""
        rig.check_output(self.output)
        inputs = InputFiles()
        if video:
            inputs.add(video, "the video")
        for file in ground:
            inputs.add(file, "the ground")
        for source in sources:
            inputs.add_files_of(source)
        inputs.check_not_input(self.output)
        inputs.add_rig(rig, "the rig")
        for source in sources:
            inputs.add(source.path, "the source")
        outputs = [None if rig.is_extended_by(self.output) else self.output, self.preview]
        self._replaceable = check_outputs(filter(None, outputs), inputs, self.overwrite)

    def save(
        self, rig: RigFile, take: "rigmate.Take", name: str, origin: str, video: rigmate.Video | None = None
    ) -> None:
        """The `video` is the range that the take shows."""
        self.doubts.warn(take.warnings)
        rig.save(self.output, take.motion, name, overwrite=self.output in self._replaceable)
        console.say(f"Wrote {self.output}: {len(take.motion)} frames at {take.motion.fps:g} fps, {origin}.")
        for example in take.examples:
            console.say(f"Drew on {example}.")
        if self.preview:
            from rigmate.formats.preview import write_preview

            with console.show_progress() as progress:
                progress("Drawing the preview", 0)
                overwrite = self.preview in self._replaceable
                write_preview(self.preview, rig.skeleton, take.motion, name, video=video, overwrite=overwrite)
            console.say(f"Wrote {self.preview}.")


def animate_file(
    source: Path,
    writer: TakeWriter,
    settings: Settings,
    typed_corrections: NamedCorrections,
    targets: NamedTargets,
    load_model: Callable[[], "rigmate.Model"],
    **read_options: Any,
) -> None:
    writer.check_names(source)
    rig = open_rig(source, **read_options)
    corrections = resolve_corrections(rig, typed_corrections)
    constraints = targets.add_to(
        settings.to_plain_constraints(), rig.skeleton, round(settings.seconds * settings.fps) + 1
    )
    writer.check(rig, ground=targets.files)
    writer.doubts.tell_of_rig(rig.skeleton, corrections)
    with console.show_progress() as progress:
        progress("Loading the model", 0)
        take = generate_take(load_model(), rig.skeleton, settings, progress, corrections, constraints=constraints)
    writer.save(rig, take, name_clip(settings, take.model), f"seed {take.seed}")
