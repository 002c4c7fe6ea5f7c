"""Fetches one large file, and goes on where an earlier try stopped."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx

from ..core.errors import ModelError
from ..formats.disk import blaming, make_folder

TIMEOUT_SECONDS = 30


def download(url: str, path: Path, sha256: str | None, report: Callable[[float], None]) -> None:
    """`path` comes to exist only when it is whole and right. `report` gets the finished share."""
    if path.exists():
        return
    make_folder(path.parent)
    part = path.with_name(f"{path.name}.part")
    with blaming(part, "write"):
        try:
            _append(url, part, report)
        except httpx.HTTPStatusError as error:
            raise ModelError(f"Cannot download {url}: the server answered {error.response.status_code}.") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise ModelError(f"Cannot download {url}: {cause}. Try again: it goes on where it stopped.") from error
        if not has_hash(part, sha256):
            part.unlink()
            raise ModelError(f"{url} is not the file that was released: its SHA-256 differs. Try again.")
        part.replace(path)


def has_hash(path: Path, sha256: str | None) -> bool:
    """Any file passes where the hash is not known."""
    with blaming(path), path.open("rb") as file:
        return sha256 is None or sha256 == hashlib.file_digest(file, "sha256").hexdigest()


def _append(url: str, part: Path, report: Callable[[float], None]) -> None:
    done = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT_SECONDS) as reply:
        if done and reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # it was whole already
        reply.raise_for_status()
        done *= reply.status_code == httpx.codes.PARTIAL_CONTENT
        total = done + int(reply.headers.get("Content-Length", 0))
        with part.open("ab" if done else "wb") as file:
            for chunk in reply.iter_bytes():
                done += file.write(chunk)
                report(done / total if done <= total else 0.0)
