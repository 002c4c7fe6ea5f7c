"""Rigmate for Blender: text to keyframes, through a Rigmate server.

Each layer imports only those above it:

    client/        the HTTP client and its worker threads; no bpy
    local_server/  Set Up, and the server that it installs; no bpy
    curves/        keys, and changing curves that the animator owns
    rig/           reading armatures and writing actions; no network
    importing/     what is noted on a rig as Blender imports it
    controls/      from a body's motion to the channels of a rig's controls
    generate/      one request, from reading the rig to writing a new action
    edit/          the same, for new motion in an action that exists
    batch/         many requests in one job: many rigs, or several takes
    transfers/     jobs that start from the animator's own actions
    state          what is running, and what came of the last job
    ui/            settings, operators and panels
"""

from . import ui
from .importing.gltf_hook import GltfImportHook

register = ui.register
unregister = ui.unregister
glTF2ImportUserExtension = GltfImportHook  # Blender's importer looks for this name
