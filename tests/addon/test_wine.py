"""Set Up, its server and a generation with Windows' Python and wheels, under Wine. See docs/development.md."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from rigmate.formats import read_rig
from rigmate.formats.gltf.write import GlbBuilder, bare_document
from rigmate_server.setup_check import build_skeleton

IN_WINE = Path(__file__).with_name("in_wine")
COMPILER = "x86_64-w64-mingw32-gcc"
MISSING = [program for program in ("wine", "micromamba") if not shutil.which(program)]
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PATIENCE_SECONDS = 1800

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"),
    pytest.mark.skipif(bool(MISSING), reason=f"needs {' and '.join(MISSING)}"),
]


def on_drive_z(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def wine(tmp_path):
    """Runs a program in a new Windows."""
    prefix = tmp_path / "windows"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("RIGMATE_", "HF_HOME"))}
    variables = inherited | {name: on_drive_z(os.environ[name]) for name in CERTIFICATE_VARIABLES if name in os.environ}
    variables |= {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # No offers to install Mono, no WMI, which crashes Python 3.13 in Wine 8, and Python's own C library.
        "WINEDLLOVERRIDES": "mscoree,mshtml,wbemprox,winedbg.exe=;ucrtbase=n,b",
        "KMP_AFFINITY": "disabled",
        "LC_ALL": "C.UTF-8",
    }

    def run(*command, **more):
        # Pipes, since Python cannot start under Wine with a file as its standard input or output.
        result = subprocess.run(
            ["wine", *command], input=b"", capture_output=True, env=variables | more, timeout=PATIENCE_SECONDS
        )
        logs = [log.read_bytes()[-3000:] for log in prefix.glob("drive_c/*/py3.*/logs/*.log")]
        assert result.returncode == 0, b"\n".join([*logs, result.stdout, result.stderr]).decode(errors="replace")

    try:
        run("winecfg", "-v", "win10")
        if not (library := prefix / "drive_c/windows/system32/bcryptprimitives.dll").exists():
            if not shutil.which(COMPILER):
                pytest.skip(f"this Wine lacks {library.name}, and building one needs {COMPILER}")
            subprocess.run([COMPILER, "-shared", "-o", library, IN_WINE / "bcryptprimitives.c"], check=True)
        yield run
    finally:
        subprocess.run(["wineserver", "--kill"], env=variables)  # only this prefix's
        shutil.rmtree(prefix, ignore_errors=True)


def install_blender_stand_in(folder, python_version, extension_zip):
    """What Blender gives an add-on: a Python, NumPy and the add-on's own wheels."""
    python = folder / "python"
    create = ["micromamba", "create", "--yes", "--quiet", "--platform=win-64", "--channel=conda-forge"]
    subprocess.run([*create, "--prefix", python, f"python={python_version}"], check=True)
    # Wine 8 lacks CopyFile2. Without it, Python 3.13 copies files as 3.11 does.
    (python / "Lib" / "sitecustomize.py").write_text("import _winapi\nvars(_winapi).pop('CopyFile2', None)\n")
    with zipfile.ZipFile(extension_zip) as archive:
        archive.extractall(folder / "addon")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"]
    install += ["--platform=win_amd64", f"--python-version={python_version}", "--target", folder / "packages"]
    subprocess.run([*install, "numpy", *(folder / "addon" / "wheels").iterdir()], check=True)
    return python / "python.exe"


# NumPy 1, whose default integer has 32 bits on Windows, is what bpy needs and what an update leaves in place.
@pytest.mark.parametrize(("python_version", "numpy_major"), [("3.13", 2), ("3.11", 2), ("3.11", 1)])
def test_set_up_passes_and_its_server_animates_a_glb(
    wine, python_version, numpy_major, extension_zip, server_url, dead_address, tmp_path
):
    (folder := tmp_path / "Zoë's 動画").mkdir()
    python, payload = install_blender_stand_in(folder, python_version, extension_zip), folder / "addon" / "payload"
    if numpy_major == 1:
        with (payload / "constraints.txt").open("a", encoding="utf-8") as constraints:
            constraints.write("\nnumpy<2\n")
    (folder / "rig.glb").write_bytes(GlbBuilder(bare_document(build_skeleton())).to_bytes())
    subprocess.run([sys.executable, IN_WINE / "animate_glb.py", server_url, folder], check=True)
    expected = read_rig((folder / "walk.glb").rename(folder / "walk on Linux.glb")).clip("walk", 30)

    wine(
        *(python, "-I", on_drive_z(IN_WINE / "use_addon.py"), on_drive_z(folder), dead_address),
        RIGMATE_ENVIRONMENTS="C:\\Zoë's 動画",
        RIGMATE_TORCH=(payload / "torch.txt").read_text(encoding="utf-8"),  # PyPI's is the CPU build on Windows
        HF_HUB_CACHE="C:\\Zoë's 動画\\hub",
    )

    print(seen := json.loads((folder / "seen.json").read_text(encoding="utf-8")))
    assert (seen["platform"], seen["python"][:4], seen["numpy"][0]) == ("win32", python_version, str(numpy_major))
    assert (seen["message"], seen["device"]) == ("Rigmate is set up, and made a test clip on the processor.", "cpu")
    assert "Another Blender is running" in seen["refusal"]
    assert seen["left"] == ["setup.lock"]
    walk = read_rig(folder / "walk.glb").clip("walk", 30)
    assert len(walk) == 61 and walk.positions[-1, 0, 2] - walk.positions[0, 0, 2] > 1
    np.testing.assert_allclose(walk.positions, expected.positions, atol=0.01)
