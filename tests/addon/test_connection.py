"""Finding the server."""

import socket

import pytest

import rigmate

SETTLED_CHECK = """
    import time
    while (check := state.server.latest(server_address(bpy.context))) is None:
        time.sleep(0.01)
"""


def test_the_variable_overrides_the_preference(blender, relay_url, dead_address):
    blender("preferences().server_address = address", address=dead_address)
    assert blender("server_address(bpy.context).url") == relay_url
    assert blender("del os.environ['RIGMATE_SERVER']; server_address(bpy.context).url") == dead_address


@pytest.mark.parametrize(
    ("typed", "url"),
    [(" localhost:9000/ ", "http://localhost:9000"), ("[::1]:9000", "http://[::1]:9000")],
)
def test_addresses_are_taken_as_people_type_them(blender, typed, url):
    assert blender("os.environ['RIGMATE_SERVER'] = typed; server_address(bpy.context).url", typed=typed) == url


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ftp://localhost", "not a server address"),
        ("localhost:port", "not a server address"),
        ("localhost:99999", "not a server address"),
        ("http://", "not a server address"),
        ("render.invalid:8765", "Allow Online Access"),
    ],
)
def test_unusable_addresses_are_refused_before_connecting(blender, typed, message):
    assert message in blender(
        "os.environ['RIGMATE_SERVER'] = typed; error_of(server_address, bpy.context)", typed=typed
    )


def test_a_proxy_is_not_used_for_this_machine(blender, server_url, dead_address):
    shown = blender(
        """
        from unittest.mock import patch
        add_rig()
        with patch.dict(os.environ, RIGMATE_SERVER=address, http_proxy=proxy, no_proxy='', NO_PROXY=''):
            shown = generate()
        shown
        """,
        address=server_url,
        proxy=dead_address,
    )
    assert "Keyed" in shown["INFO"][0]


def test_status_follows_the_address(blender, dead_address):
    blender(SETTLED_CHECK)
    assert blender("check.result().health.version") == rigmate.__version__
    blender("os.environ['RIGMATE_SERVER'] = address", address=dead_address)
    blender(SETTLED_CHECK)
    assert "No Rigmate server" in blender("error_of(check.result)")


def test_a_silent_server_holds_up_neither_status_nor_starting_nor_cancelling(blender):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        blender("os.environ['RIGMATE_SERVER'] = address", address=f"127.0.0.1:{silent.getsockname()[1]}")
        assert blender("state.server.latest(server_address(bpy.context)), state.server.is_checking") == [None, True]
        blender("generation = state.job = begin(add_rig()); bpy.ops.rigmate.cancel()")
        assert not blender("generation.job.reply.done()")
        for _request in ("status", "job"):
            silent.accept()[0].close()
    assert "stopped answering" in blender("error_of(generation.job.reply.result)")
