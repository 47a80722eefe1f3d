# PyInstaller's recipe for the app, on Linux, Windows and macOS. `python main.py build` runs it.

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from workbench.bundle import notices, trimming
from workbench.data.readers import FORMATS

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
RESOURCES = ROOT / "resources"
SUFFIXES = " ".join(kind.suffixes for kind in FORMATS).split()
LINUX, WINDOWS, MACOS = (sys.platform == name for name in ("linux", "win32", "darwin"))


def icon():
    """PyInstaller turns a PNG into the system's own kind of icon."""
    reader, path = QImageReader(str(RESOURCES / "icons" / "quadric.svg")), str(Path(workpath) / "quadric.png")
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(path):
        sys.exit(f"Cannot draw the icon: {reader.errorString()}")
    return path


def libraries_of(source):
    return {Path(name).name for name, _ in get_imports(source)}


analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    datas=[
        *collect_data_files("resources"),
        (str(ROOT / "docs"), "resources/manual"),
        *collect_data_files("chardet"),
        *collect_data_files("skrf", includes=["data/*.s?p"]),
        *collect_data_files("pint", includes=["*.txt"]),
        *copy_metadata("quadric", recursive=True),  # libraries look up their own versions
    ],
    binaries=collect_dynamic_libs("hdf5plugin"),
    # Much is imported by name, or on first use.
    hiddenimports=[
        *(name for package in ("algorithms", "workbench", "chardet") for name in collect_submodules(package)),
        *("arro3.core", "arro3.io", "scipy.io", "scipy.linalg", "scipy.optimize", "scipy.signal"),
        *("scipy.sparse", "scipy.spatial", "scipy.special"),
    ],
    excludes=list(trimming.UNUSED_MODULES),
    # Numba caches a function only if its source file is there, and the LGPL lets users replace npTDMS.
    module_collection_mode={"algorithms": "py", "nptdms": "py"},
)
orphans = trimming.orphans(analysis.binaries, libraries_of) if LINUX else set()
files = [
    item
    for item in (*analysis.binaries, *analysis.datas)
    if trimming.is_used(item[0]) and Path(item[0]).name not in orphans
]
binaries = [source for _, source, kind in files if kind in ("BINARY", "EXTENSION")]
texts = notices.gathered([name for name, _, _ in analysis.pure], binaries, Path(workpath) / "sources")
(gathered := Path(workpath) / "licences").mkdir(exist_ok=True)
for title, text in texts.items():
    (file := gathered / f"{title}.txt").write_text(text, encoding="utf-8")
    files.append((f"resources/licences/gathered/{file.name}", str(file), "DATA"))

# A Windows program has a console or has none, so there are two. Its names ignore case, and `quadric` must print.
consoles = {"quadric": True, "Quadric Workbench": False} if WINDOWS else {"quadric": LINUX}
modules, picture = PYZ(analysis.pure), icon()
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=None if LINUX else picture)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, files, name="Quadric")

if LINUX:
    trimming.shrink(Path(folder.name))
    shutil.copytree(HERE / "linux", folder.name, dirs_exist_ok=True)
    shutil.copy(RESOURCES / "icons" / "quadric.svg", folder.name)
if MACOS:
    BUNDLE(
        folder,
        name="Quadric.app",
        icon=picture,
        bundle_identifier="app.quadric.workbench",
        version=version("quadric"),
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {"CFBundleTypeName": name, "CFBundleTypeRole": role, "LSHandlerRank": rank, "CFBundleTypeExtensions": ends}
                for name, role, rank, ends in (
                    ("Quadric project", "Editor", "Owner", ["quadric"]),
                    ("Data or rule", "Viewer", "Alternate", sorted({"json", *SUFFIXES})),
                )
            ],
        },
    )
