"""The project file: all the work and all its cells in one."""

from __future__ import annotations

import itertools
from pathlib import Path

from algorithms.monitor import Monitor
from workbench.state.project import container, records
from workbench.state.project.tables import Advance, get_table, put_table
from workbench.state.project.work import Project, get_work, put_work


def write_project(project: Project, path: Path, monitor: Monitor) -> None:
    datasets = project.datasets
    advance = _reporter(monitor, f"Saving {path.name}", sum(len(dataset.columns) for dataset in datasets))

    def fill(writer: container.Writer) -> records.Project:
        tables = (put_table(writer, f"tables/{place}", dataset, advance) for place, dataset in enumerate(datasets))
        return records.Project(tuple(tables), put_work(writer, project))

    container.write(path, fill, monitor)


def read_project(path: Path, monitor: Monitor) -> Project:
    with container.reading(path, records.Project, monitor) as (record, reader):
        advance = _reporter(monitor, f"Opening {path.name}", sum(len(table.columns) for table in record.tables))
        return get_work(reader, record.work, [get_table(reader, table, advance) for table in record.tables])


def _reporter(monitor: Monitor, stage: str, columns: int) -> Advance:
    done = itertools.count()
    return lambda: monitor.report(stage, next(done) / columns)
