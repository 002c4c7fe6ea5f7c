"""Key reduction keeps within its tolerance, and cutting a curve does not change it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

QUICK = settings(max_examples=25, deadline=None, derandomize=True, database=None)
VALUES = st.floats(-3, 3, width=32)
ONE_CURVE = """
    from bl_ext.user_default.rigmate.curves import fitting, keys as K, splicing
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    holder = bpy.data.objects.new('Holder', None)
    holder.keyframe_insert('location', index=0)
    owner = addon.rig.actions.active_owner(holder)
    transaction = addon.curves.transaction.CurveTransaction(owner, contextlib.ExitStack())
    channel = 'location', 0
    played = lambda frames: K.keyed_values(transaction.curves[channel], frames)
"""


@QUICK
@given(st.lists(VALUES, min_size=3, max_size=40), st.floats(1e-3, 1), st.booleans())
def test_blender_plays_a_fitted_curve_within_the_tolerance(blender_process, steps, tolerance, is_loop):
    blender_process(ONE_CURVE)
    miss, ends = blender_process(
        """
        frames, values = np.arange(len(steps), dtype=float), np.cumsum(np.cumsum(steps)) / 20
        dense = K.make_generated_keys(frames, values)
        (keys,) = fitting.reduce_keys([dense], [(0, frames[-1])], np.array([[0, tolerance]]), is_loop)
        transaction.write(channel, keys)
        np.abs(played(frames) - values).max() - 1e-5 * np.abs(values).max(), keys['co'][[0, -1], 0]
        """,
        steps=steps,
        tolerance=tolerance,
        is_loop=is_loop,
    )
    assert miss <= tolerance
    assert ends == [0, len(steps) - 1]


@QUICK
@given(
    st.lists(st.tuples(st.integers(1, 12), VALUES, st.sampled_from([0, 1, 2, 2, 2])), min_size=1, max_size=6),
    st.integers(-20, 120),
    st.integers(8, 80),
)
def test_filling_a_gap_changes_nothing_outside_it(blender_process, points, start, length):
    blender_process(ONE_CURVE)
    change = blender_process(
        """
        spacing, values, interpolations = np.array(points).T
        keys = K.make_generated_keys(np.cumsum(spacing), values)
        keys['interpolation'] = interpolations
        transaction.write(channel, keys)
        outside = np.concatenate([gap[0] - np.arange(0, 40, 0.7), gap[1] + np.arange(0, 40, 0.7)])
        before, keys = played(outside), transaction.keys(channel)
        for frame, value in zip(gap, played(gap)):
            keys = splicing.insert_key_at(keys, frame, value)
        keys = splicing.fill_gaps(keys, [gap], K.make_generated_keys([gap[0] + 1], [9]))
        transaction.write_keeping(channel, keys, splicing.shaping_handles(keys, [gap]))
        np.abs(played(outside) - before).max()
        """,
        points=points,
        gap=[start / 4, (start + length) / 4],
    )
    assert change < 3e-5  # of values that span 6


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("rig = add_rig()", "'generate', seconds=2, root_motion='OBJECT', loop=True"),
        ("rig = open_rigify('basic_human')", "'generate', seconds=2"),
        ("rig = block(add_rig(), [-9, 1, 30, 49, 60]); select_keys(rig, 1, 49)", "'inbetween'"),
    ],
)
def test_reduced_keys_show_the_same_pose_within_the_tolerance(blender, setup, call, capsys):
    ends = "shown(rig, range(1, 50), only_deforming=True)[:, :, :2] * size"
    blender(f"{setup}; size = size_of(rig)")
    blender(f"succeed({call}); dense, count = {ends}, len(all_keys(rig))")
    if call != "'inbetween'":  # which is run again on its own keys
        blender(f"start_afresh(os.environ['RIGMATE_SERVER']); {setup}")
    blender(f"keys, before = own_keys(rig), shown(rig, around(1, 49, 30)); succeed({call}, tolerance=0.01)")
    miss, share = blender(f"distance({ends}, dense), len(all_keys(rig)) / count")
    with capsys.disabled():
        print(f"\n  {call}: {share:.0%} of the keys, off by {1000 * miss:.1f} mm ", end="")
    assert miss <= 0.01
    assert share < 0.6
    assert blender("{key.interpolation for curve in active_curves(rig) for key in curve.keyframe_points[1:-1]}") == [
        "BEZIER"
    ]
    if call == "'inbetween'":
        assert blender("own_keys(rig) == keys and distance(shown(rig, around(1, 49, 30)), before) < 1e-5")
        assert blender("bpy.ops.rigmate.clear_inbetweens(); generated_frames(rig)") == []
        assert blender("distance(shown(rig, around(1, 49, 30)), before)") < 1e-5
