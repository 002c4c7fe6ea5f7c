"""The demo's Blender process. Arguments: the add-on's zip, the prompt and the output folder."""

import sys
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..blender_process import install_extension, run_and_exit
from ..run import announce
from .bodies import HUMAN, QUADRUPED
from .characters import add_armature, add_skin
from .preview import Figure, save_previews

SECONDS = 3.0
FPS = 25  # GIF counts in hundredths of a second, so this rate plays exactly


def evaluated_figures(scene: Scene, skins: list[Object]) -> list[Figure]:
    """The meshes as Blender deforms them on every frame."""
    vertices: list[list[np.ndarray]] = [[] for _ in skins]
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        for skin, frames in zip(skins, vertices, strict=True):
            deformed = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
            local = np.empty(3 * len(deformed.data.vertices), dtype=np.float32)
            deformed.data.vertices.foreach_get("co", local)
            to_world = np.array(deformed.matrix_world)
            frames.append(local.reshape(-1, 3) @ to_world[:3, :3].T + to_world[:3, 3])
    return [
        Figure(
            vertices=np.array(frames),
            triangles=np.array([triangle.vertices[:] for triangle in skin.data.loop_triangles]),
            colour=np.array(skin.active_material.diffuse_color[:3]),
        )
        for skin, frames in zip(skins, vertices, strict=True)
    ]


def main() -> None:
    archive, prompt, output = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    announce(f"Installing the add-on into Blender {bpy.app.version_string}")
    install_extension(archive)
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    scene = bpy.context.scene
    scene.render.fps = FPS
    scene.frame_end = scene.frame_start + round(SECONDS * FPS)

    skins = []
    for body, x in ((HUMAN, -0.8), (QUADRUPED, 0.8)):
        announce(f"{body.name}: {prompt}")
        rig = add_armature(body)
        rig.location.x = x
        skins.append(add_skin(body, rig))
        bpy.ops.rigmate.generate(prompt=prompt, seconds=SECONDS, seed=0)
    bpy.context.preferences.filepaths.save_version = 0  # no demo.blend1
    bpy.context.preferences.filepaths.file_preview_type = "NONE"  # a thumbnail would need a GPU
    bpy.ops.wm.save_as_mainfile(filepath=str(output / "demo.blend"))

    announce("Drawing the preview")
    save_previews(evaluated_figures(scene, skins), FPS, prompt, output / "demo.gif", output / "demo.png")


if __name__ == "__main__":
    run_and_exit(main)
