"""Parses a request's JSON. As Python objects it takes up to 25 times its size, so its entries are counted first."""

import gc
import json
import re
from collections.abc import Callable, Coroutine
from itertools import islice
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from ..schemas.health import LIMITS
from .errors import TooLargeError

# The largest valid request has 158,000: 13 for each joint, and 5 for a key on each frame.
MAX_STRINGS_AND_OBJECTS = 200_000
MAX_LISTS = LIMITS.max_request_bytes // len("[0,0,0],")
STRING_OR_OBJECT = re.compile(rb'\{|"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class JsonLimitRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_within_limits(request: Request) -> Response:
            return await handle(_JsonLimitRequest(request.scope, request.receive))

        return handle_within_limits


class _JsonLimitRequest(Request):
    async def json(self) -> Any:
        return parse_json(await self.body())


def parse_json(body: bytes) -> Any:
    if body.count(b"[") > MAX_LISTS or any(islice(STRING_OR_OBJECT.finditer(body), MAX_STRINGS_AND_OBJECTS, None)):
        advice = f"A rig has at most {LIMITS.max_joints:,} joints, and a frame at most one key."
        raise HTTPException(TooLargeError.status, f"The request has too many entries. {advice}")
    gc.disable()  # JSON has no cycles, and looking for them would take longer than parsing
    try:
        return json.loads(body)
    finally:
        gc.enable()
