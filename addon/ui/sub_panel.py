"""What the tab's sub-panels share."""


class SubPanel:
    """Mixed into a `Panel`. Closed at first, so that the tab starts with no more than a prompt and a button."""

    bl_parent_id = "RIGMATE_PT_main"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012
