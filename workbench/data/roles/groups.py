"""Choosing the column whose rows belong together, such as a lot or a recording, by its name or by the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from workbench.data.parts import MANY_PARTS, joint_codes, value_codes
from workbench.data.roles.categories import is_category
from workbench.data.roles.looks import FEW_NUMBERS, Look
from workbench.data.vocabulary import (
    Hint,
    Naming,
    names_code,
    names_source,
    names_variant,
    naming,
)
from workbench.units import is_unit

# With fewer groups than folds, each fold would learn from too little.
_ENOUGH = 5
# Fewer levels than this, which differ only in their readings, are variants that future parts will share.
_MANY = 8
_STRETCHES, _STRETCH_ROWS = 200, 100
_MOST_READINGS, _MOST_UNNAMED = 24, 40
_BEYOND_CHANCE = 5  # sigmas


def proposed_group(looks: Sequence[Look], label: Look | None, monitor: Monitor) -> Look | None:
    """The group column. Preferred: enough levels to hold out, then borne out by the data, then a lot, the coarsest."""
    named = [look for look in looks if _is_named(look)]
    unnamed = [look for look in looks if look not in named and _may_be_group(look)]
    if len(unnamed) > _MOST_UNNAMED:
        unnamed = unnamed[: _MOST_UNNAMED // 2] + unnamed[-_MOST_UNNAMED // 2 :]
    if not unnamed and len(named) < 2:
        return next(iter(named), None)
    evidence, ranks = _Evidence(looks, label), {}
    for look in (*named, *unnamed):
        monitor.check()
        if (shown := evidence.shows_groups(look, named=look in named)) or look in named:
            levels = _levels(look)
            ranks[look] = (min(levels, _ENOUGH), shown, look in named, look.hint == Hint.BATCH, -levels, -look.place)
    return max(ranks, key=ranks.__getitem__, default=None)


def numbers_sources(look: Look) -> bool:
    """Whether it holds machines or recordings numbered 1, 2, 3, and not a reading that is named after one."""
    if not (names_source(look.column.name) and look.whole) or is_unit(look.column.unit):
        return False
    return look.distinct > 2 and look.sample.min() in (0, 1) and np.ptp(look.sample) < 1.25 * _levels(look)


def _levels(look: Look) -> int:
    return (look.column.spelling or look.column).summary.distinct


def _is_named(look: Look) -> bool:
    if look.hint == Hint.BATCH:
        return 2 <= _levels(look) < (0.95 if look.whole else 0.1) * look.present
    if not names_source(look.column.name) or (
        look.column.numeric and look.hint == Hint.NONE and not numbers_sources(look)
    ):
        return False
    # A motor ID that comes once or twice names a part and its retest.
    return look.whole and 2 <= _levels(look) <= look.present / (5 if look.hint == Hint.SERIAL else 1.5)


def _may_be_group(look: Look) -> bool:
    column = look.column
    if look.hint not in (Hint.NONE, Hint.SERIAL) or is_unit(column.unit) or 2 * look.present < len(column.values):
        return False
    if (
        not look.whole
        or look.distinct <= _ENOUGH
        or look.dated
        or names_variant(column.name)
        or names_code(column.name)
    ):
        return False
    # Many parts, each with its own rows, are kept whole as parts.
    return not (look.hint == Hint.SERIAL and naming(column.name) >= Naming.ID and look.distinct >= MANY_PARTS)


def _are_kinds(look: Look) -> bool:
    """Whether it holds words that keep coming back, such as coatings. Lots have numbers, or follow one another."""
    words = look.column.levels or ()
    return bool(words) and not any(map(str.isdigit, "".join(words))) and is_category(look)


class _Evidence:
    """The classes and some readings, on a bounded sample of the rows."""

    def __init__(self, looks: Sequence[Look], label: Look | None) -> None:
        self._looks, total = looks, len(looks[0].column.values)
        self._rows = np.arange(min(total, _STRETCHES * _STRETCH_ROWS))
        if len(self._rows) < total:  # in stretches, since the rows of a small group are often neighbours
            self._rows = self._rows // _STRETCH_ROWS * (total // _STRETCHES) + self._rows % _STRETCH_ROWS
        self._y = joint_codes(value_codes(label.column.take(self._rows))) if label else np.zeros_like(self._rows)

    @cached_property
    def _readings(self) -> dict[Look, Floats]:
        """As ranks, which no wild value can sway, less the mean of each class."""
        numbers = [look for look in self._looks if look.column.numeric and look.hint == Hint.NONE]
        readings: dict[Look, Floats] = {}
        for look in numbers[:: 1 + len(numbers) // _MOST_READINGS]:
            _, places, ties = np.unique(look.column.values[self._rows], return_inverse=True, return_counts=True)
            ranks = (np.cumsum(ties) - ties / 2)[places]
            if len(ties) > FEW_NUMBERS:
                readings[look] = ranks - _means(ranks, self._y)[self._y]
        return readings

    def shows_groups(self, look: Look, *, named: bool) -> bool:
        """Whether rows that share a value share their class, or read alike, far beyond chance."""
        groups = joint_codes(value_codes(look.column.take(self._rows)))
        sizes = np.bincount(groups)
        # An error code is constant within a class too, but most parts have the same one.
        usual = self._y == np.bincount(self._y).argmax()
        if len(sizes) < 2 or len(groups) - len(sizes) < 10 or np.bincount(groups[usual]).max() > 0.5 * usual.sum():
            return False
        # A measurement in whole numbers goes with other columns too, but smoothly.
        doubted = look.column.numeric and not named and look.hint == Hint.NONE
        if _clusters(usual.astype(float), groups, 0.9 if doubted else 0.5, rough=doubted):
            return True
        if not named and (len(sizes) < _MANY or _are_kinds(look) or (doubted and not self._is_numbering(look, groups))):
            return False
        others = (values for other, values in self._readings.items() if other is not look)
        return any(_clusters(values, groups, 0.3, rough=doubted) for values in others)

    def _is_numbering(self, look: Look, groups: Ints) -> bool:
        """Each number has one run of rows, or they count up and are about equally common."""
        sizes = np.bincount(groups)
        if np.count_nonzero(np.diff(groups)) < len(sizes):
            return True
        return bool(np.ptp(look.sample) < 1.25 * len(sizes) and sizes.var() < sizes.mean() + (sizes.mean() / 2) ** 2)


def _means(values: Floats, codes: Ints) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def _clusters(values: Floats, groups: Ints, least: float, *, rough: bool) -> bool:
    """Whether the intraclass correlation is at least `least`, by a one-way analysis of variance.

    With `rough`, the means of neighbouring groups must also be as unlike as those of any two.
    """
    means, rows = _means(values, groups), len(values)
    freedom = len(means) - 1, rows - len(means)
    between = np.sum((means[groups] - values.mean()) ** 2) / freedom[0]
    within = np.sum((values - means[groups]) ** 2) / freedom[1]
    by_chance = math.exp(_BEYOND_CHANCE * math.sqrt(2 / freedom[0] + 2 / freedom[1]))
    if between <= within * max(by_chance, 1 + rows / len(means) * least / (1 - least)):
        return False
    # Von Neumann's ratio is 2 for independent means, and near 0 along a curve.
    return not rough or (len(means) >= _MANY and bool(np.mean(np.diff(means) ** 2) > 1.1 * means.var()))
