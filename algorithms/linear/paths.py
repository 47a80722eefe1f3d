"""The traces of rules that learn row by row. They share their charts, so that runs can be overlaid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.base.traces import Chart

ERROR = Chart("Squared error", "rows seen", "mean squared error", log_y=True)
WEIGHTS = Chart("Weights", "rows seen", "weight on the scaled term")
MOST_PATHS = 8
POINTS_PER_PASS = 200
GROWTH = 25  # points lie this many times closer than the rows seen so far


class Paths:
    """Cuts passes into short stretches, and traces the error and the weights at the end of some."""

    def __init__(self, monitor: Monitor, names: Sequence[str], best: tuple[float, Floats] | None) -> None:
        """`best` is the batch answer: its squared error and its weights."""
        self.seen = 0
        self._monitor, self._names, self._best = monitor, names[:MOST_PATHS], best
        self._due, self._rows = 0, 1

    def stretches(self, rows: int, longest: int) -> Iterator[slice]:
        """The slices of one pass over the rows. `seen` counts each as soon as it is handed out."""
        self._rows, start = rows, 0
        stage = f"Learning, pass {self.seen // rows + 1}"
        while start < rows:
            self._monitor.report(stage, start / rows)
            size = min(longest, rows - start, self._spacing() if self._monitor.journal.recording else rows)
            self.seen += size
            yield slice(start, start := start + size)

    def _spacing(self) -> int:
        # The first pass is followed evenly to its end, since a plant may change at any time.
        even = self._rows // POINTS_PER_PASS if self.seen < self._rows else self.seen
        return max(min(self.seen // GROWTH, even), 1)

    @property
    def due(self) -> bool:
        return self._monitor.journal.recording and self.seen >= self._due

    def add(self, squared_error: float, weights: Floats, model: Callable[[], object]) -> None:
        journal, x = self._monitor.journal, self.seen
        self._due = x + self._spacing()
        if not math.isfinite(squared_error):
            return
        self._plot("", squared_error, weights)
        if self._best:
            self._plot("least squares", *self._best)
        journal.frame(ERROR, x, f"After {counted(x, 'row')}", model())

    def finish(self, model: object) -> None:
        self._monitor.journal.frame(ERROR, self.seen, "The finished rule", model)

    def _plot(self, reference: str, squared_error: float, weights: Floats) -> None:
        journal, dashed = self._monitor.journal, bool(reference)
        if squared_error > 0:  # the axis is logarithmic
            journal.point(ERROR, reference or "before each update", self.seen, squared_error, reference=dashed)
        for name, weight in zip(self._names, weights, strict=False):
            journal.point(WEIGHTS, name, self.seen, weight, reference=dashed)
