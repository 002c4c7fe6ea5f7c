import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigmate import Step
from rigmate.core.errors import InputError
from rigmate.tasks.pipeline.steps import count_frames, parse_steps


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("walks forward, then jumps", [("walks forward", 3), ("jumps", 3)]),
        ("Runs for 4 s and THEN sits. After that, waves", [("Runs", 4), ("sits", 1), ("waves", 1)]),
        ("waves for two seconds then bows for a second", [("waves", 4), ("bows", 2)]),
        ("walks for 11 seconds, then falls", [("walks", 5.5), ("falls", 0.5)]),
        (
            "runs for 1 minute, afterward sits for .0 s then naps for 59 s",
            [("runs", 3), ("sits", 0.05), ("naps", 2.95)],
        ),
        ("looks up now and then, bored", [("looks up now and then, bored", 6)]),
        ("then strengthens his grip", [("then strengthens his grip", 6)]),
        ("walks in and sits, then waves", [("walks in and sits", 4), ("waves", 2)]),
        ("", [("", 6)]),
    ],
)
def test_text_is_split_into_steps(text, steps):
    assert [(step.prompt, pytest.approx(step.seconds)) for step in parse_steps(text, 6)] == steps


@given(
    st.lists(
        st.sampled_from(["then", ",", "and", "for 0 s", "for 999.5 seconds", "for ten s", "hops", "²"]), max_size=30
    ),
    st.floats(0.01, 120),
    st.sampled_from([23.976, 25, 30]),
)
def test_steps_fill_the_clip_exactly(words, seconds, fps):
    steps = parse_steps(" ".join(words), seconds)
    assert min(step.seconds for step in steps) > 0
    assert count_frames(steps, fps) == round(seconds * fps) + 1


@pytest.mark.parametrize(
    "steps", [[], [Step("a", 0)], [Step("a", 5), Step("b", -1)], [Step("a", 61)] * 2, [Step("a", 1)] * 65]
)
def test_faulty_steps_are_refused(steps):
    with pytest.raises(InputError, match=r"seconds|sequence"):
        parse_steps(steps, 1)
