"""The secret that a server on another machine asks for. No message ever quotes it."""

import json
import os
from pathlib import Path

from ..errors import ServerError

TOKEN_VARIABLE = "RIGMATE_TOKEN"
FORMAT_VERSION = 1


def check_token(token: str) -> str:
    """httpx would refuse a faulty one too, but quotes it as it does so."""
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ServerError("The server's token may hold only ASCII letters, digits and punctuation. Enter it again.")
    return token


def read_token(path: Path) -> str:
    try:
        record = json.loads(path.read_bytes())
        return str(record["token"]) if record["format_version"] == FORMAT_VERSION else ""
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def write_token(path: Path, token: str) -> None:
    """Into a file that only its owner can read. Windows ignores the mode, but keeps a user's AppData private."""
    path.unlink(missing_ok=True)
    if token:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
            json.dump({"format_version": FORMAT_VERSION, "token": token}, file)
