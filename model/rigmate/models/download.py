"""Fetches one large file, and goes on where an earlier try stopped.

The hub's own client deletes what it has fetched when it fails or is cancelled, so it cannot resume.
"""

import hashlib
import os
import re
import shutil
import ssl
from collections.abc import Callable, Mapping
from pathlib import Path

import certifi
import httpx
import truststore
from huggingface_hub import constants

from ..core.errors import ModelError
from ..core.file_locks import retry_while_in_use
from ..formats.disk import as_file_error, make_folder

TIMEOUT_SECONDS = 30


def download(
    url: str,
    path: Path,
    sha256: str | None,
    report: Callable[[float], None],
    *,
    part: Path | None = None,
    headers: Mapping[str, str] | None = None,
    retries: int = 0,
) -> None:
    """`path` comes to exist only when it is whole and right. `report` gets the finished share.

    Until then the file is `part`, which may be on another disk. `retries` is for connections that break.
    Without `sha256`, the one that the hub announces is checked.
    """
    if path.exists():
        return
    beside = path.with_name(f"{path.name}.part")
    part = part or beside
    make_folder(path.parent)
    make_folder(part.parent)
    with as_file_error(part, "write"):
        announced = _fetch(url, part, headers or {}, retries, report)
        if not has_hash(part, sha256 or announced):
            retry_while_in_use(part.unlink)
            raise ModelError(f"{url} is not the file that was released: its SHA-256 differs. Try again.")
    with as_file_error(path, "write"):
        if part != beside:
            retry_while_in_use(lambda: shutil.move(part, beside))
        retry_while_in_use(lambda: beside.replace(path))


def has_hash(path: Path, sha256: str | None) -> bool:
    """Any file passes where the hash is not known."""
    with as_file_error(path), path.open("rb") as file:
        return sha256 is None or sha256 == hashlib.file_digest(file, "sha256").hexdigest()


def _fetch(
    url: str, part: Path, headers: Mapping[str, str], retries: int, report: Callable[[float], None]
) -> str | None:
    while True:
        try:
            return _append(url, part, headers, report)
        except httpx.HTTPStatusError as error:
            raise ModelError(f"Cannot download {url}: the server answered {error.response.status_code}.") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if (retries := retries - 1) < 0:
                cause = str(error).rstrip(".") or type(error).__name__
                raise ModelError(f"Cannot download {url}: {cause}. Try again: it goes on where it stopped.") from error


def _make_tls_context() -> ssl.SSLContext:
    """A proxy or an antivirus that inspects TLS has its certificate only in the system's store."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return httpx.create_ssl_context()
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())  # for a system that has no store
    return context


def _append(url: str, part: Path, headers: Mapping[str, str], report: Callable[[float], None]) -> str | None:
    """Returns the SHA-256 that the hub announces, as it does for a large file before it redirects to it."""
    done = part.stat().st_size if part.exists() else 0
    headers = {**headers, "Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    timeout, tls = max(TIMEOUT_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT), _make_tls_context()
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout, verify=tls) as reply:
        announced = re.search("[0-9a-f]{64}", next(iter(reply.history), reply).headers.get("X-Linked-ETag", ""))
        sha256 = announced[0] if announced else None
        if done and reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return sha256  # it was whole already
        reply.raise_for_status()
        done *= reply.status_code == httpx.codes.PARTIAL_CONTENT
        total = done + int(reply.headers.get("Content-Length", 0))
        with part.open("ab" if done else "wb") as file:
            for chunk in reply.iter_bytes():
                done += file.write(chunk)
                report(done / total if done <= total else 0.0)
    return sha256
