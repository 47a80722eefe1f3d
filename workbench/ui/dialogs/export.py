"""Taking the rule out: as a rule file, or as code for one of the targets."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QButtonGroup, QMessageBox, QPlainTextEdit, QTabBar, QWidget

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.analysis.command_line import fit_command
from workbench.export.targets import TARGETS, Refusal
from workbench.state.snapshot import Snapshot, why_no_rule
from workbench.state.views.exporting import Export, ExportedFile, ExportPreview, size_text
from workbench.ui.dialogs.base import Dialog, Words, card, code_font
from workbench.ui.file_dialogs import ask_folder, ask_save_path, file_stem
from workbench.ui.hub import Hub
from workbench.ui.plain_text import abridged, caption
from workbench.ui.rich_text import note, paragraph
from workbench.ui.widgets import MARGIN, ElidedLabel, button, column, enable, explained, label, push_button, row

FORMATS: dict[str, tuple[str, str]] = {
    "json": ("&JSON", "The rule file: Quadric opens it again, and any language can read it."),
    **{key: (f"&{target.title}", target.about) for key, target in TARGETS.items()},
}
WAITING = "The rule is still being fitted and judged. It can be saved once it is final."
SAVING_NEXT = "The rule is still being fitted and judged. Saving goes on as soon as it is final."


class ExportDialog(Dialog):
    """Previews and saves the rule. It follows the session, and only ever saves the final rule."""

    def __init__(self, hub: Hub, parent: QWidget | None = None) -> None:
        super().__init__(hub, parent, "Export rule", "Save…", "Choose where to save the rule (Enter).")
        self._format: str = "json"
        self._export: Export | None = None
        self._outputs: list[ExportedFile] = []
        self._wanted = False  # Save was pressed before the rule was final
        self.words = Words("The rule and its figures", 200)
        self.formats = {name: button(*FORMATS[name]) for name in FORMATS}
        group = QButtonGroup(self)
        for name, choice in self.formats.items():
            choice.setCheckable(True)
            choice.setChecked(name == self._format)
            choice.setMinimumWidth(max(choice.sizeHint().width(), 72))
            choice.toggled.connect(partial(self._choose, name))
            group.addButton(choice)
        self._about, self.remark = ElidedLabel(FORMATS[self._format][1], "muted"), ElidedLabel(role="muted")
        self.files = explained(QTabBar(expanding=False), "The files that will be saved, and an example of their use.")
        self.files.currentChanged.connect(self._show_output)
        self.preview = explained(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "What will be saved.")
        self.preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.preview.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.preview.setFont(code_font())
        self.preview.setCornerWidget(QWidget())
        self.copy = push_button("Copy", "Copy the whole of the file on show.", self._copy)
        self.copy_command = push_button(
            "Copy as command line", "Copy the “quadric fit” call that makes this rule again.", self._copy_command
        )
        self.facts = label(wrap=True)  # on the target's accuracy and size, or why it cannot hold the rule
        self.refit = push_button("Fit the best rule that it can hold", "Fit again, trying smaller rules.", self._refit)
        self._refusal: Refusal | None = None
        self._lay_out()
        hub.changed.connect(self._follow)
        self._follow()

    def confirm(self) -> None:
        export = self._export
        self._wanted = export is None
        self.complain("")
        if export is None:
            self._follow()
        elif export.format == "json":
            ask_save_path(self, f"{export.stem}.json", lambda path: self._write(export, path))
        else:
            ask_folder(self, "Folder for the code", lambda folder: self._check_folder(export, folder))

    def _lay_out(self) -> None:
        formats = column(row(*self.formats.values(), None, spacing=4), self._about, spacing=6)
        foot = row(self.copy, self.copy_command, self.remark, self.buttons, spacing=8)
        facts = row(self.facts, self.refit, spacing=10)
        facts.setStretch(0, 1)
        output = card(self.files, self.preview)
        self.setLayout(column(self.words, formats, facts, output, self.fault, foot, margin=MARGIN, spacing=10))
        self.resize(860, 640)
        self.ok.setFocus()

    def _choose(self, format: str, checked: bool) -> None:
        if checked:
            self._format, self._export = format, None
            self._about.setText(FORMATS[format][1])
            self._follow()

    def _follow(self) -> None:
        if self.closed:
            return
        snapshot = self.session.snapshot
        final, entry = snapshot.final, snapshot.entry
        self._wanted &= snapshot.busy or final is not None
        self.words.show_html(self._in_words(snapshot))
        if not (final and entry):
            self._export = None
            self.drop("preview")
            self._show_preview(None, "Waiting for the rule…" if snapshot.busy else "")
        elif not (self._export and self._export.outcome is final and self._export.entry is entry):
            export = self._export = Export(final, entry, self._format, f"{file_stem(entry.name)}-rule")
            self._show_preview(None, "Writing the preview…")
            self.start("preview", lambda _: export.preview(), self._show_preview, failed=self._cannot_preview)
        obstacle = "" if final else why_no_rule(snapshot)
        enable(self.copy_command, obstacle)
        enable(self.ok, str(self._refusal or "") or ("" if snapshot.busy else obstacle))
        if self._wanted and final:
            self.confirm()

    def _in_words(self, snapshot: Snapshot) -> str:
        outcome = snapshot.final
        if outcome is None:
            waiting = SAVING_NEXT if self._wanted else WAITING
            return paragraph(waiting, "words") if snapshot.busy else note(snapshot.failure or why_no_rule(snapshot))
        pieces = [paragraph(abridged(outcome.words, outcome.problem.names), "words")]
        if figures := outcome.figures():
            pieces += [paragraph(figures.headline, "headline"), paragraph(figures.basis, "muted")]
            pieces.append(paragraph(abridged(figures.assumptions, outcome.problem.names)))
        elif not outcome.fitted.applied:
            pieces.append(note("The rule has not been judged on held-out rows, so the file will hold no figures."))
        guarded, guard = outcome.guard()
        return "".join([*pieces, paragraph(guard) if guarded else note(guard)])

    def _cannot_preview(self, error: InputError) -> None:
        if isinstance(error, Refusal):
            self._show_preview(None, refusal=error)
            enable(self.ok, str(error))
        else:
            self._show_preview(None, str(error))

    def _refit(self) -> None:
        if self._refusal and self._refusal.refit and (entry := self.session.snapshot.entry):
            method, options = self._refusal.refit
            settings = entry.settings.with_method(method, entry.settings.options.get(method, {}) | options)
            self.session.configure("Fit a smaller rule", settings)

    def _show_preview(self, preview: ExportPreview | None, instead: str = "", refusal: Refusal | None = None) -> None:
        self._outputs, self._refusal, entry = [], refusal, self.session.snapshot.entry
        while self.files.count():
            self.files.removeTab(0)
        outputs = [*preview.files, preview.example] if preview else []
        for output in outputs:
            self.files.addTab(caption(f"{output.name} · {size_text(output.size)}" if output.name else "How to use it"))
        # A finished rule that was only opened has no fit to repeat.
        can_refit = bool(refusal and refusal.refit and entry and not entry.applied)
        why_not = "" if not refusal else refusal.cause if can_refit else str(refusal)
        self.facts.setText(preview.remarks if preview else why_not)
        self.facts.setVisible(bool(self.facts.text()))
        self.refit.setVisible(can_refit)
        self._outputs = outputs
        self.preview.setPlaceholderText(instead)
        self._show_output()

    def _show_output(self) -> None:
        output = self._outputs[self.files.currentIndex()] if self._outputs else None
        self.preview.setPlainText(output.preview if output else "")
        self.remark.setText("The preview is shortened." if output and output.shortened else "")
        enable(self.copy, "" if output else "There is nothing to copy yet.")

    def _copy(self) -> None:
        output = self._outputs[self.files.currentIndex()]
        self._put_on_clipboard(output.text, output.name or "the example")

    def _copy_command(self) -> None:
        document = self.session.snapshot.document
        if entry := document.active:
            self.start(
                "command",
                lambda _: fit_command(entry, document.test),
                lambda command: self._put_on_clipboard(command, "the command line"),
            )

    def _put_on_clipboard(self, text: str, what: str) -> None:
        QApplication.clipboard().setText(text)
        self.complain("")
        self.remark.setText(f"Copied {what}.")

    def _check_folder(self, export: Export, folder: Path) -> None:
        def go_on(taken: list[str]) -> None:
            if taken:
                self._ask_to_replace(export, folder, taken)
            else:
                self._write(export, folder)

        self.start("folder", lambda _: export.in_the_way(folder), go_on)

    def _ask_to_replace(self, export: Export, folder: Path, taken: list[str]) -> None:
        box = QMessageBox(self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("Replace files")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{folder} already has {listed(taken)}.")
        agree = box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole)
        agree.clicked.connect(lambda: self._write(export, folder))
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.open()

    def _write(self, export: Export, place: Path) -> None:
        """Save in a job that outlives the dialog, so that a write that has begun is reported however it ends."""

        def written(paths: list[Path]) -> None:
            self.hub.told.emit(f"Saved {listed([path.name for path in paths])} in {paths[0].parent}.")
            if not self.closed:
                self.accept()

        def failed(error: InputError) -> None:
            if self.closed:
                self.session.refuse(str(error))
            else:
                self.remark.setText("")
                self.complain(str(error))

        self.remark.setText("Saving…")
        self.hub.save(place, lambda _: export.write(place), written, failed)
