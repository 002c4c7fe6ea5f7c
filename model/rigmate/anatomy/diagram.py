"""A drawing of how a rig was understood: from the front, and from the side with its face to the right."""

from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..core.arrays import UP, Floats
from ..core.skeleton import Skeleton
from ..formats.preview_renderer import GRID, INK, PAPER
from .corrections import Corrections
from .report import Understanding
from .roles import Role
from .understand import understand

COLOURS = {
    Role.SPINE: "#2f6fde",
    Role.NECK: "#19b5c9",
    Role.HEAD: "#e03131",
    Role.TAIL: "#9c36b5",
    Role.LEG: "#2b9348",
    Role.ARM: "#f08c00",
    Role.WING: "#e64980",
    Role.FIN: "#a47148",
}
OUTSIDE_THE_BODY = (Role.ROOT, Role.CONTROL, Role.POLE, Role.EXCLUDED, Role.PROP)
SMOOTHING = 2  # drawn this much larger, then shrunk


def draw_understanding(skeleton: Skeleton, understood: Understanding, label: str, width: int = 800) -> Image.Image:
    skeleton = understand(skeleton, Corrections(up=understood.up)).skeleton  # as it stands
    side = SMOOTHING * width // 2
    picture = Image.new("RGB", (2 * side, side + side // 5), PAPER)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(max(side // 24, 11 * SMOOTHING))
    draw.text((side // 30, side // 60), f"{label}\n{understood.summary}", INK, font)

    forward = np.array(understood.forward)
    axes = np.stack([np.cross(UP, forward), UP, forward], axis=1)
    heads, tips = skeleton.positions @ axes, skeleton.tips @ axes
    for joint in np.flatnonzero(np.isnan(tips[:, 0])):
        tips[joint] = heads[list(skeleton.children[joint]) or [joint]].mean(axis=0)
    shown = [joint for joint, found in enumerate(understood.joints) if found.role not in OUTSIDE_THE_BODY]
    points = np.concatenate([heads[shown], tips[shown]])
    centre, zoom = (points.min(axis=0) + points.max(axis=0)) / 2, 0.88 * side / (np.ptp(points, axis=0).max() or 1)

    for view, axis in enumerate((0, 2)):

        def pixels(points: Floats, view: int = view, axis: int = axis) -> list[tuple[float, float]]:
            return [((view + 0.5) * side + p[axis], 0.7 * side - p[1]) for p in zoom * (points - centre)]

        ((_, floor),) = pixels(np.array([[0, understood.floor, 0]]))
        draw.line([(view + 0.03) * side, floor, (view + 0.97) * side, floor], GRID, SMOOTHING)
        for spot in pixels(points):
            draw.circle(spot, 1.2 * SMOOTHING, "#adb5bd")
        for limb in understood.limbs:
            line = np.array([*heads[list(limb.joints)], tips[limb.joints[-1]]])
            for ends in pairwise(pixels(line)):
                draw.line(ends, COLOURS[limb.kind], 2 * SMOOTHING)
                draw.circle(ends[0], 2.2 * SMOOTHING, COLOURS[limb.kind])
        draw.circle(pixels(heads[[understood.hips]])[0], 3.5 * SMOOTHING, INK)
    return picture.reduce(SMOOTHING)
