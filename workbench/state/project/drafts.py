"""Unsaved work in a folder, to be recovered after a crash."""

from __future__ import annotations

import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from algorithms.base.monitor import Monitor
from workbench.data.dataset import Dataset
from workbench.state.project import container, records
from workbench.state.project.tables import get_table, put_table
from workbench.state.project.work import Project, get_work, put_work

_PATIENCE = 1.0  # s, for a cancelled write to end


@dataclass(frozen=True)
class Glance:
    names: tuple[str, ...]  # of the data sets
    project: Path | None
    kept: datetime


class Draft:
    """A folder that holds unsaved work. Any thread may call, but no other process may use the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._work = folder, folder / "work"
        self._tables = WeakKeyDictionary[Dataset, str]()  # those that have their file
        self._busy = threading.Lock()

    @property
    def has_work(self) -> bool:
        return self._work.is_file()

    def write(self, project: Project, path: Path | None, monitor: Monitor) -> None:
        """Keep this work, whose own file is `path` if it has one. The folder holds a whole draft at every moment."""
        with self._busy:
            names = tuple(self._keep_table(dataset, monitor) for dataset in project.datasets)
            home = str(path) if path else None
            container.write(
                self._work, lambda writer: records.Draft(names, put_work(writer, project), home, project.seal), monitor
            )
            self._tables = WeakKeyDictionary(dict(zip(project.datasets, names, strict=True)))
            with suppress(OSError):
                for file in set(self.folder.iterdir()) - {self._work, *(self.folder / name for name in names)}:
                    file.unlink()

    def withdraw(self) -> None:
        """Mark that there is nothing to recover for now. The tables stay, for the next change."""
        with self._busy, suppress(OSError):
            self._work.unlink()

    def glance(self, monitor: Monitor) -> Glance:
        with container.reading(self._work, records.Draft, monitor) as (record, _):
            names, kept = tuple(entry.name for entry in record.work.entries), self._work.stat().st_mtime
            return Glance(names, Path(record.project) if record.project else None, datetime.fromtimestamp(kept))

    def read(self, monitor: Monitor) -> Project:
        with self._busy, container.reading(self._work, records.Draft, monitor) as (record, reader):
            datasets = [self._read_table(name, monitor) for name in record.tables]
            return replace(get_work(reader, record.work, datasets), seal=record.seal)

    def delete(self) -> None:
        """Remove the folder. Cancel any write first."""
        if self._busy.acquire(timeout=_PATIENCE):
            self._busy.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _keep_table(self, dataset: Dataset, monitor: Monitor) -> str:
        if dataset not in self._tables:
            name = f"table_{secrets.token_hex(8)}"
            container.write(self.folder / name, partial(put_table, group="table", dataset=dataset), monitor)
            self._tables[dataset] = name
        return self._tables[dataset]

    def _read_table(self, name: str, monitor: Monitor) -> Dataset:
        with container.reading(self.folder / name, records.Dataset, monitor) as (table, reader):
            dataset = get_table(reader, table)
        self._tables[dataset] = name
        return dataset
