"""Which server the add-on talks to."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import bpy
from bpy.types import Context

from ..client.http import Address
from ..client.token import TOKEN_VARIABLE, check_token, read_token
from ..errors import ServerError
from ..local_server.environment import Environment, default_folder
from ..local_server.manager import Manager
from ..local_server.payload import Payload

ADDON_ID = __package__.rpartition(".")[0]
ADDRESS_VARIABLE = "RIGMATE_SERVER"
STARTED_BY_HAND = Address("http://127.0.0.1:8765", is_local=True)


@cache
def manager() -> Manager:
    return Manager(Environment(default_folder()), Payload())


def disconnect() -> None:
    manager().shut_down()
    manager.cache_clear()


def token_file() -> Path:
    """Blender keeps preferences in a .blend, which people pass around with their keymaps and bug reports."""
    return Path(bpy.utils.extension_path_user(ADDON_ID)) / "token.json"


def given_address(context: Context) -> str:
    """Empty if the animator has named no server."""
    return os.environ.get(ADDRESS_VARIABLE) or context.preferences.addons[ADDON_ID].preferences.server_address.strip()


def prefers_gpu(context: Context) -> bool:
    return context.preferences.addons[ADDON_ID].preferences.device != "CPU"


def set_prefers_gpu(context: Context, use_gpu: bool) -> None:
    if use_gpu != prefers_gpu(context):
        context.preferences.addons[ADDON_ID].preferences.device = "AUTO" if use_gpu else "CPU"
        context.preferences.is_dirty = True  # or Blender would not save it


def server_address(context: Context) -> Address:
    """It never waits, and starts nothing: a `Client` of the address does."""
    if text := given_address(context):
        return _given(text)
    return manager().address(_with_token(STARTED_BY_HAND), bpy.app.online_access, prefers_gpu(context))


def _given(text: str) -> Address:
    address = Address.parse(text)
    if not (address.is_local or bpy.app.online_access):
        raise ServerError(f"{address.url} is another machine. Allow Online Access in Preferences > System > Network.")
    # The stored token belongs to the preferences' server, and is shown to no other.
    stored = "" if os.environ.get(ADDRESS_VARIABLE) else read_token(token_file())
    return _with_token(address, stored)


def _with_token(address: Address, stored: str = "") -> Address:
    return replace(address, token=check_token(os.environ.get(TOKEN_VARIABLE) or stored))
