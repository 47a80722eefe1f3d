"""Proposing what each column is for, from its name and its values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.monitor import Monitor
from algorithms.phrases import counted, listed
from workbench.data.cells import DATE, NUMBER, kind, spread
from workbench.data.classes import VERDICTS, class_key, tidied
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.limits import MAX_CLASSES
from workbench.data.units import is_unit
from workbench.data.vocabulary import (
    Hint,
    axis,
    finality,
    hint,
    is_wafer,
    measures_excess,
    mentions_limit,
    mentions_time,
)

NO_LABEL = (
    "No column looks like a label. Give one the role of label, make a label from a column's limits, "
    "or open one file for each class together."
)
_MARKED = (Role.label, Role.target, Role.group, Role.identifier)
_SAMPLE_ROWS = 5_000
# Without a telling name, a label has at most this many classes.
_FEW_NUMBERS, _FEW_WORDS = 12, 50
# Shorter runs of evenly spaced numbers are as likely the settings of an experiment.
_COUNTER_ROWS = 30


@dataclass(frozen=True, eq=False)
class _Look:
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
        return values[:: max(1, len(values) // _SAMPLE_ROWS)]

    @cached_property
    def whole(self) -> bool:
        return not self.column.numeric or bool((self.sample == np.round(self.sample)).all())

    @cached_property
    def distinct(self) -> int:
        """Exact up to the limit on classes, and a lower bound beyond."""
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
class _Table:
    """What the other columns say about each one."""

    width: int
    named: bool
    # It has stations, sites or lots.
    production: bool
    wafers: bool

    @classmethod
    def of(cls, looks: Sequence[_Look]) -> _Table:
        named = not any(look.column.name == "column 2" for look in looks)
        production = any(look.hint in (Hint.SETTING, Hint.BATCH) for look in looks)
        return cls(len(looks), named, production, any(is_wafer(look.column.name) for look in looks))


def with_proposed_roles(dataset: Dataset, monitor: Monitor | None = None) -> Dataset:
    """Columns already marked as label, target, group or identifier keep their roles."""
    monitor, notes = monitor or Monitor(), list(dataset.notes)
    looks = [_Look(column, place) for place, column in enumerate(dataset.columns)]
    roles = {look.place: look.column.role for look in looks if dataset.roles_saved or look.column.role in _MARKED}
    table = _Table.of(looks)
    roles |= {
        look.place: Role.identifier for look in _coordinates([look for look in looks if look.place not in roles], table)
    }
    if not {Role.label, Role.target} & set(roles.values()):
        if label := _label([look for look in looks if look.place not in roles], len(looks)):
            roles[label.place] = Role.label
        else:
            notes.append(NO_LABEL)
    if Role.group not in roles.values() and (group := _group([look for look in looks if look.place not in roles])):
        roles[group.place] = Role.group
    for look in looks:
        monitor.check()
        if look.place not in roles:
            roles[look.place] = _role(look, table)
    features = [look for look in looks if roles[look.place] == Role.feature and not dataset.roles_saved]
    telling = _telling(features, [look for look in looks if roles[look.place] == Role.label], notes)
    for look in telling + _sparse([look for look in features if look not in telling], notes):
        roles[look.place] = Role.ignored
    columns = [look.column.used_as(roles[look.place], logarithm=look.column.logarithm) for look in looks]
    columns = [tidied(column, notes) if column.role == Role.label else column for column in columns]
    return replace(dataset, columns=tuple(columns), notes=tuple(notes))


def _label(looks: Sequence[_Look], width: int) -> _Look | None:
    ranks = {look: (score, _rank(look), look.place) for look in looks if (score := _label_score(look, width))}
    best = max(ranks, key=ranks.__getitem__, default=None)
    return best if any(look.column.numeric and look is not best for look in looks) else None


def _rank(look: _Look) -> int:
    verdict = look.hint == Hint.LABEL or (not look.column.numeric and _has_verdicts(look.column))
    return finality(look.column.name) if verdict else 0


def _label_score(look: _Look, width: int) -> int:
    """0 if it cannot be the label. Among equals, the last column wins."""
    column, last = look.column, look.place == width - 1
    if look.hint not in (Hint.LABEL, Hint.MAYBE_LABEL, Hint.NONE) or is_unit(column.unit):
        return 0
    if column.numeric and look.hint == Hint.NONE and 0 < look.place < width - 1:
        return 0
    verdicts = not column.numeric and look.distinct <= 6 and _has_verdicts(column)
    if look.hint == Hint.LABEL and look.whole and 1 <= look.distinct <= MAX_CLASSES and not look.dated:
        if look.distinct == 1:
            return 5 if verdicts or last else 1
        if not column.numeric or look.has_classes(MAX_CLASSES) or look.distinct == 2:
            return 8 + verdicts
    if 2 * look.present < len(column.values) or not look.has_classes(_FEW_NUMBERS if column.numeric else _FEW_WORDS):
        return 5 if verdicts and last and not look.gaps else 0
    if verdicts or look.hint == Hint.MAYBE_LABEL:
        return 5 + verdicts + (look.hint == Hint.MAYBE_LABEL)
    if not column.numeric:
        return 0 if all(map(is_unit, column.coded()[1])) and not last and _lower_case(column) else 3 + last
    # Without names, a first column in sorted blocks is the class, as in many published sets.
    return 2 if last else int(column.name == "column 1" and bool((np.diff(look.sample) >= 0).all()))


def _lower_case(column: Column) -> bool:
    return any(not level.isupper() for level in column.coded()[1])


def _has_verdicts(column: Column) -> bool:
    keys = set(map(class_key, column.coded()[1]))
    return keys == {"p", "f"} or not keys.isdisjoint(VERDICTS - {"true", "false", "yes", "no"})


def _group(looks: Sequence[_Look]) -> _Look | None:
    batches = (look for look in looks if look.hint == Hint.BATCH)
    return next(
        (look for look in batches if 2 <= look.distinct < (0.8 if look.whole else 0.1) * len(look.sample)), None
    )


def _coordinates(looks: Sequence[_Look], table: _Table) -> list[_Look]:
    """The two columns that give a die's place: whole numbers without a unit, which step through a grid."""
    named = [look for look in looks if axis(look.column.name) and look.column.numeric and look.present]
    pair = list(
        {axis(look.column.name): look for look in named if look.whole and not is_unit(look.column.unit)}.values()
    )
    if len(pair) < 2 or not any(look.column.numeric and look not in pair for look in looks):
        return []
    if any(look.hint == Hint.POSITION for look in pair):
        return pair
    x, y = (look.column.values[:_SAMPLE_ROWS] for look in pair)
    places = (x + 1j * y)[np.isfinite(x + y)]
    if len(places) < 4:
        return []
    grid = len(np.unique(places.real)) * len(np.unique(places.imag))
    taken = len(np.unique(places))
    if not table.production and grid > 2 * taken:
        return []
    # Readings come back to the same values by chance, and crowd in the middle. Each wafer has each place once.
    counts = np.unique(places, return_counts=True)[1]
    evenly = grid <= 2 * taken and counts.var() < 0.5 * (counts.mean() - 1) + 0.25 * (taken >= _COUNTER_ROWS)
    steps = np.diff(places)
    stepping = np.mean(abs(steps[steps != 0]) == 1) > 0.6 if steps.any() else False
    return pair if evenly or stepping or (table.wafers and grid <= 50 * taken) else []


def _role(look: _Look, table: _Table) -> Role:
    if not look.present:
        return Role.ignored
    if not look.column.numeric:
        return _text_role(look)
    if (look.hint == Hint.TIME and not _is_duration(look)) or (look.rising and mentions_time(look.column.name)):
        return Role.identifier
    if look.hint == Hint.SERIAL and (look.whole or look.rising):
        return Role.identifier
    if look.whole and (look.hint in (Hint.BATCH, Hint.SETTING) or (look.hint == Hint.POSITION and table.production)):
        return Role.ignored
    # An elastic limit is measured, and varies. A test's limit changes only with the product or the program.
    if mentions_limit(look.column.name) and look.distinct <= min(_FEW_NUMBERS, look.present / 10):
        return Role.ignored
    # An excess over tolerance, a second verdict or a bin number would give the answer away.
    if measures_excess(look.column.name):
        return Role.ignored
    if look.hint in (Hint.LABEL, Hint.MAYBE_LABEL) and look.has_classes(_FEW_WORDS) and len(look.column.name) > 1:
        return Role.ignored
    return Role.identifier if _is_counter(look, table.width) or _is_index(look, table) else Role.feature


def _is_duration(look: _Look) -> bool:
    """A column called Time that scatters, in fractions of a second, was measured."""
    if look.column.unit not in ("ms", "us", "µs", "μs", "ns", "ps") or look.column.name.casefold() != "time":
        return False
    steps = np.diff(look.column.values[:_SAMPLE_ROWS])
    return 3 * int(np.count_nonzero(steps < 0)) > len(steps) and float(look.sample.max()) < 1e9


def _is_index(look: _Look, table: _Table) -> bool:
    """Row numbers after the rows were shuffled, or after some were dropped where only this column has no name."""
    column, sample = look.column, look.sample
    if not look.whole or column.unit or look.gaps or len(np.unique(sample)) < len(sample):
        return False
    if column.name == "column 1" and table.named and table.width > 2:
        return True
    return table.width > 2 and len(sample) >= _COUNTER_ROWS and np.ptp(column.values) == len(column.values) - 1


def _text_role(look: _Look) -> Role:
    if look.dated or look.hint in (Hint.SERIAL, Hint.TIME):
        return Role.identifier if look.distinct > 1 or look.dated or look.present == 1 else Role.ignored
    unique = look.distinct >= 0.9 * len(look.sample) and 2 * look.present > len(look.column.values)
    # Not numbers that were too damaged to read.
    worded = kind(look.column.text([0])[0]) != NUMBER
    return Role.identifier if unique and worded and look.hint != Hint.SETTING else Role.ignored


def _is_counter(look: _Look, width: int) -> bool:
    """Row numbers, clocks and long serials, whatever they are called."""
    column, sample = look.column, look.sample
    if look.whole and column.spelling and look.distinct == len(sample) and not column.unit:
        return look.rising or float(sample.min()) > 1e15
    if look.place == 0 and width > 2 and len(sample) >= 8 and sample[0] in (0, 1) and (np.diff(sample) == 1).all():
        return not is_unit(column.unit)
    if width < 3 or len(sample) < _COUNTER_ROWS:
        return False
    if not look.rising:
        return column.name == "column 1" and look.whole and look.distinct > 0.9 * len(sample) and sample.min() >= 1000
    if (
        column.unit.removesuffix("s").casefold() in ("sec", "second") or column.unit in ("s", "ms")
    ) and look.place == 0:
        return True
    steps = np.diff(sample)
    even = bool(np.mean(np.isclose(steps, np.median(steps), rtol=0.01, atol=0)) > 0.9)
    unix_time = any(1e9 * unit < sample[0] and sample[-1] < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    counts = look.whole and (even or (look.place == 0 and bool((steps > 0).all())))
    return not is_unit(column.unit) and (counts or (even and look.place == 0) or (unix_time and look.place < 2))


def _telling(features: Sequence[_Look], labels: Sequence[_Look], notes: list[str]) -> list[_Look]:
    """The codes that restate the label, such as an error number that is 0 for the good parts and for no others."""
    codes = [look for look in features if look.whole and not look.column.unit and look.has_classes(_FEW_NUMBERS)]
    if not labels or not codes or labels[0].present < _COUNTER_ROWS:
        return []
    telling = [look for look in codes if _restates(look.column, labels[0].column)]
    if not 0 < len(telling) < len(features):
        return []
    names = listed([look.column.name for look in telling])
    notes.append(f"Not proposed as features, since they give {labels[0].column.name} away: {names}.")
    return telling


def _restates(column: Column, label: Column) -> bool:
    """Whether each value belongs to one class, and one class has only 0 or only 1."""
    for rows in (slice(None, None, 1 + len(label.values) // _SAMPLE_ROWS), slice(None)):
        values, classes = column.values[rows], label.values[rows]
        known = ~(np.isnan(values) | (np.isnan(classes) if label.numeric else classes < 0))
        pairs = np.unique(values[known] + 1j * classes[known])
        if len(np.unique(pairs.real)) < len(pairs):
            return False
    by_class = [pairs.real[pairs.imag == code].tolist() for code in np.unique(pairs.imag)]
    return len(by_class) > 1 and ([0] in by_class or [1] in by_class)


def _sparse(features: Sequence[_Look], notes: list[str]) -> list[_Look]:
    """The features to leave out, emptiest first, so that most rows are complete."""
    gappy = sorted((look for look in features if look.gaps), key=lambda look: look.gaps)
    if not gappy:
        return []
    rows = len(gappy[0].column.values)
    lacking, left_out = np.zeros(rows, bool), list[_Look]()
    for look in gappy:
        wider = lacking | look.column.gaps()
        bearable = 0.2 if look.gaps > max(2, rows / 20) else 0.5
        if (
            np.count_nonzero(wider) > bearable * rows
            and len(left_out) < len(features) - 1
            and _has_rival(look, features)
        ):
            left_out.append(look)
        else:
            lacking = wider
    if left_out:
        names = [look.column.name for look in sorted(left_out, key=lambda look: look.place)]
        notes.append(f"Not proposed as features, since too many rows would be lost to their gaps: {listed(names)}.")
    if count := int(np.count_nonzero(lacking)):
        notes.append(f"The proposed features have gaps in {count:,} of {counted(rows, 'row')}.")
    return left_out


def _has_rival(look: _Look, features: Sequence[_Look]) -> bool:
    """Whether leaving it out could save any rows at all."""
    return any(other.gaps < look.gaps for other in features)
