"""`rigmate inspect`: how a rig file is understood, as text."""

import io
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import rigmate
from rigmate.anatomy.diagram import draw_understanding
from rigmate.formats.disk import check_destination, write_atomically

from .. import console
from .blender import open_rig, resolve_corrections
from .corrections import AXES, UP_AXES, NamedCorrections, is_read_upright, up_in_world
from .outputs import InputFiles, check_outputs

LISTED_BONES = 8
UPRIGHT = 0.999  # cosine


def inspect_file(
    source: Path,
    picture: Path | None,
    overwrite: bool,
    as_json: bool,
    typed_corrections: NamedCorrections,
    **read_options: Any,
) -> None:
    if picture:
        check_destination(picture, (".png",))
    rig = open_rig(source, **read_options)
    (inputs := InputFiles()).add_rig(rig, "the rig")
    replaceable = check_outputs([picture] if picture else [], inputs, overwrite)
    skeleton = rig.skeleton
    understanding = rigmate.inspect(skeleton, resolve_corrections(rig, typed_corrections))
    for line in [json.dumps(asdict(understanding))] if as_json else _format_lines(skeleton, understanding, source):
        console.say(line)
    for warning in understanding.warnings:
        console.warn(warning)
    if picture:
        draw_understanding(skeleton, understanding, source.name).save(content := io.BytesIO(), "PNG")
        write_atomically(picture, content.getvalue(), overwrite=picture in replaceable)


def _format_lines(skeleton: rigmate.Skeleton, understood: rigmate.Understanding, file: Path) -> Iterator[str]:
    degrees = round(math.degrees(math.atan2(understood.forward[0], understood.forward[2])))
    facing = next((axis for axis, angle in AXES.items() if (degrees - angle) % 360 == 0), f"{degrees} degrees from +z")
    yield understood.summary
    floor = round(understood.floor / understood.scale, 3) * understood.scale + 0.0
    yield f"It faces {facing}. The floor is at y = {floor:.3g}, and its scale is {understood.scale:.3g}."
    if understood.up[1] < UPRIGHT:
        axis = max(UP_AXES, key=lambda axis: np.dot(up_in_world(axis, file), understood.up))
        yield "It is stood up to move" + ("." if is_read_upright(file) else f", as with --up {axis}.")
    elif skeleton.bind_pose is not None:
        yield "It stands as it was modelled, and not as its import left it resting."
    elif understood.stance:
        yield "Its rest pose is no pose of the body, so it stands as in one of its clips."
    yield ""

    rows = {str(understood.joints[understood.hips].role): [understood.hips]}
    seen: Counter[str] = Counter()
    for limb in understood.limbs:
        label = " ".join(filter(None, [limb.side, limb.kind]))
        seen[label] += 1
        rows[label if seen[label] == 1 else f"{label} {seen[label]}"] = list(limb.joints)
    in_limbs = {joint for joints in rows.values() for joint in joints}
    for joint in skeleton.order:
        if joint not in in_limbs:
            rows.setdefault(f"({understood.joints[joint].role})", []).append(joint)
    for label, joints in rows.items():
        more = f" and {len(joints) - LISTED_BONES} more" if len(joints) > LISTED_BONES else ""
        yield f"{label:14}{', '.join(skeleton.names[joint] for joint in joints[:LISTED_BONES])}{more}"
