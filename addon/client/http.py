"""The server's HTTP API as blocking calls. Every failure becomes a ServerError."""

import ipaddress
import json
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, Self, TypeVar
from urllib.parse import quote

import httpx

from ..errors import RigmateError, ServerBusy, ServerError
from .messages.clips import Caption, Clip, LearningPlan, Lesson, Pair, Phase
from .messages.replies import Health, JobInfo, Understanding
from .messages.requests import Request
from .messages.skeleton import Json, Skeleton
from .messages.video import VideoRequest
from .models import Catalogue, Model
from .upload import ReportingFile

Message = TypeVar("Message")

TIMEOUT = httpx.Timeout(30.0, connect=5.0)
PATIENT = httpx.Timeout(300.0, connect=5.0)  # for work that is done while the request waits


class ServerProvider(Protocol):
    """Runs a server on demand."""

    def ensure_running(self, restart: bool) -> "Address":
        """Waits until the server listens, and says where. One that has stopped is started again only to `restart`."""


@dataclass(frozen=True)
class Address:
    url: str  # with a provider, only a name
    is_local: bool
    token: str = field(default="", repr=False)
    provider: ServerProvider | None = None
    advice: str = "Start one with: rigmate serve"  # for when nothing answers
    explain_exit: Callable[[], str | None] | None = None  # why the server has stopped, if it has

    @classmethod
    def parse(cls, text: str) -> Self:
        """Accepts `host:port` as well as a full URL."""
        text = text.strip()
        try:
            url = httpx.URL(text if "://" in text else f"http://{text}")
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
            raise ServerError(f"'{text}' is not a server address. It should look like http://127.0.0.1:8765")
        return cls(str(url).rstrip("/"), _is_loopback(url.host))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _path_of(model: str) -> str:
    return f"/v1/models/{quote(model, safe='')}"


@cache
def _tls(trust_env: bool) -> ssl.SSLContext:
    """Reading the certificates costs more than a request does."""
    context = httpx.create_ssl_context(trust_env=trust_env)
    if trust_env:
        context.load_default_certs()  # a studio's own authority, or a proxy's, is in the system's store alone
    return context


class Client:
    """Making one may wait for the server to start."""

    def __init__(self, address: Address, restart: bool = True, timeout: httpx.Timeout = TIMEOUT) -> None:
        if address.provider:
            address = address.provider.ensure_running(restart)
        self._url, self._advice, self._obituary = address.url, address.advice, address.explain_exit
        # Left to trust the environment, httpx sends even 127.0.0.1 to a proxy.
        trust_env = not address.is_local
        headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}
        try:
            self._http = httpx.Client(
                base_url=address.url, headers=headers, timeout=timeout, trust_env=trust_env, verify=_tls(trust_env)
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            # The reason is left out: it may quote the proxy's password.
            raise ServerError(
                f"The proxy or certificates that the environment names cannot be used to reach {self._url}. "
                "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE; SOCKS proxies do not work."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def health(self) -> Health:
        return self._call("GET", "/v1/health", Health.from_json)

    def catalogue(self) -> Catalogue:
        return self._call("GET", "/v1/models", Catalogue.from_json)

    def start_download(self, model: str) -> Model:
        """The animator has agreed to the licence."""
        return self._call("POST", f"{_path_of(model)}/download", Model.from_json, {"accept_licence": True})

    def stop_download(self, model: str) -> Model:
        return self._call("DELETE", f"{_path_of(model)}/download", Model.from_json)

    def load(self, model: str) -> Model:
        return self._call("POST", f"{_path_of(model)}/load", Model.from_json)

    def remove(self, model: str) -> Catalogue:
        return self._call("DELETE", _path_of(model), Catalogue.from_json)

    def inspect(self, skeleton: Skeleton) -> Understanding:
        return self._call("POST", "/v1/inspect", Understanding.from_json, skeleton.to_json())

    def match(self, source: Skeleton, target: Skeleton) -> list[Pair]:
        body = target.to_json() | {"source": source.to_json()}
        return self._call("POST", "/v1/match", lambda data: list(map(Pair.from_json, data["pairs"])), body)

    def phases(self, clip: Clip, count: int | None) -> list[Phase]:
        def parse(data: Json) -> list[Phase]:
            return [
                Phase(range(len(clip.poses.positions))[each["frame"]], int(each["kind"])) for each in data["phases"]
            ]

        return self._call("POST", "/v1/phases", parse, clip.to_json() | {"count": count})

    def caption(self, name: str, clip: Clip) -> Caption:
        return self._call("POST", "/v1/caption", Caption.from_json, clip.to_json() | {"name": name})

    def start_learning(self, model: str, lessons: list[Lesson]) -> LearningPlan:
        clips = [{"name": each.name, "prompt": each.prompt, "motion": each.clip.motion} for each in lessons]
        body = lessons[0].clip.skeleton.to_json() | {"clips": clips}
        return self._call("POST", f"{_path_of(model)}/learning", LearningPlan.from_json, body)

    def stop_learning(self, model: str) -> Catalogue:
        return self._call("DELETE", f"{_path_of(model)}/learning", Catalogue.from_json)

    def submit(self, request: Request) -> JobInfo:
        return self._call("POST", request.route, JobInfo.from_json, request.to_json())

    def submit_video(self, request: VideoRequest, report: Callable[[float], None]) -> JobInfo:
        """`report` is told the share of the file that has been sent."""
        path, text = request.video.file, json.dumps(request.to_json(), separators=(",", ":"))
        try:
            with ReportingFile(path, report) as file:
                name = path.name.encode(errors="replace").decode()
                parts = {"request": (None, text, "application/json"), "video": (name, file)}
                return self._call("POST", request.route, JobInfo.from_json, files=parts, timeout=PATIENT)
        except OSError as error:
            raise RigmateError(f"Cannot read {path}: {error.strerror}.") from error

    def submit_batch(self, requests: list[Request]) -> list[JobInfo]:
        """All are accepted, or none."""
        body = {"requests": [request.to_json() for request in requests]}
        return self._call("POST", "/v1/batches", lambda data: list(map(JobInfo.from_json, data["jobs"])), body)

    def poll(self, job: JobInfo) -> JobInfo:
        return self._call("GET", f"/v1/jobs/{job.id}", JobInfo.from_json)

    def cancel(self, job: JobInfo) -> JobInfo:
        return self._call("DELETE", f"/v1/jobs/{job.id}", JobInfo.from_json)

    def submit_set(self, body: Json, parse: Callable[[Json], Message]) -> Message:
        """A locomotion set's job has another result than a clip's, so the caller parses it."""
        return self._call("POST", "/v1/locomotion-sets", parse, body)

    def poll_set(self, job: JobInfo, parse: Callable[[Json], Message]) -> Message:
        return self._call("GET", f"/v1/jobs/{job.id}", parse)

    def cancel_set(self, job: JobInfo, parse: Callable[[Json], Message]) -> Message:
        return self._call("DELETE", f"/v1/jobs/{job.id}", parse)

    def _call(
        self, method: str, path: str, parse: Callable[[Json], Message], body: Json | None = None, **options: Any
    ) -> Message:
        try:
            response = self._http.request(method, path, json=body, **options)
        except httpx.HTTPError as error:
            raise ServerError(self._explain_silence(error)) from error
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise ServerError(
                f"The server at {self._url} needs its token. Enter it in Rigmate's preferences, or set RIGMATE_TOKEN."
            )
        try:
            if not response.is_success:
                message = str(response.json()["error"]["message"])
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    raise ServerBusy(message, float(response.headers.get("Retry-After", 1)))
                raise ServerError(message)
            return parse(response.json())
        except (LookupError, TypeError, ValueError) as error:
            raise ServerError(
                f"The reply from {self._url} (HTTP {response.status_code}) is not one that this add-on understands. "
                "Is that a Rigmate server of the same version?"
            ) from error

    def _explain_silence(self, error: httpx.HTTPError) -> str:
        if self._obituary and (explain_exit := self._obituary()):
            return explain_exit
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return f"No Rigmate server answers at {self._url}. {self._advice}"
        return f"The server at {self._url} stopped answering ({error})."
