"""The server's HTTP API as blocking calls. Every failure becomes a ServerError."""

import ipaddress
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeVar
from urllib.parse import quote

import httpx

from ..errors import ServerError
from .messages import Health, Job, Json, Request, Skeleton, Understanding
from .models import Catalogue, Model

Message = TypeVar("Message")

TIMEOUT = httpx.Timeout(30.0, connect=5.0)


@dataclass(frozen=True)
class Address:
    url: str
    is_local: bool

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
    return httpx.create_ssl_context(trust_env=trust_env)


class Client:
    def __init__(self, address: Address) -> None:
        self._url = address.url
        # Left to trust the environment, httpx sends even 127.0.0.1 to a proxy.
        trust_env = not address.is_local
        self._http = httpx.Client(base_url=address.url, timeout=TIMEOUT, trust_env=trust_env, verify=_tls(trust_env))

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

    def remove(self, model: str) -> Catalogue:
        return self._call("DELETE", _path_of(model), Catalogue.from_json)

    def inspect(self, skeleton: Skeleton) -> Understanding:
        return self._call("POST", "/v1/inspect", Understanding.from_json, skeleton.to_json())

    def submit(self, request: Request) -> Job:
        return self._call("POST", "/v1/jobs", Job.from_json, request.to_json())

    def poll(self, job: Job) -> Job:
        return self._call("GET", f"/v1/jobs/{job.id}", Job.from_json)

    def cancel(self, job: Job) -> Job:
        return self._call("DELETE", f"/v1/jobs/{job.id}", Job.from_json)

    def _call(self, method: str, path: str, parse: Callable[[Json], Message], body: Json | None = None) -> Message:
        try:
            response = self._http.request(method, path, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise ServerError(f"No Rigmate server answers at {self._url}. Start one with: rigmate serve") from error
        except httpx.HTTPError as error:
            raise ServerError(f"The server at {self._url} stopped answering ({error}).") from error
        try:
            if not response.is_success:
                raise ServerError(str(response.json()["error"]["message"]))
            return parse(response.json())
        except (KeyError, TypeError, ValueError) as error:
            raise ServerError(
                f"The reply from {self._url} (HTTP {response.status_code}) is not one that this add-on understands. "
                "Is that a Rigmate server of the same version?"
            ) from error
