"""Writes a locomotion set to a .glb or an .fbx, whatever the rig came from."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import rigmate
from rigmate.formats import RigFile, read_rig
from rigmate.formats.disk import as_file_error, check_destination, write_atomically
from rigmate.formats.gltf.characters import ALL_AS_ONE
from rigmate.models.store import SHIPPED

from ..outputs import InputFiles, check_outputs
from .process import blender_command, run_in_blender

SUFFIXES = (".glb", ".fbx")


class ClipSetWriter:
    """Making one refuses, before any long work, what `save` would. An FBX rig gains takes; others are converted."""

    def __init__(self, rig: RigFile, output: Path, overwrite: bool) -> None:
        self._rig, self._output = rig, output
        self._is_converted = output.suffix.lower() == ".fbx" and rig.path.suffix.lower() != ".fbx"
        inputs = InputFiles()
        inputs.add_rig(rig, "the rig")
        inputs.check_not_input(output)
        if self._is_converted:
            with as_file_error(output, "write"):
                blender_command()
        with TemporaryDirectory(prefix="rigmate-") as folder:
            rig.check_clips_output(Path(folder, "set.glb") if self._is_converted else output)
        self._overwrite = output in check_outputs([output], inputs, overwrite)

    @staticmethod
    def check_name(output: Path) -> None:
        check_destination(output, SUFFIXES)

    def save(self, made: "rigmate.LocomotionSet") -> None:
        # Another model's licence may bind the clips, and a name is the one record that survives every importer.
        credit = "" if made.model in SHIPPED else f" ({made.model})"
        made = replace(made, clips=tuple(replace(clip, name=clip.name + credit) for clip in made.clips))
        if not self._is_converted:
            made.save(self._rig, self._output, overwrite=self._overwrite)
            return
        with TemporaryDirectory(prefix="rigmate-") as folder:
            glb, fbx = Path(folder, "set.glb"), Path(folder, "set.fbx")
            made.save(self._rig, glb)
            names = read_rig(glb, armature=ALL_AS_ONE).clip_names[-len(made.clips) :]  # numbered, if they were taken
            notes = {name: clip.describe() for name, clip in zip(names, made.clips, strict=True)}
            with as_file_error(self._output, "write"):
                fps = made.clips[0].motion.fps
                run_in_blender("convert_to_fbx", source=str(glb), output=str(fbx), fps=fps, notes=notes)
                content = fbx.read_bytes()
        write_atomically(self._output, content, overwrite=self._overwrite)
