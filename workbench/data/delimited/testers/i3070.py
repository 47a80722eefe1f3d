"""Keysight i3070: records in braces. BTEST begins a run, BLOCK names a component, and A-RES and its like measure it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from workbench.data.delimited.testers.runs import BoardRun, BoardStep, number

TITLE = "a Keysight i3070 in-circuit tester"
START = re.compile(r"\{@BTEST\|")
_RECORD = re.compile(r"\{@([\w-]+)\|([^{}]*)")
_UNITS = dict.fromkeys(("RES", "JUM", "FUS", "SWI", "POT", "NFE", "PFE"), "Ω")
_UNITS |= {"CAP": "F", "IND": "H", "DIO": "V", "ZEN": "V"}


def runs(lines: Iterable[str]) -> Iterator[BoardRun]:
    run, block, waiting = None, "", None
    for kind, content in (record for line in lines for record in _RECORD.findall(line)):
        cells = [*map(str.strip, content.split("|")), "", ""]
        if waiting and kind in ("LIM2", "LIM3"):  # the high limit, then the low, after LIM3's nominal value
            high, low = map(_limit, cells[kind == "LIM3" :][:2])
            waiting = waiting._replace(low=low, high=high)
        if run and waiting:
            run.add(waiting)
        waiting = None
        if kind == "BTEST":
            yield from filter(None, [run])
            run = BoardRun({"Serial": cells[0], "Time": cells[2]}, verdict=_verdict(cells[1]))
        elif kind == "BLOCK":
            block = cells[0]
        elif kind.startswith("A-"):
            name = " ".join(dict.fromkeys(filter(None, (block, cells[2]))))
            waiting = BoardStep(name or kind, number(cells[1]), _UNITS.get(kind[2:], ""), verdict=_verdict(cells[0]))
    if run and waiting:
        run.add(waiting)
    yield from filter(None, [run])


def _verdict(status: str) -> str:
    return "PASS" if number(status) == 0 else "FAIL"


def _limit(cell: str) -> float:
    """9.999999E+99 stands for no limit."""
    return limit if abs(limit := number(cell)) < 9e99 else math.nan
