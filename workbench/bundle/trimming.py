"""Leaving out of the app what PyInstaller gathers and Quadric never loads."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

Item = tuple[str, str, str]  # PyInstaller's: the name in the app, the source file, its kind

UNUSED_MODULES = (
    "IPython", "PIL", "PySide6.QtNetwork", "PySide6.QtTest", "_pytest", "hypothesis", "matplotlib", "mypy", "pygments",
    "pytest", "readline", "rich", "setuptools", "sklearn", "tkinter", "pandas.plotting._matplotlib", "pandas.tests",
    "scipy.cluster", "scipy.datasets", "scipy.fftpack", "scipy.integrate", "scipy.interpolate",
    "scipy.ndimage", "scipy.odr", "scipy.optimize", "scipy.signal", "scipy.stats",
)  # fmt: skip
_USED_PLUGINS = re.compile(
    r"platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)\.|imageformats/(lib)?q(svg|ico|jpeg)\.|iconengines/|styles/"
    r"|platformthemes/libqxdgdesktopportal|platforminputcontexts/lib(compose|ibus)|wayland-(shell|decoration)"
)
_UNUSED_FILES = re.compile(r"PySide6/(Qt/)?translations/|opengl32sw\.dll|pyqtgraph/(examples|icons/peegee)/")


def is_used(name: str) -> bool:
    path = PurePath(name).as_posix()
    if path.startswith("PySide6/") and "/plugins/" in path:
        return bool(_USED_PLUGINS.search(path))
    return not _UNUSED_FILES.search(path)


def orphans(binaries: Iterable[Item], needs: Callable[[str], set[str]]) -> set[str]:
    """The names of libraries that only unused plug-ins load. `needs` gives all that a file loads, however deep."""
    sources = {name: source for name, source, _ in binaries}
    doubtful = {library for name, source in sources.items() if not is_used(name) for library in needs(source)}
    kept = [source for name, source in sources.items() if is_used(name) and PurePath(name).name not in doubtful]
    return doubtful.difference(*map(needs, kept))


def strip_symbols(app: Path) -> None:
    """Not of every library: `strip` breaks those that were patched to go into a wheel, such as OpenBLAS."""
    patterns = ("hdf5plugin/plugins/*.so", "libpython*.so*", "lib-dynload/*.so", "llvmlite/binding/*.so")
    files = [path for pattern in patterns for path in app.rglob(pattern) if not path.is_symlink()]
    if strip := shutil.which("strip"):
        subprocess.run([strip, "--strip-unneeded", *files], check=True)
