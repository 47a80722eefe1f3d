"""A column's statistics."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from algorithms.base.blocks import row_blocks
from algorithms.base.lazy import lazy


@dataclass(frozen=True)
class Summary:
    """A column's statistics. Min, max, mean and sd cover finite values, and are NaN for text or too few values."""

    missing: int
    count_distinct: Callable[[], int] = field(repr=False, compare=False)
    min: float = math.nan
    max: float = math.nan
    mean: float = math.nan
    sd: float = math.nan
    beyond: int = 0  # readings over or under range

    @lazy
    def distinct(self) -> int:
        """How many different values there are. Numbers have to be sorted for it, so it waits to be asked."""
        return self.count_distinct()


def summarise_text(codes: NDArray[np.int32]) -> Summary:
    counts = np.bincount(codes + 1, minlength=1)
    distinct = int(np.count_nonzero(counts[1:]))
    return Summary(int(counts[0]), lambda: distinct)


def summarise_numbers(values: NDArray[np.float64]) -> Summary:
    finite, missing = values, 0
    low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    if not (math.isfinite(low) and math.isfinite(high)):
        finite, missing = values[np.isfinite(values)], int(np.count_nonzero(np.isnan(values)))
        low, high = float(finite.min(initial=np.inf)), float(finite.max(initial=-np.inf))
    beyond = len(values) - missing - len(finite)
    if not len(finite):
        return Summary(missing, lambda: 0, beyond=beyond)
    if low == high:  # a sum would leave its rounding in both figures
        return Summary(missing, lambda: 1, low, high, low, 0.0 if len(finite) > 1 else math.nan, beyond)
    # A power of two scales exactly, and keeps the squares of huge or tiny values in range.
    scale, blocks = math.ldexp(0.5, math.frexp(max(-low, high))[1]), row_blocks(len(finite), 1)
    mean = math.fsum((finite[block] / scale).sum() for block in blocks) / len(finite)
    squares = math.fsum(np.square(finite[block] / scale - mean).sum() for block in blocks)
    sd = math.sqrt(squares / (len(finite) - 1))
    return Summary(missing, lambda: _count_distinct(values), low, high, mean * scale, sd * scale, beyond)


def _count_distinct(values: NDArray[np.float64]) -> int:
    """Among the finite values, of which there must be one."""
    ordered = np.sort(values)
    finite = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    return 1 + int(np.count_nonzero(finite[1:] != finite[:-1]))
