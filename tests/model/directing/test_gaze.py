import numpy as np

from rigmate.core.rotations import from_vectors
from rigmate.directing.easing import Span
from rigmate.directing.gaze import find_head, measure_gaze_errors, track_looks, turn_head


def test_a_head_that_pecks_past_the_vertical_keeps_to_its_target(bodies):
    body, frames = bodies["dog"], 30
    turns = np.tile(np.eye(3), (frames, len(body), 1, 1))
    turns[:, find_head(body)] = from_vectors(np.outer(np.linspace(1, 1.9, frames), [1, 0, 0]))
    motion = body.forward_kinematics(turns, np.tile(body.tips[0], (frames, 1)))
    points = np.tile([3.0, 1, 6], (frames, 1))
    track = track_looks(body, motion, [Span(0, points, 0.3)], np.zeros(frames, bool), 30, loop=False)
    turned = turn_head(body, motion, track, ())
    assert measure_gaze_errors(body, turned, points).max() < 3
    assert turned.rotations[:, find_head(body), 1, 1].min() > 0.9
