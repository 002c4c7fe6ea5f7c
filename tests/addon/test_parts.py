"""Robots and props that are built of parented objects get an armature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

BUILD = """
    def add_part(name, place, parent=None, half=(0.05, 0.05, 0.05)):
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([np.multiply(half, (x, y, z)) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], [], [])
        part = bpy.data.objects.new(name, mesh)
        bpy.context.scene.collection.objects.link(part)
        bpy.context.view_layer.update()
        part.location, part.parent = place, parent
        if parent:
            part.matrix_parent_inverse = parent.matrix_world.inverted()
        return part

    def places(frames):
        found = []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            found.append([np.array(bpy.data.objects[name].matrix_world) for name in ('base', 'arm', 'grip')])
        return np.array(found)

    def family():
        return {each.name: [each.parent and each.parent.name, each.parent_bone] for each in bpy.data.objects}
"""
CRANE = """
    base = add_part('base', (1, 2, 0))
    base.rotation_euler, base.scale = (0, 0, 0.5), (2, 2, 2)
    arm = add_part('arm', (1, 2, 1), base)
    arm.scale = (1, -1, 3)
    grip = add_part('grip', (1, 3, 1), arm)
    bpy.context.view_layer.objects.active = grip
"""
KEYS = """
    for frame, value in ((1, 0), (10, 1)):
        base.location.x, arm.rotation_euler.x, grip.color[0] = value, value, value
        grip.location.z = 1 + value
        for part, path in ((base, 'location'), (arm, 'rotation_euler'), (grip, 'location'), (grip, 'color')):
            part.keyframe_insert(path, frame=frame)
    bpy.context.scene.frame_set(4)
"""
REFUSAL = """
    with contextlib.suppress(RuntimeError):
        bpy.ops.rigmate.add_armature()
    state.notices[0].text
"""


@pytest.fixture
def crane(blender):
    blender(BUILD)
    blender(CRANE)
    return blender


def test_each_part_hangs_from_a_bone_at_its_origin_and_stays_in_place(crane):
    before = np.array(crane("places([1])"))
    assert "Add Armature" in crane("list(drawn('RIGMATE_PT_main').buttons) if panel_text() else []")
    crane("bpy.ops.rigmate.add_armature(); rig = bpy.context.active_object")
    assert crane("family()") == {"base Rig": [None, ""]} | {
        name: ["base Rig", name] for name in ("base", "arm", "grip")
    }
    assert crane("[bone.parent and bone.parent.name for bone in rig.data.bones]") == [None, "base", "arm"]
    assert_allclose(crane("places([1])"), before, atol=1e-5)
    assert_allclose(crane("rest_matrices(rig)[:, :3, 3]"), before[0, :, :3, 3], atol=1e-5)


def test_the_parts_keys_play_as_before_and_their_actions_stay(crane):
    crane(KEYS)
    before, actions = crane("places([*range(12), 4]), bpy.data.actions.keys()")
    crane("bpy.ops.rigmate.add_armature()")
    assert_allclose(crane("places([*range(12), 4])"), before, atol=1e-4)
    assert all(crane("[bpy.data.actions[name].use_fake_user for name in names]", names=actions))
    assert crane("places([10]); grip.color[0]") == 1


def test_one_undo_takes_it_back(crane):
    crane(KEYS)
    look = "places([1, 10, 4]), family(), file_contents()"
    before = crane(look)
    crane("bpy.ops.ed.undo_push(); bpy.ops.rigmate.add_armature('EXEC_DEFAULT', True); bpy.ops.ed.undo()")
    assert crane(look) == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("arm.constraints.new('LIMIT_ROTATION')", "'arm' has the constraint"),
        ("arm.driver_add('location', 0)", "A driver moves 'arm'"),
        ("base.animation_data.nla_tracks.new().strips.new('S', 1, base.animation_data.action)", "The NLA moves 'base'"),
        ("arm.keyframe_insert('scale', frame=1); arm.scale.x = 0; arm.keyframe_insert('scale')", "scale of zero"),
    ],
)
def test_what_a_bone_cannot_take_over_is_refused_and_nothing_changes(crane, change, words):
    crane(KEYS)
    before = crane(f"{change}; family(), file_contents()")
    assert words in crane(REFUSAL)
    assert crane("family(), file_contents()") == before


def test_a_lone_mesh_and_a_rigged_one_are_offered_nothing(crane):
    assert crane("bpy.ops.rigmate.add_armature(); bpy.context.view_layer.objects.active = grip; None") is None
    assert not crane("bpy.ops.rigmate.add_armature.poll()")
    crane("bpy.context.view_layer.objects.active = add_part('rock', (5, 0, 0))")
    assert not crane("bpy.ops.rigmate.add_armature.poll() or bpy.ops.rigmate.generate.poll()")


def test_generate_without_a_prompt_adds_no_armature(crane):
    assert "ERROR" in crane("generate(prompt='')")
    assert crane("len(bpy.data.armatures)") == 0


def test_generate_adds_the_armature_and_the_parts_walk(blender):
    blender(BUILD)
    blender("""
        pattern, parts = add_rig(), {}
        for bone in pattern.data.bones:
            parts[bone.name] = add_part(bone.name, bone.head_local, bone.parent and parts[bone.parent.name])
        bpy.data.objects.remove(pattern)
        bpy.context.view_layer.objects.active = parts['head']
    """)
    assert "ERROR" not in blender("generate(seconds=1)")
    _, ahead, height = blender("bpy.context.scene.frame_set(25); parts['hips'].matrix_world.translation")
    assert ahead < -0.5 and 0.8 < height < 1.1
