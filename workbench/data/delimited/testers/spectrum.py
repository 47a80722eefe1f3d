"""Teradyne Spectrum: nested brackets. PROGRAM_NAME begins a run, each PAGE is a step, and USER lines name the board."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from workbench.data.delimited.testers.runs import BoardRun, BoardStep, number

TITLE = "a Teradyne Spectrum in-circuit tester"
START = re.compile(r"\(PROGRAM_NAME:")
_FIELD = re.compile(
    r"\((PROGRAM_NAME|PAGE|PAGE_NAME|STAT|TIME|USER):([^()]*)|\((MEASVAL|LOLIM|HILIM):((?:\s*\([^()]*\))+)"
)
_USER = re.compile(r"(?i)(serial ?number)\s*:\s*(.*)|status\s*:\s*board (.*)")
_POWERS = {"p": -12, "n": -9, "u": -6, "m": -3, "": 0, "K": 3, "M": 6}


def runs(lines: Iterable[str]) -> Iterator[BoardRun]:
    run, step = BoardRun(), None
    for key, cell, quantity, parts in (field for line in lines for field in _FIELD.findall(line)):
        cell = cell.strip(' "')
        if key in ("PROGRAM_NAME", "PAGE") and step:
            run.add(step)
        if key == "PROGRAM_NAME":
            yield from [run] * bool(run.steps)
            run, step = BoardRun(), None
        elif key == "PAGE":
            step = BoardStep("Page")
        elif key == "TIME":
            run.facts.setdefault("Time", cell)
        elif key == "USER" and (user := _USER.fullmatch(cell)):
            run.facts |= {"Serial": user[2]} if user[1] else {}
            run.verdict = user[3] or run.verdict
        elif step:
            step = _with_quantity(step, quantity, parts) if quantity else _with_field(step, key, cell)
    if step:
        run.add(step)
        yield run


def _with_field(step: BoardStep, key: str, cell: str) -> BoardStep:
    if key == "PAGE_NAME":
        return step._replace(test=cell or step.test)
    # The page's own status comes first. A later one may be that of the whole step.
    return step._replace(verdict=step.verdict or cell) if key == "STAT" else step


def _with_quantity(step: BoardStep, kind: str, parts: str) -> BoardStep:
    fields = dict(re.findall(r"\((\w+): *([^() ]*)", parts))
    power = _POWERS.get(fields.get("SCALE", ""))
    value = math.nan if power is None else float(f"{number(fields.get('VAL', '')) * 10.0**power:.15g}")
    if kind == "MEASVAL":
        return step._replace(value=value, unit=re.sub("^O$", "Ω", fields.get("UNIT", "")))
    return step._replace(low=value) if kind == "LOLIM" else step._replace(high=value)
