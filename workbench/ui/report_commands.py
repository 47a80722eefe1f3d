"""The command that makes a report. What does the work is loaded on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.ui.actions import Command, needs_rule
from workbench.ui.file_dialogs import ask_save_path, file_stem
from workbench.ui.hub import Hub

if TYPE_CHECKING:
    from workbench.ui.panel import Panel


class ReportCommands:
    def __init__(self, hub: Hub, window: QWidget, panels: Callable[[], Sequence[Panel]]) -> None:
        self._hub, self._window, self._panels = hub, window, panels

    def commands(self) -> list[Command]:
        help = "Save the rule, its figures, its data and these plots as one HTML or PDF file."
        return [Command("report", "Repor&t…", help, self._ask_path, "Ctrl+R", needs_rule)]

    def save(self, path: Path) -> None:
        from workbench.ui.reporting import Reporter

        if path.suffix.lower() in (".html", ".htm", ".pdf"):
            Reporter(self._hub, path, self._panels)
        else:
            self._hub.session.refuse(f"{path.name} was not written: end a report's name in .html or .pdf.")

    def _ask_path(self) -> None:
        if entry := self._hub.session.snapshot.entry:
            ask_save_path(self._window, f"{file_stem(entry.name)}-report.html", self.save, (".pdf",))
