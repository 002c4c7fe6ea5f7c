"""For the tests of Set Up and its server."""

import os
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import DEFAULT, patch

import bpy
from bl_ext.user_default.rigmate.client.http import Address, Client
from bl_ext.user_default.rigmate.local_server import nvidia, torch_builds, windows  # noqa: F401 (nvidia is for the tests)
from bl_ext.user_default.rigmate.local_server.installer import Installation
from bl_ext.user_default.rigmate.local_server.payload import Payload
from bl_ext.user_default.rigmate.state import state
from bl_ext.user_default.rigmate.ui import connection
from bl_ext.user_default.rigmate.ui.connection import manager, server_address
from drawing import Layout, drawing_context

PATIENCE_SECONDS = 60


def use_this_computer(by_hand):
    """`by_hand` stands for port 8765, where the developer's own server may be."""
    os.environ.pop("RIGMATE_SERVER", None)
    bpy.context.preferences.addons[connection.ADDON_ID].preferences.server_address = ""
    connection.STARTED_BY_HAND = Address.parse(by_hand)
    state.server.forget()


def use_stand_ins(payload, index):
    manager().payload = Payload(Path(payload))
    manager()._machine = torch_builds.Machine("Linux", "x86_64", None)
    torch_builds.OFFICIAL_INDEX = index
    windows._allows_long_paths = lambda: True  # a test's folder is deep, and the stand-ins' paths are short


def repair_without_pip(**arguments):
    """Only Set Up's last step, in an environment that has its packages. Gives what it says."""
    skipped = dict.fromkeys(["_make_environment", "_install_torch", "_install_rigmate"], DEFAULT)
    with patch.multiple(Installation, **skipped):
        bpy.ops.rigmate.set_up(repair=True, **arguments)
    return manager().task.outcome.result()


def allow_online_access(is_allowed):
    bpy.context.preferences.system.use_online_access = is_allowed


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, manager().task and (manager().task.progress, manager().task.outcome)
        time.sleep(0.01)


def refusal_of(operator, **arguments):
    try:
        operator(**arguments)
    except RuntimeError as error:
        return str(error)
    return None


def health(restart=True):
    with Client(server_address(bpy.context), restart) as client:
        return client.health()


def server_process():
    return manager().server._launch._process._process


def drawn_preferences():
    layout, preferences = Layout(), bpy.context.preferences.addons[connection.ADDON_ID].preferences
    type(preferences).draw(SimpleNamespace(layout=layout, server_address=preferences.server_address), drawing_context())
    return layout
