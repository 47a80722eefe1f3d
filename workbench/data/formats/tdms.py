"""TDMS files from LabVIEW and DAQmx, with their scales applied."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from nptdms import TdmsChannel, TdmsFile
from nptdms.log import log_manager

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench.data.columns import coded_column, number_column, uniquely_named
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.formats.cells import cells_column
from workbench.data.formats.files import ADVICE, refusing_damage, seekable
from workbench.data.limits import check_size
from workbench.data.options import ReadOptions
from workbench.data.readers import Reader, named_table
from workbench.units import bare_unit, split_unit

# The channels of a table: a list for each group that is stacked in it.
Table = list[list[TdmsChannel]]

# What the library would print becomes notes.
log_manager.console_handler.addFilter(lambda _: False)


class TdmsReader(Reader):
    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        with refusing_damage(path.name, "TDMS"), _complaints() as notes, np.errstate(all="ignore"):
            with seekable(path, monitor) as file:
                tables = _tables(TdmsFile.read(file))
            if not tables:
                raise InputError(f"{path.name} holds no channel with values.")
            name = named_table(path.name, options, tuple(tables))
            table = tables[name]
            check_size(_rows(table), len(table[0]), path.name, ADVICE)
            columns = _columns(table, monitor)
        read = {channel.path for group in table for channel in group}
        unread = [key for key, other in tables.items() if other[0][0].path not in read]
        notes += [f"Read {name}. The file also holds {listed(unread)}."] if unread and not options.table else []
        rate = _rate(table[0][0])
        return Dataset(
            path.name,
            tuple(columns),
            tables=tuple(tables),
            notes=tuple(dict.fromkeys(notes)),
            ordered=rate is not None,
            read_as=msgspec.structs.replace(options, table=name),
            rate=rate,
        )


READER = TdmsReader()


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """The library's warnings on this thread, as of a cut-off file or a scale that it cannot apply."""
    notes, thread = list[str](), threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and len(notes) < 5:
                notes.append(f"The file is cut off, or not all of it is understood: {record.getMessage().rstrip('.')}.")

    logger, collector = logging.getLogger("nptdms"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield notes
    finally:
        logger.removeHandler(collector)


def _tables(file: TdmsFile) -> dict[str, Table]:
    """The largest first. Groups with the same channels are offered stacked, and one by one."""
    tables: dict[str, Table] = {}
    alike: dict[object, Table] = {}
    for group in file.groups():
        sets = _sampled_together(group.channels())
        for channels in sets:
            more = f" and {len(channels) - 1} more" if len(channels) > 1 else ""
            tables[group.name if len(sets) == 1 else f"{group.name}/{channels[0].name}{more}"] = [channels]
            form = [(channel.name, _unit(channel), channel.dtype.kind in "biuf") for channel in channels]
            alike.setdefault((_rate(channels[0]), *form), []).append(channels)
    tables |= {f"*/{groups[0][0].name}": groups for groups in alike.values() if len(groups) > 1}
    return dict(sorted(tables.items(), key=lambda item: -_rows(item[1]) * len(item[1][0])))


def _sampled_together(channels: Sequence[TdmsChannel]) -> list[list[TdmsChannel]]:
    """Those of one rate and about one length: a logger that stops leaves the last channels a little short."""
    sets: list[list[TdmsChannel]] = []
    for channel in filter(len, channels):
        for others in sets:
            lengths = sorted([len(channel), len(others[0])])
            rates = {_rate(channel), _rate(others[0])}
            if (len(rates) == 1 and 2 * lengths[0] > lengths[1]) or (len(rates - {None}) == 1 == len(set(lengths))):
                others.append(channel)
                break
        else:
            sets.append([channel])
    return sets


def _rows(table: Table) -> int:
    return sum(max(map(len, channels)) for channels in table)


def _rate(channel: TdmsChannel) -> float | None:
    step = channel.properties.get("wf_increment")
    in_seconds = channel.properties.get("wf_xunit_string", "s") in ("s", "")
    if not (in_seconds and isinstance(step, int | float) and 1e-300 < step < math.inf):
        return None
    return float(f"{1 / step:.12g}")


def _unit(channel: TdmsChannel) -> str:
    properties = channel.properties
    return bare_unit(str(properties.get("unit_string") or properties.get("NI_UnitDescription") or ""))


def _columns(table: Table, monitor: Monitor) -> list[Column]:
    lengths, columns = [max(map(len, channels)) for channels in table], []
    if len(table) > 1:
        groups = np.repeat(np.arange(len(table)), lengths)
        columns.append(coded_column("Group", groups, [channels[0].group_name for channels in table], Role.feature))
    for channels in zip(*table, strict=True):
        monitor.check()
        name, unit = (channels[0].name, unit) if (unit := _unit(channels[0])) else split_unit(channels[0].name)
        pieces = [_padded(channel[:], length) for channel, length in zip(channels, lengths, strict=True)]
        values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        if values.dtype.kind == "c":
            columns += [number_column(f"{name}.{part}", getattr(values, part), unit) for part in ("real", "imag")]
        elif values.dtype.kind == "O":
            columns.append(cells_column(name, values.tolist(), unit))
        else:
            columns.append(number_column(name, values, unit))
    return uniquely_named(columns)


def _padded(values: Any, length: int) -> Any:
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values).astype(object)
    if len(values) == length:
        return values
    return np.append(values, np.full(length - len(values), None if values.dtype.kind == "O" else np.nan))
