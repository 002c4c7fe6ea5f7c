import hashlib
import json
import os
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

import rigmate
from rigmate.core.errors import InputError, ModelError, RigmateError
from rigmate.models import store
from rigmate.models.download import download
from rigmate.models.unimate import installer

CHECKPOINT = "checkpoints/checkpoint_step_1000.pt"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def folder(shared, tmp_path):
    for file in (source := shared / "unimate" / "tiny").rglob("*.*"):
        (copy := tmp_path / "released" / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    return tmp_path / "released"


class Mischief:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_an_imported_model_equals_its_source_and_outlives_it(folder, tiny):
    installer.install(folder, "mine")
    shutil.rmtree(folder)
    ours, theirs = rigmate.load_model("mine", "cpu").checkpoint, tiny.checkpoint
    torch.testing.assert_close(ours.network.state_dict(), theirs.network.state_dict(), atol=0, rtol=0)
    np.testing.assert_array_equal(ours.statistics["mixamo"].spreads, theirs.statistics["mixamo"].spreads)
    assert (ours.joints, ours.guidance, store.installed()) == (28, 3, ["built-in", "parts", "mine"])
    store.remove("mine")
    assert store.installed() == ["built-in", "parts"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not list what a process has mapped")
def test_a_loaded_model_keeps_no_file_mapped_since_windows_would_not_remove_it(folder):
    installer.install(folder, "mine")
    loaded = rigmate.load_model("mine", "cpu")
    assert not [each.path for each in psutil.Process().memory_maps() if str(store.home()) in each.path]
    store.remove(loaded.name)


def test_windows_is_given_no_name_that_it_keeps_for_a_device(monkeypatch):
    monkeypatch.setattr(store, "sys", SimpleNamespace(platform="win32"))
    store.check_new_name("conga")
    with pytest.raises(InputError, match="Windows allows no folder"):
        store.check_new_name("aux")


@pytest.mark.parametrize("file", ["config.json", "dataset_stats.npy", CHECKPOINT])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_a_truncated_file_is_named_and_nothing_is_installed(folder, file, share):
    os.truncate(folder / file, int(share * (folder / file).stat().st_size))
    with pytest.raises(RigmateError, match=file.rpartition("/")[2]):
        installer.install(folder, "mine")
    assert not [each for each in store.home().iterdir() if each.is_dir()]


def test_weights_that_are_damaged_but_of_the_right_size_are_refused(folder):
    state, content = torch.load(folder / CHECKPOINT, weights_only=True), bytearray((folder / CHECKPOINT).read_bytes())
    largest = max(state["ema_state_dict"]["shadow_params"], key=torch.numel)
    content[content.rindex(largest.numpy().tobytes())] ^= 1
    (folder / CHECKPOINT).write_bytes(content)
    with pytest.raises(RigmateError, match="checksums do not match"):
        installer.install(folder, "mine")
    content[content.index(b"PK\x01\x02", content.rindex(b"PK\x03\x04")) + 10] ^= 8  # an entry's compression
    (folder / CHECKPOINT).write_bytes(content)
    with pytest.raises(RigmateError, match="damaged"):
        installer.install(folder, "mine")
    largest.view(-1)[0] = torch.nan
    torch.save(state, folder / CHECKPOINT)
    with pytest.raises(RigmateError, match="not finite"):
        installer.install(folder, "mine")


@pytest.mark.parametrize("file", ["dataset_stats.npy", CHECKPOINT])
def test_no_pickled_code_is_run(folder, tmp_path, file):
    mischief = Mischief(tmp_path / "ran")
    torch.save(mischief, folder / file) if file == CHECKPOINT else np.save(folder / file, np.array(mischief))
    with pytest.raises(ModelError, match=r"asks to run|more than tensors"):
        rigmate.load_model(folder)
    assert not mischief.path.exists()


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("attention", "full", "attention is 'graph'"), ("latent_dim", 64, "not those of"), ("num_heads", 0, "above 0")],
)
def test_another_network_is_refused(folder, field, value, message):
    config = json.loads((folder / "config.json").read_text())
    config["model"][field] = value
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match=message):
        rigmate.load_model(folder)


@pytest.mark.parametrize("name", ["..", "../released", "", "A b", "built-in"])
def test_a_name_is_never_a_path(folder, name):
    for change in (lambda: installer.install(folder, name), lambda: store.remove(name)):
        with pytest.raises(InputError):
            change()
    assert (folder / CHECKPOINT).exists()


def test_the_users_own_folders_are_no_models(folder):
    (picture := store.home() / "photos" / "cat.jpg").parent.mkdir(parents=True)
    picture.touch()
    for change in (lambda: store.remove("photos"), lambda: installer.install(folder, "photos")):
        with pytest.raises(InputError):
            change()
    assert store.installed() == ["built-in", "parts"] and picture.exists()


def test_a_releases_name_is_given_to_no_other_weights(folder):
    with pytest.raises(ModelError, match=r"SHA-256 differs.*--name"):
        installer.install(folder, "unimate-v3")
    installer.install(folder, "mine")
    with pytest.raises(ModelError, match="not installed as unimate-v3"):
        installer.install(store.home() / "mine", "unimate-v3")
    assert store.installed() == ["built-in", "parts", "mine"]


def test_an_installed_model_can_be_imported_but_a_lone_file_cannot(folder):
    installer.install(folder, "mine")
    installer.install(store.home() / "mine", "copy")
    with pytest.raises(RigmateError, match="not a UniMate model: a folder with"):
        installer.install(folder / CHECKPOINT, "other")
    assert store.installed() == ["built-in", "parts", "copy", "mine"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_linked_model_goes_by_the_links_name_and_only_the_link_is_removed(folder):
    installer.install(folder, "mine")
    (store.home() / "link").symlink_to(store.home() / "mine")
    assert rigmate.load_model("link", "cpu").name == "link"
    store.remove("link")
    assert store.installed() == ["built-in", "parts", "mine"]


def test_a_broken_download_goes_on_where_it_stopped(release_hub, folder, tmp_path):
    content, path, shares = (folder / CHECKPOINT).read_bytes(), tmp_path / "file.pt", []
    arguments = f"{release_hub.url}/file.pt", path, hashlib.sha256(content).hexdigest(), shares.append
    release_hub.patience = 2_000_000
    with pytest.raises(ModelError, match="goes on where it stopped"):
        download(*arguments)
    assert not path.exists()
    download(*arguments)
    assert path.read_bytes() == content and shares == sorted(shares) and shares[-1] == 1
    assert [wanted for _, wanted in release_hub.requests] == [None, "bytes=2000000-"]


def test_a_file_with_another_hash_is_not_kept(release_hub, tmp_path):
    with pytest.raises(ModelError, match="SHA-256"):
        download(f"{release_hub.url}/file.pt", tmp_path / "file.pt", "0" * 64, print)
    assert not list(tmp_path.glob("file*"))
