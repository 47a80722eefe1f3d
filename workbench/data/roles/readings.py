"""Telling a measurement from a serial, a clock, a limit or a setting, one column at a time."""

from __future__ import annotations

import numpy as np

from workbench.data.dataset import Role
from workbench.data.delimited.cells import NUMBER, kind
from workbench.data.roles.categories import is_category
from workbench.data.roles.groups import numbers_sources
from workbench.data.roles.looks import COUNTER_ROWS, FEW_NUMBERS, FEW_WORDS, SAMPLE_ROWS, Look, TableTraits
from workbench.data.vocabulary import (
    Hint,
    hint,
    limit_name,
    measures_excess,
    mentions_limit,
    mentions_time,
)
from workbench.units import is_unit


def own_role(look: Look, table: TableTraits) -> Role:
    if not look.present:
        return Role.ignored
    if not look.column.numeric:
        return _text_role(look)
    if (look.hint == Hint.TIME and not _is_duration(look)) or (look.rising and mentions_time(look.column.name)):
        return Role.identifier
    if look.rising and look.column.name.startswith("X_Value"):  # LabVIEW's time axis
        return Role.identifier
    if look.hint == Hint.SERIAL and (look.whole or look.rising):
        return Role.identifier
    if look.whole and (look.hint in (Hint.BATCH, Hint.SETTING) or (look.hint == Hint.POSITION and table.production)):
        return Role.ignored
    if numbers_sources(look):
        return Role.ignored
    # An elastic limit is measured, and varies. A test's limit changes only with the product or the program.
    if _names_limit(look.column.name, table) and look.distinct <= min(FEW_NUMBERS, look.present / 10):
        return Role.ignored
    # An excess over tolerance, a second verdict or a bin number would give the answer away.
    if measures_excess(look.column.name):
        return Role.ignored
    if look.hint in (Hint.LABEL, Hint.MAYBE_LABEL) and look.has_classes(FEW_WORDS) and len(look.column.name) > 1:
        return Role.ignored
    return Role.identifier if _is_counter(look, table.width) or _is_index(look, table) else Role.feature


def _names_limit(name: str, table: TableTraits) -> bool:
    """Torque max is one only where Torque has limits."""
    bound = limit_name(name) if table.limited else None
    return mentions_limit(name) or bool(bound and (bound.stem in table.limited or not bound.stem.strip("0123456789")))


def _is_duration(look: Look) -> bool:
    """A column called Time that scatters, in fractions of a second, was measured."""
    if look.column.unit not in ("ms", "us", "µs", "μs", "ns", "ps") or look.column.name.casefold() != "time":
        return False
    steps = np.diff(look.column.values[:SAMPLE_ROWS])
    return 3 * int(np.count_nonzero(steps < 0)) > len(steps) and float(look.sample.max()) < 1e9


def _is_index(look: Look, table: TableTraits) -> bool:
    """Row numbers after the rows were shuffled, or after some were dropped where only this column has no name."""
    column, sample = look.column, look.sample
    if not look.whole or column.unit or look.gaps or len(np.unique(sample)) < len(sample):
        return False
    if column.name == "column 1" and table.named and table.width > 2:
        return True
    return table.width > 2 and len(sample) >= COUNTER_ROWS and np.ptp(column.values) == len(column.values) - 1


def _text_role(look: Look) -> Role:
    if is_category(look):
        return Role.feature
    if look.dated or look.hint in (Hint.SERIAL, Hint.TIME):
        return Role.identifier if look.distinct > 1 or look.dated or look.present == 1 else Role.ignored
    unique = look.distinct >= 0.9 * len(look.sample) and 2 * look.present > len(look.column.values)
    # Not numbers that were too damaged to read.
    worded = kind(look.column.text([0])[0]) != NUMBER
    return Role.identifier if unique and worded and look.hint != Hint.SETTING else Role.ignored


def _is_counter(look: Look, width: int) -> bool:
    """Row numbers, clocks and long serials, whatever they are called."""
    column, sample = look.column, look.sample
    if look.whole and column.spelling and look.distinct == len(sample) and not column.unit:
        return look.rising or float(sample.min()) > 1e15
    if look.place == 0 and width > 2 and len(sample) >= 8 and sample[0] in (0, 1) and (np.diff(sample) == 1).all():
        return not is_unit(column.unit)
    if width < 2 or len(sample) < COUNTER_ROWS:
        return False
    in_seconds = column.unit in ("s", "ms") or column.unit.removesuffix("s").casefold() in ("sec", "second")
    if (in_seconds or hint(column.unit) == Hint.SERIAL) and look.place == 0 and look.rising:
        return True
    if width == 2:
        return False
    if not look.rising:
        return column.name == "column 1" and look.whole and look.distinct > 0.9 * len(sample) and sample.min() >= 1000
    steps = np.diff(sample)
    even = bool(np.mean(np.isclose(steps, np.median(steps), rtol=0.01, atol=0)) > 0.9)
    unix_time = any(1e9 * unit < sample[0] and sample[-1] < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    counts = look.whole and (even or (look.place == 0 and bool((steps > 0).all())))
    return not is_unit(column.unit) and (counts or (even and look.place == 0) or (unix_time and look.place < 2))
