"""A question with a few answers, one of which leaves all as it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QWidget

from workbench.ui.widgets import MARGIN, Popup, column, label, push_button

Role = QDialogButtonBox.ButtonRole
WIDTH = 460


@dataclass(frozen=True)
class Answer:
    text: str
    help: str
    role: Role  # Enter gives the one that accepts; Esc, or closing the dialog, the one that rejects
    run: Callable[[], object] = lambda: None


class Question(Popup):
    def __init__(self, parent: QWidget, question: str, detail: str, answers: Sequence[Answer]) -> None:
        super().__init__(parent, "Quadric")
        self.question, self.detail = label(question, wrap=True), label(detail, "muted", wrap=True)
        self.question.setStyleSheet("font-weight: 600")
        self._answers, self.buttons, box = answers, dict[str, QPushButton](), QDialogButtonBox()
        for answer in answers:
            self.buttons[answer.text] = push_button(answer.text, answer.help, partial(self._give, answer))
            box.addButton(self.buttons[answer.text], answer.role)
        layout = column(self.question, self.detail, None, box, margin=MARGIN + 4, spacing=10)
        self.setLayout(layout)
        self.setFixedSize(WIDTH, layout.totalHeightForWidth(WIDTH))
        for answer in answers:
            button = self.buttons[answer.text]
            button.setAutoDefault(True)  # Enter gives the answer that has the focus
            if answer.role == Role.AcceptRole:
                button.setDefault(True)
                button.setFocus()

    def reject(self) -> None:
        self._give(next(answer for answer in self._answers if answer.role == Role.RejectRole))

    def _give(self, answer: Answer) -> None:
        self.done(QDialog.DialogCode.Accepted)
        answer.run()
