"""From files, the clipboard or a generator to data sets in the session, asking only where there is real doubt."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QWidget

from algorithms.base.errors import InputError
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.recordings import is_diagnosis
from workbench.analysis.repeating import has_same_steps, origin_for, repeated_for_test
from workbench.data.dataset import Dataset
from workbench.data.limit_files import LimitsFile, read_limits
from workbench.data.options import Ambiguous
from workbench.state.opening import SortedFiles, is_for_rule, reloaded, sorted_files, with_data, with_limits, with_rule
from workbench.state.session import check_fits
from workbench.state.views.importing import corrected
from workbench.ui.file_dialogs import ask_folder, ask_open_paths, remember_folder
from workbench.ui.hub import Hub

MOST_RECENT = 10


def recent_files() -> list[Path]:
    names = QSettings().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    QSettings().setValue("recent", [str(path) for path in paths][:MOST_RECENT])
    remember_folder(path.absolute().parent)


def _needs_other_shape(entry: Entry, rule: NamedRule) -> bool:
    """Whether the rule's file was turned from long to wide and this one was not, or the reverse."""
    try:
        check_fits(rule, entry)
    except InputError:
        was_pivoted = bool(rule.stored.reading.options.get("pivot"))
        return bool(entry.origin.paths) and bool(entry.raw.read_as.pivot) != was_pivoted
    return False


class Opener:
    def __init__(self, hub: Hub, window: QWidget, open_project: Callable[[Path], None]) -> None:
        self._hub, self._session, self._window = hub, hub.session, window
        self._open_project = open_project
        hub.reread.connect(self._reread)
        hub.test_chosen.connect(self._reread_test_set)

    def ask(self) -> None:
        ask_open_paths(self._window, "Open data, a rule or a project", self.open_paths)

    def ask_folder(self) -> None:
        ask_folder(self._window, "Open a folder of data files", lambda folder: self.open_paths([folder]))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Data files that come together make one data set. A rule or limits among them are applied to it."""
        active = self._session.snapshot.entry
        self._session.jobs.start(
            tuple(paths), lambda _: sorted_files(paths, active), self._open_sorted, stage="Opening"
        )

    def ask_limits(self) -> None:
        def load(paths: list[Path]) -> None:
            self._session.jobs.start(tuple(paths), lambda _: list(map(read_limits, paths)), self._add_limits)

        ask_open_paths(self._window, "Load spec limits", load)

    def paste(self) -> None:
        content = QApplication.clipboard().mimeData()
        if content and (files := [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]):
            self.open_paths(files)
        elif content and content.text().strip():
            self.open(Origin(pasted=content.text()))
        else:
            self._session.refuse("The clipboard holds no table. Copy some cells or lines first.")

    def generate(self) -> None:
        from workbench.ui.dialogs.generate import GenerateDialog

        entry = self._session.snapshot.entry
        GenerateDialog(self._hub, self._window, self.open, entry.origin.recipe if entry else None).open()

    def open(self, origin: Origin, rules: Sequence[NamedRule] = (), limits: Sequence[LimitsFile] = ()) -> None:
        """Files are read as the rule that will judge them records."""
        entry, document = self._session.snapshot.entry, self._session.snapshot.document
        in_use = entry.applied if entry and entry.applied in document.rules else None
        read = partial(self._read, then=partial(self._add, rules, limits))
        if origin.paths and (rule := rules[-1] if rules else in_use):
            work = partial(origin_for, rule.stored, origin)
            self._session.jobs.start(("shape", origin.paths), work, read, stage=f"Reading {origin.title}")
        else:
            read(origin)

    def reload(self) -> None:
        if entry := self._session.snapshot.entry:
            self._read(entry.origin, partial(self._replace, entry.key))

    def preview(self) -> None:
        """The import preview for the active data set, to correct a guess."""
        if entry := self._session.snapshot.entry:
            self._ask_how(entry.origin, partial(self._replace, entry.key))

    def preview_new(self) -> None:
        def show(paths: list[Path]) -> None:
            self._ask_how(Origin(paths=tuple(map(str, paths))), partial(self._add, (), ()))

        ask_open_paths(self._window, "Open with the import preview", show)

    def _reread(self, name: str, changes: dict[str, object]) -> None:
        if entry := self._session.snapshot.entry:
            self._read(corrected(entry.origin, **changes), partial(self._replace, entry.key, name=name))

    def _reread_test_set(self) -> None:
        """With the table steps of the data set that it judges, in place of its own guesses."""
        entry, test = self._session.snapshot.entry, self._session.snapshot.document.test
        if entry and test and test.origin.paths and entry.origin.is_read and not has_same_steps(entry, test):
            origin, put = test.origin, partial(self._replace, test.key, name=f"Read {test.name} like {entry.name}")
            self._session.jobs.start(
                ("shape", origin.paths),
                lambda _: repeated_for_test(entry, origin),
                lambda same: None if same == origin else self._read(same, put),
                stage=f"Reading {origin.title}",
            )

    def _open_sorted(self, files: SortedFiles) -> None:
        for path in files.projects:
            self._open_project(path)
        for path, _ in files.rules:
            remember_file(path)
        rules, limits = [rule for _, rule in files.rules], list(files.limits.values())
        if files.data:
            self.open(Origin(paths=tuple(str(path.absolute()) for path in files.data)), rules, limits)
        elif (entry := self._session.snapshot.entry) and rules and _needs_other_shape(entry, rules[-1]):
            self.open(entry.origin, rules, limits)
        else:
            self._add_limits(limits)
            self._add_rules(rules)

    def _read(self, origin: Origin, then: Callable[[Origin, Dataset], None]) -> None:
        def done(dataset: Dataset) -> None:
            if dataset.doubts:
                self._ask_how(origin, then)
            else:
                then(origin, dataset)

        def failed(error: InputError) -> None:
            if isinstance(error, Ambiguous):
                self._ask_how(origin, then, str(error))
                return
            self._session.refuse(str(error))
            if origin.is_read and all(map(os.path.isfile, origin.paths)):
                self._hub.remedy.emit("Import preview…", partial(self._ask_how, origin, then))

        stage = f"{'Generating' if origin.recipe else 'Reading'} {origin.title}"
        self._session.jobs.start(("read", origin.paths), origin.load, done, failed=failed, stage=stage)

    def _ask_how(self, origin: Origin, then: Callable[[Origin, Dataset], None], reason: str = "") -> None:
        from workbench.ui.dialogs.importing import ImportDialog

        ImportDialog(self._hub, self._window, origin, then, reason).open()

    def _add(self, rules: Sequence[NamedRule], limits: Sequence[LimitsFile], origin: Origin, dataset: Dataset) -> None:
        from workbench.state.views.offers import named_rule

        if len(origin.paths) == 1:
            remember_file(Path(origin.paths[0]))
        entry, before, outcome = (
            Entry(dataset.name, dataset, origin),
            self._session.snapshot.entry,
            self._session.snapshot.final,
        )
        if rules or limits or not (before and outcome and is_for_rule(outcome, entry)):
            self._add_entry(rules, limits, entry)
            return
        self._session.jobs.start(
            ("rule", origin.paths),
            lambda monitor: replace(entry, applied=named_rule(before, outcome, monitor)),
            partial(self._add_entry, (), ()),
            stage=f"Applying the rule of {before.name}",
        )

    def _add_entry(self, rules: Sequence[NamedRule], limits: Sequence[LimitsFile], entry: Entry) -> None:
        dataset = entry.raw
        self._session.change(f"Open {dataset.name}", with_data(self._session.snapshot.document, entry))
        self._add_limits(limits)
        self._add_rules(rules)
        now = self._session.snapshot.entry
        if dataset.rates_unknown and now and not now.applied and not is_diagnosis(dataset):
            from workbench.ui.dialogs.rates import RatesDialog

            RatesDialog(self._hub, self._window).open()

    def _add_limits(self, files: Sequence[LimitsFile]) -> None:
        for limits in files:
            try:
                if active := self._session.snapshot.entry:
                    entry, (taken, *lost) = with_limits(active, limits)
                    self._session.put(f"Load {limits.name}", entry)
                    if lost:
                        self._session.refuse(" ".join([taken, *lost]))
                    else:
                        self._hub.told.emit(taken)
            except InputError as error:
                self._session.refuse(str(error))

    def _add_rules(self, rules: Sequence[NamedRule]) -> None:
        for rule in rules:
            try:
                self._session.change(f"Open {rule.name}", with_rule(self._session.snapshot.document, rule))
            except InputError as error:
                self._session.refuse(f"{rule.name} cannot be applied. {error}")

    def _replace(self, key: int, origin: Origin, dataset: Dataset, name: str = "") -> None:
        if entry := self._session.snapshot.document.entry(key):
            fresh, lost = reloaded(replace(entry, origin=origin), dataset)
            self._session.put(name or f"Reload {entry.name}", fresh)
            if lost:
                self._session.refuse(lost)
            else:
                self._hub.told.emit(f"Read {entry.name} again.")
