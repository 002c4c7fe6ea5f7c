import numpy as np

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.models import features
from rigmate.training.data.alignment import line_up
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
    *alike, odd = line_up([*clips, thrust(body, 40, 1, Part.LEG)], [1] * 4, PUNCH)

    moments = [moment for lineup in alike for moment in lineup.moments]
    assert [moment.is_mirrored for moment in moments] == [True, False, True]
    assert len({frame - moment.start for (frame, _), moment in zip(strikes, moments, strict=True)}) == 1
    assert odd.likeness < 0.2 < 0.9 < min(lineup.likeness for lineup in alike)
