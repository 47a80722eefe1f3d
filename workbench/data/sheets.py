"""Spreadsheets. Each sheet is written out as tab-separated text, so that one reader finds every layout."""

from __future__ import annotations

import datetime
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import python_calamine as calamine

from algorithms.errors import InputError
from algorithms.monitor import Monitor
from workbench.data.dataset import number_text
from workbench.data.limits import check_memory
from workbench.data.plan import Sheet
from workbench.data.source import SOFT_BREAK, TextSource

_BYTES_A_CELL = 32
_NEEDS_QUOTES = re.compile(r'[\t"]')


def read_sheets(path: Path, monitor: Monitor) -> list[Sheet]:
    sheets: list[Sheet] = []
    try:
        # calamine knows the merged cells of every format but ODS.
        merges = "content.xml" not in _checked_members(path, monitor)
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            for about in book.sheets_metadata:
                if about.typ == calamine.SheetTypeEnum.WorkSheet:
                    monitor.report(f"Reading {path.name}", len(sheets) / len(book.sheet_names))
                    text = _as_text(book.get_sheet_by_name(about.name, load_merged_cells=merges), path.name, monitor)
                    hidden = about.visible != calamine.SheetVisibleEnum.Visible
                    sheets.append(Sheet(about.name, TextSource(path.name, text, "utf-8"), hidden))
    except calamine.PasswordError as error:
        raise InputError(f"{path.name} is protected by a password. Save a copy without one.") from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"{path.name} is not a readable spreadsheet: {error}.") from error
    if not sheets:
        raise InputError(f"{path.name} has no worksheet.")
    return sheets


def _checked_members(path: Path, monitor: Monitor) -> list[str]:
    """A sheet is loaded as one rectangle, so a stray cell in a far corner can ask for any amount of memory."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        check_memory(2 * sum(item.file_size for item in archive.infolist()), path.name)
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            rows, letters = 0, 1
            with archive.open(name) as stream:
                while piece := stream.read(1_000_000):
                    monitor.check()
                    rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,9})"', piece))])
                    while letters < 3 and re.search(rb' r="[A-Z]{%d}' % (letters + 1), piece):
                        letters += 1
            if letters == 3:
                check_memory(rows * 16_384 * _BYTES_A_CELL, f"{path.name}, with cells as far out as row {rows:,},")
        return archive.namelist()


def _as_text(sheet: calamine.CalamineSheet, name: str, monitor: Monitor) -> bytes:
    if sheet.end is None:
        return b""
    check_memory((sheet.end[0] + 1) * sheet.width * _BYTES_A_CELL, name)
    first_column = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in _merged_ranges(sheet):
        for number in range(top + 1, min(bottom, sheet.end[0]) + 1):
            merged.setdefault(number, []).append(left - first_column)
    lines, above = [], list[str]()
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        monitor.check()
        cells = [_cell_text(cell) for cell in row]
        # A batch written once, in a cell merged down its rows, belongs to each of them.
        for column in merged.get(number, ()):
            if 0 <= column < min(len(cells), len(above)) and any(isinstance(cell, float | int) for cell in row):
                cells[column] = above[column]
        lines.append("\t".join(above := cells).encode(errors="replace"))
    return b"\n".join(lines)


def _merged_ranges(sheet: calamine.CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except (calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        return []


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = number_text(cell)
        # The exponent keeps a stored 1.234 from being taken for a thousand and more.
        return text + "e0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, str):
        text = SOFT_BREAK.join(cell.splitlines())
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        return number_text(cell.total_seconds()) + " s"
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
