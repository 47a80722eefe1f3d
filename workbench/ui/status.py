"""The banner, which shows what went wrong, and the status bar, which shows what is going on."""

from __future__ import annotations

import weakref
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from algorithms.base.phrases import counted
from workbench.state.document import Document
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.widgets import ElidedLabel, boxed, button, label, row

POLL = 80  # ms
NOTICE = 8000  # ms


class Banner(QFrame):
    """A message above the docks. It never blocks, and stays until it is dismissed or the next command succeeds."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._about: weakref.ref[Document] | None = None
        self._is_about_write = False
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._remedy: Callable[[], None] | None = None
        self.remedy = button("", "Try this instead.", self._take_remedy, "quiet")
        dismiss = button("Dismiss", "Hide this message.", self.hide, "quiet")
        layout = row(self.message, self.remedy, dismiss, margin=(16, 5, 12, 11))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def expire(self, document: Document) -> None:
        if self._about is not None and self._about() is not document:
            self.hide()

    def follow_write(self, written: bool) -> None:
        """A write that fails has just said why. That holds until one succeeds."""
        if written and self._is_about_write:
            self.hide()
        self._is_about_write = not written

    def say(self, text: str, document: Document) -> None:
        self._about, self._is_about_write = weakref.ref(document), False
        self.message.setText(one_line(text, 900))
        self.remedy.hide()
        self.show()

    def offer(self, text: str, remedy: Callable[[], None]) -> None:
        self._remedy = remedy
        self.remedy.setText(text)
        self.remedy.show()

    def _take_remedy(self) -> None:
        self.hide()
        if self._remedy:
            self._remedy()


class StatusBar(QStatusBar):
    def __init__(self, hub: Hub) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = hub.session
        self._notice = ""
        self.text = ElidedLabel(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(160)
        self.cancel = button("Cancel", "Stop what is running (Esc).", hub.session.jobs.cancel, "quiet")
        for widget in (self.bar, self.cancel):
            policy = widget.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            widget.setSizePolicy(policy)
        self.addWidget(boxed(row(self.text, self.bar, self.cancel, margin=(6, 0, 4, 0), spacing=10)), 1)
        self._expiry = QTimer(self, singleShot=True, interval=NOTICE)
        self._poll = QTimer(self, interval=POLL)
        self._poll.timeout.connect(self._show)
        self._poll.start()
        self._show()

    def tell(self, notice: str) -> None:
        """Good news, such as a file saved."""
        self._notice = notice
        self._expiry.start()
        self._show()

    def _show(self) -> None:
        progress = self._session.jobs.progress
        self.bar.setVisible(progress is not None)
        self.cancel.setVisible(progress is not None)
        if progress:
            stage, fraction = progress
            self.bar.setMaximum(100 if fraction else 0)
            self.bar.setValue(int(100 * (fraction or 0)))
        text = f"{stage}…" if progress else self._notice if self._expiry.isActive() else self._summary()
        if text != self.text.text():
            self.text.setText(text)

    def _summary(self) -> str:
        snapshot = self._session.snapshot
        if not (problem := snapshot.problem):
            return ""
        curves = problem.mapping.curves
        others = len(problem.features) - sum(len(curve.samples) for curve in curves)
        parts = [counted(problem.dataset.rows, "row")] + [counted(len(curves), "curve")] * bool(curves)
        parts += [counted(others, "feature")] * (others > 0 or not curves)
        if left_out := problem.dataset.rows - len(problem.sample):
            parts.append(f"{left_out:,} left out")
        if len(snapshot.selection):
            parts.append(f"{len(snapshot.selection):,} selected")
        return " · ".join(parts + ([snapshot.following.text] if snapshot.following else []))
