"""The child process that writes a workbook's sheets as tab-separated text.

calamine can abort its process on a damaged file, and loads a whole sheet in one call that cannot be cancelled.
"""

from __future__ import annotations

import datetime
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import python_calamine as calamine

from workbench.data.dataset import number_text
from workbench.data.sheets.hidden_rows import hidden_rows
from workbench.data.texts import SOFT_BREAK

_NEEDS_QUOTES = re.compile(r'[\t"]')


def serve(path: str) -> None:
    """Write (name, text, hidden, hidden rows) for each sheet to standard output, or else the reason why not."""
    answer: list[tuple[str, bytes, bool, list[int]]] | str
    try:
        answer = _sheets(Path(path)) or "it has no worksheet"
    except calamine.PasswordError:
        answer = "it is protected by a password. Save a copy without one"
    except calamine.CalamineError as error:
        answer = f"it is not a readable spreadsheet ({error})"
    with open(1, "wb") as output:
        output.write(msgspec.msgpack.encode(answer))


def _sheets(path: Path) -> list[tuple[str, bytes, bool, list[int]]]:
    merges = _knows_merged_cells(path)
    with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
        sheets = [
            (
                about.name,
                _as_text(book.get_sheet_by_name(about.name, load_merged_cells=merges), merges),
                about.visible != calamine.SheetVisibleEnum.Visible,
            )
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    stretches = hidden_rows(path)
    return [(name, text, hidden, _rows_in(stretches.get(name, []), text)) for name, text, hidden in sheets]


def _rows_in(stretches: list[tuple[int, int]], text: bytes) -> list[int]:
    """A stretch may run on to the sheet's last possible row."""
    lines = text.count(b"\n") + 1
    return [row for first, last in stretches for row in range(first, min(last, lines) + 1)]


def _knows_merged_cells(path: Path) -> bool:
    """calamine does for every format but ODS."""
    if not zipfile.is_zipfile(path):
        return True
    with zipfile.ZipFile(path) as archive:
        return "content.xml" not in archive.namelist()


def _as_text(sheet: calamine.CalamineSheet, merges: bool) -> bytes:
    if sheet.end is None:
        return b""
    first_column = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for number in range(top + 1, min(bottom, sheet.end[0]) + 1):
            merged.setdefault(number, []).append(left - first_column)
    lines, above = [], list[str]()
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        cells = [_cell_text(cell) for cell in row]
        # A batch written once, in a cell merged down its rows, belongs to each of them.
        for column in merged.get(number, ()):
            if 0 <= column < min(len(cells), len(above)) and any(isinstance(cell, float | int) for cell in row):
                cells[column] = above[column]
        lines.append("\t".join(above := cells).encode(errors="replace"))
    return b"\n".join(lines)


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


if __name__ == "__main__":
    serve(sys.argv[1])
