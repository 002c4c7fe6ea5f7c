"""Rigmate for Blender: text to keyframes, through a Rigmate server.

Each layer imports only those above it:

    server/      the HTTP client and its worker threads; no bpy
    rig/         armatures in, actions out; no network
    controls/    from a body's motion to the channels of a rig's controls
    takes/       one request, from reading the rig to writing its keys
    state        what is running, and what came of the last run
    ui/          settings, operators and panels
"""

from . import ui

register = ui.register
unregister = ui.unregister
