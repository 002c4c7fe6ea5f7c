import json
import math

import pytest
from pydantic import ValidationError

from rigmate.core.limits import MAX_FRAMES
from rigmate_server.api.json_limits import parse_json
from rigmate_server.schemas.generate import GenerateRequest

JSON = {"Content-Type": "application/json"}


def assert_refused(reply, status, code, *words):
    assert reply.status_code == status, reply.text
    message = reply.json()["error"]["message"]
    assert reply.json() == {"error": {"code": code, "message": message}}
    assert len(message) < 300
    for word in words:
        assert word in message


@pytest.fixture(params=["/v1/generate", "/v1/jobs"])
def post(request, client):
    # Python's json writes NaN and lone surrogates, as a careless client would; httpx refuses to.
    return lambda body: client.post(request.param, content=json.dumps(body), headers=JSON)


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"parent": 1}, "cycle"),
        ({"parent": 3}, "cycle"),
        ({"parent": 99}, "parent"),
        ({"parent": -1}, "parent"),
        ({"parent": 10**30}, "parent"),
        ({"parent": "Hips"}, "parent"),
        ({"parent": True}, "parent"),
        ({"position": [0, math.nan, 0]}, "position"),
        ({"position": [0, 1e300, 0]}, "position"),
        ({"position": [0, 10**400, 0]}, "position"),
        ({"position": [0, 1]}, "position"),
        ({"position": None}, "position"),
        ({"tip": [math.nan] * 3}, "tip"),
        ({"tip": [0, math.inf, 0]}, "tip"),
        ({"weight": math.nan}, "weight"),
        ({"weight": -1}, "weight"),
        ({"roll": 0}, "roll"),
    ],
)
def test_a_faulty_joint_is_named(post, body, joints, change, word):
    joints[1] |= change
    assert_refused(post(body), 422, "invalid_skeleton", "Joint 1 ('Spine')", word)


@pytest.mark.parametrize(
    ("skeleton", "words"),
    [
        ({"joints": []}, "no joints"),
        ({"joints": [{"position": [1, 2, 3]}] * 2}, "no extent"),
        ({"joints": [{"position": [0, y, 0]} for y in range(1001)]}, "1,000"),
        ({"joints": ["Hips"]}, "Joint 0"),
        ({"joints": [{"name": "\ud800", "position": [0, 0, 0]}]}, "Unicode"),
        ({"joints": [{"name": "x" * 5000, "position": [0, 0, 0]}]}, "name"),
        ({"joints": [{"position": [0, 0, 0], "tip": [0, 1, 0]}], "floor": math.nan}, "floor"),
        ({}, "joints"),
    ],
)
def test_a_faulty_skeleton_is_explained(post, skeleton, words):
    assert_refused(post({"skeleton": skeleton}), 422, "invalid_skeleton", words)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("seconds", 0),
        ("seconds", 120.5),
        ("seconds", math.nan),
        ("seconds", "2"),
        ("fps", 0),
        ("fps", 1000),
        ("seed", -1),
        ("seed", 2**31),
        ("seed", 1.5),
        pytest.param("prompt", "x" * 2001, id="long-prompt"),
        pytest.param("prompt", "\ud800", id="broken-prompt"),
        ("in_place", "yes"),
        ("keys", {}),
        ("skeleton", None),
        ("promt", "walks"),
    ],
)
def test_a_faulty_field_is_named(post, body, field, value):
    assert_refused(post({**body, field: value}), 422, "invalid_request", field)


KEY = {"frame": 0, "joints": [0], "rotations": [[0, 0, 0, 1]], "positions": [[0, 1, 0]]}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"keys": [KEY | {"frame": 16}]}, "frame 16"),
        ({"keys": [KEY, KEY]}, "two keys"),
        ({"keys": [KEY | {"joints": None}]}, "18 x 4"),
        ({"keys": [KEY | {"positions": [[0, 1e300, 0]]}]}, "usable size"),
        ({"sequence": [{"prompt": "hops", "seconds": 1}]}, "Leave 'prompt' out"),
        ({"path": {"points": []}}, "path.points"),
        ({"path": {"points": [[0, 0, 1]]}, "in_place": True}, "in_place"),
        ({"variation": {"rotations": [[], [[0, 0, 0, 1]]], "positions": []}}, "equally long"),
        ({"variation": {"rotations": [], "positions": []}}, "16 x 18 x 4"),
    ],
)
def test_a_faulty_constraint_is_refused_before_it_is_queued(client, body, change, named):
    assert_refused(client.post("/v1/jobs", json=body | change), 422, "invalid_request", named)


def test_the_limits_cannot_all_be_reached_at_once(post):
    skeleton = {"joints": [{"position": [0, y, 0]} for y in range(1000)]}
    assert_refused(post({"skeleton": skeleton, "seconds": 120, "fps": 240}), 422, "invalid_request", "7,500 frames")


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[]", b"null", b'{"prompt": "\xff"}', pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_body_that_is_no_json_object(client, content):
    assert_refused(client.post("/v1/jobs", content=content, headers=JSON), 400, "invalid_json", "JSON")


def test_json_sent_as_a_form_is_told_the_header(client, body):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert_refused(client.post("/v1/jobs", content=json.dumps(body), headers=form), 400, "invalid_json", "Content-Type")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit(client, chunked):
    megabytes = [b" " * 2**20] * 65
    content = iter(megabytes) if chunked else b"".join(megabytes)
    assert_refused(client.post("/v1/jobs", content=content, headers=JSON), 413, "too_large", "64 MB")


@pytest.mark.parametrize(("entry", "count"), [("{}", 300_000), ('"\\""', 300_000), ("[]", 9_000_000)])
def test_a_body_of_too_many_entries_is_not_parsed(client, entry, count):
    content = '{"keys": [' + f"{entry}," * count  # parsing would end in a 400
    assert_refused(client.post("/v1/jobs", content=content, headers=JSON), 413, "too_large", "1,000 joints")


def test_the_largest_request_is_not_too_many_entries():
    joint = {"name": '{"' * 500, "parent": 0, "position": [], "tip": [], "weight": 0, "can_translate": True}
    request = {"skeleton": {"joints": [joint] * 1000}, "keys": [KEY] * MAX_FRAMES}
    assert len(parse_json(json.dumps(request).encode())["keys"]) == MAX_FRAMES


def test_many_unknown_fields_make_one_error(body):
    with pytest.raises(ValidationError, match="1 validation error"):
        GenerateRequest.model_validate(body | {f"field {number}": 0 for number in range(100)})


def test_unknown_paths_methods_and_jobs(client):
    assert_refused(client.get("/v1/nothing"), 404, "not_found", "/v1/nothing")
    assert_refused(client.get("/v1/generate"), 405, "method_not_allowed", "GET")
    assert_refused(client.get("/v1/jobs/unknown"), 404, "not_found", "job")
    assert_refused(client.delete("/v1/jobs/unknown"), 404, "not_found", "job")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Host": "localhost.site.example:8765"},
        {"Origin": "https://site.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
    ],
)
def test_web_pages_are_refused(client, headers):
    assert_refused(client.get("/v1/health", headers=headers), 403, "forbidden")


def test_localhost_is_not_foreign(client):
    headers = {"Host": "localhost:8765", "Origin": "http://localhost:8765"}
    assert client.get("/v1/health", headers=headers).status_code == 200
