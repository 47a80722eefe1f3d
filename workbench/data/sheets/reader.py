"""Reading a workbook, by way of the text that `worker` makes of its sheets."""

from __future__ import annotations

import subprocess
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.workers import start_worker
from workbench.data.delimited.offers import Sheet
from workbench.data.delimited.reader import TextReader
from workbench.data.delimited.source import TextSource
from workbench.data.limits import check_memory
from workbench.data.options import ReadOptions
from workbench.data.packed import ZIP

# A workbook gets this long, and a second more for every so many of its bytes: far slower than any sound file.
_SECONDS, _BYTES_A_SECOND = 20, 20_000


class WorkbookReader(TextReader):
    def recognises(self, path: Path) -> bool:
        with path.open("rb") as file:
            if file.read(len(ZIP)) != ZIP:
                return True
        try:
            with zipfile.ZipFile(path) as archive:
                return any(name == "content.xml" or name.startswith("xl/") for name in archive.namelist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{path.name} is a damaged or incomplete spreadsheet or archive: {error}.") from error

    def sheets(self, path: Path, options: ReadOptions, monitor: Monitor) -> list[Sheet]:
        return _sheets(path, monitor)


READER = WorkbookReader()


def _sheets(path: Path, monitor: Monitor) -> list[Sheet]:
    output = _worker_output(path, monitor)
    if output is None:
        raise InputError(
            f"Cannot read {path.name}: the spreadsheet is damaged, or has a cell so far from the others "
            "that it does not fit in memory. Save the table as CSV."
        )
    answer = msgspec.msgpack.decode(output)
    if isinstance(answer, str):
        raise InputError(f"Cannot read {path.name}: {answer}.")
    return [Sheet(name, TextSource(path.name, text, "utf-8"), hidden, rows) for name, text, hidden, rows in answer]


def _worker_output(path: Path, monitor: Monitor) -> bytes | None:
    """None if the worker crashed or hung."""
    deadline = time.monotonic() + _SECONDS + path.stat().st_size / _BYTES_A_SECOND
    with start_worker("workbench.data.sheets.worker", "--sheet-worker", path.absolute()) as worker:
        try:
            while time.monotonic() < deadline:
                monitor.report(f"Reading {path.name}", 0)
                with suppress(subprocess.TimeoutExpired):
                    output, _ = worker.communicate(timeout=0.02)
                    return None if worker.returncode else output
                with suppress(psutil.Error):
                    check_memory(psutil.Process(worker.pid).memory_info().rss, path.name)
        finally:
            worker.kill()
    return None
