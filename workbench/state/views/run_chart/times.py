"""A column of dates as seconds, and an axis whose ticks are round times."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from workbench.data.dataset import Column
from workbench.state.views.ruler import Ruler

MINUTE, HOUR, DAY = 60, 3600, 86_400
_STEPS = (
    1,
    5,
    15,
    MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
)
_MONTHS = (1, 3, 6, 12, 60, 240, 1200)
_EPOCH, _FURTHEST = datetime(1970, 1, 1), 2**33  # seconds to either side
_SAMPLE, _AT_ONCE = 200, 20_000


@dataclass(frozen=True)
class Clock(Ruler):
    """A ruler of seconds since 1970, in the file's own time."""

    def text(self, value: float) -> str:
        return f"{_moment(value):%Y-%m-%d %H:%M:%S}"

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        first, last = (float(np.clip(self.value(end), -_FURTHEST, _FURTHEST)) for end in (low, high))
        if step := next((step for step in _STEPS if last - first <= step * most), 0):
            times = np.arange(np.ceil(first / step) * step, last, step)
            form = "%H:%M:%S" if step < MINUTE else "%H:%M"
            forms = [form if time % DAY else "%d %b" for time in times]
        else:
            months = np.arange(*np.array([first, last]).astype("datetime64[s]").astype("datetime64[M]") + 1)
            step = next((step for step in _MONTHS if len(months) <= step * most), _MONTHS[-1])
            times = months[months.astype(int) % step == 0].astype("datetime64[s]").astype(float)
            forms = ["%b %Y"] * len(times)
        return [(self.position(time), f"{_moment(time):{form}}") for time, form in zip(times, forms, strict=True)]


def _moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=round(seconds))


def seconds_of(columns: Sequence[Column], monitor: Monitor) -> Floats | None:
    """The moments that a text column, or a date and a time of day, give. None unless they are dates."""
    if not columns or columns[0].numeric or (form := _format_of(columns := _joinable(columns))) is None:
        return None
    rows = len(columns[0].values)
    seconds = np.empty(rows)
    for start in range(0, rows, _AT_ONCE):
        monitor.report("Reading the times", start / rows)
        seconds[start : start + _AT_ONCE] = _parsed(_cells(columns, slice(start, start + _AT_ONCE)), form)
    return seconds


def _joinable(columns: Sequence[Column]) -> list[Column]:
    first = [next(filter(None, column.text(slice(_SAMPLE))), "") for column in columns]
    has_clock = [":" in text for text in first]
    if len(columns) == 2 and sum(has_clock) == 1 and len(first[has_clock.index(True)]) <= len("11:59:59.999 PM"):
        return list(columns[:: -1 if has_clock[0] else 1])
    return list(columns[:1])


def _cells(columns: Sequence[Column], rows: slice) -> list[str]:
    return list(map(" ".join, zip(*(column.text(rows) for column in columns), strict=True)))


def _format_of(columns: Sequence[Column]) -> str | None:
    """Whether the day or the month comes first shows in which reading runs forward, and in the smaller steps."""
    from pandas.tseries.api import guess_datetime_format

    cells = [cell for cell in _cells(columns, slice(None, None, len(columns[0].values) // _SAMPLE + 1)) if cell.strip()]
    with warnings.catch_warnings(action="ignore"):  # that a cell can be read in only one of the two ways
        guesses = [guess_datetime_format(cell, dayfirst=way) for cell in islice(cells, 3) for way in (True, False)]
    flaws = {}
    for form in dict.fromkeys(filter(None, ["ISO8601", *guesses, "%H:%M:%S"])):
        with suppress(ValueError):
            seconds = _parsed(cells, form)
            if 2 * (unread := int(np.isnan(seconds).sum())) < len(cells):
                flaws[form] = unread, float(np.nansum(np.abs(np.diff(seconds))))
    return min(flaws, key=flaws.__getitem__, default=None)


def _parsed(cells: list[str], form: str) -> Floats:
    import pandas as pd

    moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True).tz_localize(None).to_numpy()
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
