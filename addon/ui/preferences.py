# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The add-on's preferences."""

import os

from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context

from ..client.token import TOKEN_VARIABLE, read_token, write_token
from .connection import ADDON_ID, ADDRESS_VARIABLE, token_file
from .setup import describe_work, draw_maintenance


class RigmatePreferences(AddonPreferences):
    bl_idname = ADDON_ID

    device: EnumProperty(
        name="Device",
        description="What the server on this computer generates with",
        items=[
            ("AUTO", "Automatic", "The graphics card if it works, else the processor"),
            ("CPU", "Processor", "Leave the graphics card to Blender"),
        ],
        default="AUTO",
    )
    server_address: StringProperty(
        name="Server Address",
        description="Where `rigmate serve` is listening, such as http://studio-gpu:8765. "
        "Leave it empty for the server that Set Up installs on this computer",
    )
    # With its own getter and setter, Blender stores nothing.
    token: StringProperty(
        name="Token",
        description="The RIGMATE_TOKEN that the server at that address was started with",
        subtype="PASSWORD",
        options={"SKIP_SAVE"},
        get=lambda _: read_token(token_file()),
        set=lambda _, token: write_token(token_file(), token),
    )

    def draw(self, context: Context) -> None:
        layout = self.layout
        draw_maintenance(layout.box(), context)
        row = layout.row()
        row.active, row.enabled = not self.server_address, describe_work() is None  # a change restarts the server
        row.prop(self, "device")
        layout.prop(self, "server_address", placeholder="This computer")
        row = layout.row()
        row.active = bool(self.server_address)
        row.prop(self, "token")
        if override := os.environ.get(ADDRESS_VARIABLE):
            layout.label(text=f"Overridden by {ADDRESS_VARIABLE}: {override}", icon="INFO")
        if os.environ.get(TOKEN_VARIABLE):
            layout.label(text=f"The token is overridden by {TOKEN_VARIABLE}", icon="INFO")


CLASSES = (RigmatePreferences,)
