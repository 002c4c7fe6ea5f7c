"""Downloading: hashes, a proxy that inspects TLS, and a disk where others hold files open."""

import hashlib
import shutil
import ssl
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from rigmate.core.errors import FileError, ModelError
from rigmate.models.download import download


class Hub(SimpleHTTPRequestHandler):
    """/resolve/SHA256 announces that hash and redirects to the weights."""

    def do_GET(self):
        if not self.path.startswith("/resolve/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("X-Linked-ETag", f'"{Path(self.path).name}"')
        self.send_header("Location", "/weights")
        self.end_headers()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A server that has not begun to answer, with one file."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "weights").write_bytes(b"content")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Hub, directory=tmp_path)) as server:

        def start(tls=None):
            server.socket = tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/weights"

        yield start
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="stands a file in for Linux's store")
def test_the_systems_certificates_are_trusted_and_no_others(served, tmp_path, monkeypatch):
    certificate, key = tmp_path / "proxy.pem", tmp_path / "proxy.key"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=proxy -addext"
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key], check=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    fetch = partial(download, served(tls), tmp_path / "copy", None, lambda _: None)
    with pytest.raises(ModelError, match="CERTIFICATE_VERIFY_FAILED"):
        fetch()

    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda self: self.load_verify_locations(certificate)
    )
    fetch()
    assert (tmp_path / "copy").read_bytes() == b"content"


def test_a_file_of_unknown_hash_is_checked_against_the_one_that_the_hub_announces(served, tmp_path):
    url, copy = served().replace("weights", "resolve"), tmp_path / "copy"
    with pytest.raises(ModelError, match="SHA-256 differs"):
        download(f"{url}/{'0' * 64}", copy, None, lambda _: None)
    download(f"{url}/{hashlib.sha256(b'content').hexdigest()}", copy, None, lambda _: None)
    assert copy.read_bytes() == b"content"


@pytest.mark.parametrize("code", [32, None])
def test_a_file_that_a_virus_scanner_holds_is_waited_for_but_no_other_refusal(served, tmp_path, monkeypatch, code):
    errors, replace = [refusal := PermissionError("refused")], Path.replace
    refusal.winerror = code

    def replace_later(*paths):
        if errors:
            raise errors.pop()
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", replace_later)
    fetch = partial(download, served(), tmp_path / "copy", None, lambda _: None)
    if code is None:
        with pytest.raises(FileError):
            fetch()
    fetch()
    assert (tmp_path / "copy").read_bytes() == b"content"
