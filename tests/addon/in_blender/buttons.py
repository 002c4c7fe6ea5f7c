"""Pressing a button without a window."""

from contextlib import suppress
from types import SimpleNamespace
from unittest import mock

import bpy


def press(name, **arguments):
    """Returns the running operator, if it runs on. In the background, Blender calls `execute` in place of `invoke`."""
    running = []

    def invoke(operator, context):
        result = operator.invoke(context, SimpleNamespace(type="LEFTMOUSE"))
        running.extend([operator] * (result == {"RUNNING_MODAL"}))
        return result

    with mock.patch.object(getattr(bpy.types, f"RIGMATE_OT_{name}"), "execute", invoke), suppress(RuntimeError):
        getattr(bpy.ops.rigmate, name)(**arguments)
    return next(iter(running), None)


def send(operator, event_type):
    (result,) = operator.modal(bpy.context, SimpleNamespace(type=event_type))
    return result
