import numpy as np

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.models import features
from rigmate.training.data.alignment import align_clips
from rigmate.training.data.catalogue import Action
from rigmate.training.data.clips import Clip

PUNCH = Action("punch", kind="event")


def thrust(body, frame, side, part=Part.ARM):
    poses = np.zeros((120, len(body), features.CHANNELS))
    poses[:, body.bones_of(part, side, 0)[-1], 2] = np.exp(-(((np.arange(120) - frame) / 4) ** 2))
    return Clip(body, poses, "punch", "a family", "biped", False, "hold")


def test_strikes_come_at_one_time_and_on_the_right(rigs):
    body, strikes = understand(rigs["person"]).body, [(30, 1), (55, -1), (90, 1)]
    clips = [thrust(body, *each) for each in strikes]
    *alike, odd = align_clips([*clips, thrust(body, 40, 1, Part.LEG)], [1] * 4, PUNCH)

    aligned_starts = [aligned for alignment in alike for aligned in alignment.aligned_starts]
    assert [aligned.is_mirrored for aligned in aligned_starts] == [True, False, True]
    assert len({frame - aligned.start for (frame, _), aligned in zip(strikes, aligned_starts, strict=True)}) == 1
    assert odd.likeness < 0.2 < 0.9 < min(alignment.likeness for alignment in alike)
