"""What a column and its table look like, as far as that bears on roles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.dataset import Column
from workbench.data.delimited.cells import DATE, kind, spread
from workbench.data.limits import MAX_CLASSES
from workbench.data.vocabulary import (
    Hint,
    hint,
    is_wafer,
    squeezed,
)

SAMPLE_ROWS = 5_000
# Without a telling name, a label has at most this many classes.
FEW_NUMBERS, FEW_WORDS = 12, 50
# Shorter runs of evenly spaced numbers are as likely the settings of an experiment.
COUNTER_ROWS = 30


@dataclass(frozen=True, eq=False)
class Look:
    """What a column looks like. A sample answers where it can, since every column is asked."""

    column: Column
    place: int

    @cached_property
    def hint(self) -> Hint:
        return hint(self.column.name, self.column.unit)

    @cached_property
    def gaps(self) -> int:
        return int(np.count_nonzero(self.column.gaps()))

    @property
    def present(self) -> int:
        return len(self.column.values) - self.gaps

    @cached_property
    def sample(self) -> NDArray[Any]:
        values = self.column.values[~self.column.gaps()] if self.gaps else self.column.values
        values = values[:: max(1, len(values) // SAMPLE_ROWS)]
        finite = np.isfinite(values)
        return values if finite.all() else values[finite] if finite.any() else np.sign(values) / 2

    @cached_property
    def whole(self) -> bool:
        return not self.column.numeric or bool((self.sample == np.round(self.sample)).all())

    @cached_property
    def distinct(self) -> int:
        """The number of different values: exact up to the limit on classes, and a lower bound beyond."""
        sampled = len(np.unique(self.sample))
        return sampled if sampled > MAX_CLASSES else (self.column.spelling or self.column).summary.distinct

    @cached_property
    def dated(self) -> bool:
        levels = self.column.levels
        cells = [] if levels is None else [levels[code] for code in spread(self.sample.tolist(), 20)]
        return 2 * sum(kind(cell) == DATE for cell in cells) > len(cells)

    @cached_property
    def rising(self) -> bool:
        steps = np.diff(self.sample)
        return self.column.numeric and len(steps) > 1 and bool(np.mean(steps >= 0) > 0.98 and np.mean(steps > 0) > 0.5)

    def has_classes(self, most: int) -> bool:
        repeats = 2 * self.distinct <= self.present or (not self.column.numeric and self.distinct < self.present <= 12)
        return self.whole and 2 <= self.distinct <= most and repeats and not self.dated


@dataclass(frozen=True)
class TableTraits:
    """What the table as a whole looks like, which bears on each column's role."""

    width: int
    named: bool
    # It has stations, sites or lots.
    production: bool
    wafers: bool
    limited: frozenset[str]  # the columns that have spec limits, by their squeezed names

    @classmethod
    def of(cls, looks: Sequence[Look]) -> TableTraits:
        named = not any(look.column.name == "column 2" for look in looks)
        production = any(look.hint in (Hint.SETTING, Hint.BATCH) for look in looks)
        wafers = any(is_wafer(look.column.name) for look in looks)
        limited = frozenset(squeezed(look.column.name) for look in looks if look.column.limits)
        return cls(len(looks), named, production, wafers, limited)
