"""Recorded keys are found again after any retiming, and a key with a new value is never taken for one."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

# Few distinct values, so that many repeat, as on a curve that holds still.
VALUES = st.lists(st.integers(-3, 3).map(lambda each: each / 4) | st.floats(-5, 5, width=32), min_size=1, max_size=25)
MATCH = """
    matching = addon.curves.matching
    now, then = np.float32(now), np.float32(then)
    rows, is_changed = matching.match_by_time(matching.match_by_value(now, then), now, then, retiming(matching))
    rows, is_changed
"""


@settings(max_examples=80, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(values=VALUES, shift=st.integers(-40, 40), scale=st.sampled_from([1, 2, 3]), data=st.data())
def test_keys_are_found_after_retiming_and_changed_ones_are_flagged(blender, values, shift, scale, data):
    changed = data.draw(st.sets(st.sampled_from(range(len(values)))))
    then = list(enumerate(values))
    now = [(scale * frame + shift, 10 + frame if frame in changed else value) for frame, value in then]
    blender("retiming = lambda m: m.Retiming(np.array([0.0, 1.0]), np.array(ends, float))", ends=[shift, shift + scale])
    rows, is_changed = blender(MATCH, now=now, then=then)
    assert rows == [-1 if row in changed else row for row in range(len(values))]
    assert is_changed == [row in changed for row in range(len(values))]
