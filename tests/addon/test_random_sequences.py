"""Random sequences of an animator's work and Rigmate's, in which nothing of the animator's is lost or changed."""

from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

KEYED, POSED = ("spine", "upper_arm.L", "thigh.L"), ("thigh.R", "hand.L", "chest")
SEEDS = st.integers(0, 1)


@dataclass
class Work:
    """What the animator has made. Bones go by the names that they had at first."""

    names: dict = field(default_factory=lambda: {bone: bone for bone in KEYED + POSED})
    keys: dict = field(default_factory=dict)  # action → (bone, frame) → rotation
    poses: dict = field(default_factory=dict)  # bone → scale and rotation, set without keys


class Animating(RuleBasedStateMachine):
    def __init__(self, blender, folder):
        super().__init__()
        self.blender, self.folder = blender, str(folder)
        self.work, self.history, self.serial = Work(), [], count(1)
        self.former_names = {}

    def do(self, source, **variables):
        """As one undo step."""
        self.history.append(deepcopy(self.work))
        result = self.blender(source, **variables)
        self.blender("bpy.ops.ed.undo_push()")
        return result

    def press(self, operator, **arguments):
        call = "state.notices = []; getattr(bpy.ops.rigmate, operator).poll() and run(operator, **arguments).error"
        return self.do(call, operator=operator, arguments=arguments)

    @property
    def action(self):
        return self.blender("playing().get('Human')")

    @initialize(has_strip=st.booleans(), is_blocked=st.booleans())
    def start(self, has_strip, is_blocked):
        self.blender("bpy.ops.wm.read_homefile(use_empty=True); rig = add_rig()")
        if has_strip:
            self.blender("push_down(block(rig, [1, 9], ['head'], travel=None))")
        self.pose("thigh.R")
        for frame in (1, 5, 11) if is_blocked else ():
            self.key("spine", frame, "KEYFRAME")
        self.history = []

    @rule(bone=st.sampled_from(KEYED), frame=st.integers(1, 12), kind=st.sampled_from(["KEYFRAME", "GENERATED"]))
    def key(self, bone, frame, kind):
        """Other tools write the type Generated too."""
        arguments = {"name": self.work.names[bone], "angle": 0.013 * next(self.serial), "frame": frame, "kind": kind}
        rotation = self.do("key_by_hand(rig, **arguments)", arguments=arguments)
        self.work.keys.setdefault(self.action, {})[bone, frame] = rotation

    @rule(bone=st.sampled_from(POSED))
    def pose(self, bone):
        pose = self.do("pose_by_hand(rig, name, amount)", name=self.work.names[bone], amount=0.01 * next(self.serial))
        if pose:
            self.work.poses[bone] = pose

    @rule(bone=st.sampled_from(KEYED + POSED))
    def rename(self, bone):
        name = f'bone "{next(self.serial)}"'
        self.do("rig.data.bones[old].name = new", old=self.work.names[bone], new=name)
        self.work.names[bone], self.former_names[name] = name, bone

    @rule(shift=st.integers(-3, 6), scale=st.sampled_from([1, 1, 2]))
    def retime(self, shift, scale):
        scale = scale if self.blender("np.ptp([0, *key_times(rig)])") < 20 else 1
        self.do("retime(rig, shift, scale)", shift=shift, scale=scale)
        if keys := self.work.keys.get(self.action):
            self.work.keys[self.action] = {(bone, scale * frame + shift): each for (bone, frame), each in keys.items()}

    @rule(frame=st.integers(1, 8))
    def scrub(self, frame):
        self.blender("bpy.context.scene.frame_set(frame)", frame=frame)

    @rule(seed=SEEDS, root_motion=st.sampled_from(["HIPS", "OBJECT"]))
    def generate(self, seed, root_motion):
        assert not self.press("generate", prompt="walks forward", seconds=0.4, seed=seed, root_motion=root_motion)

    @rule(seed=SEEDS, skipped=st.integers(0, 1))
    def inbetween(self, seed, skipped):
        self.blender("frames = key_times(rig); select_keys(rig, *frames[skipped:][:1], *frames[-1:])", skipped=skipped)
        error = self.press("inbetween", seed=seed)
        assert not error or "two or more frames" in error or "no gap" in error

    @rule(step=st.sampled_from([-1, 1]))
    def flip(self, step):
        self.press("flip_take", step=step)

    @rule()
    def keep(self):
        self.press("keep_take")

    @rule()
    def discard(self):
        self.press("discard_take")

    @rule()
    def clear(self):
        self.press("clear_inbetweens")
        if self.blender("is_blocking(rig)") and "(earlier)" not in self.action:
            own_frames = {frame for _, frame in self.work.keys[self.action]}
            assert set(self.blender("key_times(rig)")) == own_frames

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        self.blender("bpy.ops.ed.undo(); rig = bpy.data.objects['Human']")
        self.work = self.history.pop()

    @rule()
    def save_and_reload(self):
        self.blender("rig = reopened(rig, folder); bpy.ops.ed.undo_push()", folder=self.folder)
        self.history = []

    @invariant()
    def every_key_is_there(self):
        for action, keys in self.work.keys.items():
            found = self.blender("rotation_keys(bpy.data.actions[action])", action=action)
            found = {(self.former_names.get(name, name), frame): rotation for name, frame, rotation in found}
            for key, rotation in keys.items():
                assert found[key] == pytest.approx(rotation, abs=1e-6)

    @invariant()
    def every_curve_finds_its_bone(self):
        assert self.blender("bones_without_a_match(rig)") == []

    @invariant()
    def unkeyed_channels_are_as_posed(self):
        poses = self.blender("[unkeyed_pose(rig, name) for name in names]", names=[self.work.names[b] for b in POSED])
        for bone, pose in zip(POSED, np.array(poses, dtype=float), strict=True):
            is_unkeyed = ~np.isnan(pose)
            meant = np.array(self.work.poses.get(bone, [1, 1, 1, 1, 0, 0, 0]))
            assert pose[is_unkeyed] == pytest.approx(meant[is_unkeyed], abs=1e-6)

    @invariant()
    def outside_takes_the_object_and_the_nla_are_as_they_were(self):
        if self.blender("is_blocking(rig) or not playing()"):
            assert self.blender("rig.matrix_basis == Matrix()")
            assert self.blender("not rig.animation_data or rig.animation_data.action_extrapolation == 'HOLD'")


def test_an_earlier_copy_plays_with_the_nla_settings_of_its_action(blender, tmp_path):
    state = Animating(blender, tmp_path)
    state.start(has_strip=True, is_blocked=True)
    state.inbetween(seed=1, skipped=1)
    state.keep()
    state.clear()
    state.generate(seed=1, root_motion="HIPS")
    state.flip(step=-1)
    assert "(earlier)" in state.action
    assert blender("rig.animation_data.action_extrapolation") == "HOLD"


def test_clear_gives_back_a_pose_that_was_set_while_another_action_played(blender, tmp_path):
    state = Animating(blender, tmp_path)
    state.start(has_strip=False, is_blocked=True)
    state.inbetween(seed=0, skipped=0)
    state.generate(seed=0, root_motion="HIPS")
    blender("addon.generate.takes.TakeList(rig).show(None)")
    state.pose("chest")
    blender("addon.generate.takes.TakeList(rig).show(0)")
    state.clear()
    assert blender("unkeyed_pose(rig, 'chest')") == pytest.approx(state.work.poses["chest"], abs=1e-6)


@pytest.mark.parametrize("sequences", [4, pytest.param(150, marks=pytest.mark.slow)])
def test_nothing_of_the_animators_is_lost_or_changed(blender, tmp_path, sequences):
    options = settings(
        max_examples=sequences,
        stateful_step_count=30,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # shrinking would take minutes, and the steps are printed anyway
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(sequences)(lambda: Animating(blender, tmp_path)), settings=options)
