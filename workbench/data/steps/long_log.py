"""Recognising a long log, which has a line for each measurement, and finding what each of its columns holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from workbench.data.dataset import Column, Dataset
from workbench.data.numbers import is_number, normalised, split_quantity
from workbench.data.options import ReadOptions
from workbench.data.parts import joint_codes, value_codes
from workbench.data.steps.common import numbered, words_in
from workbench.data.steps.unit_columns import dimensions, unit_words
from workbench.data.verdicts import ANSWERS, is_flag, is_verdict_column
from workbench.data.vocabulary import Hint, Naming, axis, finality, hint, is_run, limit_side, naming, squeezed
from workbench.units import is_unit

COLUMN_OPTIONS = (
    *("part_columns", "test_columns", "value_column", "unit_column", "low_column", "high_column", "verdict_column"),
)

# Names without spaces or signs, the surest first.
_VALUES = (
    r"(?:test|step|numeric|result|meas(?:ure[dm]?(?:ent)?)?|actual|raw|param(?:eter)?|var|tag)?"
    r"(?:val(?:ue)?|reading)|readback"
    r"|(?:mess|ist|prüf)?wert|valeur(?:mesurée)?|valor(?:medido)?|valore|wartość|значение|测[量试]值|測定値",
    r"meas(?:ure[dm]?(?:ent)?)?(?:result|data)?|actual|mesure|ist",
    r"(?:test|step|numeric)?(?:result|data)|ergebnis",
)
_TEST = (
    r"(?:test|step|teststep|testitem|testcase|testpoint|param(?:eter)?|meas(?:ure(?:ment)?)?|characteristic|metric|check(?:item|point)?"
    r"|variable|quantity|feature|dimension|prüfschritt|prüfung|merkmal|messgröße|messung|essai|prueba|prova|параметр|测试项目?|項目)"
)
_TESTS = (
    rf"{_TEST}(?:name|txt|text|desc(?:ription)?|label|bezeichnung)?",
    r"(?:signal|sensor|channel|item|tag|var|field|component|attribute|property)?(?:name)?|description|bezeichnung",
    rf"{_TEST}(?:num(?:ber)?|no|nr|id|code)",
)
# Columns that tell apart lines of one test: its number, pin or group.
_DETAILS = rf"{_TEST}(?:name|num(?:ber)?|no|nr|id|code|group)?|(?:pin|channel|phase|condition|signal|axis)(?:name)?|id"
_RUNS = r"(?:test)?(?:attempt|retest|try|insertion|versuch)(?:no|nr|num(?:ber)?|count|id)?"
_OUTCOME = r"r[eéi]sult|stat|estado|verdict|outcome|judg|ergebnis|bewertung|esito|wynik|результат|判定|[结結]果"
_OTHER_PARTS = r"board(?:id|no|nr|number)?|pcba?|sample|subject|patient"
_FULL = 0.55  # of the tests; with two tests, one line for each part is a half
_MOST_UNITS = 30
_SAMPLE_LINES = 50_000
_MOST_OTHER_READINGS = 2


@dataclass(frozen=True)
class LongLog:
    """The columns of a long log. Together, those of `part` name a part, and those of `test` a test."""

    part: tuple[Column, ...]
    test: tuple[Column, ...]
    value: Column
    unit: Column | None
    low: Column | None
    high: Column | None
    verdict: Column | None

    @property
    def settings(self) -> dict[str, object]:
        """The options that read it in just this way."""
        single = [
            column.name if column else "" for column in (self.value, self.unit, self.low, self.high, self.verdict)
        ]
        several = [tuple(column.name for column in columns) for columns in (self.part, self.test)]
        return {"pivot": True, **dict(zip(COLUMN_OPTIONS, (*several, *single), strict=True))}


def long_log(dataset: Dataset, options: ReadOptions) -> LongLog | None:
    """The columns that the options name, and the others as found. None if the table is not to be pivoted."""
    if dataset.read_as.pivot:  # the reader knows its own columns
        known = [name for name in COLUMN_OPTIONS if getattr(options, name) is None]
        options = options.but(**{name: getattr(dataset.read_as, name) for name in known})
    asked = options.pivot or any(getattr(options, name) for name in COLUMN_OPTIONS)
    if options.pivot is False or (dataset.roles_saved and not asked):
        return None
    log = _columns(dataset, options, bool(asked))
    if asked and log is None:
        raise InputError(f"To turn {dataset.name} from long to wide, name its test column and its value column.")
    return log if log and (asked or _is_long(log, dataset)) else None


def may_prove_long(dataset: Dataset, options: ReadOptions) -> bool:
    """Whether the start of a file shows only one test of many parts, as a log that is sorted by test does."""
    log = None if options.pivot is False else _columns(dataset, options, asked=False)
    return bool(log and re.fullmatch(_TESTS[0], squeezed(log.test[0].name)) and log.test[0].summary.distinct == 1)


def codes_of(columns: Iterable[Column], rows: int) -> Ints:
    """One code for each combination of cells."""
    codes = [(column.spelling or column).values if column.levels else value_codes(column) for column in columns]
    return codes[0] if len(codes) == 1 else joint_codes(np.zeros(rows, np.int64), *(c.astype(np.int64) for c in codes))


def _columns(dataset: Dataset, options: ReadOptions, asked: bool) -> LongLog | None:
    def given(name: str | None, found: Iterable[Column]) -> Column | None:
        return next(iter(found), None) if name is None else dataset.column(name) if name else None

    columns = dataset.columns
    if not asked and sum(column.numeric for column in columns) > 40:
        return None
    unit = given(options.unit_column, chain(filter(unit_words, columns), filter(_mixes_units, columns)))
    before_unit = _before(columns[: columns.index(unit)]) if unit else ()
    value = given(options.value_column, filter(_holds_readings, (*_named(columns, _VALUES), *before_unit)))
    if value is None:
        return None
    sides = [[column for column in columns if limit_side(column.name) == side] for side in ("low", "high")]
    low, high = given(options.low_column, sides[0]), given(options.high_column, sides[1])
    verdicts = sorted((c for c in columns if c is not value and _is_verdict(c)), key=lambda c: finality(c.name))
    verdict = given(options.verdict_column, verdicts)
    rest = [column for column in columns if column not in (value, unit, low, high, *verdicts)]
    test = list(map(dataset.column, options.test_columns or ())) or _test_column(rest, unit)
    if not test:
        return None
    rest = [column for column in rest if column not in test]
    part = (
        _part_columns(rest, test) if options.part_columns is None else list(map(dataset.column, options.part_columns))
    )
    if not options.test_columns:
        test = _with_details(test, part, [column for column in rest if column not in part])
    if options.part_columns is None:
        part = _with_condition(part, test, [column for column in rest if column not in (*part, *test)])
    if verdict is None and options.verdict_column is None and part:
        verdict = next((c for c in rest if c not in (*part, *test) and _judges_lines(c, part)), None)
    return LongLog(tuple(part), tuple(test), value, unit, low, high, verdict)


def _named(columns: Iterable[Column], patterns: Iterable[str]) -> list[Column]:
    names = [(squeezed(column.name), column) for column in columns]
    return [column for pattern in patterns for name, column in names if name and re.fullmatch(pattern, name)]


def _mixes_units(column: Column) -> bool:
    """Whether, under any name, it holds only units, and of several quantities. Single letters may be grades."""
    levels = column.levels or ()
    if not 1 < len(levels) <= _MOST_UNITS or not all(map(is_unit, levels)) or max(map(len, levels)) < 2:
        return False
    return len(set(dimensions(levels).tolist())) > 2


def _before(columns: Sequence[Column]) -> list[Column]:
    """The last of the columns that stand before the units. Limits may come between, and vary far less."""
    numbers = list(takewhile(lambda column: column.numeric, columns[:-4:-1]))
    most = max((column.summary.distinct for column in numbers), default=0)
    return [column for column in numbers if 5 * column.summary.distinct > most][:1] or list(columns[-1:])


def _holds_readings(column: Column) -> bool:
    if column.levels is None:
        return not limit_side(column.name) and (hint(column.name) != Hint.LABEL or column.summary.distinct > 2)
    cells = [normalised(cell) for cell in column.text(slice(200)) if cell]
    return 5 * sum(is_number(cell) or bool(split_quantity(cell)) for cell in cells) > len(cells)


def _is_verdict(column: Column) -> bool:
    flag, meaning = is_flag(column), hint(column.name)
    if text := words_in(column):
        answers = is_verdict_column(text) and ANSWERS & {level.casefold() for level in text.levels or ()}
        named = flag or meaning in (Hint.LABEL, Hint.MAYBE_LABEL)
        return is_verdict_column(text) and bool(named or (meaning == Hint.NONE and not answers))
    return flag and 0 <= column.summary.min <= column.summary.max <= 1


def _judges_lines(column: Column, part: list[Column]) -> bool:
    """Whether it is a verdict in unfamiliar words or in codes: named so, with two values, and both within a part."""
    named = hint(column.name) in (Hint.LABEL, Hint.MAYBE_LABEL) and re.search(_OUTCOME, squeezed(column.name))
    return bool(named) and column.summary.distinct == 2 and _count(*part, column) > _count(*part)


def _test_column(columns: list[Column], unit: Column | None) -> list[Column]:
    """By its name or, where volts and hertz alternate, as the text that settles the unit with the fewest values."""
    named = [column for column in _named(columns, _TESTS) if not column.unit]
    if named:
        return sorted(named, key=lambda column: (column.numeric, column.summary.distinct < 2))[:1]
    kinds = _dimension_codes(unit)
    if kinds is None:
        return []
    texts = [column for column in columns if column.levels and hint(column.name) == Hint.NONE]
    texts = [column for column in texts if _lines_each(column) >= 2 and _settles(column.values[: len(kinds)], kinds)]
    return sorted(texts, key=lambda column: column.summary.distinct)[:1]


def _dimension_codes(unit: Column | None) -> Ints | None:
    """For the first lines, which kind of quantity each has. None unless there are several kinds."""
    if not unit or not (words := unit if _mixes_units(unit) else unit_words(unit)):
        return None
    kinds = dimensions(words.levels or ())
    return kinds[words.values[:_SAMPLE_LINES]] if len(set(kinds.tolist()) - {-1}) > 1 else None


def _settles(codes: Ints, values: Ints) -> bool:
    """Whether lines with the same code nearly always have the same value."""
    codes, firsts = numbered(codes)
    return bool(np.mean(values == values[firsts][codes]) > 0.98)


def _part_columns(columns: list[Column], test: list[Column]) -> list[Column]:
    """The surest name of a part, or else a time that lines share, with whatever tells lots and runs apart."""
    shared = [column for column in columns if _lines_each(column) >= 1.5]
    serials = [c for c in shared if hint(c.name) == Hint.SERIAL and naming(c.name) > Naming.NEVER and not axis(c.name)]
    surest = sorted(serials, key=lambda column: (-naming(column.name), -column.summary.distinct))[:1]
    places = [column for column in shared if axis(column.name)]
    named = surest + places * (len(places) == 2) or _named(shared, [_OTHER_PARTS])[:1]
    times = [c for c in shared if hint(c.name) == Hint.TIME and c.summary.distinct > 1 and _makes_runs([c], test)]
    part = named or times[:1]
    for scope in shared:
        is_scope = hint(scope.name) == Hint.BATCH or is_run(scope.name) or re.fullmatch(_RUNS, squeezed(scope.name))
        # A group of tests, or a run for each station, would cut a part's one run in pieces.
        if is_scope and scope not in part and _count(*part, scope, *test) > _count(*part, *test):
            part = [*part, scope]
    return part


def _lines_each(column: Column) -> float:
    return len(column.values) / max((column.spelling or column).summary.distinct, 1)


def _count(*columns: Column) -> int:
    """How many combinations of cells the first lines have."""
    first = [column.take(slice(_SAMPLE_LINES)) for column in columns]
    return len(np.unique(codes_of(first, len(first[0].values)))) if first else 1


def _makes_runs(part: list[Column], test: list[Column]) -> bool:
    """Whether lines that agree in these columns mostly have all the tests."""
    return _count(*part, *test) > _FULL * _count(*part) * _count(*test)


def _with_details(test: list[Column], part: list[Column], others: list[Column]) -> list[Column]:
    """The test's columns with a number or pin as well, if tests of one name differ in it for most parts."""
    lines = min(len(test[0].values), _SAMPLE_LINES)
    for detail in _named(others, [_DETAILS]):
        tests = _count(*test, detail)
        more, in_parts = tests - _count(*test), _count(*part, *test, detail) - _count(*part, *test)
        # A line counter makes every line a test of its own.
        if more and 2 * in_parts >= more * _count(*part) and tests <= max(lines / 2, 2 * _count(*test)):
            test = [*test, detail]
    return test


def _with_condition(part: list[Column], test: list[Column], others: list[Column]) -> list[Column]:
    """The part's columns with a place or a temperature as well, if that is why most tests come several times."""
    lines, pairs = min(len(test[0].values), _SAMPLE_LINES), _count(*part, *test)
    if pairs > 0.7 * lines:
        return part
    whole = (c for c in others if _lines_each(c) >= 1.5 and hint(c.name) != Hint.TIME and _makes_runs([*part, c], test))
    best = max(whole, key=lambda column: _count(*part, column, *test), default=None)
    return [*part, best] if best and _count(*part, best, *test) > 0.9 * lines else part


def _is_long(log: LongLog, dataset: Dataset) -> bool:
    """Whether the lines are unlike quantities, or each part has a line for each of several tests."""
    if log.test[0].summary.distinct < 2:
        return False
    quantities = [split_quantity(normalised(cell)) for cell in log.value.text(slice(500))] if log.value.levels else []
    in_cells = dimensions(list({quantity[1] for quantity in quantities if quantity}))
    if _dimension_codes(log.unit) is not None or len(set(in_cells.tolist())) > 2:
        return True
    used = (log.value, log.low, log.high, log.verdict, *log.part, *log.test)
    others = [column for column in dataset.columns if column not in used]
    if sum(c.numeric and hint(c.name) == Hint.NONE and _lines_each(c) < 10 for c in others) > _MOST_OTHER_READINGS:
        return False
    tests = codes_of(log.test, dataset.rows).astype(np.int64)
    if log.part:
        parts = numbered(codes_of(log.part, dataset.rows))[0]
        pairs = joint_codes(parts, tests).max() + 1
        return bool(pairs >= 1.5 * (parts.max() + 1) and pairs >= dataset.rows / 12)
    limits = [column for column in (log.low, log.high) if column and column.summary.distinct > 1]
    has_serial = any(naming(column.name) >= Naming.PART for column in others if _lines_each(column) < 1.5)
    return bool(limits) and not has_serial and all(_settles(tests, value_codes(column)) for column in limits)
