"""Scenes with many rigs, and batches and takes in two halves, as the buttons run them."""

import contextlib
import json
import time
from itertools import compress
from types import SimpleNamespace
from unittest import mock

import bpy
from bl_ext.user_default.rigmate.batch.rigs import Batch
from bl_ext.user_default.rigmate.batch.takes import SeveralTakes
from bl_ext.user_default.rigmate.client.http import Client
from bl_ext.user_default.rigmate.state import state
from helpers import Options, add_rig, server_address

SHORT = 0.2  # seconds


def add_crowd(**bodies):
    """By name, in a row."""
    rigs = [add_rig(body) for body in bodies.values()]
    for place, (rig, name) in enumerate(zip(rigs, bodies, strict=True)):
        rig.name, rig.location.x = name, 2 * place
    return rigs


def report():
    rigs = json.loads(bpy.context.window_manager.rigmate_batch_report)["rigs"]
    return {each["rig"]: each for each in rigs}


def statuses():
    return {name: each["status"] for name, each in report().items()}


def batch(**arguments):
    """Call the operator as a script does; returns what the top of the panel would then show."""
    with contextlib.suppress(RuntimeError):
        bpy.ops.rigmate.batch("EXEC_DEFAULT", True, **{"prompt": "walks forward", "seconds": SHORT, **arguments})
    return [(notice.level.value, notice.text) for notice in state.notices]


def begin_batch(rigs, seconds=SHORT):
    options = Options("walks forward", seconds, 0)
    state.job = state.batch = Batch(bpy.context, rigs, server_address(bpy.context), options)
    return state.batch


def begin_takes(rig, seconds=SHORT):
    options = Options("walks forward", seconds, 0)
    state.job = SeveralTakes(bpy.context, rig, server_address(bpy.context), options, 2)
    return state.job


def conclude(bundle):
    state.job = None
    return bundle.finish(bpy.context.scene)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def watching_batches():
    """Each call's second argument is the list of requests that were sent together."""
    return mock.patch.object(Client, "submit_batch", autospec=True, side_effect=Client.submit_batch)


def rows_of_rigs():
    """The names in the Batch panel's list, with their icons. Blender makes the list anew for every call."""
    kind, context, rows = bpy.types.RIGMATE_UL_rigs, bpy.context, {}
    context.scene.rigmate.batch_rigs = "SCENE"
    flags, _ = kind.filter_items(SimpleNamespace(filter_name="", bitflag_filter_item=1), context, bpy.data, "objects")
    for rig in compress(bpy.data.objects, flags):
        kind.draw_item(None, context, layout := mock.Mock(), bpy.data, rig, 0, None, "")
        label = layout.split().label.call_args.kwargs
        rows[label["text"]] = label["icon"]
    return rows


def playing():
    rigs = (each for each in bpy.data.objects if each.animation_data and each.animation_data.action)
    return {rig.name: rig.animation_data.action.name for rig in rigs}


def takes_listed(rig):
    """A kept one is starred."""
    return [entry.action.name + "*" * entry.is_kept for entry in rig.rigmate_takes]
