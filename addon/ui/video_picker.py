"""The eyedropper for a video's subject. It shows the range's first frame in the viewport until the click."""

from contextlib import ExitStack
from math import floor

from bpy.types import Context, Event, Operator, Region, RegionView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_location_3d
from mathutils import Matrix, Vector

from ..errors import RigmateError
from ..rig.selection import object_with
from ..state import state
from ..video.movie import Movie, remove_empty
from .reports import ALREADY_RUNNING, enable_unless, refuse
from .video_properties import chosen_file

NAME = "Rigmate First Frame"
ADVICE = "Click the subject. Esc or a right click cancels"
FILLED = 0.85  # of the viewport
ROUNDING_SECONDS = 0.002  # as the server allows


class RIGMATE_OT_pick_subject(Operator):
    """Show the range's first frame in the viewport, and click the person or animal to follow"""

    bl_idname = "rigmate.pick_subject"
    bl_label = "Pick Subject"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not (context.area and context.area.type == "VIEW_3D"):
            return enable_unless(cls, "It needs a 3D Viewport.")
        return enable_unless(cls, ALREADY_RUNNING if state.job else None)

    def execute(self, context: Context) -> set[str]:
        return refuse(self, "Picking needs a click. A script can set scene.rigmate_video.subject.")

    def invoke(self, context: Context, event: Event) -> set[str]:
        panel = context.scene.rigmate_video
        try:
            movie = Movie.of(chosen_file(panel))
        except RigmateError as error:
            return refuse(self, str(error))
        if (frame := floor((panel.start + ROUNDING_SECONDS) * movie.fps)) >= movie.frames:
            return refuse(self, f"{movie.file.name} ends at {movie.frames / movie.fps:.2f} s, before the Start.")
        self._region = [each for each in context.area.regions if each.type == "WINDOW"][-1]
        self._view = context.space_data.region_3d  # in quad view, that of the last region too
        with ExitStack() as cleanup:
            self._show(context, movie, frame, cleanup)
            self._cleanup = cleanup.pop_all()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """All other input is held back, so that the picture stays where it is and gets into no undo step."""
        if event.value == "PRESS" and event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.value == "PRESS" and event.type == "LEFTMOUSE":
            left_top, right_bottom = (location_3d_to_region_2d(self._region, self._view, at) for at in self._box)
            click = Vector((event.mouse_x - self._region.x, event.mouse_y - self._region.y))
            point = [(click - left_top)[axis] / (right_bottom - left_top)[axis] for axis in (0, 1)]
            if all(0 <= share <= 1 for share in point):
                self.cancel(context)
                context.scene.rigmate_video.subject = point
                return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._cleanup.close()

    def _show(self, context: Context, movie: Movie, frame: int, cleanup: ExitStack) -> None:
        area, view = context.area, context.space_data
        place, longer_side = _fit_in_view(self._region, self._view, _measure_covered(context), movie.shape)
        half = Vector((-movie.shape[0], movie.shape[1], 0)) * longer_side / 2
        self._box = place @ half, place @ -half
        empty = movie.add_empty(NAME, context.scene.collection, place, longer_side)
        cleanup.callback(_remove, empty.session_uid)
        empty.empty_image_depth = "FRONT"
        # Blender works out the current frame from the offset only when the scene's frame changes.
        empty.image_user.frame_offset, empty.image_user.frame_current = frame, frame + 1
        if view.local_view:
            context.view_layer.update()
            empty.local_view_set(view, True)
        switches = (view.overlay, "show_overlays"), (view.overlay, "show_extras"), (view, "show_object_viewport_empty")
        for owner, name in switches:
            cleanup.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, True)
        area.header_text_set(ADVICE)
        cleanup.callback(area.header_text_set, None)
        context.window.cursor_modal_set("EYEDROPPER")
        cleanup.callback(context.window.cursor_modal_restore)


def _measure_covered(context: Context) -> tuple[int, int]:
    """The pixels of the viewport that the toolbar and the sidebar lie over."""
    widths = {each.type: each.width * context.preferences.system.use_region_overlap for each in context.area.regions}
    return widths.get("TOOLS", 0), widths.get("UI", 0)


def _fit_in_view(
    region: Region, view: RegionView3D, covered: tuple[int, int], shape: tuple[float, float]
) -> tuple[Matrix, float]:
    """The place of a picture that faces the viewer, and the length of its longer side."""
    width = max(region.width - sum(covered), region.width / 4)
    pixels = FILLED * min(width / shape[0], region.height / shape[1])
    eye, middle = view.view_matrix.inverted(), Vector((covered[0] + width / 2, region.height / 2))
    depth = eye @ Vector((0, 0, -view.view_distance))
    centre, aside = (region_2d_to_location_3d(region, view, middle + Vector((x, 0)), depth) for x in (0, pixels))
    return Matrix.LocRotScale(centre, eye.to_quaternion(), None), (aside - centre).length


def _remove(session_uid: int) -> None:
    if empty := object_with(session_uid):
        remove_empty(empty)


CLASSES = (RIGMATE_OT_pick_subject,)
