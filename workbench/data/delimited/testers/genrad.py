"""Teradyne and GenRad 228x: @ begins a run, a sign ends it, and a step reads R5=100.2K(93K,105K)R."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from workbench.data.delimited.testers.runs import BoardRun, BoardStep, number

TITLE = "a Teradyne 228x in-circuit tester"
_TIME = r"(\d\d-\w{3}-\d\d +\d\d:\d\d:\d\d)"
START = re.compile(rf"(?m)^@{_TIME}(?: +SN +(\S+))?")
_END = re.compile(rf'(["/*&!?\]]){_TIME}')
_STEP = re.compile(r"([^\s=<>#%(]+)([=<>#%])([^(\s]*)(?:\(([^,)]*),([^)]*)\)(\w*))?")
_FAULT = re.compile(r"\([SOBCF] ")  # shorts, opens, a bus, contact or the fixture
_NUMBER = re.compile(r"(.*\d\.?)(MEG|[PNUMK])?")
_POWERS = {"P": -12, "N": -9, "U": -6, "M": -3, None: 0, "K": 3, "MEG": 6}
_UNITS = {"R": "Ω", "AR": "Ω", "RS": "Ω", "RP": "Ω", "CS": "F", "CP": "F", "LS": "H", "LP": "H", "V": "V", "I": "A"}


def runs(lines: Iterable[str]) -> Iterator[BoardRun]:
    run = None
    for line in lines:
        if start := START.match(line):
            yield from filter(None, [run])
            run = BoardRun({"Serial": start[2] or "", "Time": start[1]}, finished=False)
        elif run and (end := _END.match(line)):
            run.finished, run.verdict = end[1] in '"/*', {'"': "PASS", "/": "FAIL", "*": "FAIL"}.get(end[1], "")
            yield run
            run = None
        elif run and _FAULT.match(line):
            run.add(BoardStep(line[:2], verdict="FAIL"))
        elif run and (step := _STEP.match(line)) and step[2] != "#":  # that sign marks a source or a setting
            value, low, high = (_number(cell or "") for cell in step.group(3, 4, 5))
            run.add(BoardStep(step[1], value, _UNITS.get(step[6], ""), low, high, "PASS" if step[2] == "=" else "FAIL"))
    yield from filter(None, [run])


def _number(cell: str) -> float:
    match = _NUMBER.fullmatch(cell)
    return number(f"{match[1]}e{_POWERS[match[2]]}" if match and match[2] else cell)
