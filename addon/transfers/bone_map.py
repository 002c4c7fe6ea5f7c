"""The bone map that a target rig keeps. Only the animator's changes to it are sent."""

import json

from bpy.types import Context, Object, Scene

from ..client.http import Address
from ..client.messages.clips import Pair
from ..client.messages.skeleton import Skeleton
from ..errors import RigError
from ..generate.base_job import Outcome, ServerCall
from ..generate.rig_snapshot import RigSnapshot
from ..rig.renames import find_renames, rest_places
from ..rig.scratch_scene import bring_up_to_date
from ..rig.selection import object_with, out_of_edit_mode
from ..rig.skin import Skin
from ..stored import FORMAT_VERSION


def corrected_pairs(rig: Object, source: Object) -> dict[str, str]:
    """From the rig's bones to the source's; the empty name stands for none."""
    entries = rig.rigmate_bone_map if rig.rigmate_mapped_source == source else ()
    pairs = [(entry.name, entry.source) for entry in entries if entry.source != entry.found]
    try:
        then = json.loads(rig.rigmate_mapped_bones)
        ours, theirs = find_renames(then["target"], rig), find_renames(then["source"], source)
    except (KeyError, TypeError, ValueError):  # none, or damaged
        ours = theirs = {}
    return {ours.get(own, own): theirs.get(other, other) for own, other in pairs}


class BoneMatchJob(ServerCall[list[Pair]]):
    """Fills the map in. Corrections for the same source stay."""

    def __init__(self, context: Context, rig: Object, source: Object, address: Address) -> None:
        self._uids = rig.session_uid, source.session_uid
        self._ours, self._theirs = ours, theirs = _skeleton_of(context, rig), _skeleton_of(context, source)
        super().__init__(address, "Matching bones", lambda client: client.match(theirs, ours))

    def finish(self, scene: Scene) -> Outcome:
        pairs, (rig, source) = self.answer.result(), map(object_with, self._uids)
        if rig is None or source is None:
            raise RigError("One of the rigs is gone, so the bone map was dropped.")
        corrections = corrected_pairs(rig, source)
        found = {self._ours.joints[pair.target].name: pair for pair in pairs}
        rig.rigmate_bone_map.clear()
        rig.rigmate_mapped_source, rig.rigmate_format_version = source, FORMAT_VERSION
        places = {"format_version": FORMAT_VERSION, "target": rest_places(rig), "source": rest_places(source)}
        rig.rigmate_mapped_bones = json.dumps(places)
        for name, pair in found.items():
            entry = rig.rigmate_bone_map.add()
            entry.name, entry.by = name, pair.by
            entry.found = "" if pair.source is None else self._theirs.joints[pair.source].name
            entry.source = corrections.get(name, entry.found)
        return Outcome(f"Matched {sum(pair.source is not None for pair in pairs)} of {len(pairs)} bones.", [])


def _skeleton_of(context: Context, rig: Object) -> Skeleton:
    with out_of_edit_mode(rig):
        bring_up_to_date(context, rig)
        return RigSnapshot.of(rig, Skin.of(rig)).skeleton
