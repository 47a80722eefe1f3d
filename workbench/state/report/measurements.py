"""The report's parts on the spec limits and on each measurement."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.monitor import Monitor
from workbench.analysis.outcome import Outcome
from workbench.export.report_parts import Part, Table, Text
from workbench.state.views.measurements import FIGURES, HISTOGRAM, MARGIN_BARS, Measurement, measurements_of

MOST_LINES = 120
_BLOCKS = "▁▂▃▄▅▆▇█"


def beside_limits(outcome: Outcome) -> list[Part]:
    review, beside = outcome.fitted.limits, outcome.beside_limits()
    table: list[Part] = (
        [Text("Beside the spec limits, on the same rows", "subheading"), Table(beside)] if beside else []
    )
    return [*table, *map(Text, review.restatement if review else ())]


def measurements(outcome: Outcome) -> list[Part]:
    """The table of the Measurements dock, where there are spec limits."""
    if not any(column.limits for column in outcome.problem.dataset.columns):
        return []
    found = measurements_of(outcome.problem, Monitor())
    lines, places = found.listed(), found.shown
    rows = [[FIGURES[place].heading for place in places]]
    for line in lines[:MOST_LINES]:
        rows.append([_sketch(line) if place == HISTOGRAM else FIGURES[place].text(line) for place in places])
    more = f" The {len(lines) - MOST_LINES:,} most capable are not listed." * (len(lines) > MOST_LINES)
    return [Text(f"{found.caption} The tests that lose the most come first.{more}"), Table(rows, (0, 1))]


def _sketch(line: Measurement) -> str:
    """The histogram in block characters, with a stroke for each limit."""
    low, high = (limit is not None for limit in line.limits)
    below, inside, above = np.split(line.bars, [MARGIN_BARS * low, len(line.bars) - MARGIN_BARS * high])
    parts = [[below]] * low + [np.array_split(inside, 8)] + [[above]] * high
    return "|".join("".join(_BLOCKS[math.ceil(7 * bars.max())] for bars in part) for part in parts)
