"""Choosing the two features of a plane."""

from __future__ import annotations

from typing import Self

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.analysis.problem import Problem
from workbench.state.views.planes import Pair
from workbench.ui.widgets import Choice, enable, label, row


class PairChoice(QWidget):
    """Two lists of features. The choice is remembered by name, so that it outlives a change of roles."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.across = Choice("The feature along the bottom.")
        self.up = Choice("The feature up the side.")
        self._chosen: tuple[str, str] | None = None
        self._shown = ("", "")
        self.across.chosen.connect(self._choose)
        self.up.chosen.connect(self._choose)
        self.setLayout(row(self.across, label("×", "muted"), self.up, spacing=4))

    def take_choices(self, other: Self) -> None:
        self._chosen = other._chosen

    def wanted(self, problem: Problem) -> Pair | None:
        """The user's pair, or None to leave it to the data."""
        names = problem.sample.features
        if self._chosen is None or not set(self._chosen) <= set(names):
            return None
        return names.index(self._chosen[0]), names.index(self._chosen[1])

    def show_pair(self, problem: Problem, pair: Pair) -> None:
        names = problem.sample.features
        self._shown = names[pair[0]], "" if pair[1] is None else names[pair[1]]
        for choice, name in zip((self.across, self.up), self._shown, strict=True):
            choice.offer([(each, each) for each in names] if name else [("", "Row")])
            choice.show_value(name)
            enable(choice, "" if len(names) > 1 else "There is only one feature.")

    def _choose(self) -> None:
        """Choosing the other axis's feature swaps the two."""
        pair = (self.across.value, self.up.value)
        self._chosen = pair if pair[0] != pair[1] else (self._shown[1], self._shown[0])
        self.changed.emit()
