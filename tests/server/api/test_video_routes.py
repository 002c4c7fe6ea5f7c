import http.client
import json
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

import rigmate
from rigmate.core import limits
from rigmate_server.api.app import UPLOAD_LIMITS, create_app
from rigmate_server.api.jobs import JobQueue
from rigmate_server.api.model_cache import ModelCache
from rigmate_server.api.uploads import Upload
from rigmate_server.schemas.health import LIMITS
from rigmate_server.schemas.replies import VideoReply

MESH = {
    "vertices": [[0, 1, 0], [0.1, 1, 0], [0, 1.2, 0]],
    "triangles": [[0, 1, 2]],
    "joints": [[0, 1]] * 3,
    "weights": [[1, 0], [0.5, 0.5], [0, 1]],
}


@pytest.fixture(scope="module")
def idle_server(wait_until):
    """Its worker never starts, so that jobs stay in the queue."""
    queue = JobQueue(lambda progress: None)
    server = uvicorn.Server(uvicorn.Config(create_app(ModelCache(None, rigmate.load_model), queue), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        wait_until(lambda: server.started)
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", queue=queue)
        queue.close()
        server.should_exit = True
        thread.join()


@pytest.fixture
def idle(idle_server, connect, tmp_path, monkeypatch, caplog):
    """A client of it. No test may leave footage behind."""
    (folder := tmp_path / "uploads").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with connect(idle_server.url) as client:
        client.folder = folder
        yield client
    assert list(folder.iterdir()) == []
    assert not any(record.exc_info for record in caplog.get_records("call"))


@pytest.fixture
def form(joints, counting_video):
    def build(video=None, name="my clip.mp4", **fields):
        text = json.dumps({"skeleton": {"joints": joints}, **fields})
        return {"request": (None, text), "video": (name, counting_video().read_bytes() if video is None else video)}

    return build


def error_of(reply):
    return reply.status_code, *reply.json()["error"].values()


def begin_upload(client, parts, length=None):
    """Sends the headers alone. Returns the connection and the body."""
    request = httpx.Request("POST", client.base_url, files=parts)
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=60)
    connection.putrequest("POST", "/v1/videos")
    connection.putheader("Content-Type", request.headers["Content-Type"])
    connection.putheader("Content-Length", str(length or len(request.read())))
    connection.endheaders()
    return connection, request.read()


def test_health_lists_the_limits(idle):
    listed = idle.get("/v1/health").json()["limits"]
    for name in ("video_bytes", "video_seconds", "video_pixels", "video_speed", "mesh_triangles"):
        assert listed[f"max_{name}"] == getattr(limits, f"MAX_{name.upper()}")


def test_the_schema_describes_the_form(idle):
    document = idle.get("/openapi.json").json()
    parts = document["paths"]["/v1/videos"]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert parts["properties"]["request"]["$ref"] == "#/components/schemas/VideoRequest"
    assert {"VideoRequest", "MeshBody", "VideoReply"} <= document["components"]["schemas"].keys()


def test_footage_is_kept_in_private_until_its_job_is_cancelled(idle, form):
    parts = form(mesh=MESH, video=None, name="../../escape.mp4")
    reply = idle.post("/v1/videos", files=dict(reversed(parts.items())))
    assert (reply.status_code, reply.json()["state"]) == (202, "queued")
    [stored] = idle.folder.glob("*/video")
    assert (stored.name, stored.read_bytes()) == ("video", parts["video"][1])
    assert sys.platform == "win32" or stored.parent.stat().st_mode & 0o077 == 0
    assert idle.delete(f"/v1/jobs/{reply.json()['id']}").json()["state"] == "cancelled"


def test_a_blocked_upload_learns_that_it_was_cancelled(idle, form, wait_until):
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(idle.post, "/v1/video", files=form())
        [job] = wait_until(idle.unfinished_jobs)
        idle.delete(f"/v1/jobs/{job['id']}")
    assert error_of(blocked.result())[:2] == (409, "cancelled")


def test_an_upload_goes_to_disk_as_it_comes_and_is_deleted_if_it_breaks_off(idle, form, wait_until):
    connection, content = begin_upload(idle, form(video=bytes(2**21)))
    connection.send(content[: 2**20])
    wait_until(lambda: any(file.stat().st_size > 2**19 for file in idle.folder.glob("*/*")))
    connection.close()
    wait_until(lambda: not any(idle.folder.iterdir()))


def test_a_declared_length_over_the_limit_is_refused_unread(idle, form):
    connection, _ = begin_upload(idle, form(), length=limits.MAX_VIDEO_BYTES + 1)
    reply = connection.getresponse()
    assert (reply.status, json.load(reply)["error"]["message"]) == (413, "The request is larger than 1024 MB.")
    connection.close()


def test_chunks_are_refused_once_they_pass_the_limit(idle, form, monkeypatch):
    monkeypatch.setitem(UPLOAD_LIMITS, "/v1/videos", 2**20)
    request = httpx.Request("POST", idle.base_url, files=form(video=bytes(2**21)))
    headers = {"Content-Type": request.headers["Content-Type"]}
    assert error_of(idle.post("/v1/videos", content=iter([request.read()]), headers=headers))[:2] == (413, "too_large")


def test_a_video_may_be_larger_than_other_requests_but_its_json_may_not(idle, form):
    large = bytes(LIMITS.max_request_bytes + 1)
    assert error_of(idle.post("/v1/videos", files=form(video=large)))[:2] == (422, "invalid_file")
    assert error_of(idle.post("/v1/videos", files=form() | {"request": (None, large)}))[:2] == (413, "too_large")


def test_a_faulty_request_is_refused_before_the_video_is_read(idle, form):
    connection, content = begin_upload(idle, form(video=bytes(2**20), seconds=2))
    connection.send(content[: 2**16])
    assert "'seconds' is not a field" in json.load(connection.getresponse())["error"]["message"]
    connection.close()


@pytest.mark.parametrize("content", [b"", b"no video", b"#EXTM3U\n#EXTINF:1,\nother.mp4\n"])
def test_a_damaged_file_is_refused_by_its_own_name(idle, form, content):
    status, code, message = error_of(idle.post("/v1/videos", files=form(content, "C:\\shots\\été [1].mp4")))
    assert (status, code) == (422, "invalid_file")
    assert message.startswith("Cannot read été [1].mp4: ") and "rigmate-video" not in message


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"video": {"start": 5}}, "my clip.mp4 ends at 2.00 s"),
        ({"video": {"start": 1, "end": 0.5}}, "end after its start"),
        ({"video": {"subject": [0.5, 2]}}, "'video.subject[1]' must be at most 1"),
        ({"video": {"speed": 0}}, "'video.speed' must be at least 0.0625"),
        ({"video": {"path": "other.mp4"}}, "'video.path' is not a field"),
        ({"model": "nowhere"}, "nowhere"),
        ({"keys": [{"frame": 99, "rotations": [[0, 0, 0, 1]], "positions": [[0, 1, 0]], "joints": [0]}]}, "frame 99"),
        ({"mesh": MESH | {"triangles": [[0, 1, 3]]}}, "not one of its vertices"),
        ({"mesh": MESH | {"joints": [[0, 99]] * 3}}, "not one of the skeleton's"),
        ({"mesh": MESH | {"joints": [[0], [0, 1], [0]]}}, "equally long"),
        ({"mesh": MESH | {"weights": [[1, 0], [0, 0], [1, 0]]}}, "Vertex 1 of the mesh has no weight"),
        ({"mesh": MESH | {"colours": [[1, 1, 1]]}}, "a colour"),
    ],
)
def test_a_faulty_request_is_not_queued(idle, form, joints, fields, words):
    parts = form() | {"request": (None, json.dumps({"skeleton": {"joints": joints}, **fields}))}
    status, _, message = error_of(idle.post("/v1/videos", files=parts))
    assert status == 422 and words in message


@pytest.mark.parametrize(("video", "words"), [({}, "at most 60 s"), ({"end": 30, "speed": 0.1}, "to 120 s")])
def test_a_long_range_is_refused(idle, form, joints, counting_video, video, words):
    text = json.dumps({"skeleton": {"joints": joints}, "video": video})
    parts = form(counting_video(frames=70, fps=1).read_bytes()) | {"request": (None, text)}
    assert words in error_of(idle.post("/v1/videos", files=parts))[2]


def test_a_faulty_form_says_what_to_send(idle, form, body):
    parts = form()
    whole = httpx.Request("POST", idle.base_url, files=parts)
    attempts = [
        {"json": body},
        {"files": {"video": parts["video"]}},
        {"files": {"request": parts["request"]}},
        {"files": [*parts.items(), ("video", parts["video"])]},
        {"files": parts | {"other": b""}},
        {"content": whole.read()[:-50], "headers": {"Content-Type": whole.headers["Content-Type"]}},
        {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
    ]
    for attempt in attempts:
        status, code, message = error_of(idle.post("/v1/videos", **attempt))
        assert (status, code) == (400, "invalid_form") and "two parts" in message
    assert error_of(idle.post("/v1/videos", files=parts | {"request": (None, "{")}))[:2] == (400, "invalid_json")


def test_a_web_page_cannot_upload(idle, form):
    reply = idle.post("/v1/videos", files=form(), headers={"Origin": "https://example.com"})
    assert error_of(reply)[:2] == (403, "forbidden")


@pytest.mark.slow
def test_both_routes_give_the_same_take(client, joints, shared):
    asked = {"skeleton": {"joints": joints}, "video": {"start": 0.2, "end": 0.6, "speed": 0.5}, "seed": 3, "mesh": MESH}
    parts = {"request": (None, json.dumps(asked)), "video": (shared / "video" / "cat_gallop.mp4").read_bytes()}
    take = client.post("/v1/video", files=parts).json()
    start, end = VideoReply.model_validate(take).video_range
    assert (start, end) == pytest.approx((0.2, 0.6), abs=0.1)
    assert len(take["motion"]["rotations"]) == pytest.approx((end - start) / 0.5 * 30 + 1, abs=1)
    job = client.wait_while(client.post("/v1/videos", files=parts).json()["id"], "queued", "running")
    assert job["result"] == take


def test_a_new_server_deletes_the_footage_of_a_killed_one_and_not_of_one_that_runs(start_server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    dies = "import os; from rigmate_server.api.uploads import Upload; (own := Upload()).path.touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", dies], check=True)
    (running := Upload()).path.touch()
    assert len(list(tmp_path.glob("rigmate-video-*/video"))) == 2
    with start_server():
        assert list(tmp_path.glob("rigmate-video-*")) == [running.path.parent] and running.path.exists()
    running.delete()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to a single process")
def test_shutting_down_deletes_all_footage(start_server, connect, form, long_body, tmp_path, wait_until):
    (folder := tmp_path / "uploads").mkdir()
    with start_server(TMPDIR=str(folder)) as server, connect(server.url) as client:
        client.submit(long_body)
        assert client.post("/v1/videos", files=form()).status_code == 202
        connection, content = begin_upload(client, form(video=bytes(2**21)))
        connection.send(content[: 2**20])
        wait_until(lambda: len(list(folder.glob("rigmate-video-*/video"))) == 2)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(timeout=60) == 0
        connection.close()
    assert list(folder.glob("rigmate-video-*")) == []
    assert "Traceback" not in server.output
