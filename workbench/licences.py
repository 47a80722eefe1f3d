"""The licences of Python and of the libraries that Quadric runs on."""

from __future__ import annotations

import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from resources import FOLDER

GATHERED = FOLDER / "licences" / "gathered"  # only in the built app: a text file for each title
_LICENCE_FILE = re.compile(r"(?i)(^|/)(licen[cs]es?|copying|copyright|notice|authors)\b")
# Qt's wheels, among others, name a licence and hold no text. The first of these that they offer is taken.
_STANDARD = {"LGPL-3.0": ("LGPL-3.0", "GPL-3.0"), "Apache-2.0": ("Apache-2.0",)}
_REPLACEABLE = (
    "It is used unchanged, under the GNU LGPL, version 3, which builds on the GNU GPL. "
    "It lies in files of its own, which you may replace with another version."
)
_QT = (
    "This is Qt, © The Qt Company Ltd. and others, with its Python binding. "
    "Qt's source is at https://download.qt.io/official_releases/qt/, and the notices of the libraries within it are at "
    "https://doc.qt.io/qt-6/licenses-used-in-qt.html."
)


def licences() -> dict[str, str]:
    """The texts by title: those that came with the built app, or else those of what is installed."""
    texts = {file.stem: file.read_text(encoding="utf-8") for file in GATHERED.glob("*.txt")} or of_installed()
    return {title: texts[title] for title in sorted(texts, key=str.casefold)}


def of_installed(others: Iterable[str] = ()) -> dict[str, str]:
    """Of Python, of all that Quadric requires, and of `others`, which are named as pip does."""
    texts = {title_of(each): _text_of(each) for each in [*_required("quadric"), *map(metadata.distribution, others)]}
    return {f"Python {platform.python_version()}": _python_text(), **texts}


def title_of(library: metadata.Distribution) -> str:
    return f"{library.name} {library.version}"


def is_licence_file(path: str) -> bool:
    return bool(_LICENCE_FILE.search(path)) and not path.endswith((".py", ".pyc"))


def joined(files: dict[str, bytes]) -> str:
    """Each text under its file's name. Copies are left out."""
    names = {content: name for name, content in reversed(files.items())}
    texts = {name: content.decode(errors="replace") for name, content in files.items() if names[content] == name}
    return "".join(f"\n\n──── {name} ────\n\n{text.rstrip()}" for name, text in texts.items()).replace("\r\n", "\n")


def _required(name: str) -> list[metadata.Distribution]:
    found, waiting = dict[str, metadata.Distribution](), [name]
    while waiting:
        try:
            library = metadata.distribution(waiting.pop())
        except metadata.PackageNotFoundError:  # it is required on another system
            continue
        if found.setdefault(library.name, library) is library:
            waiting += [re.split(r"[^\w.-]", line)[0] for line in library.requires or () if "extra ==" not in line]
    return [library for own, library in found.items() if own != name]


def _text_of(library: metadata.Distribution) -> str:
    about = library.metadata
    declared = next(iter(about.get_all("License-Expression", [])), "")
    files = {
        "/".join(file.parts[1:]).removeprefix("licenses/"): file.read_binary()
        for file in library.files or ()
        if file.parts[0].endswith(".dist-info") and is_licence_file(file.as_posix())
    }
    standard = next((names for key, names in _STANDARD.items() if key in declared), ())
    is_lesser = "LGPL-3.0" in standard
    if is_lesser or not files:
        files |= {name: (FOLDER / "licences" / f"{name}.txt").read_bytes() for name in standard}
    lines = [
        declared and f"Licence: {declared}",
        f"Source: https://pypi.org/project/{library.name}/{library.version}/",
        *about.get_all("Project-URL", [])[:3],
        f"\n{_QT}" * library.name.startswith("PySide6"),
        f"\n{_REPLACEABLE}" * is_lesser,
    ]
    return "\n".join(filter(None, lines)) + joined(files)


def _python_text() -> str:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    files = {file.name: file.read_bytes() for folder in folders for file in sorted(folder.glob("LICENSE*.txt"))}
    return "Licence: PSF-2.0\nSource: https://www.python.org/downloads/source/" + joined(files)
