"""Asking for files. The dialogs do not block, and start in the folder that was used last."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.data.readers import FORMATS
from workbench.ui.question import Answer, Question, Role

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
    dialog = _dialog(parent, title, then)
    # Instruments use any ending, so the first filter hides no file.
    kinds = [f"{kind.title} (*.{kind.suffixes.replace(' ', ' *.')})" for kind in reversed(FORMATS)]
    dialog.setNameFilters(["All files (*)", *kinds])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.open()


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _dialog(parent, title, lambda paths: then(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def ask_save_path(
    parent: QWidget, name: str, then: Callable[[Path], object], others: Sequence[str] = (), *, only_ending: bool = False
) -> None:
    """Ask where to save. `name` is the proposal; its ending, and the `others`, are the kinds on offer.

    A name with no ending gets the chosen kind's. With `only_ending`, so does a name with any other ending.
    """
    suffixes = {f"{KINDS[suffix]} (*{suffix})": suffix for suffix in (Path(name).suffix, *others)}

    # Not Qt's default suffix: it is added after some systems' dialogs have looked for a file in the way.
    def complete(paths: list[Path]) -> None:
        path, suffix = paths[0], suffixes.get(dialog.selectedNameFilter(), Path(name).suffix)
        if path.suffix.lower() == suffix or (path.suffix and not only_ending):
            then(path)
        elif os.path.lexists(path := path.with_name(path.name + suffix)):
            _ask_to_replace(parent, path, then)
        else:
            then(path)

    dialog = _dialog(parent, "Save as", complete)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.selectFile(name)
    dialog.open()


def _ask_to_replace(parent: QWidget, path: Path, then: Callable[[Path], object]) -> None:
    answers = (
        Answer("Cancel", "Save nothing (Esc).", Role.RejectRole),
        Answer("Replace", "Lose the file that is there.", Role.DestructiveRole, lambda: then(path)),
    )
    question = Question(
        parent.window(), f"Replace {path.name}?", "That folder already has a file of this name.", answers
    )
    question.buttons["Cancel"].setFocus()
    question.open()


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
