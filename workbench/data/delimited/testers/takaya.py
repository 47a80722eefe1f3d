"""Takaya flying probes: a header with the verdict, then the steps of each group of the panel."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from workbench.data.delimited.testers.runs import BoardRun, BoardStep, number

TITLE = "a Takaya flying probe"
START = re.compile(r'(?im)^\W*(?:GROUP No\. ?\d+ *\*|Group header"*#)')
_HEADER = re.compile(r'(?i)\W*Main header|[" ]*@\W*$')
_FACTS = {
    "Serial": re.compile(r'(?i)\W*Serial (?:No\.|number) *: *([^\t";]*[^\s,";])'),
    "Time": re.compile(r'(?i)\W*(?:DATE|Test Date:) +(\d[^\t";]*\d)'),
}
_VERDICT = re.compile(r"(?i)\W*\* *([A-Z-]+) *\*\W*$|\W*Group No\.: .* ([A-Z-]+)\W*$")
_NAMES = re.compile(r'(?i)\W*(?:Group_No\.|Order)"? *([\t;,|])')
_PLAIN_STEP = re.compile(r'\d{6} +"')
_UNIT = re.compile(r"([PNUKMpnukm]?)([OHFVAohfva])")
_PREFIXES = {"p": -12, "n": -9, "u": -6, "m": -3, "k": 3, "": 0}


def runs(lines: Iterable[str]) -> Iterator[BoardRun]:
    """A run for each test of a panel. Its groups' steps have numbers of their own, and share the row."""
    run, serials, names, separator, in_header = BoardRun(), dict[str, None](), list[str](), "", False
    for line in lines:
        if _HEADER.match(line):
            in_header = True
        elif in_header and line.strip(' \t,;"'):
            in_header = False
            if run.steps:
                yield run
                run, serials = BoardRun(), {}
        if heading := _NAMES.match(line):
            separator = heading[1]
            names = [name.casefold() for name in _cells(line, separator)]
        elif _PLAIN_STEP.match(line) and len(cells := _cells(line.strip(), " ")) > 11:
            run.add(_plain_step(cells))
        elif names and len(cells := _cells(line, separator)) > 20 and cells[0].isdigit():
            run.add(_named_step(names, cells + [""] * len(names)))
        elif verdict := _VERDICT.match(line):
            run.verdict = run.verdict or verdict[1] or verdict[2]
        elif serial := _FACTS["Serial"].match(line):
            serials[serial[1]] = None
            run.facts["Serial"] = " + ".join(serials)
        elif time := _FACTS["Time"].match(line):
            run.facts["Time"] = time[1]
    if run.steps:
        yield run


def _cells(line: str, separator: str) -> list[str]:
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    return [cell.strip() for cell in cells]


def _plain_step(cells: Sequence[str]) -> BoardStep:
    """The APT-94xx writes no names, and each unit in its value's cell."""
    quantities = [(*cell.split(), "", "")[:2] for cell in cells[6:9]]
    function = next((cell for cell in cells[16:] if not cell.isdigit()), "")
    return _step(cells[0], cells[1], quantities, cells[9:11], cells[11], function)


def _named_step(names: list[str], cells: Sequence[str]) -> BoardStep:
    def at(*choices: str) -> int:
        return next((names.index(name) for name in choices if name in names), -1)

    places = (
        at("ref._value_(char)", "reference"),
        at("test_value_1_(char)", "test.base(test1)"),
        at("test_value_2_(char)", "test.base(test2)"),
    )
    quantities = [(cells[place], cells[place + 1]) if place >= 0 else ("", "") for place in places]
    tolerances = [cells[at("tolerance_(+)%", "+%")], cells[at("tolerance_(-)%", "-%")]]
    verdict, function = cells[at("judgement", "judge")], cells[at("function", "func")]
    return _step(cells[at("step_number", "order")], cells[at("parts")], quantities, tolerances, verdict, function)


def _step(
    place: str, part: str, quantities: Sequence[Sequence[str]], tolerances: Sequence[str], verdict: str, function: str
) -> BoardStep:
    """`quantities` are the reference, the reading and the second try, each as number and unit."""
    (reference, _), first, second = (_quantity(*quantity) for quantity in quantities)
    value, unit = first if math.isnan(second[0]) else second  # the verdict rests on the last try
    above, below = (abs(reference * number(cell.rstrip("%"))) / 100 for cell in tolerances)
    # Other functions look for an open or a short, where the tolerances do not apply.
    limits = (reference - below, reference + above) if function.upper() in ("**", "EQ") else (math.nan, math.nan)
    low, high = (float(f"{limit:.12g}") for limit in limits)  # so that a reading on the limit is inside
    return BoardStep(f"{place.lstrip('0')} {part.strip('*')}".strip(), value, unit, low, high, verdict)


def _quantity(cell: str, unit: str) -> tuple[float, str]:
    """In the plain unit. O is ohm, and capital M is mega before it and milli before any other."""
    if not (match := _UNIT.fullmatch(unit)):
        return number(cell), unit
    base = match[2].upper().replace("O", "Ω")
    power = 6 if (match[1], base) == ("M", "Ω") else _PREFIXES[match[1].lower()]
    return number(f"{cell}e{power}"), base
