"""Set Up and its server, with real pip and real processes but tiny packages. test_installation.py has the real ones."""

import io
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import rigmate

STAND_IN = Path(__file__).with_name("stand_in_server")
LOCAL_SERVER = Path(__file__).resolve().parents[2] / "addon" / "local_server"
TORCH = "torch-9.0+cpu-py3-none-any.whl"
AWKWARD = "Zoë's 動画 & 100% [new]"


def wheel(name: str, version: str, files: dict[str, bytes], requires: str = "") -> bytes:
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires and f'Requires-Dist: {requires}'}"
    about = {"METADATA": metadata, "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", "RECORD": ""}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, data in (files | {f"{name}-{version}.dist-info/{key}": text for key, text in about.items()}).items():
            archive.writestr(path, data)
    return content.getvalue()


@pytest.fixture
def payload(extension_zip, tmp_path):
    folder = tmp_path / AWKWARD / "payload"
    folder.mkdir(parents=True)
    (pip,) = (each for each in zipfile.Path(extension_zip, "payload/").iterdir() if each.name.startswith("pip-"))
    (folder / pip.name).write_bytes(pip.read_bytes())
    modules = {f"rigmate_server/{each.name}": each.read_bytes() for each in STAND_IN.glob("*.py")}
    version = rigmate.__version__
    (folder / f"rigmate-{version}-py3-none-any.whl").write_bytes(wheel("rigmate", version, modules, "torch"))
    (folder / "constraints.txt").touch()
    (folder / "torch.txt").write_text("torch==9.0")
    return folder


@pytest.fixture
def index():
    """A package index with one PyTorch, whose download stalls half way until `flows` is set."""
    content = wheel("torch", "9.0+cpu", {"torch/ballast": bytes(2_000_000)})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_wheel = self.path.endswith(".whl")
            body = content if is_wheel else f'<a href="{TORCH}">{TORCH}</a>'.encode()
            self.send_response(200 if self.path.startswith("/cpu/torch/") else 404)
            self.send_header("Content-Type", "application/zip" if is_wheel else "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body[: len(body) // 2])
                if is_wheel:
                    index.flows.wait()
                self.wfile.write(body[len(body) // 2 :])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        index = SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", flows=threading.Event())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield index
        index.flows.set()
        server.shutdown()


@pytest.fixture
def fresh(blender, payload, index, dead_address):
    """Blender on a computer where nothing is set up."""
    blender(
        """
        variables_before = dict(os.environ)
        for name in list(os.environ):
            if name.startswith(('PIP_', 'RIGMATE_TORCH', 'HF_HUB_OFFLINE')):
                del os.environ[name]
        os.environ.update(RIGMATE_ENVIRONMENTS=home, PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=index, no_proxy='*')
        connection.disconnect(); use_this_computer(by_hand); use_stand_ins(payload, index); allow_online_access(True)
        """,
        home=str(payload.parent),
        payload=str(payload),
        index=index.url,
        by_hand=dead_address,
    )
    yield blender
    blender(
        """
        connection.disconnect(); allow_online_access(False); preferences().device = 'AUTO'
        os.environ.clear(); os.environ.update(variables_before)
        """
    )


@pytest.fixture
def installed(fresh):
    """As Set Up leaves it, without waiting for pip."""
    packages = fresh(
        """
        import venv
        environment = manager().environment
        venv.create(environment.venv, symlinks=os.name != 'nt')
        environment.record(manager().payload.fingerprint)
        str(environment.packages)
        """
    )
    shutil.copytree(STAND_IN, Path(packages, "rigmate_server"))
    return fresh


def test_a_download_shows_progress_and_can_be_cancelled(fresh):
    assert "one-time download" in fresh("panel_text()")
    fresh("bpy.ops.rigmate.set_up(wait=False); wait_until(lambda: 'Downloading' in manager().task.progress.stage)")
    assert "Downloading PyTorch: 0 MB" in fresh("panel_text()")
    assert "being changed" in fresh("refusal_of(bpy.ops.rigmate.remove_setup)")
    shown = fresh("bpy.ops.rigmate.cancel_setup(); wait_until(manager().task.outcome.done); panel_text()")
    assert "Cancelled" in shown and "Resume Set Up" in shown
    fresh("bpy.ops.rigmate.remove_setup()")
    assert fresh("[each.name for each in manager().environment.folder.iterdir()]") == ["setup.lock"]


@pytest.mark.slow
def test_a_set_up_that_a_proxy_stopped_can_be_retried_whatever_pips_settings(fresh, index, dead_address, tmp_path):
    elsewhere = tmp_path / "where the user's pip would install"
    variables = dict.fromkeys(["PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PYTHONHOME"], str(elsewhere))
    variables |= {"PIP_USER": "1", "PIP_RETRIES": "1", "no_proxy": "", "NO_PROXY": ""}
    variables["http_proxy"] = dead_address.replace("//", "//zoe:hunter2@")
    refusal = fresh("os.environ.update(variables); refusal_of(bpy.ops.rigmate.set_up)", variables=variables)
    assert "Check the internet connection and any proxy" in refusal
    assert "hunter2" not in refusal + fresh("(manager().environment.logs / 'setup.log').read_text('utf-8')")

    index.flows.set()
    assert fresh("del os.environ['http_proxy']; bpy.ops.rigmate.set_up(); health().version").startswith("process")
    assert fresh("manager().environment.version_of('torch')") == "9.0+cpu"
    assert not elsewhere.exists()


@pytest.mark.slow
def test_an_update_replaces_a_build_of_the_same_version_and_a_failed_one_is_never_started(fresh, payload, index):
    index.flows.set()
    fresh("bpy.ops.rigmate.set_up(); health()")
    broken = {"rigmate_server/setup_check.py": b"exit('Error: It is the new one')"}
    next(payload.glob("rigmate-*")).write_bytes(wheel("rigmate", rigmate.__version__, broken))
    assert "press Update" in fresh("use_stand_ins(payload, index); allow_online_access(False); error_of(health)")
    assert "It is the new one (exit status 1)" in fresh("refusal_of(bpy.ops.rigmate.set_up)")
    assert "press Update" in fresh("error_of(health)")
    assert not fresh("manager().server.is_running")


@pytest.mark.slow
def test_turning_online_access_off_cancels_a_download(fresh):
    fresh(
        """
        from bl_ext.user_default.rigmate.ui.setup import watch_task
        bpy.ops.rigmate.set_up(wait=False); wait_until(lambda: 'Downloading' in manager().task.progress.stage)
        allow_online_access(False); wait_until(lambda: watch_task() is None)
        """
    )
    assert "Cancelled" in fresh("panel_text()")


def test_nothing_is_downloaded_without_online_access(fresh):
    fresh("allow_online_access(False)")
    assert "Allow Online Access" in fresh("refusal_of(bpy.ops.rigmate.set_up)")
    assert "online access is off" in fresh("panel_text()")
    assert not fresh("manager().environment.folder.exists()")


def test_a_full_disk_or_a_second_blender_is_named_before_anything_is_installed(fresh):
    full, taken = fresh(
        """
        from unittest.mock import patch
        from bl_ext.user_default.rigmate.local_server.lock import locked
        with patch('shutil.disk_usage', return_value=SimpleNamespace(free=50e6)):
            full = refusal_of(bpy.ops.rigmate.set_up)
        with locked(manager().environment.lock):
            taken = refusal_of(bpy.ops.rigmate.set_up)
        full, taken
        """
    )
    assert "has 50" in full and AWKWARD in full
    assert "Another Blender" in taken
    assert fresh("manager().condition.name") == "ABSENT"


@pytest.mark.parametrize(
    ("system", "processor", "card", "use_gpu", "requirement", "size"),
    [
        ("Linux", "x86_64", None, True, "torch==9.0+cpu", "770 MB"),
        ("Linux", "x86_64", (580, 8.9), True, "torch==9.0+cu130", "3.3 GB"),
        ("Linux", "x86_64", (580, 8.9), False, "torch==9.0+cpu", "770 MB"),
        ("Windows", "AMD64", (580, 6.1), True, "torch==9.0+cu126", "3.2 GB"),
        ("Windows", "AMD64", (470, 7.5), True, "torch==9.0+cpu", "710 MB"),
        ("Darwin", "arm64", None, True, "torch==9.0", "690 MB"),
    ],
)
def test_pytorch_suits_the_machine(fresh, system, processor, card, use_gpu, requirement, size):
    chosen, description = fresh(
        """
        manager()._machine = torch_builds.Machine(system, processor, card and nvidia.Card(*card), '23.1')
        plan = manager().plan(use_gpu, is_online=True)
        plan.torch.requirement, plan.describe()
        """,
        system=system,
        processor=processor,
        card=card,
        use_gpu=use_gpu,
    )
    assert chosen == requirement
    assert f"downloads about {size}" in description


@pytest.mark.parametrize(("processor", "kind"), [("x86_64", "Intel Macs"), ("arm64", "macOS before 14")])
def test_an_old_mac_is_told_to_use_another_machine(fresh, processor, kind):
    fresh("manager()._machine = torch_builds.Machine('Darwin', processor, None, '22.6.0')", processor=processor)
    assert f"not made for {kind}" in fresh("refusal_of(bpy.ops.rigmate.set_up)")


@pytest.mark.parametrize(
    ("card", "use_gpu", "advice"),
    [
        ((575, 12.0), True, "update its driver from 575 to 580"),
        ((580, 3.5), True, "too old"),
        ((580, 12.0), False, "press Remove, then Set Up"),
    ],
)
def test_a_card_that_is_left_unused_is_explained(installed, card, use_gpu, advice):
    installed("manager()._machine = torch_builds.Machine('Windows', 'AMD64', nvidia.Card(*card))", card=card)
    installed("repair_without_pip(use_gpu=use_gpu); preferences().device = 'AUTO'", use_gpu=use_gpu)
    assert advice in installed("drawn_preferences().text")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="compiles a stand-in for a Linux driver")
def test_a_card_is_found_without_nvidia_smi(fresh, tmp_path):
    source = """
        #include <string.h>
        int nvmlInit_v2(void) { return 0; }
        int nvmlShutdown(void) { return 0; }
        int nvmlSystemGetDriverVersion(char *text, unsigned size) { strncpy(text, "580.65.06", size); return 0; }
        int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **card) { *card = (void *)(1L << 40); return 0; }
        int nvmlDeviceGetCudaComputeCapability(void *card, int *major, int *minor) {
            *major = 8, *minor = 9;
            return card != (void *)(1L << 40);
        }"""
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "nvml.so"], input=source.encode(), check=True)
    found = fresh(
        """
        with patch.dict(os.environ, PATH=''), patch.object(nvidia, 'LIBRARY', library):
            card = torch_builds.Machine.detect().card
        vars(card)
        """,
        library=str(tmp_path / "nvml.so"),
    )
    assert found == {"driver": 580, "capability": 8.9}


@pytest.mark.parametrize(
    ("version", "refusal"), [(None, "has none"), ((14, 36), "has version 14.36"), ((14, 40), None)]
)
def test_windows_is_told_which_runtime_to_install(fresh, tmp_path, version, refusal):
    if version:
        resource = struct.pack("<IIHH", 0xFEEF04BD, 0x10000, *reversed(version))
        (tmp_path / "msvcp140.dll").write_bytes(b"MZ" + bytes(99) + resource)
    message = fresh(
        """
        with patch(f'{type(manager()).__module__}.check_system', lambda _: windows.check_runtime([Path(system)])):
            allow_online_access(False)
            message = refusal_of(bpy.ops.rigmate.set_up)
        message
        """,
        system=str(tmp_path),
    )
    assert (refusal in message and "vc_redist" in message) if refusal else "Allow Online Access" in message
    assert not fresh("manager().environment.folder.exists()")


def test_windows_usual_folder_is_short_enough_and_a_longer_one_is_refused(fresh):
    usual = r"C:\Users\a name of 20 letters\AppData\Local\rigmate\py3.11\env\Lib\site-packages"
    fresh("windows.check_path_length(Path(path))", path=usual)
    fresh(
        """
        try:
            message = windows.check_path_length(Path(path))
        except windows.SetupError as error:
            message = str(error)
        """,
        path=usual.replace("rigmate", "a much longer way to rigmate"),
    )
    assert "RIGMATE_ENVIRONMENTS" in fresh("message")


@pytest.mark.parametrize(("python", "is_built"), [((3, 11), True), ((3, 13), False)])
def test_windows_on_arm_builds_pyyaml_without_a_compiler_where_it_has_no_wheel(installed, python, is_built):
    _, arguments, _, variables = installed(
        """
        installation = Installation(environment, manager().payload, manager().plan(False, True), None)
        with (
            patch('sysconfig.get_platform', return_value='win-arm64'), patch('sys.version_info', tuple(python)),
            patch.object(type(environment), 'version_of', return_value='9.0'),
            patch.object(installation, '_pip') as pip,
        ):
            installation._install_rigmate()
        pip.call_args.args
        """,
        python=python,
    )
    assert ("--no-binary=PyYAML" in arguments, variables == {"PYYAML_FORCE_LIBYAML": "0"}) == (is_built, is_built)


def test_the_microsoft_stores_blender_keeps_out_of_appdata(fresh):
    folder = fresh(
        """
        del os.environ['RIGMATE_ENVIRONMENTS']
        with patch('sys.executable', str(Path('C:/Program Files/WindowsApps/Blender/python.exe'))):
            folder = connection.default_folder()
        str(folder.parent)
        """
    )
    assert Path(folder) == Path.home() / ".rigmate"


def test_the_record_is_written_once_windows_lets_go_of_it(installed):
    condition = installed(
        """
        in_use, replace = PermissionError(), Path.replace
        in_use.winerror, errors = 32, [in_use]
        def replace_later(*paths):
            if errors:
                raise errors.pop()
            replace(*paths)
        with patch.object(Path, 'replace', replace_later):
            environment.record('another')
        manager().condition.name
        """
    )
    assert condition == "OUTDATED"


@pytest.mark.parametrize(("gpu", "reason"), [("fails", "No kernel image"), ("crashes", "The driver gave up")])
def test_a_card_that_cannot_generate_gives_way_to_the_processor_until_a_repair(installed, gpu, reason):
    assert "on the processor" in installed("os.environ['STAND_IN_GPU'] = gpu; repair_without_pip()", gpu=gpu)
    assert installed("health().version").endswith("on cpu")
    assert reason in installed("panel_text()")
    assert reason in installed("manager().task = None; drawn_preferences().text")

    assert "on the graphics card" in installed("os.environ['STAND_IN_GPU'] = 'works'; repair_without_pip()")
    assert installed("health().version").endswith("on auto")
    assert reason not in installed("drawn_preferences().text")


def test_set_up_fails_if_the_processor_cannot_generate(installed):
    refusal = installed("os.environ['STAND_IN_GPU'] = 'is never reached'; refusal_of(repair_without_pip)")
    assert "Preparing the model failed" in refusal and "vc_redist" in refusal


def test_the_device_is_a_preference_on_a_mac_too(installed):
    installed("manager()._machine = torch_builds.Machine('Darwin', 'arm64', None, '23.1')")
    assert installed("health().version").endswith("on auto")
    assert installed("preferences().device = 'CPU'; health().version").endswith("on cpu")
    assert "on the processor" in installed("repair_without_pip()")
    assert "on the graphics card" in installed("repair_without_pip(use_gpu=True)")
    assert installed("repair_without_pip(use_gpu=False); preferences().device") == "CPU"


def test_the_server_is_not_stopped_while_it_learns(installed, tmp_path):
    (learning := tmp_path / "learning").touch()
    first = installed("os.environ['STAND_IN_WORK'] = flag; health().version", flag=str(learning))
    assert installed("preferences().device = 'CPU'; health().version") == first
    installed("panel_text(after_downloads=False)")
    for operator in ("stop_server", "remove_setup", "set_up"):
        assert "being learned" in installed(f"refusal_of(bpy.ops.rigmate.{operator})")
    assert "is learning a model" in installed("allow_online_access(False); error_of(health)")
    learning.unlink()
    assert installed("bpy.ops.rigmate.stop_server.poll()")
    assert installed("health().version").endswith("on cpu")


def test_turning_online_access_off_stops_a_models_download_without_a_restart(installed, tmp_path):
    (download := tmp_path / "download").touch()
    first = installed("os.environ['STAND_IN_WORK'] = flag; health(); health().version", flag=str(download))
    assert download.exists()
    assert installed("allow_online_access(False); health(restart=False).version") == first
    assert not download.exists()


def test_the_environment_is_left_alone_while_another_blenders_server_runs(installed):
    installed(
        """
        other = type(manager())(manager().environment, manager().payload)
        other.address(connection.STARTED_BY_HAND, False, False).provider.ensure_running(True)
        """
    )
    for change in ("bpy.ops.rigmate.remove_setup", "repair_without_pip"):
        assert "Another Blender is running" in installed(f"refusal_of({change})")
    assert installed("manager().condition.name") == "READY"
    assert installed("other.shut_down(); bpy.ops.rigmate.remove_setup(); manager().condition.name") == "ABSENT"


def test_the_server_starts_on_demand_past_a_proxy_and_stops_with_the_addon(installed, dead_address):
    assert not installed("server_address(bpy.context); manager().server.is_running")
    installed("os.environ.update(http_proxy=proxy, no_proxy='', NO_PROXY='')", proxy=dead_address)
    assert installed("health() == health()")
    assert "Stop Server" in installed("drawn_preferences().text")
    assert installed("process = server_process(); connection.disconnect(); process.poll()") == 0


def test_a_server_that_died_is_explained_and_only_work_revives_it(installed):
    first = installed("client = Client(server_address(bpy.context)); client.health().version")
    installed("server_process().kill()")
    assert "The server has stopped" in installed("error_of(client.health)")
    assert "The server has stopped" in installed("panel_text()")
    assert not installed("add_rig(); inspected(); manager().server.is_running")
    assert installed("health().version") != first


def test_a_server_that_cannot_start_is_quoted_whatever_its_encoding(installed):
    message = installed("os.environ['STAND_IN_FAILS'] = '1'; error_of(health)")
    assert "could not start. Gr\ufffd\ufffde from a broken library (exit status 3)" in message


def test_the_server_follows_blenders_online_access(installed):
    assert installed("health().device") == "online"
    assert installed("allow_online_access(False); health().device") == "offline"


def test_a_download_does_not_restart_the_server_under_a_clip(installed):
    refusal = installed("""
        allow_online_access(False); health(); allow_online_access(True)
        state.job = SimpleNamespace(abandon=lambda: None)
        refusal_of(bpy.ops.rigmate.download_model, model='any', accept_licence=True)
    """)
    assert installed("state.stop(); health(restart=False).device") == "offline"
    assert "Wait for its work" in refusal


def test_a_server_started_by_hand_is_used_with_or_without_set_up(installed, server_url):
    installed("use_this_computer(address); add_rig()", address=server_url)
    for condition in ("READY", "OUTDATED", "ABSENT"):
        assert installed("manager().condition.name, health().version") == [condition, rigmate.__version__]
        assert not installed("manager().server.is_running")
        installed("environment.record(None)" if condition == "READY" else "environment.delete()")
    assert "Set Up" not in installed("panel_text()")


def test_a_server_of_another_version_is_passed_over_or_pointed_out(installed, server_url):
    installed("use_this_computer(address); manager().payload.version = '99.0'", address=server_url)
    assert installed("health().version").startswith("process")
    shown = installed("bpy.ops.rigmate.remove_setup(); panel_text()")
    assert f"The server is Rigmate {rigmate.__version__}, not 99.0" in shown and "Set Up" in shown


def test_another_program_on_the_usual_port_is_not_in_the_way(installed, index):
    assert installed("use_this_computer(address); health().version", address=index.url).startswith("process")
    installed("bpy.ops.rigmate.stop_server()")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert installed("use_this_computer(address); health().version", address=address).startswith("process")


def test_a_moved_blender_or_a_damaged_record_asks_for_set_up_again(installed):
    installed(
        "import json; record = json.loads(environment._record.read_bytes())\n"
        "environment._record.write_text(json.dumps({**record, 'python': record['python'] + ' gone'}))"
    )
    assert "press Repair" in installed("error_of(health)")
    assert "Resume Set Up" in installed("environment._record.write_text('[]'); error_of(health)")


def test_a_token_reaches_its_server_and_no_blend_file_or_log(installed, tmp_path):
    url, token = installed("health(); launch = manager().server._launch; launch.url, launch.token")
    assert "needs its token" in installed("preferences().server_address = url; error_of(health)", url=url)
    assert installed("preferences().token = token; error_of(health)", token=token) is None
    assert "needs its token" in installed("os.environ['RIGMATE_SERVER'] = url; error_of(health)")
    assert installed("os.environ['RIGMATE_TOKEN'] = token; error_of(health)") is None
    refusal = installed("os.environ['RIGMATE_TOKEN'] = token + 'é'; error_of(health)")
    assert "only ASCII" in refusal and token not in refusal

    profile, token_file = installed(
        """
        bpy.context.preferences.filepaths.use_file_compression = False
        bpy.ops.wm.save_userpref(); bpy.ops.wm.save_as_mainfile(filepath=blend, compress=False)
        os.environ['BLENDER_USER_RESOURCES'], str(connection.token_file())
        """,
        blend=str(tmp_path / "scene.blend"),
    )
    files = [each for folder in (Path(profile), tmp_path) for each in folder.rglob("*") if each.is_file()]
    assert url.encode() in next(each for each in files if each.name == "userpref.blend").read_bytes()
    assert [each for each in files if token.encode() in each.read_bytes()] == [Path(token_file)]
    assert os.name == "nt" or Path(token_file).stat().st_mode & 0o077 == 0
    installed("preferences().token = preferences().server_address = ''")
    assert not Path(token_file).exists()


def test_an_installer_ends_when_its_blender_is_killed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        (tmp_path / "installer.py").write_text(
            f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        )
        parent = f"""
import sys; from pathlib import Path; from process import ChildProcess
arguments = ['watchdog.py', {str(tmp_path)!r}, 'installer']
child = ChildProcess(sys.executable, arguments, Path({str(tmp_path / "log")!r}), {{}})
input()"""
        with subprocess.Popen([sys.executable, "-c", parent], cwd=LOCAL_SERVER, stdin=subprocess.PIPE) as blender:
            installer, _ = listener.accept()
            blender.kill()
    with installer:
        installer.settimeout(60)
        with suppress(ConnectionResetError):  # which is how Windows tells that the other end has gone
            assert installer.recv(1) == b""
