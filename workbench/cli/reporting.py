"""Writing a report from the command line, for `report` and for `fit --report`."""

from __future__ import annotations

import argparse
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.traces import Journal
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.cli import outputs, work
from workbench.data.dataset import Dataset

SUFFIXES = (".html", ".htm", ".pdf")


def prepare(given: argparse.Namespace, path: Path, monitor: Monitor) -> None:
    """Check the report's path and begin recording its plots. Call it before the fit, so that a slip costs no time."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path.name}: end its name in .html or .pdf.")
    outputs.check_output(given, path, work.inputs(given), outputs.is_report)
    monitor.journal = Journal()  # for the Convergence plot


def write(path: Path, entry: Entry, outcome: Outcome, test: Dataset | None, monitor: Monitor) -> None:
    from workbench import app

    app.report(entry, outcome, path, monitor.journal, test)
