"""The specification limits of a measurement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.base.arrays import Floats

VOID_RESULTS = "Void results"  # the column in which a reader counts the results that the tester itself did not trust


@dataclass(frozen=True, eq=False)
class SpecLimits:
    """The latest limits, in the column's unit. None is a side without a limit."""

    low: float | None = None
    high: float | None = None
    # Rows × (low, high), NaN for a side without a limit. None unless the limits changed within the file.
    by_row: Floats | None = None
    # Whether a reading on the low and on the high limit passes, if the file says so.
    inclusive: tuple[bool, bool] | None = None

    @staticmethod
    def of_rows(lows: ArrayLike, highs: ArrayLike) -> SpecLimits | None:
        """From each row's limits, NaN where it has none. The latest are those of the last row that has any."""
        pairs = np.column_stack([lows, highs]).astype(np.float64, copy=False)
        pairs[np.isinf(pairs)] = np.nan
        stated = pairs[~(np.isnan(pairs[:, 0]) & np.isnan(pairs[:, 1]))]
        if not len(stated):
            return None
        low, high = (None if np.isnan(side) else side for side in stated[-1].tolist())
        return SpecLimits(low, high, None if _same(stated, stated[-1]).all() else pairs)

    def of_each_row(self, rows: int) -> Floats:
        """Rows × (low, high), NaN for a side without a limit."""
        return np.broadcast_to(self._latest, (rows, 2)) if self.by_row is None else self.by_row

    def passing(self, pairs: Floats) -> Floats:
        """The lowest and highest readings that pass under these limits, which are … × (low, high)."""
        if self.inclusive is None:
            return pairs
        is_kept = np.array(self.inclusive) | (pairs[..., :1] == pairs[..., 1:])
        return np.where(is_kept, pairs, np.nextafter(pairs, [np.inf, -np.inf]))

    @property
    def latest_passing(self) -> tuple[float | None, float | None]:
        low, high = (None if np.isnan(side) else side for side in self.passing(self._latest).tolist())
        return low, high

    def take(self, rows: Any) -> SpecLimits:
        return self if self.by_row is None else replace(self, by_row=self.by_row[rows])

    def converted(self, change: Callable[[Floats], Floats]) -> SpecLimits:
        low, high = (None if np.isnan(side) else side for side in change(self._latest).tolist())
        return SpecLimits(low, high, None if self.by_row is None else change(self.by_row), self.inclusive)

    def changes(self) -> Floats:
        """The stored form: a line (first row, low, high) for each stretch of rows, the last with the latest limits."""
        pairs = np.vstack([np.empty((0, 2)) if self.by_row is None else self.by_row, self._latest])
        starts = np.flatnonzero(np.append(True, ~_same(pairs[1:], pairs[:-1])))
        return np.column_stack([starts, pairs[starts]])

    @staticmethod
    def of_changes(changes: ArrayLike, rows: range) -> SpecLimits | None:
        """The inverse of `changes`, for these rows."""
        lines = np.asarray(changes, np.float64).reshape(-1, 3)
        latest = SpecLimits.of_rows(lines[-1:, 1], lines[-1:, 2])
        if latest is None or len(lines) == 1:
            return latest
        stretches = np.searchsorted(lines[:, 0], np.arange(rows.start, rows.stop), "right") - 1
        return replace(latest, by_row=lines[stretches, 1:])

    @staticmethod
    def stacked(parts: Sequence[tuple[SpecLimits | None, int]]) -> SpecLimits | None:
        """The limits of columns put end to end, from each one's limits and number of rows."""
        stated = [limits for limits, _ in parts if limits]
        if not all(limits.inclusive for limits in stated):
            stated[-1] = replace(stated[-1], inclusive=None)
        if all(
            limits.by_row is None and (limits.low, limits.high) == (stated[-1].low, stated[-1].high)
            for limits in stated
        ):
            return stated[-1] if stated else None
        pairs = [(limits or SpecLimits()).of_each_row(rows) for limits, rows in parts]
        return replace(stated[-1], by_row=np.vstack(pairs))

    @property
    def _latest(self) -> Floats:
        return np.array([self.low, self.high], np.float64)


def about_nominal(nominal: Floats, low: Floats, high: Floats, readings: Floats) -> tuple[Floats, Floats]:
    """The limits themselves, from those that may be given as distances from a nominal value: 10, −0.2 and 0.2."""
    middle = (np.fmin(low, high) + np.fmax(low, high)) / 2
    telling = ~np.isnan(nominal + middle) & (nominal != 0)
    # A lone limit may well lie far from the typical value, but then the readings keep it.
    are_distances = (abs(middle) < abs(middle - nominal)) & (~np.isnan(low + high) | (readings > high))
    if 2 * np.count_nonzero(are_distances & telling) <= np.count_nonzero(telling):
        return low, high
    # A lower tolerance may be written without its minus. But a fit can also lie wholly above its nominal size.
    above = (low > 0) & (low < high)
    is_signed = (low < 0).any() or 2 * np.count_nonzero(above & (readings >= nominal + low)) > np.count_nonzero(low > 0)
    return _sum(nominal, low if is_signed else -low), _sum(nominal, high)


def _sum(nominal: Floats, distance: Floats) -> Floats:
    """Rounded, so that 1.1 + 0.2 is exactly the 1.3 that a reading on the limit would be."""
    sums, places = np.unique(nominal + distance, return_inverse=True)
    return np.array([float(f"{value:.12g}") for value in sums.tolist()])[places]


def _same(pairs: Floats, others: Floats) -> NDArray[np.bool_]:
    equal: NDArray[np.bool_] = (pairs == others) | (np.isnan(pairs) & np.isnan(others))
    return equal[..., 0] & equal[..., 1]
