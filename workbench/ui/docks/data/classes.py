"""The list of classes, with their counts."""

from __future__ import annotations

from functools import partial

import msgspec
import numpy as np
from PySide6.QtWidgets import QMenu

from algorithms.base.phrases import counted, percent
from workbench.analysis.problem import Problem
from workbench.state.session import Session
from workbench.ui import theme
from workbench.ui.class_label import class_icon
from workbench.ui.docks.data.lists import Listing, ListLine
from workbench.ui.plain_text import caption
from workbench.ui.widgets import add_action


class ClassList(Listing):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Classes", 3)
        self._names: list[str] = []
        self._problem: Problem | None = None
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.activated.connect(lambda: self.show_menu())

    def show_problem(self, problem: Problem | None) -> None:
        self._problem = problem
        if not (problem and problem.label):
            self._names = []
            self.show_lines([])
            return
        colours, counts, lines = theme.current(), problem.sample.counts, []
        self._names = [problem.classes[k] for k in problem.listing_order]
        for k, name in zip(problem.listing_order, self._names, strict=True):
            cells = (name, f"{counts[k]:,}", percent(counts[k] / max(counts.sum(), 1)))
            help = f"{name}\n{counted(counts[k], 'row')}. Right-click to merge it with another or to leave it out."
            lines.append(
                ListLine(cells, help, (colours.text, colours.text, colours.muted), class_icon(problem.ranks[k]))
            )
        (codes, levels), rows = problem.label.coded(), problem.sample.rows
        if rows is not None and len(levels) > len(problem.classes):
            codes = codes[rows]
        for code, name in enumerate(levels):
            # A class that a screen counts among its faults is not left out.
            if name not in problem.classes and code not in codes:
                self._names.append(name)
                lines.append(
                    ListLine((name, "", "left out"), f"{name}\nRight-click to bring it back.", (colours.muted,) * 3)
                )
        self.show_lines(lines)
        self.setMaximumHeight(self.height_of(len(lines)))

    def fill_menu(self, menu: QMenu, chosen: list[int]) -> None:
        entry, names = self.session.snapshot.entry, [self._names[index] for index in chosen]
        if entry is None:
            return
        add_action(menu, "&Select the rows", "Light them up in every view.", partial(self._select, names))
        leaving = not set(names) <= set(entry.edits.left_out)
        text = "&Leave out" if leaving else "&Bring back"
        add_action(menu, text, "Whether the rule is to know of these rows.", partial(self.leave_out, names, leaving))
        targets = menu.addMenu("&Merge into")
        for into in [name for name in self._names if [name] != names]:
            add_action(targets, caption(into), "Treat them as one class.", partial(self.merge, names, into))
        unmerged = "No classes have been merged." * (not entry.edits.merged)
        add_action(menu, "Se&parate merged classes", "Go back to the file's own classes.", self._separate, unmerged)

    def leave_out(self, names: list[str], leaving: bool = True) -> None:
        if entry := self.session.snapshot.entry:
            left_out = (*(name for name in entry.edits.left_out if name not in names), *names * leaving)
            self.session.edit("Leave out classes", msgspec.structs.replace(entry.edits, left_out=left_out))

    def merge(self, names: list[str], into: str) -> None:
        if entry := self.session.snapshot.entry:
            self.session.edit("Merge classes", entry.edits.with_merged([*names, into], into))

    def _separate(self) -> None:
        if entry := self.session.snapshot.entry:
            self.session.edit("Separate classes", msgspec.structs.replace(entry.edits, merged=(), left_out=()))

    def _select(self, names: list[str]) -> None:
        if self._problem and self._problem.label and self._problem is self.session.snapshot.problem:
            codes, levels = self._problem.label.coded()
            self.session.select(np.flatnonzero(np.array([*(level in names for level in levels), False])[codes]))
