# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The add-on's preferences, and the panel's fields, which are saved with the scene."""

import os

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import AddonPreferences, Context, PropertyGroup

from ..errors import ServerError
from ..server.client import Address
from ..stored import FORMAT_VERSION

ADDON_ID = __package__.rpartition(".")[0]
ADDRESS_VARIABLE = "RIGMATE_SERVER"


class RigmatePreferences(AddonPreferences):
    bl_idname = ADDON_ID

    server_address: StringProperty(
        name="Server Address", description="Where `rigmate serve` is listening", default="http://127.0.0.1:8765"
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "server_address")
        if override := os.environ.get(ADDRESS_VARIABLE):
            self.layout.label(text=f"Overridden by {ADDRESS_VARIABLE}: {override}", icon="INFO")


def server_address(context: Context) -> Address:
    preferences = context.preferences.addons[ADDON_ID].preferences
    address = Address.parse(os.environ.get(ADDRESS_VARIABLE) or preferences.server_address)
    if not (address.is_local or bpy.app.online_access):
        raise ServerError(f"{address.url} is another machine. Allow Online Access in Preferences > System > Network.")
    return address


def _record_format(settings: PropertyGroup, _context: Context) -> None:
    """Blender saves only properties that were set, so a default version would never reach the file."""
    settings.format_version = FORMAT_VERSION


class RigmateSettings(PropertyGroup):
    format_version: IntProperty(options={"HIDDEN"})
    prompt: StringProperty(
        name="Prompt", description="What the character does", default="walks forward", update=_record_format
    )
    seconds: FloatProperty(
        name="Length",
        description="Length of the clip in seconds, from the current frame",
        unit="TIME_ABSOLUTE",
        default=2.5,
        min=0.1,
        soft_max=10.0,
        max=120.0,
        step=10,
        options=set(),
        update=_record_format,
    )
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same take; another seed gives another",
        min=0,
        options=set(),
        update=_record_format,
    )
