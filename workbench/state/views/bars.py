"""A table with a bar or an interval drawn in each row."""

from __future__ import annotations

from dataclasses import dataclass

BAR = 2  # the column that is drawn; the figure that it shows stands before it


@dataclass(frozen=True)
class BarRow:
    cells: tuple[str, ...]  # one for each column, and empty for the bar's
    help: str = ""
    value: float | None = None  # from 0 to 1 across the bar's column
    interval: tuple[float, float] | None = None  # without one, a bar is filled up to the value
    remark: str = ""  # stands in place of the bar
    order: tuple[float, ...] = ()  # what the columns after the first are sorted by
    present: bool = False
    best: bool = False
    subject: object = None  # what a click chooses


@dataclass(frozen=True)
class Bars:
    headings: tuple[tuple[str, str], ...]  # with their help
    rows: tuple[BarRow, ...]
    caption: str
