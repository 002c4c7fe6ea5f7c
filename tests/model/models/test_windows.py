import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rigmate.models.builtin.sampler import WINDOW_SIZES
from rigmate.models.sampling.windows import CONTEXT, WindowSizes, plan_windows

RUNS = st.lists(st.tuples(st.integers(0, 399), st.integers(1, 40), st.integers(1, 2)), max_size=8)


@given(
    st.integers(2, 400),
    RUNS,
    st.lists(st.integers(1, 399), max_size=3),
    st.sampled_from([WINDOW_SIZES, WindowSizes(60, 60, 60)]),
)
def test_windows_cover_all_that_is_open_each_under_one_prompt(frames, runs, changes, span):
    posed, starts = np.zeros((frames, 2), bool), sorted({0, *(frame for frame in changes if frame < frames)})
    for start, count, bones in runs:
        posed[start : start + count, :bones] = True
    is_done = posed.all(axis=1)
    for window in plan_windows(posed, starts, span):
        stop = window.start + window.kept
        assert is_done[: window.first].all() and window.first - window.start == min(window.first, CONTEXT)
        assert window.first < stop and window.kept <= window.frames <= span.longest
        assert not any(
            window.first < change < stop and not posed[change:stop].all() and change < stop - 1 for change in starts
        )
        is_done[window.start : stop] = True
    assert is_done.all()


def test_a_far_key_is_come_upon_with_room_to_spare():
    keys = (WINDOW_SIZES.longest + 5, 2 * WINDOW_SIZES.longest + 19)
    posed = np.isin(np.arange(keys[-1] + 1), [0, *keys])[:, None]
    windows = list(plan_windows(posed, [0], WINDOW_SIZES))
    for key in keys:
        window = next(each for each in windows if each.start + each.kept > key)
        assert key - window.first > 30
