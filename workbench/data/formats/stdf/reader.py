"""An STDF file as a table: a row for each test run, and a column for each test."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from workbench.data.columns import coded_column, number_column, text_column
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.formats.stdf.columns import VERDICTS, columns_of_tests, with_trusted_flags
from workbench.data.formats.stdf.records import Records
from workbench.data.formats.stdf.runs import NO_BIN, NO_PLACE, EndedRuns
from workbench.data.limits import check_size, check_unpacked
from workbench.data.named_tests import FIRST_FAILED
from workbench.data.options import ReadOptions
from workbench.data.packed import unpacked
from workbench.data.parts import joint_codes, part_codes, value_codes
from workbench.data.readers import Reader
from workbench.data.roles import with_lot_as_group
from workbench.data.spec_limits import VOID_RESULTS

# Bits of PART_FLG. A retest supersedes the run with the same part ID, or the one at the same place.
_SAME_ID, _SAME_PLACE, _FAILED, _NO_VERDICT = 0x01, 0x02, 0x08, 0x10


class StdfReader(Reader):
    grows = True

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        runs, flaw = _gathered(path, monitor)
        if not runs.count:
            raise InputError(f"{path.name} {flaw + ', and ' if flaw else ''}holds no finished test of a part.")
        ended = np.concatenate(runs.blocks)
        order = np.argsort(ended["began"], kind="stable")
        ended, (tests, names) = ended[order], columns_of_tests(runs, np.argsort(order), monitor)
        tests = with_trusted_flags(tests, ended["flags"] & (_FAILED | _NO_VERDICT) == 0)
        part_ids = text_column("Part ID", runs.part_ids, Role.identifier).take(order)
        origins = [column for column in _origins(runs, ended) if column.levels]
        places = _places(ended)
        sites = [number_column("Head", ended["head"], role=Role.ignored)] if np.ptp(ended["head"]) else []
        sites.append(number_column("Site", ended["site"], role=Role.ignored))
        known = [*origins, *([part_ids] if part_ids.levels else []), *places, *sites]
        serials = _serials(Dataset(path.name, tuple(known)), ended["flags"], origins, part_ids, places)
        columns = (*serials, *known, *tests, *_outcomes(ended, names))
        return with_lot_as_group(Dataset(path.name, columns, notes=tuple(_notes(runs, ended, flaw)), roles_saved=True))


READER = StdfReader()


def _gathered(path: Path, monitor: Monitor) -> tuple[EndedRuns, str]:
    runs, size, read = EndedRuns(path.name), path.stat().st_size, 0
    with unpacked(path, path.name) as (stream, progress):
        records = Records(stream, path.name)
        for block in records:
            monitor.report(f"Reading {path.name}", progress())
            check_unpacked(read := read + len(block.data), progress() * size, path.name)
            runs.add(block)
            cells = (runs.count, len(runs.catalogue.tests))
            check_size(*cells, path.name, "Have the tester write a file for each wafer.")
    return runs, records.flaw


def _origins(runs: EndedRuns, ended: NDArray[Any]) -> Iterator[Column]:
    lots = runs.names.lots
    yield coded_column("Lot", np.searchsorted(list(lots), ended["ended"]) - 1, lots.values())
    codes, names = np.full(len(ended), -1), list[str]()
    for head, wafers in runs.names.wafers.items():
        # Some testers give the wafer's records another head than the parts'.
        own = (ended["head"] == head) | ~np.isin(
            ended["head"], [head for head in runs.names.wafers if head is not None]
        )
        latest = np.searchsorted(list(wafers), ended["ended"]) - 1
        codes = np.where(own & (latest >= 0), latest + len(names), codes)
        names += wafers.values()
    yield coded_column("Wafer", codes, names)


def _places(ended: NDArray[Any]) -> list[Column]:
    """None where the tester writes one place for every part, which would make them all one die."""
    x, y = (_without(ended[axis], NO_PLACE) for axis in "xy")
    retests = (ended["flags"][1:] & _SAME_PLACE > 0).all()
    if np.isnan(x + y).all() or not (np.ptp(ended["x"].astype(int)) or np.ptp(ended["y"].astype(int)) or retests):
        return []
    return [number_column("Die X", x, role=Role.identifier), number_column("Die Y", y, role=Role.identifier)]


def _serials(
    known: Dataset, flags: Ints, origins: list[Column], part_ids: Column, places: list[Column]
) -> list[Column]:
    """A column that names each part, if the others do not already join every flagged retest to the run before it."""
    keys = {_SAME_ID: [part_ids], _SAME_PLACE: places}
    before = np.arange(known.rows)
    for bit, columns in keys.items():
        if columns and (flagged := flags & bit > 0).any():
            codes = joint_codes(*map(value_codes, (*origins, *columns)))
            order = np.argsort(codes, kind="stable")
            follows = (np.diff(codes[order]) == 0) & (flagged & ~columns[0].gaps())[order[1:]]
            before[order[1:][follows]] = order[:-1][follows]
    if (before == np.arange(known.rows)).all():
        return []
    if (parts := part_codes(known)) is not None and (parts == parts[before]).all():
        return []
    while (before != before[before]).any():
        before = before[before]
    lots = zip(*(column.text() for column in origins), map(str, before + 1), strict=True)
    return [text_column("Serial", (" ".join(filter(None, words)) for words in lots), Role.identifier)]


def _outcomes(ended: NDArray[Any], names: list[str]) -> Iterator[Column]:
    yield coded_column(FIRST_FAILED, ended["failed"], names)
    yield number_column(VOID_RESULTS, ended["voids"], role=Role.ignored)
    yield number_column("Hard bin", ended["hard_bin"], role=Role.ignored)
    yield number_column("Soft bin", _without(ended["soft_bin"], NO_BIN), role=Role.ignored)
    verdicts = np.where(ended["flags"] & _NO_VERDICT, -1, ended["flags"] & _FAILED > 0)
    yield coded_column("Result", verdicts, VERDICTS, Role.label)


def _notes(runs: EndedRuns, ended: NDArray[Any], flaw: str) -> Iterator[str]:
    if flaw:
        yield f"The file {flaw}. Before that, it has {counted(runs.count, 'whole run')}."
    if runs.unfinished:
        yield f"Left out, having no end: {counted(runs.unfinished, 'run')}."
    elif runs.strays:
        yield f"Left out, belonging to no part: {counted(runs.strays, 'result')}."
    if voids := int(ended["voids"].sum()):
        yield f"The tester marked {counted(voids, 'result')} as void, as after an alarm. Those are gaps."


def _without(values: NDArray[Any], missing: int) -> Floats:
    return np.where(values == missing, np.nan, values)
