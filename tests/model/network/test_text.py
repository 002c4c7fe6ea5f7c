"""The text encoder's first download, from a hub on loopback that serves a tiny encoder."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from transformers import BertConfig, BertModel, BertTokenizer

SCRIPT = """
import torch
from rigmate.network.text import TextEncoder

class Cancelled(Exception): ...

def cancel(stage, share):
    if share:
        raise Cancelled

try:
    TextEncoder("studio/tiny", torch.device("cpu"), cancel)
except Cancelled:
    print("cancelled")
encoder = TextEncoder("studio/tiny", torch.device("cpu"), lambda stage, share: print(stage, share))
alone, padded = encoder.embed(["walks"])[0], encoder.embed(["walks forward " * 999, "walks"])[1]
assert torch.allclose(alone, padded, atol=1e-5) and abs(alone.norm() - 1) < 1e-5
"""


@pytest.fixture
def hub(tmp_path):
    folder, requests = tmp_path / "hub", []
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "walks", "forward"]
    BertTokenizer({word: number for number, word in enumerate(words)}, model_max_length=64).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 200_000}
    BertModel(BertConfig(**sizes)).save_pretrained(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            file = folder / self.path.rpartition("/")[2]
            if not file.is_file():
                return self.send_error(404)
            content = file.read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD() or b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_the_download_shows_progress_can_be_cancelled_and_happens_once(hub, tmp_path):
    url, requests = hub
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = inherited | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "home"), "no_proxy": "127.0.0.1"}

    def run():
        return subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, stdout=subprocess.PIPE, text=True, check=True
        )

    first = run().stdout.splitlines()
    shares = [float(line.split()[-1]) for line in first if line.startswith("Downloading")]
    assert first[0] == "cancelled"
    assert any(0 < share < 1 for share in shares)
    assert shares[-1] == 1

    requests.clear()
    assert "Downloading" not in run().stdout
    assert not requests
