"""Logs that name each reading, as in `sn=A17 vout=3.31 result=PASS`, or a file with one such pair to a line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from algorithms.base.monitor import Monitor
from workbench.data.delimited.cells import NUMBER, QUANTITY, Splitter, kind, unquoted
from workbench.data.delimited.source import TextSource
from workbench.data.limits import check_size

_KEY = re.compile(r"(?:^|[\s,;|]+)([^\W\d][^\s=,;|]{0,60}) ?= ?")
_LONE_KEY = re.compile(r"\s*([^\W\d][^=,;|\t]{0,60}?) *= *(?!.*=)")
_TABS = Splitter("\t")


def tabulated(source: TextSource, monitor: Monitor) -> TextSource | None:
    """The same cells as a table, with a column for each key. None unless most lines have pairs, and some a number."""
    lines = [line for block in source.blocks() for line in block.lines() if line.strip()]
    paired = [line for line in lines if "=" in line and not _TABS.is_comment(line)]
    if 2 * len(paired) <= len(lines):
        return None
    records = list(_records(paired, monitor))
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) < 2 or not any(kind(cell) in (NUMBER, QUANTITY) for record in records for cell in record.values()):
        return None
    check_size(len(records), len(keys), source.name)
    rows = [keys, *([record.get(key, "") for key in keys] for record in records)]
    return TextSource(source.name, "\n".join(map(_TABS.join, rows)).encode(), "utf-8")


def _records(lines: list[str], monitor: Monitor) -> Iterator[dict[str, str]]:
    """A line of several pairs is a record. Single pairs make one until a key comes again."""
    singles: dict[str, str] = {}
    for line in lines:
        monitor.check()
        if lone := _LONE_KEY.match(line):
            if lone[1] in singles:
                yield singles
                singles = {}
            singles[lone[1]] = unquoted(line[lone.end() :].strip())
        else:
            # What stands before the first key, such as the time, has no name.
            start, *cells = (unquoted(cell.strip(" \t,;|")) for cell in _KEY.split(line))
            yield ({"": start} if start else {}) | dict(zip(cells[::2], cells[1::2], strict=True))
    if singles:
        yield singles
