"""Captions from four views. A tiny model of random weights, from a hub on loopback, stands for any."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from huggingface_hub import constants, hf_api

import rigmate
from rigmate.core.errors import ModelError
from rigmate.tasks.captions.from_views import read_answers
from rigmate.tasks.captions.views import CELL, draw_views


@pytest.fixture(scope="module")
def source(rigs, walk):
    return rigmate.Source(rigs["person"], walk)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("vision")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "walking", "forward"]
    tokenizer = transformers.BertTokenizer({word: number for number, word in enumerate(words)})
    pictures = transformers.BlipImageProcessorPil(size={"height": 32, "width": 32})
    transformers.BlipProcessor(pictures, tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = sizes | {"vocab_size": len(words), "bos_token_id": 2, "sep_token_id": 3}
    config = transformers.BlipConfig(text_config=text, vision_config=sizes | {"image_size": 32})
    transformers.BlipForConditionalGeneration(config).save_pretrained(folder, max_shard_size="40kB")
    return folder


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in hub.files]
            hub.asked.append(name := Path(urlsplit(self.path).path).name)
            content = json.dumps(listing).encode() if self.path.startswith("/api/") else hub.files[name]
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    files = {each.name: each.read_bytes() for each in folder.iterdir()}
    hub = SimpleNamespace(asked=[], files=files | {"modeling.py": b"", "model.bin": b"", "onnx/config.json": b""})
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        server.shutdown()


def test_the_cameras_go_round_the_skin(source):
    """A red fin on the hips points forwards, so each side sees it on another half, and front and back see its edge."""
    hips = source.skeleton.positions[0]
    corners = hips + np.array([[0, 0.3, 0], [0, -0.3, 0], [0, 0, 0.6]])
    fin = rigmate.Mesh(corners, np.array([[0, 1, 2]]), np.zeros((3, 1), int), np.ones((3, 1)), np.eye(3)[[0, 0, 0]])
    pixels = np.asarray(draw_views(source, *source.bind(), fin)).astype(int)[:, :CELL]
    is_red = (pixels[..., 0] > pixels[..., 1] + 60).reshape(4, CELL, 2, CELL // 2)
    front, left, back, right = is_red.sum(axis=(1, 3))
    assert left[0] > 5 * (left[1] + 1) and right[1] > 5 * (right[0] + 1)
    assert max(front.sum(), back.sum()) < left.sum() / 3


def test_a_model_is_downloaded_once_by_name_without_its_code(hub, source):
    found = rigmate.caption(source, vision_model="studio/tiny", device="cpu")
    assert (found.model, found.labelled_by, found.is_sure) == ("studio/tiny", "model", False)
    assert found.description.startswith("The character is")
    assert sum(name.endswith(".safetensors") for name in set(hub.asked)) > 1
    assert not {"modeling.py", "model.bin"} & set(hub.asked)
    hub.asked.clear()
    assert rigmate.caption(source, vision_model="studio/tiny", device="cpu") == found
    assert not hub.asked


def test_unusable_models_are_refused(hub, source, tmp_path):
    def refusal(model):
        with pytest.raises(ModelError) as caught:
            rigmate.caption(source, vision_model=model, device="cpu")
        return str(caught.value)

    assert "neither a folder" in refusal("not/a/name")
    assert "no config.json" in refusal(tmp_path)
    hub.files = {"config.json": b"{}", "model.bin": b""}
    assert "no weights in safetensors" in refusal("studio/pickled")
    own_code = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(own_code))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "without code of its own" in refusal(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("doing", "going", "prompt", "is_sure"),
    [
        ("He is walking like a zombie.", "It goes backwards.", "walks backward like a zombie", True),
        ("The character is sitting down.", "It stays in place.", "sits down", True),
        ("The character is doing a squat.", "", "does squats", True),
        ("The character is facing left.", "It travels forward.", "The character is facing left", False),
    ],
)
def test_answers_become_prompts(doing, going, prompt, is_sure):
    found = read_answers(doing, going, 0.9, 1.0, "any")
    assert (found.prompt, found.is_sure) == (prompt, is_sure)


@pytest.mark.slow
def test_a_real_chat_model_answers_both_questions(source):
    found = rigmate.caption(source, vision_model="HuggingFaceTB/SmolVLM-256M-Instruct", device="cpu")
    doing, _, going = found.description.partition(" It ")
    assert len(doing.split()) > 3 and going and 0 < found.confidence < 1
