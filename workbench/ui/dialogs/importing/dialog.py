"""The import preview's frame, and what a correction sets going."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import msgspec
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QProgressBar, QSplitter, QWidget

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.analysis.command_line import read_arguments
from workbench.analysis.origin import Origin
from workbench.analysis.spelling import shell_line
from workbench.data.dataset import Dataset
from workbench.data.options import GUESS
from workbench.state.views.importing import TrialRead, corrected, entered, reading_of
from workbench.ui.dialogs.base import Dialog, Words, card, code_font
from workbench.ui.dialogs.importing.guesses import Guesses
from workbench.ui.dialogs.importing.lines import LinesView
from workbench.ui.dialogs.importing.table import CornerView
from workbench.ui.dialogs.importing.tree import Tree
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.rich_text import note, paragraph
from workbench.ui.widgets import MARGIN, Choice, ElidedLabel, boxed, button, column, enable, explained, label, row

COMBINATIONS = (
    ("auto", "as their names and labels suggest"),
    ("stack", "one under the other"),
    ("classes", "one class to each file"),
)
LISTED_TABLES = 4
MOST_NOTES = 40
POLLING_TIME = 80  # ms
SETTLING_TIME = 0.05  # s; stepping through tables should not read each one


class ImportDialog(Dialog):
    """The import preview. `accepted` gets the corrected origin and its data set; `reason` says why it opened."""

    def __init__(
        self,
        hub: Hub,
        parent: QWidget | None,
        origin: Origin,
        accepted: Callable[[Origin, Dataset], None],
        reason: str = "",
    ) -> None:
        super().__init__(hub, parent, f"Import {one_line(origin.title)}", "Open", "Read it all as shown (Enter).")
        self.origin, self.reading = origin, TrialRead(origin)
        self._accepted, self._reason = accepted, reason
        self._tables: tuple[str, ...] = ()
        self._monitor = Monitor()
        self._make_views()
        self._make_controls()
        self._lay_out()
        self._change(origin)

    def confirm(self) -> None:
        origin, reading = self.origin, self.reading
        if reading.origin == origin and reading.whole and reading.dataset:
            self._finish(reading.dataset)
        elif not self.running("read"):
            self._monitor = self.start(
                "read",
                origin.load,
                self._finish,
                failed=self._show_failure,
                stopped=self._show_progress,
                stage=f"Reading {origin.title}",
            )
            self._show_progress()

    def dismiss(self) -> None:
        """While the whole file is being read, Cancel only stops that."""
        if self.running("read"):
            self.drop("read")
            self._show_progress()
        else:
            self.reject()

    def _make_views(self) -> None:
        self.tables = explained(QListWidget(), "The tables that the file offers. Choose one and press Enter.")
        self.tables.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tables.itemSelectionChanged.connect(self._choose_table)
        self.lines, self.tree, self.table = LinesView(), Tree(self), CornerView()
        self.lines.chosen.connect(lambda name, line: self._correct(**{name: line}))
        self.tree.chosen.connect(lambda table: self._correct(table=table))
        self.notes = Words("Doubts and notes", 130)
        self._source_hint, self.extent = ElidedLabel(role="muted"), ElidedLabel(role="muted")

    def _make_controls(self) -> None:
        self.guesses = Guesses()
        self.guesses.edited.connect(self._enter)
        self.combine = Choice("How several files become one data set.", COMBINATIONS)
        self.combine.chosen.connect(lambda way: self._change(msgspec.structs.replace(self.origin, combine=way)))
        self.command = ElidedLabel()
        self.command.setFont(code_font())
        self.copy = button("Copy", "Copy these options, for quadric fit, apply or inspect.", self._copy, "quiet")
        self.reset = button("Guess again", "Forget your corrections.", self._reset, "quiet")
        self._stage, self._progress = label(role="muted"), QProgressBar(textVisible=False)
        self._progress.setFixedWidth(140)
        self._poll = QTimer(self, interval=POLLING_TIME)
        self._poll.timeout.connect(self._show_progress)

    def _lay_out(self) -> None:
        several = len(self.origin.paths) > 1
        source = f"In {one_line(Path(self.origin.paths[0]).name, 30)}" if several else "In the file"
        self._choice = card(label("Tables", "heading"), self.tables, margin=8)
        heading = row(label(source if self.origin.paths else "As pasted", "heading"), self._source_hint, spacing=10)
        left = column(self._choice, card(heading, self.lines, self.tree, margin=8), spacing=8)
        heading = row(label("As it will be read", "heading"), self.extent, spacing=10)
        if several:
            heading.addLayout(row(label(f"Combine the {len(self.origin.paths)} files"), self.combine))
        else:
            self.combine.setParent(self)  # so that it ends with the dialog
            self.combine.hide()
        right = column(self.notes, card(heading, self.table, margin=8), spacing=8)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
        for side in (left, right):
            side.setStretch(1, 1)
            splitter.addWidget(boxed(side))
        splitter.setSizes([440, 660])
        foot = row(label("Command line", "muted"), self.command, self.copy, self.reset, self._stage, self._progress)
        foot.addWidget(self.buttons)
        whole = column(splitter, self.guesses, self.fault, foot, margin=MARGIN, spacing=10)
        whole.setStretch(0, 1)
        self.setLayout(whole)
        self.resize(1140, 660)
        for waiting in (self._choice, self.tree, self.notes):
            waiting.hide()
        self.ok.setFocus()

    def _enter(self, name: str, typed: object) -> None:
        self.note_entry()
        try:
            self._correct(**{name: entered(name, typed)})
        except InputError as error:
            self.complain(str(error))

    def _correct(self, **changes: object) -> None:
        self._change(corrected(self.origin, **changes))

    def _choose_table(self) -> None:
        for item in self.tables.selectedItems():
            self._correct(table=self._tables[self.tables.row(item)])

    def _reset(self) -> None:
        self._change(msgspec.structs.replace(self.origin, options=GUESS))

    def _change(self, origin: Origin, reason_stands: bool = False) -> None:
        if origin != self.origin and not reason_stands:
            self._reason = ""
        self.origin = origin
        self.drop("read")
        self.complain("")
        self.start("preview", lambda monitor: reading_of(origin, monitor), self._show, delay=SETTLING_TIME)
        self._show_settings()
        self._show_progress()

    def _show_failure(self, error: InputError) -> None:
        """Show why reading the whole file failed, where its start had read well."""
        if self.running("preview"):
            self.complain(str(error))
        else:
            self._show(self.reading.failed(error))
        self._show_progress()

    def _show(self, reading: TrialRead) -> None:
        before, self.reading = self.reading.origin.options, reading
        self._offer_tables(reading)
        now = reading.origin.options
        if reading.must_choose and now.table is None:
            self._reason = reading.failure
            self._change(corrected(self.origin, table=reading.tables[0]), reason_stands=True)
        elif reading.failure and now.table and (now.separator, now.encoding) != (before.separator, before.encoding):
            self._correct(table=None)  # split or decoded otherwise, the file has other tables
        else:
            self._present(reading)

    def _present(self, reading: TrialRead) -> None:
        self.lines.setVisible(not reading.is_tree)
        self.tree.setVisible(reading.is_tree)
        if reading.is_tree:
            self.tree.browse(Path(self.origin.paths[0]), self.origin.options.table)
        else:
            self.lines.show_lines(reading.lines, reading.read_as)
        hint = "Ctrl+click picks several" if reading.is_tree else "Right-click a line to say what it is"
        self._source_hint.setText(hint)
        self.table.show_corner(reading.corner)
        self.extent.setText(reading.corner.extent)
        self._show_notes(reading)
        self._show_settings()
        self._show_progress()

    def _offer_tables(self, reading: TrialRead) -> None:
        """A failure keeps the list that was there, so that another table can be tried."""
        with QSignalBlocker(self.tables):
            if reading.tables and reading.tables != self._tables:
                self._tables = reading.tables
                self.tables.clear()
                for name in self._tables:
                    QListWidgetItem(one_line(name, 120), self.tables)
                height = self.tables.sizeHintForRow(0)
                self.tables.setFixedHeight(int(height * min(len(self._tables), LISTED_TABLES + 0.5)) + 4)
            table = self.origin.options.table or reading.read_as.table
            self.tables.setCurrentRow(self._tables.index(table) if table in self._tables else -1)
        self._choice.setVisible(
            len(self._tables) > 1 or (bool(self._tables) and (reading.is_tree or reading.must_choose))
        )
        if reading.must_choose and not self.tree.hasFocus():
            self.tables.setFocus()

    def _show_notes(self, reading: TrialRead) -> None:
        doubts, notes = (reading.dataset.doubts, reading.dataset.notes) if reading.dataset else ((), ())
        reason = "" if reading.must_choose else self._reason  # the failure then asks for a table itself
        warnings = filter(None, (reason, reading.failure, *doubts))
        pieces = [*map(note, warnings), *map(paragraph, notes)]
        more = paragraph(f"And {len(pieces) - MOST_NOTES:,} more.", "muted") * (len(pieces) > MOST_NOTES)
        self.notes.setVisible(bool(pieces))
        self.notes.show_html("".join(pieces[:MOST_NOTES]) + more)

    def _show_settings(self) -> None:
        origin, options = self.origin, shell_line(read_arguments(self.origin))
        self.guesses.show_options(origin.options, self.reading)
        self.combine.show_value(origin.combine)
        self.command.setText(options or "no options needed")
        enable(self.copy, "" if options else "The command line makes the same guesses, so it needs no options.")
        enable(self.reset, "" if origin.options != GUESS else "You have corrected nothing.")

    def _show_progress(self) -> None:
        reading_all, previewing = self.running("read"), self.running("preview")
        share = self._monitor.progress[1] if reading_all and self._monitor.progress else 0
        self._stage.setText("Reading it all…" if reading_all else "Reading…" if previewing else "")
        self._progress.setValue(round(100 * share))
        self._progress.setVisible(reading_all)
        enable(self.ok, "" if previewing else self.reading.failure)
        if reading_all:
            self._poll.start()
        else:
            self._poll.stop()

    def _copy(self) -> None:
        QApplication.clipboard().setText(shell_line(read_arguments(self.origin)))
        self._stage.setText("Copied.")

    def _finish(self, dataset: Dataset) -> None:
        self.accept()
        self._accepted(self.origin, dataset)
