"""The About box, and the licences that it leads to."""

from __future__ import annotations

import platform

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QLabel, QListWidget, QPlainTextEdit, QWidget

from workbench.folders import user_folder
from workbench.ui.dialogs.base import code_font
from workbench.ui.widgets import MARGIN, Popup, column, explained, label, push_button, row
from workbench.version import version

WIDTH = 520


class About(Popup):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "About Quadric")
        self.text = label(
            f"Quadric {version()}\n\n"
            "It turns a lab data file into a decision rule that you can see, trust and ship.\n\n"
            f"Python {platform.python_version()} and Qt {qVersion()}, on {platform.system()} {platform.machine()}. "
            "Qt, PySide6 and npTDMS are used under the GNU LGPL, version 3.\n\n"
            f"Settings and logs are in {user_folder()}",
            wrap=True,
        )
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        icon = QLabel(pixmap=window.windowIcon().pixmap(64), alignment=Qt.AlignmentFlag.AlignTop)
        icon.setFixedWidth(64)
        self.licences = push_button("Licences…", "Read the licences of the libraries.", lambda: Licences(self).open())
        close = push_button("Close", "Go back to your work (Esc).", self.accept)
        parts = (row(icon, self.text, spacing=16), row(self.licences, None, close))
        self.setLayout(layout := column(*parts, margin=MARGIN + 4, spacing=16))
        self.setFixedSize(WIDTH, layout.totalHeightForWidth(WIDTH))
        close.setDefault(True)
        close.setFocus()


class Licences(Popup):
    def __init__(self, parent: QWidget) -> None:
        from workbench.licences import licences

        super().__init__(parent, "Licences")
        self._texts = licences()
        self.titles = explained(QListWidget(), "What Quadric is built on.")
        self.titles.setFixedWidth(220)
        self.titles.addItems(list(self._texts))
        self.text = explained(QPlainTextEdit(readOnly=True), "Its licence, and where its source is.")
        self.text.setFont(code_font())
        close = push_button("Close", "Go back (Esc).", self.accept)
        self.setLayout(column(row(self.titles, self.text, spacing=8), row(None, close), margin=MARGIN, spacing=10))
        screen = self.screen().availableGeometry()
        self.resize(min(980, screen.width() - 60), min(680, screen.height() - 120))
        self.titles.currentTextChanged.connect(self._show)
        self.titles.setCurrentRow(0)

    def _show(self, title: str) -> None:
        self.text.setPlainText(self._texts.get(title, ""))


def show_about(window: QWidget) -> None:
    About(window).open()
