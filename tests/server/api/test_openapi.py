"""Schemathesis, on the server's own OpenAPI schema."""

import socket

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

EXAMPLES = 150  # for each route; a few do not get past validation
LONGEST_SECONDS = 0.5


@pytest.fixture
def lone_client(start_server, connect, client, body, tmp_path):
    """Of a server whose downloads lead nowhere. The shared server has fetched the text encoder for it."""
    client.post("/v1/generate", json=body).raise_for_status()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        with start_server(RIGMATE_MODELS=str(tmp_path), **nowhere) as server, connect(server.url) as lone:
            yield lone
            assert "Traceback" not in server.output


def shortened(value):
    if isinstance(value, list):
        return [shortened(each) for each in value]
    if not isinstance(value, dict):
        return value
    is_long = type(value.get("seconds")) in (int, float) and LONGEST_SECONDS < value["seconds"] <= 120
    return {name: shortened(each) for name, each in value.items()} | ({"seconds": LONGEST_SECONDS} if is_long else {})


@pytest.mark.slow
def test_no_request_gets_a_5xx(lone_client, joints):
    def check(operation):
        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
        def send(case, has_real_rig):
            case.body = shortened(case.body)
            if has_real_rig and isinstance(case.body, dict) and "skeleton" in case.body:
                case.body["skeleton"] = {"joints": joints}  # a random one is refused before much else is looked at
            reply = case.call(base_url=str(lone_client.base_url), timeout=300, proxies={"http": ""})
            assert reply.status_code < 500, reply.text
            statuses.add(reply.status_code)

        send()

    statuses = set()
    for operation in schemathesis.openapi.from_dict(lone_client.get("/openapi.json").json()).get_all_operations():
        check(operation.ok())
    assert {200, 404, 422} <= statuses
