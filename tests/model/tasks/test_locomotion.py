"""Locomotion sets, from the shipped weights."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

import rigmate
from rigmate.anatomy.local_poses import blend_halfway
from rigmate.anatomy.understand import understand
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import HORIZONTAL, length
from rigmate.core.errors import InputError, ModelError
from rigmate.core.rotations import from_quaternions, from_vectors
from rigmate.formats import read_rig
from rigmate.tasks.locomotion import gaits
from rigmate.tasks.locomotion.planting import Footwork, plant
from rigmate.tasks.locomotion.postures import swap_sides
from rigmate.tasks.locomotion.strides import Stride, lift_sooner
from rigmate.tasks.locomotion.transitions import draft_turn

SIDES = ("Forward", "Left", "Backward", "Right")
CYCLES = [f"{gait} {side}" for gait in ("Walk", "Run") for side in SIDES]
TURNS = ["Turn Left 90", "Turn Right 90", "Turn Left 180", "Turn Right 180"]


@pytest.fixture(scope="module")
def rooted_person(rigs):
    person = rigs["person"]
    parents = [*np.where(person.parents < 0, len(person), person.parents), -1]
    places = [*person.positions, (0, 0, 0)], [*person.tips, (0, 0, 0.2)]
    return rigmate.Skeleton([*person.names, "root"], parents, *places, weights=[1] * len(person) + [0])


@pytest.fixture(scope="module")
def sets(model, rigs, rooted_person):
    options = {"walk_speed": 1.1, "run_speed": 3.2, "root_bone": True}
    return {
        "person": (rooted_person, rigmate.locomotion_set(model, rooted_person, seed=0, **options)),
        "dog": (rigs["dog"], rigmate.locomotion_set(model, rigs["dog"], seed=0, root_bone=True)),
    }


@pytest.fixture(params=["person", "dog"])
def made(sets, request):
    return sets[request.param]


def find_planted(collider, motion, fps=30):
    """(F - 1, legs)"""
    is_low = collider.clearances(motion) < 0.03
    is_low = is_low[1:] & is_low[:-1]
    return is_low & (length(collider.slides(motion) * HORIZONTAL) * fps < 0.25), is_low


def measure_blend_skate(binding, one, other):
    """Of two cycles that play in step."""
    frames = (len(one.motion) + len(other.motion)) // 2
    cycles = (binding.to_body(each.motion).at(np.linspace(0, len(each.motion) - 1, frames)) for each in (one, other))
    blended = blend_halfway(binding.skeleton, *(binding.to_rig(each, 30) for each in cycles))
    planted, is_low = find_planted(Collider.of_rig(binding), binding.to_body(blended))
    return 1 - planted.any(axis=1)[is_low.any(axis=1)].mean()


def facing_of(clip, hips):
    left = from_quaternions(clip.motion.rotations[:, hips])[..., 0]
    return np.degrees(np.unwrap(np.arctan2(-left[:, 2], left[:, 0])))


def test_each_clip_goes_as_it_says(made):
    _, clips = made
    cycles = [*CYCLES, *["Gallop Forward"] * (len(clips["Walk Forward"].footfalls) == 4)]
    assert [clip.name for clip in clips.clips] == ["Idle", *cycles, "Walk Start", "Walk Stop", *TURNS, "Jump"]
    hips = clips.understanding.hips
    for clip in map(clips.__getitem__, cycles):
        x, _, z = (clip.motion.positions[-1, hips] - clip.motion.positions[0, hips]) / clip.motion.seconds
        assert np.hypot(x, z) == pytest.approx(clip.speed, rel=0.01)
        assert abs((np.degrees(np.arctan2(x, z)) - facing_of(clip, hips).mean() - clip.direction + 180) % 360 - 180) < 3
    turned = [np.diff(facing_of(clips[name], hips)).sum() for name in TURNS]
    assert turned == pytest.approx([90, -90, 180, -180], abs=2)
    assert np.ptp(clips["Jump"].motion.positions[:, hips, 1]) > 0.25 * clips.understanding.scale


def test_feet_are_planted_from_their_markers_on_and_in_blends(made):
    skeleton, clips = made
    binding = understand(skeleton)
    collider = Collider.of_rig(binding)
    for gait in ("Walk", "Run"):
        cycles = [clips[f"{gait} {side}"] for side in SIDES]
        assert len({(clip.footfalls, len(clip.motion)) for clip in cycles}) == 1
        footfalls = cycles[0].footfalls
        assert len(footfalls) == len(binding.body.legs)
        assert (footfalls[0].frame, footfalls[0].foot) in ((0, "Left Foot"), (0, "Left Hind Foot"))
        ends = [binding.core.segments[leg.soles[-1]].joints[-1] for leg in binding.body.legs]
        for clip, neighbour in zip(cycles, [*cycles[1:], cycles[0]], strict=True):
            planted, _ = find_planted(collider, binding.to_body(clip.motion))
            for each in footfalls:
                assert planted[np.array([each.frame, each.frame - 3]), ends.index(each.joint)].tolist() == [True, False]
            assert measure_blend_skate(binding, clip, neighbour) <= 0.15


@pytest.mark.parametrize("side", SIDES)
def test_a_walk_blends_with_its_run(made, side):
    skeleton, clips = made
    assert measure_blend_skate(understand(skeleton), clips[f"Walk {side}"], clips[f"Run {side}"]) <= 0.15


@pytest.mark.parametrize("degrees", [90, -90])
def test_in_a_turn_the_outer_hind_foot_steps_first_though_it_lifts_before_the_leader(sets, degrees):
    skeleton, clips = sets["dog"]
    binding = understand(skeleton)
    walk, idle = (binding.to_body(clips[name].motion) for name in ("Walk Forward", "Idle"))
    stride = Stride(binding.body, walk, 30, np.array([0, 0.5, 0.43, 0.93]), np.array([0.5, 0.5, 0.65, 0.65]))
    first_steps = draft_turn(idle[:1], stride, degrees).footwork.planted.argmin(axis=0)
    assert (first_steps[1] < first_steps[0]) == (degrees > 0)


def test_a_trot_does_not_limp(sets):
    skeleton, clips = sets["dog"]
    binding = understand(skeleton)
    motion = binding.to_body(clips["Run Forward"].motion)
    swings = np.ptp(motion.tips[:, binding.body.ankles, 2] - motion.hips[:, 2:], axis=0)
    stances = find_planted(Collider.of_rig(binding), motion)[0].sum(axis=0)
    assert swings[::2] == pytest.approx(swings[1::2], rel=0.03)
    assert stances[::2].tolist() == stances[1::2].tolist()


@pytest.mark.parametrize("name", ["person", "dog", "beetle"])
def test_swapped_sides_are_a_mirror_image(bodies, name):
    body, rng = bodies[name], np.random.default_rng(0)
    motion = body.forward_kinematics(from_vectors(rng.normal(size=(3, len(body), 3))), rng.normal(size=(3, 3)))
    ankles = swap_sides(body, motion).tips[:, body.ankles] * [-1, 1, 1]
    assert ankles[:, ::2] == pytest.approx(motion.tips[:, body.ankles[1::2]], abs=1e-6)


def test_the_walk_and_the_run_share_their_footfalls(made):
    walk, run = (
        {each.foot: each.frame / (len(clip.motion) - 1) for each in clip.footfalls}
        for clip in (made[1]["Walk Forward"], made[1]["Run Forward"])
    )
    assert run == pytest.approx(walk, abs=0.05)


def test_a_gallop_is_faster_than_the_trot(sets):
    walk, run, gallop = (sets["dog"][1][f"{gait} Forward"] for gait in ("Walk", "Run", "Gallop"))
    assert 1.5 * walk.speed < run.speed < gallop.speed / 1.2
    assert (gallop.kind, gallop.loop, len(gallop.footfalls)) == ("gallop", True, 4)


def test_a_run_that_is_too_fast_for_a_trot_is_a_gallop_and_says_so(model, rigs):
    speed = 7 * understand(rigs["dog"]).unit
    made = rigmate.locomotion_set(model, rigs["dog"], run_speed=speed, seed=0)
    assert len(made.clips) == 16 and made["Run Forward"].motion.seconds > 0.35
    assert [warning for warning in made.warnings if "do not blend. Give it a lower speed" in warning]


@pytest.mark.parametrize(("unsteady", "warning"), [("trots", "do not blend"), ("runs", "no steady gallop")])
def test_a_set_is_made_though_the_trot_or_the_gallop_fails(model, rigs, monkeypatch, unsteady, warning):
    def sample_gait(sampler, kind, prompt, *others):
        if prompt == unsteady:
            raise ModelError("No stride.")
        return real(sampler, kind, prompt, *others)

    real = gaits._sample_gait
    monkeypatch.setattr(gaits, "_sample_gait", sample_gait)
    made = rigmate.locomotion_set(model, rigs["dog"], seed=0)
    assert len(made.clips) == 16 and warning in " ".join(made.warnings)


def test_clips_meet_the_idle_and_the_walk(made):
    _, clips = made
    driven = [role.animated for role in clips.understanding.joints]
    pairs = [
        ("Idle", "Walk Start"),
        ("Walk Start", "Walk Forward"),
        ("Walk Forward", "Walk Stop"),
        ("Walk Stop", "Idle"),
    ]
    pairs += [pair for name in (*TURNS, "Jump") for pair in (("Idle", name), (name, "Idle"))]
    for first, second in [*pairs, *zip(CYCLES, CYCLES, strict=True)]:
        last, then = clips[first].motion.positions[-1, driven], clips[second].motion.positions[0, driven]
        assert pdist(last) == pytest.approx(pdist(then), abs=0.02), (first, second)


def test_the_feet_do_not_cross_in_a_strafe(made):
    _, clips = made
    for clip in (clips[name] for name in CYCLES if name.endswith(("Left", "Right"))):
        feet = {each.foot: clip.motion.positions[:, each.joint, 0] for each in clip.footfalls}
        for name in (name for name in feet if "Left" in name):
            assert (feet[name] - feet[name.replace("Left", "Right")]).min() > 0.08, clip.name


def test_given_speeds_are_kept_and_a_root_bone_carries_them(sets):
    person, dog = sets["person"][1], sets["dog"][1]
    assert (person.warnings, person.needs_root, dog.needs_root) == ((), False, True)
    for name, speed in (("Walk Forward", 1.1), ("Run Forward", 3.2)):
        steps = np.diff(person[name].motion.positions[:, -1], axis=0) * 30
        assert steps == pytest.approx(np.tile([0, 0, speed], (len(steps), 1)), abs=1e-6)
    assert facing_of(person["Turn Right 180"], -1)[-1] == pytest.approx(-180)
    assert [each.frame / (len(person[name].motion) - 1) for name in CYCLES for each in person[name].footfalls[1:]] == (
        pytest.approx([0.5] * 8, abs=0.01)
    )


def test_a_foot_stands_on_its_sole_and_not_on_the_end_of_its_shin(sets):
    skeleton, clips = sets["person"]
    binding = understand(skeleton)
    body, motion = binding.body, binding.to_body(clips["Walk Forward"].motion)
    feet, shins = Collider.of_body(body), [leg.upper[-1] for leg in body.legs]
    stubs = Collider(body, np.append(feet.bones, shins), np.vstack([feet.offsets, [(0, 0.05, 0.1)] * 2]))
    footwork = Footwork(find_planted(feet, motion)[0], 30, loop=True)
    assert stubs.clearances(motion)[footwork.down].min() < -0.02
    assert feet.clearances(plant(stubs, motion, footwork))[footwork.down] == pytest.approx(0, abs=0.002)


def test_a_foot_does_not_roll_from_heel_to_toes_between_two_frames(bodies):
    body = bodies["person"]
    feet, turns = Collider.of_body(body), np.zeros((13, len(body), 3))
    turns[4:6, body.legs[0].foot, 0] = [[-0.4], [0.4]]
    motion = body.forward_kinematics(from_vectors(turns), np.tile(body.tips[0], (13, 1)))
    planted = plant(feet, motion, Footwork(np.ones((12, 2), bool), 30, loop=True))
    rises = (feet.levels(planted) - feet.heights)[:, feet.soles[0]]
    assert np.maximum(rises[1:], rises[:-1]).min(axis=1).max() < 0.03  # as in find_planted


@pytest.mark.parametrize(
    ("slips", "frames"), [([], 8), ([4], 8), ([7], 7), ([6, 7], 6), ([2, 3, 4, 5, 6, 7], 6), ([17], 7)]
)
def test_both_stances_end_before_the_last_steps_that_slip(sets, slips, frames):
    skeleton, clips = sets["person"]
    binding = understand(skeleton)
    motion = binding.to_body(clips["Walk Forward"].motion)[:21]
    stride = Stride(binding.body, motion, 30, np.array([0, 0.5]), np.array([0.4, 0.4]))
    cut = lift_sooner(stride, np.isin(np.arange(20), slips)[:, None] & stride.footwork.planted).footwork
    assert (cut.planted.sum(axis=0).tolist(), cut.landings) == ([frames] * 2, stride.footwork.landings)


@pytest.mark.slow
def test_a_beetle_in_place_in_eight_directions_at_another_rate(model, rigs):
    shares = []
    options = {
        "directions": 8,
        "in_place": True,
        "fps": 60,
        "seed": 1,
        "progress": lambda _, share: shares.append(share),
    }
    clips = rigmate.locomotion_set(model, rigs["beetle"], "seductive", **options)
    assert (len(clips.clips), shares) == (24, sorted(shares))
    assert "has not learned the style 'seductive'" in clips.warnings[0]
    clip = clips["Run Backward Left"]
    assert clip.motion.positions[-1] == pytest.approx(clip.motion.positions[0], abs=1e-3)
    assert (clip.speed > 0, clip.direction, len({each.foot for each in clip.footfalls})) == (True, 135, 6)


@pytest.mark.slow
def test_an_animal_that_has_lost_a_leg_has_the_footfalls_of_the_others(model, rigs):
    dog = rigs["dog"]
    kept = [joint for joint, name in enumerate(dog.names) if not (name.startswith("fore") and name.endswith(".L"))]
    parents = [kept.index(parent) if parent >= 0 else -1 for parent in dog.parents[kept]]
    tripod = rigmate.Skeleton([dog.names[joint] for joint in kept], parents, dog.positions[kept], dog.tips[kept])
    assert len(rigmate.locomotion_set(model, tripod, seed=0)["Walk Forward"].footfalls) == 3


def test_a_style_reaches_the_idle_and_the_run(model, sets):
    skeleton, plain = sets["person"]
    styled, hand = rigmate.locomotion_set(model, skeleton, "zombie", seed=0), skeleton.names.index("arm3.L")
    for name in ("Idle", "Walk Left", "Walk Stop"):
        raised, hanging = (each[name].motion.positions[:, hand, 1].mean() for each in (styled, plain))
        assert raised > hanging + 0.1, name


@pytest.mark.slow
def test_fingers_too_meet_the_idle(model, shared):
    skeleton = read_rig(shared / "corpus" / "gdquest_mannequin" / "mannequiny.glb").skeleton
    clips = rigmate.locomotion_set(model, skeleton, seed=0)
    assert clips["Jump"].motion.positions[-1] == pytest.approx(clips["Idle"].motion.positions[0], abs=1e-3)


@pytest.mark.parametrize(
    ("rig", "options", "fault"),
    [
        ("eel", {}, "needs legs"),
        ("person", {"corrections": rigmate.Corrections(fixed=True)}, "fixed to its base"),
        ("person", {"directions": 6}, "4 or 8"),
        ("person", {"walk_speed": float("nan")}, "more than 0"),
        ("person", {"walk_speed": 2, "run_speed": 1}, "more than the walk's"),
        ("person", {"fps": 5}, "frames a second"),
        ("person", {"style": "x" * 201}, "limit is 200"),
    ],
)
def test_what_cannot_be_made_is_refused(model, rigs, rig, options, fault):
    with pytest.raises(InputError, match=fault):
        rigmate.locomotion_set(model, rigs[rig], **options)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(bool, (12, 2)), st.booleans(), st.integers(0, 99))
def test_any_slide_is_taken_out_of_any_stances(planted, loop, seed):
    planted[5] = False  # each foot steps at least once
    slides = np.random.default_rng(seed).uniform(-0.1, 0.1, (12, 2, 3))
    shifts = Footwork(planted, 30, loop).cancel(slides)
    assert np.abs(slides + np.diff(shifts, axis=0))[planted].max(initial=0) < 1e-4
    assert shifts[[0, -1]] == pytest.approx(np.array([shifts[0] * loop] * 2))
