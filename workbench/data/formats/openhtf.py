"""The test records that OpenHTF writes as JSON: a row for each record, and a column for each measurement."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from algorithms.base.monitor import Monitor
from workbench.data.columns import text_column, uniquely_named
from workbench.data.dataset import Dataset, Role
from workbench.data.formats.cells import record_columns

# Validators are stored only as the text that describes them.
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MARGIN = r"Marginal: ?\S+"
_RANGE = re.compile(rf"(?:({_NUMBER}) <= )?(?:{_MARGIN} <= )?x(?: <= {_MARGIN})?(?: <= ({_NUMBER}))?")
_EQUAL = re.compile(rf"x == ({_NUMBER}|True|False)")
_PERCENT = re.compile(rf"'x' is within ({_NUMBER})% of ({_NUMBER})")


def is_openhtf(record: Any) -> bool:
    return isinstance(record, dict) and "dut_id" in record and isinstance(record.get("phases"), list)


def openhtf_table(records: Sequence[dict[str, Any]], name: str, monitor: Monitor) -> Dataset:
    notes = list[str]()
    measured = record_columns([dict(_measurements(record, notes)) for record in records], name, monitor)
    part, outcome = (
        text_column(key, (str(record.get(key) or "") for record in records), role)
        for key, role in (("dut_id", Role.identifier), ("outcome", Role.label))
    )
    columns = [part, outcome, *measured]
    return Dataset(name, tuple(uniquely_named(columns)), notes=tuple(dict.fromkeys(notes)), roles_saved=True)


def _measurements(record: dict[str, Any], notes: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A later one replaces an earlier of its name, as when a phase is repeated."""
    phases: dict[str, str] = {}  # by measurement, the first phase that has it
    seen = set[str]()
    for phase in filter(lambda phase: isinstance(phase, dict), record["phases"]):
        title, measurements = str(phase.get("name")), phase.get("measurements")
        for key, measurement in measurements.items() if isinstance(measurements, dict) else ():
            if not isinstance(measurement, dict):
                continue
            name = key if phases.setdefault(key, title) == title else f"{title}.{key}"
            if name in seen:
                notes.append(f"The phase {title} was repeated, and its last readings were taken.")
            seen.add(name)
            units, value = measurement.get("units"), measurement.get("measured_value")
            about = {"unit": units.get("suffix") if isinstance(units, dict) else None}
            if not isinstance(value, list | dict):
                yield name, {"value": value, **about, **_limits(measurement.get("validators"))}
            elif measurement.get("dimensions") and all(isinstance(point, list) and point for point in value):
                # A sweep: each point is its coordinates and then its value.
                for *place, reading in value:
                    yield f"{name} at {', '.join(map(str, place))}", {"value": reading, **about}
            else:
                yield name, {"values": value}


def _limits(validators: Any) -> dict[str, float | None]:
    """The range in which all the validators hold that describe one."""
    lows, highs = list[float](), list[float]()
    for text in map(str, validators if isinstance(validators, list) else ()):
        if found := _RANGE.fullmatch(text):
            lows += [float(found[1])] if found[1] else []
            highs += [float(found[2])] if found[2] else []
        elif found := _EQUAL.fullmatch(text):
            lows.append(float({"True": "1", "False": "0"}.get(found[1], found[1])))
            highs.append(lows[-1])
        elif found := _PERCENT.match(text):
            nominal = float(found[2])
            lows.append(nominal - (margin := abs(nominal * float(found[1]) / 100)))
            highs.append(nominal + margin)
    return {"low": max(lows, default=None), "high": min(highs, default=None)}
