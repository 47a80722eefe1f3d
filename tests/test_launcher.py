"""The launcher runs for real in a scratch checkout. Pip, apt-get and what it starts are stand-ins."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

LAUNCHER = Path(__file__).parents[1] / "main.py"
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and shell scripts")

PIP = """
import os, sys, time
if __name__ == "__main__":
    print("pip's chatter", sys.stdin.read())
    with open(os.environ["PIP_CALLS"], "a") as calls:
        print(*sys.argv[1:], file=calls)
    time.sleep(float(os.environ.get("PIP_TAKES", 0)))
    if os.environ.get("PIP_ENDS") == "killed":
        os.kill(os.getpid(), 9)
    sys.exit(os.environ.get("PIP_ENDS") == "offline")
"""
ECHO = """
import json, os, sys
print(json.dumps([__package__, sys.argv[1:], os.getcwd(), sys.stdin.read()]))
sys.exit(2 if "bad" in sys.argv else 0)
"""


def load(path):
    spec = importlib.util.spec_from_file_location("launcher", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Checkout:
    def __init__(self, folder):
        self.root, self.elsewhere, self.log = folder / "the checkout é", folder / "lab", folder / "pip.log"
        self.root.mkdir()
        self.elsewhere.mkdir()
        self.log.touch()
        shutil.copy(LAUNCHER, self.root)
        (self.root / "pyproject.toml").write_text("first")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.root / ".venv"], check=True)
        packages = next((self.root / ".venv").rglob("site-packages"))
        for name, source in {"pip": PIP, "workbench": ECHO, "pytest": ECHO, "PyInstaller": ECHO}.items():
            (packages / name).mkdir()
            (packages / name / "__init__.py").touch()
            (packages / name / "__main__.py").write_text(source)

    def start(self, *arguments, **settings):
        # With nothing on the path, no test can reach the machine's real package manager.
        environment = os.environ | {"PIP_CALLS": str(self.log), "PATH": ""} | settings
        command = [sys.executable, self.root / "main.py", *arguments]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.elsewhere, env=environment, text=True, **pipes)

    def run(self, *arguments, **settings):
        process = self.start(*arguments, **settings)
        out, err = process.communicate("piped")
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    @property
    def installs(self):
        return self.log.read_text().splitlines()


@pytest.fixture(autouse=True)
def no_python_path(monkeypatch):
    """With one, the real product could stand in for the checkout's stub."""
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path.resolve())


def test_first_start_installs_and_leaves_the_streams_to_quadric(checkout):
    (checkout.elsewhere / "json.py").write_text("raise SystemExit('a stray file was imported')")
    done = checkout.run("inspect", "a b.csv")
    assert json.loads(done.stdout) == ["workbench", ["inspect", "a b.csv"], str(checkout.elsewhere), "piped"]
    assert "Installing" in done.stderr
    assert checkout.installs[0].endswith(f"-e {checkout.root}")


def test_later_starts_are_silent_and_keep_the_exit_status(checkout):
    checkout.run("fit")
    done = checkout.run("fit", "bad")
    assert (done.returncode, done.stderr, len(checkout.installs)) == (2, "", 1)


def test_a_changed_project_or_a_moved_checkout_is_installed_again(checkout):
    checkout.run("fit")
    (checkout.root / "pyproject.toml").write_text("second")
    checkout.run("fit")
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    checkout.run("fit")
    assert len(checkout.installs) == 3


@posix
def test_an_interrupted_set_up_is_redone_in_full(checkout):
    checkout.run("fit")
    assert checkout.run("test", PIP_ENDS="killed").returncode == 1
    assert checkout.run("fit", PIP_ENDS="offline").returncode == 1
    assert checkout.run("fit").returncode == 0
    assert checkout.installs[-1].endswith(f"--force-reinstall -e {checkout.root}[test]")


def test_failing_to_get_the_test_tools_leaves_the_product_usable(checkout):
    checkout.run("fit")
    failed = checkout.run("test", PIP_ENDS="offline")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "could not be installed" in failed.stderr
    assert checkout.run("fit", PIP_ENDS="offline").returncode == 0


def test_two_first_starts_install_once(checkout):
    both = [checkout.start("fit", PIP_TAKES="0.4") for _ in range(2)]
    assert [json.loads(process.communicate()[0])[0] for process in both] == ["workbench"] * 2
    assert len(checkout.installs) == 1


def test_tests_run_on_all_cores_unless_told_otherwise(checkout):
    (checkout.elsewhere / "mine.py").touch()
    for arguments, given, folder in [
        ([], ["-n", "logical"], checkout.root),
        (["-k", "hdf5"], ["-k", "hdf5"], checkout.root),
        (["mine.py::test"], ["mine.py::test"], checkout.elsewhere),
    ]:
        assert json.loads(checkout.run("test", *arguments).stdout)[:3] == ["pytest", given, str(folder)]
    checkout.run("fit")
    assert [call.endswith("[test]") for call in checkout.installs] == [True]


def test_building_gets_its_own_tools_once(checkout):
    for _ in range(2):
        module, arguments, folder, _ = json.loads(checkout.run("build").stdout)
    assert (module, folder) == ("PyInstaller", str(checkout.root))
    assert (Path(__file__).parents[1] / arguments[-1]).is_file()
    assert [call.endswith("[build]") for call in checkout.installs] == [True]


def test_an_old_python_is_told_so():
    pretend = f"import runpy, sys; sys.version_info = (3, 10, 4); runpy.run_path({str(LAUNCHER)!r})"
    done = subprocess.run([sys.executable, "-c", pretend], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Quadric needs Python 3.11 or later")


@pytest.mark.parametrize(
    ("system", "advice"),
    [
        ({"version_info": (3, 15, 0)}, "python3.14 main.py"),
        ({"version_info": (3, 15, 0), "platform": "win32"}, "py -3.14 main.py"),
        ({"maxsize": 2**31 - 1}, "This is 3.14, with 32 bits"),
        ({"platform": "darwin", "mac": ("13.6", (), "arm64")}, "need macOS 14"),
        ({"platform": "darwin", "mac": ("15.1", (), "x86_64")}, "Apple silicon"),
        ({"platform": "darwin", "mac": ("14.0", (), "arm64")}, None),
        ({}, None),
    ],
)
def test_a_python_that_the_libraries_have_no_wheels_for_is_told_so(tmp_path, system, advice):
    launcher = load(shutil.copy(LAUNCHER, tmp_path))
    launcher.sys = SimpleNamespace(**{"version_info": (3, 14, 2), "maxsize": 2**63 - 1, "platform": "linux"} | system)
    launcher.platform = SimpleNamespace(mac_ver=lambda: system["mac"])
    if advice:
        with pytest.raises(launcher.SetupError, match=advice):
            launcher.create_environment()
    else:
        launcher.check_python()


def test_a_python_without_venv_is_told_what_to_install(tmp_path, monkeypatch, capsys):
    (tmp_path / "pyproject.toml").touch()
    launcher = load(shutil.copy(LAUNCHER, tmp_path))
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    assert launcher.main(["fit"]) == 1
    assert f"apt-get install python3.{sys.version_info.minor}-venv" in capsys.readouterr().err


@posix
@pytest.mark.parametrize(
    ("as_root", "answer", "installs"),
    [(True, None, True), (False, None, False), (False, "\n", True), (True, "n\n", False), (False, "", False)],
)
def test_system_packages_need_consent_or_an_unattended_root(tmp_path, monkeypatch, capfd, as_root, answer, installs):
    for name, script in {"apt-get": 'echo "apt-get was told $*"', "sudo": '"$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "env").symlink_to(shutil.which("env"))
    (tmp_path / "typed").write_text(answer or "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "isatty", lambda _: answer is not None)
    with (tmp_path / "typed").open() as typed:
        monkeypatch.setattr(sys, "stdin", typed)
        load(LAUNCHER).install_packages(["libegl1", "gcc"], as_root)
    out, err = capfd.readouterr()
    assert out == ""
    assert ("was told -q install -y --no-install-recommends libegl1 gcc" in err) == installs
    assert ("apt-get install libegl1 gcc" in err) != installs


def test_a_library_that_does_not_load_names_its_package(monkeypatch):
    launcher = load(LAUNCHER)
    monkeypatch.setattr(launcher, "QT_LIBRARIES", {"libabsent.so.0": "libabsent0"})
    monkeypatch.setenv("PATH", "")
    assert {"libabsent0", "gcc"} & set(launcher.missing_packages(testing=False)) == {"libabsent0"}
    assert "gcc" in launcher.missing_packages(testing=True)
