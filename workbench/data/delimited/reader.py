"""Reading a text table, whole or in chunks: survey it, plan its fields, then parse blocks on threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from algorithms.base.blocks import CORES
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.dataset import Column, Dataset
from workbench.data.delimited.assembly import Assembly
from workbench.data.delimited.cells import EMPTY, numbers_in
from workbench.data.delimited.findings import LineFaults
from workbench.data.delimited.margins import trimmed_end
from workbench.data.delimited.offers import Sheet
from workbench.data.delimited.pairs import tabulated
from workbench.data.delimited.parsing import LayoutChanges, ParsedBlock
from workbench.data.delimited.plain import LEAST_BYTES
from workbench.data.delimited.plan import TablePlan, make_plan
from workbench.data.delimited.rows import surveyed
from workbench.data.delimited.source import TextBlock, TextSource
from workbench.data.delimited.survey import NoNumbers
from workbench.data.delimited.testers import long_tables, tester_of
from workbench.data.delimited.text_only import read_text_only
from workbench.data.options import ReadOptions
from workbench.data.readers import Reader
from workbench.data.texts import SOFT_BREAK

_THREADS = min(CORES + 1, 4)  # one more keeps the cores busy while another waits for the interpreter
_FOOTER_LINES = 200


@dataclass(frozen=True)
class _Parsed:
    part: ParsedBlock
    progress: float
    last_line: int


class TextReader(Reader):
    def sheets(self, path: Path, options: ReadOptions, monitor: Monitor) -> list[Sheet]:
        return [Sheet("", TextSource(path.name, path, options.encoding))]

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        return read_text(self.sheets(path, options, monitor), options, monitor)

    def chunks(self, path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
        return _chunks(self.sheets(path, options, monitor), options, rows, monitor)

    def lines(self, path: Path, options: ReadOptions) -> Iterator[str]:
        sheets = self.sheets(path, options, Monitor())
        named = (sheet for sheet in sheets if f"{options.table}: ".startswith(f"{sheet.name}: "))
        shown = (sheet for sheet in sheets if not sheet.hidden and next(sheet.source.blocks()).count)
        source = (next(named, None) or next(shown, sheets[0])).source
        return (line.replace(SOFT_BREAK, "↵") for block in source.blocks() for line in block.lines())


READER = TextReader()


def read_text(sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor) -> Dataset:
    if tester := tester_of(sheets[0].source, options):
        return next(long_tables(tester, sheets[0].source, options, monitor, whole=True))
    plan = _plan_or_table(sheets, options, monitor)
    if isinstance(plan, Dataset):
        return plan
    try:
        return _read(plan, monitor)
    except LayoutChanges:
        return _read(make_plan(sheets, options, monitor, whole=True), monitor)


def _chunks(sheets: Sequence[Sheet], options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
    """Chunks of `rows` rows or a block more. Each carries the notes on all lines read so far."""
    if tester := tester_of(sheets[0].source, options):
        yield from long_tables(tester, sheets[0].source, options, monitor, whole=False)
        return
    plan = _plan_or_table(sheets, options, monitor)
    if isinstance(plan, Dataset):
        yield plan
        return
    plan, findings = plan.for_chunks(), LineFaults()
    assembly, last_line = Assembly(plan.fields, plan.name), 0
    for parsed in _resuming(plan, sheets, options, monitor):
        if assembly.rows >= rows and parsed.part.rows:
            yield plan.dataset(assembly.columns(), findings, last_line, assembly.rows_before, whole=False)
            assembly = Assembly(plan.fields, plan.name)
        findings.merge(parsed.part.findings)
        assembly.add(parsed.part, (assembly.rows + parsed.part.rows) / (rows + parsed.part.rows))
        last_line = parsed.last_line or last_line
    _check_rows(assembly, plan)
    yield plan.dataset(assembly.columns(), findings, last_line, assembly.rows_before, whole=False)


def _plan_or_table(sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor) -> TablePlan | Dataset:
    """A table of text alone, or of named readings, needs no plan."""
    try:
        return make_plan(sheets, options, monitor)
    except NoNumbers as refusal:
        if source := tabulated(refusal.source, monitor):
            marks = ReadOptions(decimal=options.decimal, thousands=options.thousands, missing=options.missing)
            pairs = _read(make_plan([Sheet("", source)], marks.but(header_line=1, first_line=2), monitor), monitor)
            return replace(pairs, read_as=options)
        if (table := read_text_only(refusal.source, options, monitor)) is None:
            raise
        return table


def _resuming(plan: TablePlan, sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor) -> Iterator[_Parsed]:
    """The rows handed out cannot be taken back, so a late change of layout may only move the table's end."""
    done = 0
    try:
        for parsed in _parsed(plan, monitor):
            yield parsed
            done = parsed.last_line or done
    except LayoutChanges:
        better = make_plan(sheets, options, monitor, whole=True)
        if better.spans[0][0] != plan.spans[0][0]:
            raise InputError(f"{plan.name} holds several tables. Name one: {', '.join(better.tables)}.") from None
        spans = tuple((max(first, done + 1), last) for first, last in better.spans if last > done)
        yield from _parsed(replace(plan, spans=spans, parser=replace(plan.parser, surveyed=True)), monitor)


def _read(plan: TablePlan, monitor: Monitor, *, revise: bool = True) -> Dataset:
    assembly, last_line = Assembly(plan.fields, plan.name), 0
    for parsed in _parsed(plan, monitor):
        assembly.add(parsed.part, parsed.progress)
        last_line = parsed.last_line or last_line
    _check_rows(assembly, plan)
    columns = assembly.columns()
    # A column that began with gaps or overloads shows only now that it holds numbers.
    late = {index: _some_cells(column) for index, column in enumerate(columns) if revise and not column.numeric}
    if revised := plan.revised(late):
        del assembly, columns
        return _read(revised, monitor, revise=False)
    return plan.dataset(columns, assembly.findings, last_line, assembly.rows_before, whole=True)


def _some_cells(column: Column) -> list[str]:
    filled = np.flatnonzero(~column.gaps())
    return column.text(filled[:: 1 + len(filled) // 500])


def _check_rows(assembly: Assembly, plan: TablePlan) -> None:
    if not assembly.rows and assembly.findings.hidden.count:
        raise InputError(f"Every row of {plan.name} is hidden. To read them, turn on the option Hidden rows.")
    if not assembly.rows:
        raise InputError(f"{plan.name} has no rows of data from line {plan.spans[0][0]} on.")


def _parsed(plan: TablePlan, monitor: Monitor) -> Iterator[_Parsed]:
    """In order, with only a few blocks in hand at a time."""
    waiting: deque[Future[_Parsed]] = deque()
    plan = replace(plan, parser=replace(plan.parser, is_large=plan.source.size >= LEAST_BYTES))
    with ThreadPoolExecutor(_THREADS) as pool:
        for block in plan.source.blocks():
            monitor.report(f"Reading {plan.name}", block.progress)
            if not plan.spans or block.first > plan.spans[-1][1]:
                break
            waiting.append(pool.submit(_parse, plan, block, monitor))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _parse(plan: TablePlan, block: TextBlock, monitor: Monitor) -> _Parsed:
    monitor.check()
    spans, findings = plan.spans, LineFaults()
    if block.final and plan.open_ended:
        spans = (*spans[:-1], (spans[-1][0], _last_row(plan, block, findings, monitor)))
    data, lines = _within(block, spans)
    if len(plan.hidden):
        data, lines = _without_hidden(plan, data, lines, findings)
    if block.first <= spans[-1][1] + 1 < block.first + block.count:
        findings.empty.add(_empty_rows_after(plan, block, spans[-1][1]))
    part = plan.parser.parse(data, lines, monitor) if len(lines) else ParsedBlock(0)
    part.findings.merge(findings)
    return _Parsed(part, 1 if block.final else block.progress, int(lines[-1]) if len(lines) else 0)


def _without_hidden(
    plan: TablePlan, data: bytes, lines: NDArray[np.int64], findings: LineFaults
) -> tuple[bytes, NDArray[np.int64]]:
    texts, hidden = data.split(b"\n"), np.isin(lines, plan.hidden)
    findings.hidden.add([int(lines[place]) for place in np.flatnonzero(hidden) if texts[place].strip()])
    if plan.asked.hidden_rows:
        return data, lines
    return b"".join(text + b"\n" for text in compress(texts, ~hidden)), lines[~hidden]


def _empty_rows_after(plan: TablePlan, block: TextBlock, last: int) -> list[int]:
    """The lines of empty cells with which the file ends, straight after the rows."""
    if plan.asked.last_line or not block.final or block.first + block.count > last + _FOOTER_LINES:
        return []
    data, lines = _within(block, [(last + 1, last + _FOOTER_LINES)])
    patterns = [plan.parser.splitter.pattern(text) for text in data.decode().split("\n")[:-1]]
    if "".join(patterns).strip(EMPTY):
        return []
    return [number for number, pattern in zip(lines.tolist(), patterns, strict=True) if len(pattern) > 1]


def _last_row(plan: TablePlan, block: TextBlock, findings: LineFaults, monitor: Monitor) -> int:
    """The line before the footer, if there is one."""
    count = min(block.count, _FOOTER_LINES)
    tail = [line.decode() for line in block.data.rsplit(b"\n", count + 1)[-count - 1 : -1]]
    lines = list(surveyed(enumerate(tail, block.first + block.count - count), plan.parser.splitter, monitor))
    lines = [line for line in lines if line.text not in plan.parser.headings]
    end = trimmed_end(lines, plan.parser.template.knowing(lines, plan.parser.splitter), plan.parser.splitter)
    footer = [line for line in lines[end:] if numbers_in(line.pattern)]
    if (lines and not end) or len(footer) >= 20:
        raise LayoutChanges
    findings.footer += [(line.number, line.text) for line in footer]
    return lines[end - 1].last if lines else block.first + block.count


def _within(block: TextBlock, spans: Sequence[tuple[int, int]]) -> tuple[bytes, NDArray[np.int64]]:
    """The block's lines that lie in the spans, and their numbers."""
    end = block.first + block.count
    ranges = [(max(first, block.first), min(last + 1, end)) for first, last in spans if first < end]
    ranges = [(start, stop) for start, stop in ranges if start < stop]
    numbers = np.concatenate([np.arange(0), *(np.arange(start, stop) for start, stop in ranges)])
    if len(numbers) == block.count:
        return block.data, numbers
    starts = np.append(0, np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n")) + 1)
    return b"".join(
        block.data[starts[start - block.first] : starts[stop - block.first]] for start, stop in ranges
    ), numbers
