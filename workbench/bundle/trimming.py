"""Leaving out of the app what PyInstaller gathers and Quadric never loads."""

from __future__ import annotations

import filecmp
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

from workbench.bundle import icu, stand_ins

Item = tuple[str, str, str]  # PyInstaller's: the name in the app, the source file, its kind

UNUSED_MODULES = (
    "IPython", "PIL", "PySide6.QtNetwork", "PySide6.QtTest", "_pytest", "_ssl", "hypothesis", "matplotlib", "mypy",
    "numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool", "pandas.plotting._matplotlib", "pandas.tests", "pydoc_data",
    "pygments", "pytest", "readline", "rich", "scipy.cluster", "scipy.datasets", "scipy.fftpack",
    "scipy.io._fast_matrix_market._fmm_core", "scipy.odr", "setuptools", "sklearn", "sqlite3", "ssl", "tkinter",
    *stand_ins.REPLACED,
)  # fmt: skip
_USED_PLUGINS = re.compile(
    r"platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)\.|imageformats/(lib)?q(svg|ico|jpeg)\.|iconengines/|styles/"
    r"|platformthemes/libqxdgdesktopportal|platforminputcontexts/lib(compose|ibus)|wayland-(shell|decoration)"
)
_UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?translations/|opengl32sw\.dll|pyqtgraph/(examples|icons/peegee)/"
    r"|\.dist-info/(?!METADATA$)"  # the licences are gathered elsewhere
    # Every Linux has these, and its graphics drivers need its own.
    r"|^lib(stdc\+\+|gcc_s|z|X11|X11-xcb)\.so"
)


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


def shrink(app: Path) -> None:
    """Make the libraries of the built Linux app smaller, with the binutils that PyInstaller needs too."""
    libraries = [path for path in sorted(app.rglob("*.so*")) if not path.is_symlink() and path.is_file()]
    for library in libraries:
        if library.name.startswith("libicudata."):
            icu.trim(library)
        elif not _is_patched(library):
            subprocess.run(["strip", "--strip-unneeded", library], check=True)
    _link_copies(libraries)


def _is_patched(library: Path) -> bool:
    """Whether it was changed to go into a wheel, as OpenBLAS is. `strip` breaks those."""
    headers = subprocess.run(["objdump", "--private-headers", library], capture_output=True, check=True).stdout
    return library.parent.suffix == ".libs" or b"$ORIGIN" in headers


def _link_copies(libraries: Iterable[Path]) -> None:
    """NumPy and SciPy bring the same Fortran runtime."""
    firsts: dict[str, Path] = {}
    for library in libraries:
        first = firsts.setdefault(library.name, library)
        if first != library and filecmp.cmp(first, library, shallow=False):
            library.unlink()
            library.symlink_to(os.path.relpath(first, library.parent))
