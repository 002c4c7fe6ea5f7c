"""An action names the stored clips that it drew on."""

import pytest

WAVE = "wave: rocketbox_more/m_wave_01, 0.1-2.6 s"
STORED = "[each['name'] for each in rig.animation_data.action['rigmate_examples']['slots']['0']]"


@pytest.fixture
def answer_at_rest(blender, answer_with):
    rest = [joint["position"] for joint in blender("rig = add_rig(); joints_sent(rig)")]
    return lambda **fields: answer_with(positions=rest, **fields)


def shown(blender) -> str:
    return blender("drawn('RIGMATE_PT_main').text")


def test_each_take_shows_its_own_examples_and_not_as_warnings(blender, answer_at_rest):
    answer_at_rest(examples=[WAVE])
    assert list(blender("generate()")) == ["INFO"]
    assert f"This action drew on: {WAVE}" in shown(blender)

    answer_at_rest(examples=[f"clip {number}" for number in range(7)])
    blender("generate()")
    assert "drew on: clip 0 clip 1 clip 2 clip 3 and 3 more" in shown(blender)
    assert len(blender(STORED)) == 7

    blender("bpy.ops.rigmate.flip_take(step=-1)")
    assert WAVE in shown(blender)


def test_an_older_server_names_none(blender, answer_at_rest):
    answer_at_rest()
    assert list(blender("generate()")) == ["INFO"]
    assert "drew on" not in shown(blender)
    assert not blender("'rigmate_examples' in rig.animation_data.action")


def test_a_damaged_record_is_passed_over(blender, answer_at_rest):
    answer_at_rest(examples=[WAVE])
    blender("generate(); rig.animation_data.action['rigmate_examples'] = 3")
    assert "drew on" not in shown(blender)


@pytest.mark.parametrize(
    "call", ["'edit', prompt='jumps'", "'generate', prompt='jumps', seconds=1.5, seed=0, start='END'"]
)
def test_later_runs_put_their_examples_first(blender, call):
    first = blender("rig = add_rig(); run('generate', prompt='walks', seconds=1.5, seed=0).reply.examples")
    later = blender(f"run({call}).reply.examples")
    assert first and later and first != later
    assert blender(STORED) == list(dict.fromkeys(later + first))
    assert later[0].split(":")[0] in shown(blender).partition("drew on")[2]


def test_inbetweens_name_theirs(blender):
    examples = blender("""
        rig = add_rig()
        block(rig, [1, 90], rig.pose.bones.keys(), travel='hips')
        run('inbetween', prompt='dances').reply.examples
    """)
    assert examples and blender(STORED) == examples
