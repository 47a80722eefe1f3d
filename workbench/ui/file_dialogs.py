"""Asking for files. The dialogs do not block, and start in the folder that was used last."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

KINDS = {
    ".csv": "CSV table",
    ".h5": "HDF5 file",
    ".json": "Rule file",
    ".quadric": "Quadric project",
    ".html": "HTML report",
    ".pdf": "PDF report",
    ".png": "PNG picture",
    ".svg": "SVG drawing",
}


def remember_folder(folder: Path) -> None:
    QSettings().setValue("folder", str(folder))


def ask_open_paths(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    # Instruments use any ending, so no filter hides a file.
    dialog = _dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.open()


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _dialog(parent, title, lambda paths: then(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def ask_save_path(parent: QWidget, name: str, then: Callable[[Path], object], others: Sequence[str] = ()) -> None:
    """`name` is the proposal. Its ending, and the `others`, are the kinds on offer."""
    suffixes = {f"{KINDS[suffix]} (*{suffix})": suffix for suffix in (Path(name).suffix, *others)}
    dialog = _dialog(parent, "Save as", lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(name)
    dialog.open()


def _dialog(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(QSettings().value("folder", "")))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def accept() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        remember_folder(paths[0].parent)
        then(paths)

    dialog.accepted.connect(accept)
    return dialog


def file_stem(name: str) -> str:
    """A data set's name as the start of a file's."""
    return re.sub(r"[^\w-]+", "-", re.sub(r"\.\w{1,5}$", "", name)).strip("-")[:60] or "data"
