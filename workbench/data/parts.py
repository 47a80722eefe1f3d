"""Which rows measure the same physical part: retests, known by a serial, a part number or a die's place."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Floats, Ints
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.delimited.cells import DATE, kind
from workbench.data.vocabulary import Hint, Naming, axis, hint, is_run, is_wafer, naming

_NO_SERIAL = re.compile(
    r"[\W_x]*|n\W?a|nan|nil|null|none|empty|blank|unknown|undefined|unbekannt|keine?|tbd|default|dummy|test|error"
    r"|missing|invalid|not?[\W_]*(?:read|set|id|sn|serial|barcode|scan|scanned|available)|-1|-32768",
    re.IGNORECASE,
)
# These may be real, unless they come more often than any other.
_FILLER = re.compile(r"\D*?(?:0+|9{3,}|1{4,}|f{4,}|0?12345\d*)", re.IGNORECASE)
_MOST_SPELLED = 20_000
# Fewer names than this, each with many rows, are sockets or types of product.
MANY_PARTS, _MOST_RETESTS = 20, 12
_COMPARED_PAIRS, _COMPARED_FEATURES = 5_000, 30


def part_codes(dataset: Dataset) -> Ints | None:
    """For every row, the part that it measures, from 0 up. None if no part is known to have two rows."""
    lots = [column for column in dataset.columns if _is_lot(column)]
    named = [(_naming(column), column) for column in dataset.columns]
    codes = None
    for sureness in sorted({sureness for sureness, _ in named} - {Naming.NEVER} | {Naming.PART}, reverse=True):
        # A tester gives a retested die a new part number.
        if sureness == Naming.PART and (codes := _dies(dataset, lots)) is not None:
            break
        found = (_parts(column, sureness, lots, dataset) for own, column in named if own == sureness)
        if (codes := max((each for each in found if each is not None), key=_count, default=None)) is not None:
            break
    return codes if codes is not None and _count(codes) < dataset.rows else None


def part_count(dataset: Dataset) -> int:
    codes = part_codes(dataset)
    return dataset.rows if codes is None else _count(codes)


def naming_columns(dataset: Dataset) -> list[Column]:
    """The columns besides the features that `part_codes` reads, with the surest name of a part first."""
    named = [c for c in dataset.columns if _naming(c) > Naming.NEVER or (c.role == Role.identifier and axis(c.name))]
    named.sort(key=_naming, reverse=True)
    return named and list(dict.fromkeys([*named, *filter(_is_lot, dataset.columns)]))


def die_places(dataset: Dataset) -> tuple[Column, Column] | None:
    """The columns X and Y of a wafer."""
    places = {axis(column.name): column for column in dataset.having(Role.identifier) if column.numeric}
    return (places["x"], places["y"]) if "x" in places and "y" in places else None


def part_keys(column: Column, chance: Floats) -> Floats:
    """A number from 0 to 1 for each row, as good as random but the same for equal names in any chunk of a file.

    Rows with a blank or very common name get their own `chance` instead.
    """
    import pandas as pd

    column = column.spelling or column
    codes = value_codes(column)
    names = column.values if column.levels is None else np.array([*column.levels, ""], object)[codes]
    is_name = (codes >= 0) & (np.bincount(codes + 1)[codes + 1] <= _MOST_RETESTS)
    return np.where(is_name, pd.util.hash_array(names, categorize=False) / 2.0**64, chance)


def value_codes(column: Column) -> Ints:
    """Equal codes for equal cells, and −1 for a gap. Unlike `Column.coded`, it spells out and sorts no text."""
    column = column.spelling or column
    if not column.numeric:
        return column.values.astype(np.int64)
    return np.where(column.gaps(), -1, np.unique(column.values, return_inverse=True)[1])


def joint_codes(*codes: Ints) -> Ints:
    """One code, from 0 up, for each combination that occurs. A gap is one more value."""
    joint = np.zeros(len(codes[0]), np.int64)
    for more in codes:
        keys = joint * (_count(more) + 1) + more + 1
        if keys.max(initial=0) <= 4 * len(keys):
            joint = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        else:
            joint = np.unique(keys, return_inverse=True)[1]
    return joint


def _count(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def _is_lot(column: Column) -> bool:
    named = hint(column.name, column.unit) == Hint.BATCH or is_run(column.name)
    return named and column.role in (Role.group, Role.identifier, Role.ignored)


def _naming(column: Column) -> Naming:
    if column.role not in (Role.identifier, Role.group) or axis(column.name):
        return Naming.NEVER
    sureness = naming(column.name)
    if column.role == Role.group and sureness < Naming.PART:
        return Naming.NEVER
    # Numbers that no name vouches for count rows or seconds.
    if column.numeric and hint(column.name, column.unit) != Hint.SERIAL:
        return Naming.NEVER
    cells = [cell for cell in column.text(slice(None, None, 1 + len(column.values) // 20)) if cell]
    dated = sureness < Naming.SERIAL and 2 * sum(kind(cell) == DATE for cell in cells) > len(cells)
    return Naming.NEVER if dated else sureness


def _parts(column: Column, sureness: Naming, lots: Sequence[Column], dataset: Dataset) -> Ints | None:
    """None if the column's values are too few to be names of parts."""
    codes = _without_placeholders(column)
    known = np.flatnonzero(codes >= 0)
    parts = joint_codes(codes[known])
    if _count(parts) < len(known):
        serial = sureness == Naming.SERIAL or _is_long(column, known)
        scopes = [value_codes(lot)[known] for lot in lots if not (serial and is_run(lot.name))]
        counts = sureness > Naming.DOUBTFUL or (column.numeric and np.nanmin(column.values) <= 1)
        if scopes and counts and _restarts(parts, scope := joint_codes(*scopes), dataset, known):
            parts = joint_codes(parts, scope)
        repeats = len(known) / _count(parts)
        if not counts and repeats > 1.5:
            return None
        if sureness < Naming.SERIAL and repeats > _MOST_RETESTS and _count(parts) < MANY_PARTS:
            return None
    return _with_strangers(parts, known, len(codes)) if _count(parts) > 1 else None


def _is_long(column: Column, rows: Ints) -> bool:
    return len(column.text(rows[:1])[0]) >= 7


def _without_placeholders(column: Column) -> Ints:
    codes = value_codes(column)
    counts = np.bincount(codes + 1, minlength=2)[1:]
    repeated = np.flatnonzero(counts > 1)
    repeated = repeated[np.argsort(-counts[repeated], kind="stable")[:_MOST_SPELLED]]
    row_of = np.zeros(len(counts) + 1, np.intp)
    row_of[codes] = np.arange(len(codes))
    cells = dict(zip(repeated.tolist(), column.text(row_of[repeated]), strict=True))
    blank = {code for code, cell in cells.items() if _NO_SERIAL.fullmatch(cell)}
    fillers = {code for code, cell in cells.items() if _FILLER.fullmatch(cell)}
    usual = next((counts[code] for code in cells if code not in blank and code not in fillers), 2)
    return np.where(np.isin(codes, [*blank, *(code for code in fillers if counts[code] > usual)]), -1, codes)


def _with_strangers(parts: Ints, known: Ints, rows: int) -> Ints:
    """`parts` are those of the `known` rows. Every other row is a part of its own."""
    codes = np.full(rows, -1)
    codes[known] = parts
    codes[codes < 0] = _count(parts) + np.arange(rows - len(known))
    return codes


def _restarts(parts: Ints, lots: Ints, dataset: Dataset, rows: Ints) -> bool:
    """Whether each lot numbers its parts afresh. Retests are a scattered few of another lot's, or read as before."""
    _, firsts = np.unique(parts * _count(lots) + lots, return_index=True)
    parts, lots = parts[firsts], lots[firsts]
    if not len(again := np.flatnonzero(np.diff(parts) == 0)):
        return False
    highest = np.zeros(_count(lots), np.int64)
    np.maximum.at(highest, lots, parts)
    from_the_start = np.mean(highest < 1.25 * np.bincount(lots)) > 0.5
    if not from_the_start and len(parts) < 1.5 * _count(parts):
        return False
    pairs = again[:: 1 + len(again) // _COMPARED_PAIRS]
    features = [column for column in dataset.having(Role.feature) if column.numeric][:_COMPARED_FEATURES]
    return not any(_agree(column.values[rows[firsts]], lots, pairs) for column in features)


def _agree(values: Floats, lots: Ints, pairs: Ints) -> bool:
    """Whether the readings at `pairs` go with those one place on, far beyond chance, once each lot's level is off."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0)
    levels = np.bincount(lots, values) / np.maximum(np.bincount(lots, finite), 1)
    before, after = (np.sign(values[at] - levels[lots[at]]) * finite[at] for at in (pairs, pairs + 1))
    # A reading that is nearly always the same agrees with itself by chance.
    agreement = np.mean(before * after) - before.mean() * after.mean()
    return bool(agreement > max(0.4, 3.5 / np.sqrt(len(pairs))))


def _dies(dataset: Dataset, lots: Sequence[Column]) -> Ints | None:
    if (places := die_places(dataset)) is None:
        return None
    # STDF writes −32768 for an unknown coordinate.
    known = np.flatnonzero((places[0].values > -32768) & (places[1].values > -32768))
    on_wafers = any(is_wafer(lot.name) for lot in lots)
    scopes = [lot for lot in lots if not (on_wafers and is_run(lot.name))]
    dies = joint_codes(*(value_codes(column)[known] for column in (*scopes, *places)))
    # Where nothing tells the wafers apart, a place that comes often holds another die each time.
    if not len(known) or len(known) > (_MOST_RETESTS if on_wafers else 1.5) * _count(dies):
        return None
    return _with_strangers(dies, known, dataset.rows)
