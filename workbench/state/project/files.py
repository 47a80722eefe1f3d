"""The project file: all the work and all its cells in one."""

from __future__ import annotations

import itertools
from dataclasses import replace
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.state.project import container, records
from workbench.state.project.links import linked, located
from workbench.state.project.tables import Advance, get_table, put_table
from workbench.state.project.work import Project, get_work, put_work


def write_project(project: Project, path: Path, monitor: Monitor, expected: str | None = None) -> str:
    """Save, and return the new seal. A file whose seal is not the `expected` one raises ChangedOnDisk."""
    datasets = project.datasets
    advance = _reporter(monitor, f"Saving {path.name}", sum(len(dataset.columns) for dataset in datasets))

    def fill(writer: container.Writer) -> records.Project:
        tables = (put_table(writer, f"tables/{place}", dataset, advance) for place, dataset in enumerate(datasets))
        return linked(records.Project(tuple(tables), put_work(writer, project)), path)

    return container.write(path, fill, monitor, expected)


def read_project(path: Path, monitor: Monitor) -> Project:
    seal = container.seal_of(path)  # first, so that a save during the reading counts as a change
    with container.reading(path, records.Project, monitor) as (stored, reader):
        record = located(stored, path)
        advance = _reporter(monitor, f"Opening {path.name}", sum(len(table.columns) for table in record.tables))
        datasets = [get_table(reader, table, advance) for table in record.tables]
        return replace(get_work(reader, record.work, datasets), seal=seal or "")


def _reporter(monitor: Monitor, stage: str, columns: int) -> Advance:
    done = itertools.count()
    return lambda: monitor.report(stage, next(done) / columns)
