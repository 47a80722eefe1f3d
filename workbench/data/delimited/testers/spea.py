"""SPEA: each line begins with its kind, and a run goes from START to END."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from workbench.data.delimited.testers.runs import BoardRun, BoardStep, number

TITLE = "a SPEA in-circuit tester"
START = re.compile(r'(?ims)^\W*START"? *([;,\t|]).*?^\W*(?:ANL|FUNC)"? *\1[" ]*\d+[" ]*\1')
_OPENING = re.compile(r'(?i)\W*START"? *([;,\t|])')
_STEP_CELLS = 12


def runs(lines: Iterable[str]) -> Iterator[BoardRun]:
    """A run for each site between START and END."""
    lines = iter(lines)
    opening = next(filter(None, map(_OPENING.match, lines)))
    sites, facts = dict[str, BoardRun](), dict[str, str]()
    for line in chain([opening.string], lines):
        cells = (
            next(csv.reader([line], delimiter=opening[1], skipinitialspace=True))
            if '"' in line
            else line.split(opening[1])
        )
        kind, *cells = (cell.strip() for cell in cells)
        filled = list(filter(None, cells))
        match kind.upper():
            case "START" | "END" as edge:
                for run in sites.values():
                    run.facts, run.finished = facts | run.facts, edge == "END"
                    run.verdict = run.verdict or (filled[0] if run.finished and filled and len(sites) == 1 else "")
                    yield run
                sites, facts = {}, {"Time": " ".join(filled[-2:])}
            case "LOT" if filled:
                facts["Lot"] = filled[0]
            case "SN" | "BOARDRESULT" as key if filled:
                own = [sites[filled[0]]] if len(filled) > 1 and filled[0] in sites else list(sites.values())
                for run in own if key == "BOARDRESULT" else ():
                    run.verdict = filled[-1]
                for known in [run.facts for run in own] or [facts] if key == "SN" else ():
                    known["Serial"] = filled[-1]
            case _ if len(cells) >= _STEP_CELLS - 1 and cells[0].isdigit():
                sites.setdefault(cells[0], BoardRun()).add(_step(cells))
    for run in sites.values():
        run.facts, run.finished = facts | run.facts, False
        yield run


def _step(cells: list[str]) -> BoardStep:
    _, name, task, place, remark, _, verdict, *numbers, unit = cells[: _STEP_CELLS - 1]
    # Functional steps all have task 0, and differ only in their remarks.
    test = f"{task}.{place} {name}" if task != "0" else f"{name} {remark}"
    value, low, high = map(number, numbers)
    if not unit and (math.isnan(low) or low >= high):  # an action, such as connecting, and no measurement
        return BoardStep(test, verdict=verdict)
    return BoardStep(test, value, unit, *((low, high) if low < high else (math.nan, math.nan)), verdict)
