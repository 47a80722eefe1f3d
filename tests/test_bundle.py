"""The parts of the app's recipe that can be tried without building it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest

from resources import FOLDER
from workbench.bundle import formats, icu, trimming
from workbench.data.readers import FORMATS, reader_of
from workbench.data.reading import read

linux = pytest.mark.skipif(sys.platform != "linux", reason="the install script is for Linux")


def test_a_library_goes_only_if_no_kept_file_needs_it():
    needs = {
        "PySide6/Qt/plugins/platformthemes/libqgtk3.so": {"libgtk.so", "libcairo.so", "libglib.so"},
        "PySide6/Qt/plugins/platforms/libqxcb.so": {"libglib.so"},
        "libgtk.so": {"libcairo.so", "libglib.so"},
        "libcairo.so": set(),
        "libglib.so": set(),
    }
    assert trimming.orphans([(name, name, "BINARY") for name in needs], needs.get) == {"libgtk.so", "libcairo.so"}


@pytest.mark.parametrize("name", ["libqxcb.so", "libqoffscreen.so", "qwindows.dll", "libqcocoa.dylib"])
def test_every_system_keeps_its_platform(name):
    assert trimming.is_used(f"PySide6/Qt/plugins/platforms/{name}")


def test_the_product_names_no_module_that_the_app_leaves_out():
    unused, highs = "|".join(map(re.escape, trimming.UNUSED_MODULES)), r"\b(?:linprog|milp)\("
    use = re.compile(rf"^\s*(?:import|from) (?:{unused})\b|\b(?=scipy\.)(?:{unused})\.\w+\(|{highs}", re.MULTILINE)
    assert use.search("x = scipy.cluster.vq(c)") and use.search("from PySide6.QtTest import QTest")
    sources = [path for package in ("algorithms", "workbench") for path in (FOLDER.parent / package).rglob("*.py")]
    assert [path for path in sources if use.search(path.read_text(encoding="utf-8"))] == []


def test_the_libraries_do_their_work_without_what_the_app_leaves_out():
    program = """if True:
        import sys
        from workbench.bundle import stand_ins, trimming
        stand_ins.install()
        sys.modules |= dict.fromkeys(set(trimming.UNUSED_MODULES) - set(stand_ins.REPLACED) - set(sys.modules))
        import numpy, pandas, pyqtgraph, scipy.io, scipy.optimize, scipy.stats, skrf.io.touchstone
        from workbench.data.steps.recordings import resampled
        found = scipy.optimize.minimize(lambda x: (x[0] - 3) ** 2, [0], method="L-BFGS-B")
        print(round(found.x[0], 3), resampled(numpy.ones(6), 2).round(3))
        scipy.stats.kstest()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=FOLDER.parent)
    assert done.stdout == "3.0 [1. 1. 1.]\n", done.stderr
    assert done.stderr.endswith("scipy.stats.kstest was left out of the app\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Qt's Linux wheel brings ICU")
def test_qt_sorts_and_decodes_as_before_with_the_smaller_unicode_data(tmp_path):
    (whole,) = Path(PySide6.__file__).parent.glob("Qt/lib/libicudata.so.*")
    icu.trim(smaller := Path(shutil.copy(whole, tmp_path)))
    program = f"""if True:
        import ctypes
        ctypes.CDLL({str(smaller)!r})
        from PySide6.QtCore import QCollator, QLocale, QStringDecoder
        (swedish := QCollator(QLocale("sv_SE"))).setNumericMode(True)
        assert swedish.compare("z", "ä") < 0 and swedish.compare("lot2", "lot10") < 0
        assert QStringDecoder("Shift_JIS").isValid()
        assert {str(whole)!r} not in open("/proc/self/maps").read()
    """
    subprocess.run([sys.executable, "-c", program], check=True)
    assert smaller.stat().st_size < 0.6 * whole.stat().st_size


def test_the_check_has_a_file_for_every_reader(tmp_path):
    paths = formats.write_formats(tmp_path)
    assert {reader_of(path) for path in paths} == {kind.reader for kind in FORMATS}
    assert {read(path).rows for path in paths} == {formats.ROWS}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home $x"


@pytest.fixture
def install(tmp_path, home):
    built = Path(shutil.copytree(Path(trimming.__file__).parent / "linux", tmp_path / "Quadric"))
    shutil.copy(FOLDER / "icons" / "quadric.svg", built)
    (built / "quadric").write_text("#!/bin/sh\necho started")
    (built / "quadric").chmod(0o755)
    plain = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return lambda *words, folder=built: subprocess.run([folder / "install.sh", *words], env=plain, check=True)


@linux
def test_the_script_installs_twice_and_removes(install, home):
    app, command = home / ".local/lib/quadric", home / ".local/bin/quadric"
    install()
    install(folder=app)
    assert subprocess.check_output([command], text=True) == "started\n"
    entry = (home / ".local/share/applications/quadric.desktop").read_text()
    assert f'Exec="{app}/quadric" %F\n'.replace("$", r"\\$") in entry
    install("--remove", folder=app)
    assert not [path for path in home.rglob("*quadric*") if "/mime/application/" not in str(path)]


@linux
def test_the_script_leaves_another_quadric_command_alone(install, home):
    command = home / ".local/bin/quadric"
    command.parent.mkdir(parents=True)
    command.write_text("pip's")
    install()
    install("--remove")
    assert command.read_text() == "pip's"
