"""Long to wide: a line for each measurement becomes a row for each run of a part."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from workbench.data.columns import coded_column, text_column, unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.limits import check_size
from workbench.data.numbers import COMPARISONS, NumberStyle, normalised, split_quantity
from workbench.data.options import ReadOptions
from workbench.data.spec_limits import SpecLimits, about_nominal
from workbench.data.steps.common import after_step, numbered, words_in
from workbench.data.steps.line_verdicts import exceptions
from workbench.data.steps.long_log import LongLog, codes_of, long_log
from workbench.data.steps.runs import runs_of
from workbench.data.steps.unit_columns import dimensions, in_one_unit
from workbench.data.verdicts import ANSWERS, Verdict, fails_when_set, is_flag, is_verdict_column, verdict_of
from workbench.data.vocabulary import Hint, hint, names_nominal, squeezed, tolerance_sides
from workbench.units import bare_unit, conversion, converts, split_unit

_ADVICE = "Check the test column and the part columns."


@dataclass(frozen=True)
class PivotGrid:
    """Where each line goes: `run` is its row and `test` its column, both counted in order of appearance."""

    run: Ints
    run_starts: Ints  # the first line of each
    test: Ints
    test_starts: Ints
    names: list[str]  # of the tests

    def spread(self, cells: np.ndarray, gap: float) -> np.ndarray:
        """Tests × runs, from a cell for each line."""
        block = np.full((len(self.test_starts), len(self.run_starts)), gap, cells.dtype)
        block[self.test, self.run] = cells
        return block

    def varying(self, cells: np.ndarray) -> np.ndarray:
        """For each test, whether its lines differ in these cells."""
        differs = np.zeros(len(self.test_starts), bool)
        differs[self.test[_differing(cells, cells[self.test_starts][self.test])]] = True
        return differs


def pivoted(dataset: Dataset, options: ReadOptions, monitor: Monitor) -> Dataset:
    """The table turned wide if it is a long log, and else as it is."""
    if not (log := long_log(dataset, options)):
        return dataset
    monitor.report(f"Turning {dataset.name} from long to wide", 1)
    nameless = np.all([column.gaps() for column in log.test], axis=0)
    if nameless.all():
        raise InputError(f"{dataset.name} names no test in {log.test[0].name}. {_ADVICE}")
    if nameless.any():
        note = f"Left out {counted(int(nameless.sum()), 'line')} with no {log.test[0].name}."
        named = replace(dataset.take(~nameless), notes=(*dataset.notes, note))
        return pivoted(named, options.but(**log.settings), monitor)
    values, units = _readings(log, dataset)
    grid = grid_of(log, units, dataset)
    monitor.check()
    if units is None and log.value.unit:
        units = Column("", np.zeros(dataset.rows, np.int32), (log.value.unit,))
    sides = _without_placeholders(_sides(log, values, units, dataset), values, grid)
    by_test = dict(_tests(grid, values, sides, units, monitor))
    tests = list(by_test.values())
    if not tests:
        raise InputError(f"{dataset.name} has no number in {log.value.name}. Name the column that holds the values.")
    kept, varying = _run_columns(log, grid, dataset, monitor)
    judged = _verdicts(log.verdict, grid, kept, (values < sides[0]) | (values > sides[1])) if log.verdict else None
    # A tester's own log gives each run its label, which makes the worst of its lines a mere copy.
    verdict = [judged[0]] if judged and not any(column.role == Role.label for column in kept) else []
    names = unique_names(column.name for column in (*kept, *verdict, *tests))
    tests = [replace(test, name=name) for test, name in zip(tests, names[-len(tests) :], strict=True)]
    if judged:
        known = dict(enumerate(grid.names)) | {test: column.name for test, column in zip(by_test, tests, strict=True)}
        verdict[:0] = exceptions(judged[1], values, sides, grid.run, grid.test, list(known.values()))
    told = (
        f"Turned long to wide: {counted(dataset.rows, 'line')} became {counted(len(grid.run_starts), 'row')}, "
        f"one for each run of a part, and {counted(len(tests), 'test')}."
    )
    told += " A run fails if any of its lines does." * any(column.role == Role.label for column in verdict)
    if unread := len(grid.names) - len(tests):
        told += f" No column was made for {counted(unread, 'test')} without a reading."
    told += f" Left out, since they differ within a run: {listed(varying)}." * bool(varying)
    return after_step(replace(dataset, roles_saved=False), (*kept, *tests, *verdict), told, **log.settings)


def pivoted_alike(parts: Sequence[Dataset], monitor: Monitor) -> Sequence[Dataset]:
    """The files, with those turned wide too that were too short to show it, as after a failure in the first test."""
    model = next((part.read_as for part in parts if part.read_as.pivot), None)
    if model is None:
        return parts
    needed = {*(model.test_columns or ()), model.value_column}
    options = ReadOptions(test_columns=model.test_columns, value_column=model.value_column)
    return [
        part if part.read_as.pivot or needed - {*part.names} else pivoted(part, options, monitor.quiet())
        for part in parts
    ]


def grid_of(log: LongLog, units: Column | None, dataset: Dataset) -> PivotGrid:
    parts = numbered(codes_of(map(_filled_down, log.part), dataset.rows))[0]
    tests, starts = numbered(codes_of(log.test, dataset.rows))
    names = [" ".join(filter(None, cells)) for cells in zip(*(c.text(starts) for c in log.test), strict=True)]
    # In a short symbol the case tells quantities apart.
    alike = text_column("", (name.casefold() if len(name) > 2 else name for name in names)).values
    if alike.max() + 1 < len(names):
        names, (tests, starts) = [names[at] for at in numbered(alike)[1]], numbered(alike[tests])
    if units:
        tests, starts, names = _parted_by_dimension(tests, starts, names, units)
    check_size(int(parts.max()) + 1, len(names), f"{dataset.name}, once wide,", _ADVICE)
    runs, repeats = runs_of(parts, tests)
    if repeats is not None:
        finer, starts = numbered(tests * (repeats.max() + 1) + repeats)
        tests, names = finer, [names[test] for test in tests[starts]]
    grid = PivotGrid(*numbered(runs), tests, starts, names)
    check_size(len(grid.run_starts), len(names), f"{dataset.name}, once wide,", _ADVICE)
    return grid


def _filled_down(column: Column) -> Column:
    """A serial that is written only on its part's first line belongs to the lines below too."""
    gaps = (column.spelling or column).gaps()
    if gaps[0] or 2 * np.count_nonzero(gaps) < len(gaps):
        return column
    return column.take(np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps)))))


def _parted_by_dimension(tests: Ints, starts: Ints, names: list[str], units: Column) -> tuple[Ints, Ints, list[str]]:
    """A step that measures volts and amperes under one name is two tests."""
    if (units.values == units.values[starts][tests]).all():
        return tests, starts, names
    kinds, usual = dimensions(units.levels or ())[units.values], np.full(len(names), -1)
    np.maximum.at(usual, tests, kinds)
    finer, starts = numbered(tests * (usual.max() + 2) + np.where(kinds < 0, usual[tests], kinds) + 1)
    shared = Counter(tests[starts].tolist())
    pairs = zip(tests[starts].tolist(), units.text(starts), strict=True)
    return finer, starts, [f"{names[test]} {unit}".strip() if shared[test] > 1 else names[test] for test, unit in pairs]


def _readings(log: LongLog, dataset: Dataset) -> tuple[Floats, Column | None]:
    """Each line's value, and a column of their units, which may have stood in the values' cells."""
    values, in_cells = _numbers(log.value, dataset)
    units = words_in(log.unit) if log.unit else None
    return values, in_cells if units is None else coded_column("", units.values, map(bare_unit, units.levels or ()))


def _numbers(column: Column, dataset: Dataset, *, limits: bool = False) -> tuple[Floats, Column | None]:
    """The numbers in a column, and their units if it is text such as 3.3 V and 45 µA."""
    if column.levels is None:
        return column.values, None
    words = (normalised(level.lstrip(COMPARISONS) if limits else level) for level in column.levels)
    cells = [split_quantity(word) or (word, "") for word in words]
    values = NumberStyle(dataset.read_as.decimal or ".").parse_all([number for number, _ in cells])[0]
    return np.append(values, np.nan)[column.values], coded_column("", column.values, (unit for _, unit in cells))


def _sides(log: LongLog, values: Floats, units: Column | None, dataset: Dataset) -> Sequence[Floats]:
    """Each line's low and high limit, which a measuring machine gives as a nominal value and tolerances."""
    stated, numeric = [log.low, log.high], [column for column in dataset.columns if column.numeric]
    nominal = next((column for column in numeric if names_nominal(column.name)), None)
    if nominal and not any(stated):
        stated = [next((c for c in numeric if side in tolerance_sides(c.name)), None) for side in (0, 1)]
        # Beside OTol, UTol is the lower tolerance, and beside LTol the upper.
        stated = [own or next((c for c in numeric if squeezed(c.name) == "utol"), None) for own in stated]
    low, high = (_limit(side, units, dataset) for side in stated)
    return about_nominal(_limit(nominal, units, dataset), low, high, values) if nominal else (low, high)


def _without_placeholders(sides: Sequence[Floats], values: Floats, grid: PivotGrid) -> Sequence[Floats]:
    """A test that is only logged may have the limits 0 and 0. They are meant for a count, but not for fractions."""
    zeros = np.flatnonzero((sides[0] == 0) & (sides[1] == 0))
    tests = grid.test[zeros]
    fractions = np.bincount(tests, np.nan_to_num(values[zeros]) % 1 > 0, len(grid.names))
    unmeant = zeros[(2 * fractions > np.bincount(tests, minlength=len(grid.names)))[tests]]
    if not len(unmeant):
        return sides
    cleared = np.array(sides)
    cleared[:, unmeant] = np.nan
    return list(cleared)


def _limit(column: Column | None, units: Column | None, dataset: Dataset) -> Floats:
    """Each line's limit, in the unit of its value."""
    if column is None:
        return np.broadcast_to(np.nan, dataset.rows)
    values, own = _numbers(column, dataset, limits=True)
    if own is None and column.unit:
        own = Column("", np.zeros(dataset.rows, np.int32), (column.unit,))
    if own and units:
        pairs, starts = numbered(codes_of((own, units), dataset.rows))
        changes = [
            conversion(*pair) if converts(*pair) else conversion("", "")
            for pair in zip(own.text(starts), units.text(starts), strict=True)
        ]
        values = values * np.array([c.scale for c in changes])[pairs] + np.array([c.offset for c in changes])[pairs]
    return values


def _tests(
    grid: PivotGrid, values: Floats, sides: Sequence[Floats], units: Column | None, monitor: Monitor
) -> Iterator[tuple[int, Column]]:
    """Each test that has a reading, and its column with its unit and limits."""
    block = grid.spread(values, np.nan)
    mixed = grid.varying(units.values) if units else np.zeros(len(block), bool)
    has_limits = not all(np.isnan(side).all() for side in sides)
    changing = mixed | grid.varying(sides[0]) | grid.varying(sides[1]) if has_limits else mixed
    by_run = [grid.spread(side, np.nan) for side in sides] if changing.any() else []
    unit_codes = grid.spread(units.values, -1) if units and mixed.any() else None
    stated = units.text(grid.test_starts) if units else [""] * len(block)
    for test, (heading, unit, line) in enumerate(zip(grid.names, stated, grid.test_starts.tolist(), strict=True)):
        monitor.check()
        if np.isnan(block[test, 0]) and np.isnan(block[test]).all():
            continue
        limits = [side[test] for side in by_run] if changing[test] else [side[line : line + 1] for side in sides]
        if units and unit_codes is not None and mixed[test]:
            unit = in_one_unit(unit_codes[test], units.levels or (), block[test], *limits)
        name, in_name = split_unit(heading)
        name = heading if unit and in_name != unit else name
        yield test, Column(name, block[test], unit=unit or in_name, limits=SpecLimits.of_rows(*limits))


def _differing(cells: np.ndarray, others: np.ndarray) -> Ints:
    """The places where they differ. Two gaps are alike."""
    places = np.flatnonzero(cells != others)
    return np.compress((cells[places] == cells[places]) | (others[places] == others[places]), places)


def _run_columns(log: LongLog, grid: PivotGrid, dataset: Dataset, monitor: Monitor) -> tuple[list[Column], list[str]]:
    """The other columns that describe a run, and the names of those that differ from line to line."""
    kept, varying = [], []
    for column in dataset.columns:
        monitor.check()
        if column in log.part or hint(column.name) == Hint.TIME:
            kept.append((_filled_down(column) if column in log.part else column).take(grid.run_starts))
        elif column not in (log.value, log.unit, log.low, log.high, log.verdict, *log.test):
            filled = np.flatnonzero(~(column.spelling or column).gaps())
            lines = grid.run_starts.copy()
            lines[grid.run[filled]] = filled  # any line of the run that has the cell
            cells = (column.spelling or column).values
            if not len(_differing(cells[filled], cells[lines][grid.run[filled]])):
                kept.append(column.take(lines))
            elif grid.varying(cells).any():  # what the test alone settles, such as its number, is no loss
                varying.append(column.name)
    return kept, varying


def _verdicts(column: Column, grid: PivotGrid, kept: Sequence[Column], outside: Bools) -> tuple[Column, Ints]:
    """The worst verdict of each run, in the file's own words, and the `Verdict` of each line.

    The first is the label unless the run has one of its own. `outside` are the lines that break their limits.
    """
    good = "PASS"
    if text := words_in(column):
        codes, words = text.values, list(text.levels or ())
        meanings = np.array([*map(verdict_of, words), Verdict.NONE], np.int8)
        if Verdict.PASSED not in meanings:
            usual = int(np.bincount(codes[~outside] + 1, minlength=2)[1:].argmax())
            if meanings[usual] and not _is_familiar(words[usual]):
                meanings[usual], good = Verdict.PASSED, words[usual]  # a class under its own name, not PASS
    else:
        is_set = column.values != 0
        if not is_flag(column):  # 0 may be the code for passed as well as for failed
            held, counts = np.unique(column.values[~outside & ~column.gaps()], return_counts=True)
            is_set = np.isin(column.values, held[np.argsort(counts)[-1:]])
        codes, words = np.where(column.gaps(), -1, is_set).astype(np.int32), ["FAIL", "PASS"]
        meanings = np.array([Verdict.FAILED, Verdict.PASSED, Verdict.NONE], np.int8)
    if fails_when_set(column) and not {word.casefold() for word in words if text} & {"pass", "fail", "p", "f"}:
        meanings, words = np.array([0, 2, 1], np.int8)[meanings], [""] * len(words)
    worst, each = np.zeros(len(grid.run_starts), np.int8), meanings[codes]
    for verdict in (Verdict.PASSED, Verdict.FAILED):
        worst[grid.run[each == verdict]] = verdict
    names = [
        _class_name([word for word, meaning in zip(words, meanings, strict=False) if meaning == verdict], usual)
        for verdict, usual in ((Verdict.PASSED, good), (Verdict.FAILED, "FAIL"))
    ]
    has_own = any(is_verdict_column(other) and hint(other.name) in (Hint.LABEL, Hint.MAYBE_LABEL) for other in kept)
    return coded_column(column.name, worst - 1, names, Role.ignored if has_own else Role.label), each


def _class_name(words: Sequence[str], usual: str) -> str:
    """The file's word without a detail such as (+), if it is a verdict that stands by itself: not LOW, nor True."""
    plain = sorted({re.sub(r"\s*[(\[].*", "", word) for word in words})
    known = [w for w in plain if _is_familiar(w) and w.casefold() not in ANSWERS]
    return known[0] if known else usual


def _is_familiar(word: str) -> bool:
    return is_verdict_column(text_column("", [word]))
