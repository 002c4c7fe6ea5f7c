"""The Video sub-panel. Only the first test has the server follow a video."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest

from rigmate.core import limits
from rigmate_server.schemas.video import VideoRequest

HELPERS = """
from pathlib import Path
panel, scene = bpy.context.scene.rigmate_video, bpy.context.scene

def sent(**arguments):
    return request_of('generate_from_video', **arguments).to_json()

def give_footage(rig, *numbers):
    provenance = addon.generate.provenance
    provenance.store_footage(rig.animation_data.action, 0, provenance.Footage(file, *numbers, 'hips'))

def backdrop_at(frame):
    scene.frame_set(frame)
    return bpy.data.objects['Rigmate Footage'].evaluated_get(bpy.context.evaluated_depsgraph_get())

def frames_shown(*frames):
    return [backdrop_at(frame).image_user.frame_current - 1 for frame in frames]
"""


@pytest.fixture
def video(blender, counting_video):
    """Blender, with a `file` of 2 s at 10 fps."""
    blender(HELPERS, file=str(counting_video("été [1].mp4")))
    return blender


def mesh_sent(video):
    """As the server reads it, with the skeleton."""
    request = VideoRequest.model_validate(video("sent(filepath=file)"))
    skeleton = request.skeleton.to_skeleton()
    return request.mesh and request.mesh.to_mesh(skeleton), skeleton


def test_a_video_gives_a_take_with_its_footage(video, shared):
    video(
        """
        rig, scene.frame_current = add_rig('quadruped', skinned=True), 10
        result = run('generate_from_video', filepath=file, start=0.125, end=0.5, speed=0.5, subject=(0.5, 0.5), seed=4)
        """,
        file=str(shared / "video" / "cat_gallop.mp4"),
    )
    assert video("result.error, result.warnings") == [None, []]
    assert video("result.reply.video_range") == pytest.approx([0.125, 0.5], abs=0.01)
    assert video("[(each.action.name, each.action.frame_range) for each in rig.rigmate_takes]") == [
        ["cat_gallop", [10, 28]]
    ]
    assert video("off_the_reply(rig, result, range(10, 29))") < 1e-3
    assert "cat_gallop.mp4, 0.75 s, seed 4" in video("drawn('RIGMATE_PT_takes').text")
    assert video("bpy.ops.rigmate.show_footage(); frames_shown(1, 10, 12, 28, 40)") == [3, 3, 4, 12, 12]
    video("bpy.ops.rigmate.reuse_settings()")
    first, again = video("result.request.to_json(), sent()")
    assert again | {"skeleton": None} == first | {"skeleton": None}  # which now has poses of the take
    assert video("scene.rigmate.prompt") == "walks forward"


def test_the_limits_are_the_servers(video):
    own = video("known = addon.client.messages.video; known.MOST_VIDEO_BYTES, known.MOST_VIDEO_SECONDS")
    assert own == [limits.MAX_VIDEO_BYTES, limits.MAX_VIDEO_SECONDS]
    assert video("known.MOST_VIDEO_SPEED") == limits.MAX_VIDEO_SPEED
    assert "410 MB" in video("drawn('RIGMATE_PT_video').text")


def test_the_panels_fields_are_sent_and_its_prompt_only_if_asked(video):
    video("""
        add_rig()
        panel.filepath, panel.start, panel.end, panel.speed, panel.subject = file, 0.3, 1.1, 4, (0.2, 0.7)
        scene.rigmate.loop, scene.rigmate.root_motion, scene.rigmate.fingers = True, 'IN_PLACE', 'FIST'
    """)
    request = VideoRequest.model_validate(video("sent()"))
    assert request.video.model_dump() == {"start": 0.3, "end": 1.1, "speed": 4, "subject": [0.2, 0.7]}
    assert (request.prompt, request.loop, request.in_place, request.fingers) == ("", True, True, "fist")
    assert request.mesh is None
    assert video("sent(filepath=file)['video'], sent(prompt='runs')['prompt']") == [{"start": 0, "speed": 1}, "runs"]
    assert video("panel.use_prompt = True; sent()['prompt']") == "walks forward"
    video("panel.source, panel.clip = 'CLIP', bpy.data.movieclips.load(file)")
    assert video("request = request_of('generate_from_video'); request.video.file == Path(file)")
    assert video("request.video.subject, bool(drawn('RIGMATE_PT_video').text)") == [None, True]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "Choose a video first"),
        ("filepath=file + 'x'", "There is no video at"),
        ("clip='Absent'", "no movie clip named 'Absent'"),
        ("filepath=file, start=1, end=0.5", "End must be after its Start"),
        ("filepath=file, use_keys=True", "Select the keys"),
        ("filepath=file, start=7", "été [1].mp4 ends at 2.00 s"),
        ("filepath=addon.__file__", "Cannot read __init__.py"),
    ],
)
def test_a_refusal_changes_nothing(video, arguments, words):
    before = video("add_rig(); file_contents()")
    video(f"with contextlib.suppress(RuntimeError): bpy.ops.rigmate.generate_from_video({arguments})")
    assert words in video("state.notices[0].text")
    assert video("file_contents()") == before


def test_a_file_over_the_limit_is_not_sent(video):
    video("add_rig(); os.truncate(file, size)", size=limits.MAX_VIDEO_BYTES + 1)
    assert "larger than 1024 MB" in video("run('generate_from_video', filepath=file).error")
    video("os.remove(file)")


def test_an_upload_shows_progress_and_can_be_cancelled(video, server_url):
    size, may_read, received = 2**28, threading.Event(), []

    class SlowServer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(httpx.get(f"{server_url}{self.path}", trust_env=False).content)

        def do_POST(self):
            may_read.wait(60)
            received.append(len(self.rfile.read(size)))

    with HTTPServer(("127.0.0.1", 0), SlowServer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        video(
            """
            os.environ['RIGMATE_SERVER'] = address
            add_rig(); os.truncate(file, size)
            button = press('generate_from_video', filepath=file)
            job = state.job
            wait_until(lambda: job.progress.share > 0)
            """,
            address=f"http://127.0.0.1:{server.server_port}",
            size=size,
        )
        assert "Sending the video" in video("drawn('RIGMATE_PT_video').text")
        assert video("send(button, 'TIMER')") == "PASS_THROUGH"
        assert video("bpy.ops.rigmate.cancel(); send(button, 'TIMER')") == "CANCELLED"
        may_read.set()
        assert "cancelled" in video("error_of(job.job.reply.result)")
        server.shutdown()
    assert 0 < received[0] < size / 2
    video("os.remove(file)")


def test_selected_keys_are_sent_as_seen_from_where_the_take_starts(video):
    video("rig = block(add_rig(), [1, 11, 21]); scene.frame_set(11); select_keys(rig, 1, 11, 21)")
    request = VideoRequest.model_validate(video("sent(filepath=file, use_keys=True)"))
    assert [key.frame for key in request.keys] == [0, 10]
    first, last = (np.array(key.positions) for key in request.keys)
    assert first[0, [0, 2]] == pytest.approx(np.array(request.skeleton.joints[0].position)[[0, 2]], abs=1e-4)
    shown = np.array(video("world_matrices(rig, [11, 21])[..., :3, 3]"))
    assert np.linalg.norm(last - first, axis=1) == pytest.approx(np.linalg.norm(shown[1] - shown[0], axis=1), abs=1e-4)


def test_the_mesh_is_sent_at_rest_with_its_colours(video):
    video("rig = add_rig(skinned=True); rig.location.x = 3")
    at_rest, skeleton = mesh_sent(video)
    assert at_rest.vertices[:, 0].mean() == pytest.approx(3, abs=0.01)
    assert at_rest.vertices[at_rest.owners == skeleton.names.index("head"), 1].min() > 1.3
    assert at_rest.colours[0] == pytest.approx(np.array(video("HUMAN.colour")) ** (1 / 2.2), abs=0.01)
    video("""
        rig.pose.bones['hips'].location.y = 1
        material = bpy.data.materials[0]
        material.use_nodes = True
        material.node_tree.nodes['Principled BSDF'].inputs['Base Color'].default_value = 1, 0, 0, 1
    """)
    posed, _ = mesh_sent(video)
    assert np.array_equal(posed.vertices, at_rest.vertices) and posed.colours[0].tolist() == [1, 0, 0]


def test_a_mirrored_half_is_whole_and_a_prop_goes_with_its_bone(video):
    video("""
        rig, half, prop = add_rig(), add_mesh(0), add_mesh(0)
        for each in (half, prop):
            each.data.from_pydata([(0.1, 0, 0), (0.2, 0, 0), (0.1, 0, 1)], [], [(0, 1, 2)])
        for weight, name in enumerate(['thigh.R', 'Paint', 'hips', 'spine', 'head', 'foot.L', 'shin.L', 'thigh.L']):
            half.vertex_groups.new(name=name).add([0, 1, 2], weight / 10, 'REPLACE')
        half.modifiers.new('Mirror', 'MIRROR')
        half.modifiers.new('Armature', 'ARMATURE').object = rig
        prop.parent, prop.parent_type, prop.parent_bone = rig, 'BONE', 'head'
    """)
    mesh, skeleton = mesh_sent(video)
    assert [skeleton.names[joint] for joint in mesh.owners[::3]] == ["thigh.L", "thigh.R", "head"]
    assert mesh.weights[0] == pytest.approx(np.array([7, 6, 5, 4]) / 22, abs=1e-3)
    a, b, c = mesh.vertices[mesh.triangles[:2].T]
    assert np.cross(b - a, c - a)[0] == pytest.approx(np.cross(b - a, c - a)[1])


def test_a_dense_mesh_is_thinned_and_a_huge_one_left_out(video):
    video("""
        rig = add_rig()
        bpy.ops.mesh.primitive_uv_sphere_add(segments=100, ring_count=50)
        ball, reader = bpy.context.active_object, addon.video.mesh
        ball.vertex_groups.new(name='hips').add(range(len(ball.data.vertices)), 1, 'REPLACE')
        ball.modifiers.new('Armature', 'ARMATURE').object = rig
        with mock.patch.object(reader, 'SENT_TRIANGLES', 1000): thinned = sent(filepath=file)['mesh']
    """)
    vertices, triangles = (np.array(video(f"thinned['{name}']")) for name in ("vertices", "triangles"))
    a, b, c = vertices[triangles.T]
    assert 300 < len(triangles) <= 1000
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(4 / 3 * np.pi, rel=0.1)
    video("with mock.patch.object(reader, 'READ_TRIANGLES', 1000): request = sent(filepath=file)")
    assert video("'mesh' not in request")


def test_footage_keeps_time_with_its_take_and_can_be_removed(video):
    video("rig = add_rig(); generate()")  # frames 1 to 13
    assert video("bpy.ops.rigmate.show_footage.poll(), bpy.ops.rigmate.remove_footage.poll()") == [False, False]
    video("give_footage(rig, 0.4, 1.6, 1, 13); bpy.ops.rigmate.show_footage()")
    assert video("frames_shown(-5, 1, 2, 7, 13, 20)") == [4, 4, 5, 10, 16, 16]
    assert video("backdrop_at(1).animation_data.drivers[0].driver.is_simple_expression")
    behind = video("[backdrop_at(at).matrix_world.translation.y - rig.pose.bones['hips'].head.y for at in (1, 13)]")
    assert behind[0] == pytest.approx(behind[1]) and behind[0] > 1

    video("retime(rig, 100, scale=2); bpy.ops.rigmate.show_footage()")
    assert video("frames_shown(102, 114, 126)") == [4, 10, 16]
    video("succeed('generate', start='END', seconds=0.5, prompt='walks forward')")
    assert video("bpy.ops.rigmate.show_footage(); frames_shown(102, 114, 126, 130)") == [4, 10, 16, 16]
    video("rig.animation_data.action.use_cyclic = True; bpy.ops.rigmate.show_footage()")
    assert video("frames_shown(90, 126, 138)") == [10, 4, 10]

    assert video("len(bpy.data.objects), len(bpy.data.images), len(bpy.data.movieclips)") == [2, 1, 0]
    assert video("bpy.ops.rigmate.remove_footage(); len(bpy.data.objects), len(bpy.data.images)") == [1, 0]


def test_footage_that_has_moved_is_found_through_the_panel(video, tmp_path):
    (tmp_path / "moved").mkdir()
    video("""
        rig = block(add_rig(), [1, 11]); give_footage(rig, 0, 1, 1, 11)
        moved = Path(file).rename(Path(file).with_name('moved') / Path(file).name)
        try: bpy.ops.rigmate.show_footage()
        except RuntimeError as error: refusal = str(error)
    """)
    assert "There is no video at" in video("refusal")
    assert video("panel.filepath = str(moved); bpy.ops.rigmate.show_footage(); frames_shown(6)") == [5]


@pytest.mark.parametrize(("ending", "result"), [("LEFTMOUSE", "FINISHED"), ("ESC", "CANCELLED")])
def test_the_subject_is_clicked_on_the_ranges_first_frame(video, ending, result):
    video("""
        from bpy_extras.view3d_utils import location_3d_to_region_2d
        area = next(each for each in bpy.context.screen.areas if each.type == 'VIEW_3D')
        view, region = area.spaces.active, area.regions[-1]
        panel.filepath, panel.start, view.overlay.show_overlays = file, 0.75, False
        with bpy.context.temp_override(area=area):
            button = press('pick_subject')
        [picture] = bpy.data.objects

        def click(kind, x, y):
            place = picture.matrix_world @ (picture.empty_display_size * Vector((x, y, 0)))
            at = location_3d_to_region_2d(region, view.region_3d, place)
            event = SimpleNamespace(type=kind, value='PRESS', mouse_x=region.x + at.x, mouse_y=region.y + at.y)
            return button.modal(bpy.context, event)
    """)
    assert video("picture.image_user.frame_current, view.overlay.show_overlays") == [8, True]
    assert video("click('LEFTMOUSE', 0, 0.4)") == ["RUNNING_MODAL"]
    assert video("click(ending, -0.25, 0.225)", ending=ending) == [result]
    assert video("len(bpy.data.objects), len(bpy.data.images), view.overlay.show_overlays") == [0, 0, False]
    assert video("panel.use_subject") == (result == "FINISHED")
    assert video("panel.subject") == pytest.approx([0.25, 0.2] if result == "FINISHED" else [0.5, 0.5], abs=0.01)


@pytest.mark.slow
def test_a_control_rig_follows_a_video_through_its_keys(video, shared):
    video(
        """
        rig = block(open_rigify('basic_human'), [1, 7], bones=RIGIFY_FK[:3], travel='torso')
        rig.location, rig.rotation_euler.z = (2, 1, 0), 1
        select_keys(rig, 1, 7)
        ends = lambda: world_matrices(rig, [7, 1], ['DEF-spine.006', 'DEF-hand.L', 'DEF-foot.R'])[..., :3, 3]
        keyed = ends()
        result = run('generate_from_video', filepath=file, end=0.4, use_keys=True)
        """,
        file=str(shared / "video" / "person_walk.mp4"),
    )
    assert video("result.error") is None
    assert video("distance(ends(), keyed)") < 0.01


@pytest.mark.parametrize(("cosine", "sine", "turns"), [(1, 0, 0), (0, 1, 1), (-1, 0, 2), (0, -1, 3)])
def test_a_phones_footage_stands_upright(video, tmp_path, cosine, sine, turns):
    content = bytearray((file := tmp_path / "été [1].mp4").read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = (np.array([cosine, sine, 0, -sine, cosine]) << 16).astype(">i4").tobytes()
    file.write_bytes(content)
    assert video("addon.video.rotation_flag.read_quarter_turns(Path(file))") == turns
    assert video("addon.video.movie.Movie.of(Path(file)).shape") == ([0.75, 1] if turns % 2 else [1, 0.75])
