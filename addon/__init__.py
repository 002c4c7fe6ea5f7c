"""Rigmate for Blender: text to keyframes, through a Rigmate server.

Each layer imports only those above it:

    server/      the HTTP client and its worker threads; no bpy
    rig/         armatures in, actions out; no network
    generation   one request, from reading the rig to writing its keys
    state        what is running, and what came of the last run
    ui/          settings, operators and the panel
"""

from . import ui

register = ui.register
unregister = ui.unregister
