"""The text encoder's first download, from a hub on loopback that serves a tiny encoder."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from transformers import BertConfig, BertModel, BertTokenizer

from rigmate.core.errors import ModelError, TextEncoderError
from rigmate.models.pretrained import WEIGHTS, Pretrained, fetch_pretrained
from rigmate.models.text_encoder import fetch_encoder, load_encoder

NAME = "studio/tiny"
DOWNLOADING = "Downloading the text encoder"


class Cancelled(Exception):
    pass


def cancel_half_way(stage, share):
    if share > 0.5:
        raise Cancelled


@pytest.fixture(scope="module")
def encoder_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "walks", "forward"]
    BertTokenizer({word: number for number, word in enumerate(words)}, model_max_length=64).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 20_000}
    BertModel(BertConfig(**sizes)).save_pretrained(folder)
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@pytest.fixture
def hub(encoder_files, tmp_path, monkeypatch):
    """Like the real one, it offers Xet. It breaks off a reply after `patience` bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, wanted = Path(self.path).name, self.headers["Range"]
            hub.requests.append((self.command, name, wanted))
            content = hub.files[name][int(wanted[6:-1]) if wanted else 0 :]
            self.send_response(206 if wanted else 200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("X-Xet-Hash", "1" * 64)
            self.send_header("X-Xet-Refresh-Route", f"{url}/xet")
            self.send_header("ETag", hashlib.sha256(encoder_files[name]).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            with suppress(ConnectionError):
                self.wfile.write(self.do_HEAD()[: hub.patience])

    hub = SimpleNamespace(requests=[], files=dict(encoder_files), patience=None, cache=tmp_path / "cache")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub.cache))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        server.shutdown()


def test_the_download_shows_steady_progress_and_happens_once(hub):
    reports = []
    encoder = load_encoder(NAME, lambda *report: reports.append(report))
    shares = [share for stage, share in reports if stage == DOWNLOADING]
    assert shares == sorted(shares) and any(0 < share < 1 for share in shares) and shares[-1] == 1
    alone, padded = encoder.embed(["walks"])[0], encoder.embed(["walks forward " * 999, "walks"])[1]
    assert torch.allclose(alone, padded, atol=1e-5) and abs(alone.norm() - 1) < 1e-5

    hub.requests.clear()
    assert (fetch_encoder(NAME, pytest.fail) / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    assert not hub.requests


@pytest.mark.parametrize("is_set_up", [False, True])
def test_a_cancelled_download_keeps_one_part_and_goes_on_from_it(hub, tmp_path, is_set_up):
    partial_folder = tmp_path / "downloads" if is_set_up else None
    for _ in range(2):
        with pytest.raises(Cancelled):
            fetch_encoder(NAME, cancel_half_way, partial_folder=partial_folder)
    (part,) = (each for each in tmp_path.rglob("*") if each.is_file() and each.stat().st_size > 100_000)
    assert part.is_relative_to(partial_folder or hub.cache)

    size, folder = part.stat().st_size, fetch_encoder(NAME, partial_folder=partial_folder)
    assert hub.requests[-1] == ("GET", WEIGHTS, f"bytes={size}-")
    assert (folder / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    assert not list(tmp_path.rglob("*.part"))


def test_two_that_need_it_at_once_fetch_it_once_through_broken_connections(hub):
    hub.patience = len(hub.files[WEIGHTS]) // 2 + 1
    with ThreadPoolExecutor(2) as pool:
        (folder,) = set(pool.map(fetch_encoder, [NAME, NAME]))
    assert (folder / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    assert [wanted for *request, wanted in hub.requests if request == ["GET", WEIGHTS]] == [
        None,
        f"bytes={hub.patience}-",
    ]


def test_weights_that_arrive_damaged_are_not_kept(hub):
    hub.files[WEIGHTS] = hub.files[WEIGHTS][::-1]
    with pytest.raises(TextEncoderError, match="SHA-256"):
        fetch_encoder(NAME)
    assert not list(hub.cache.rglob(f"{WEIGHTS}*"))


def test_another_model_is_fetched_under_its_own_title_and_size(hub, monkeypatch):
    stages = set()
    folder = fetch_pretrained(Pretrained(NAME, "segmenter", 3), lambda stage, _: stages.add(stage))
    assert {file.name for file in folder.iterdir()} == {"config.json", WEIGHTS}
    assert stages == {"Downloading the segmenter (3 MB)"}

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="The detector studio/other is not on this computer") as caught:
        fetch_pretrained(Pretrained("studio/other", "detector"))
    assert caught.value.code == "model_unavailable"
