"""Running sums over every row of a file that is read piece by piece, for the methods that can learn from them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.methods import AnyLearner
from algorithms.stakes import Stakes
from workbench.analysis.kinds.base import AnyKind
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.data.dataset import Dataset
from workbench.data.matching import matched


class RunningSums:
    """The sums that the kind of rule keeps, if the method has any.

    They are of the indicators of the first rows' categories, and so are given up if another one turns up.
    """

    def __init__(self, model: Problem, kind: AnyKind, learner: AnyLearner) -> None:
        self._model, self._summed = model, model.in_numbers()
        self._texts = [j for j, each in enumerate(model.mapping.inputs) if each.categories]
        self._sums = kind.sums(self._summed, learner)
        self.were_given_up = False

    @property
    def has_every_row(self) -> bool:
        return self._sums is not None

    def add(self, chunk: Dataset, values: Floats, y: Ints, classes: tuple[str, ...], monitor: Monitor) -> None:
        """`values` and `y` are as `RowSample.add` gives them for this chunk."""
        if self._sums and self._texts:
            inputs = matched(chunk, self._model.mapping.inputs)[0]
            values = np.column_stack([inputs, values[:, inputs.shape[1] - len(self._texts) :]])
            if (inputs[:, self._texts] < 0).any():
                self._give_up()
        if not (counts := y >= 0).all():
            values, y = values[counts], y[counts]
        if self._sums and len(y):
            self._sums.add(values, y, classes, monitor)

    def refit(self, fitted: Fitted, stakes: Stakes, monitor: Monitor) -> Fitted:
        """`fitted`, which saw only a sample, with the rule that all the rows give if the sums can tell."""
        summed = problem = fitted.problem
        if self._sums and problem.mapping != self._model.mapping:
            self._give_up()
        if not self._sums:
            return fitted
        if self._texts:
            sample = problem.sample.mapped(self._model.sample.numeric_features())
            summed = replace(problem, mapping=self._summed.mapping, sample=sample)
        return replace(self._sums.refit(replace(fitted, problem=summed), stakes, monitor), problem=problem)

    def notes(self) -> list[str]:
        return self._sums.notes() if self._sums else []

    def _give_up(self) -> None:
        self._sums, self.were_given_up = None, True
