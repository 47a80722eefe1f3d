"""`quadric inspect`: how files are read, with each column's unit, role and figures."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from workbench.analysis import spelling
from workbench.analysis.spec_limits import capability_of, counted_rows, group_codes
from workbench.cli import console, files
from workbench.cli.columns import corrections_of, declare_corrections, merge_offers, with_spec_limits
from workbench.cli.parser import Parser
from workbench.data.curves import overview
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.edits import edited
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.parts import part_count
from workbench.data.readers import format_titles
from workbench.data.reading import read_many


def declare(parser: Parser) -> None:
    parser.usage = "quadric inspect FILE... [--table NAME] [--json] [OPTIONS]"
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=format_titles())
    parser.add_argument("--json", action="store_true", help="write JSON instead of a table")
    declare_corrections(parser, limits=True)
    files.declare_reading(parser, guesses=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    paths = files.data_among(given, given.files)
    try:
        raw = read_many(paths, files.read_options(given), given.combine, monitor)
        dataset = edited(raw, with_spec_limits(given, raw, corrections_of(given, raw)))
    except Ambiguous as choice:
        # Finding that there are several tables is an answer, not a fault.
        dataset = Dataset(listed([path.name for path in given.files]), (), tables=choice.tables, notes=(str(choice),))
    notes = [*files.reading_notes(dataset), *merge_offers(dataset)]
    if dataset.columns and not (dataset.having(Role.label) or dataset.having(Role.target)):
        notes.append(files.no_label_advice(dataset))
    if given.json:
        console.show_json(_facts(dataset) | {"notes": notes, "doubts": files.doubts_of(dataset)})
    else:
        console.show(*_lines(dataset))
    console.note(notes)


def _facts(dataset: Dataset) -> dict[str, Any]:
    limits = _limit_facts(dataset, dataset.columns)
    return {
        "rows": dataset.rows,
        "parts": part_count(dataset),
        "tables": dataset.tables,
        "rate": dataset.rate,
        "waveforms": {name: len(samples) for name, samples in dataset.curves.items()},
        "columns": [_column_facts(column) | own for column, own in zip(dataset.columns, limits, strict=True)],
        "read_as": msgspec.to_builtins(dataset.read_as),
    }


def _column_facts(column: Column) -> dict[str, Any]:
    summary = column.summary
    facts = {"name": column.name, "unit": column.unit, "role": column.role, "missing": summary.missing}
    facts |= {"distinct": summary.distinct}
    if column.numeric:
        facts |= {"min": summary.min, "max": summary.max, "mean": summary.mean, "sd": summary.sd}
        facts |= {"missing_codes": column.missing_codes}
    return facts | ({"classes": _class_counts(column)} if column.role == Role.label else {})


def _limit_facts(dataset: Dataset, columns: Sequence[Column]) -> list[dict[str, Any]]:
    """Each column's spec limits and capability, or None for each of them."""
    rows, groups, keys = counted_rows(dataset), group_codes(dataset), ("low", "high", "cpk", "ppk", "cpk_sigma")

    def facts(column: Column) -> tuple[object, ...]:
        if not column.limits:
            return (None,) * len(keys)
        found = capability_of(column, rows, groups)
        return column.limits.low, column.limits.high, found.cpk, found.ppk, "pooled" if found.pooled else "moving range"

    return [dict(zip(keys, facts(column), strict=True)) for column in columns]


def _class_counts(label: Column) -> dict[str, int]:
    codes, levels = label.coded()
    return dict(zip(levels, np.bincount(codes + 1)[1:].tolist(), strict=True))


def _lines(dataset: Dataset) -> list[str]:
    tables = ["Tables:", *(f"  --table {spelling.quoted(name)}" for name in dataset.tables)]
    if not dataset.columns:
        return tables
    heading = ["Column", "Unit", "Role", "Missing", "Min", "Mean", "Max"]
    parts = f" of {counted(count, 'part')}" if (count := part_count(dataset)) < dataset.rows else ""
    lines = [f"{dataset.name}: {counted(dataset.rows, 'row')}{parts}, {counted(len(dataset.columns), 'column')}", ""]
    rows = [heading, *map(_cells, overview(dataset))]
    if any(column.limits for column in dataset.columns):
        more = [["Low", "High", "Cpk", "Ppk"], *map(_limit_cells, _limit_facts(dataset, overview(dataset)))]
        rows = [row + cells for row, cells in zip(rows, more, strict=True)]
    lines += [*console.table(rows, left=3), ""]
    for label in dataset.having(Role.label):
        lines.append(f"Classes: {listed([f'{name} ({n:,})' for name, n in _class_counts(label).items()], 20)}")
    read_as = [spelling.read_option(name, getattr(dataset.read_as, name)) for name in ReadOptions.__struct_fields__]
    if any(read_as):
        lines.append(f"Read as: {spelling.shell_line(word for words in read_as for word in words)}")
    return lines + (tables if len(dataset.tables) > 1 else [])


def _cells(column: Column) -> list[str]:
    summary = column.summary
    figures = [f"{value:.7g}" if value == value else "" for value in (summary.min, summary.mean, summary.max)]
    return [column.name, column.unit, column.role, f"{summary.missing:,}", *figures]


def _limit_cells(facts: dict[str, Any]) -> list[str]:
    shown = [(facts[key], form) for key, form in (("low", ".7g"), ("high", ".7g"), ("cpk", ".2f"), ("ppk", ".2f"))]
    return ["" if value is None or value != value else format(value, form) for value, form in shown]
