"""Rigmate for Blender: text to keyframes, through a Rigmate server.

Each layer imports only those above it:

    server/      the HTTP client and its worker threads; no bpy
    managed/     the private environment and its server; no bpy
    curves/      keys, and changing curves that the animator owns
    rig/         armatures in, actions out; no network
    controls/    from a body's motion to the channels of a rig's controls
    takes/       one request, from reading the rig to writing its keys
    revisions/   the same, for new motion in an action that exists
    batch/       many requests in one run: many rigs, or several takes
    state        what is running, and what came of the last run
    ui/          settings, operators and panels
"""

from . import ui

register = ui.register
unregister = ui.unregister
