from __future__ import annotations

import argparse
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.traces import Journal
from workbench.cli import console, outputs, work
from workbench.cli.parser import Parser

SUFFIXES = (".html", ".htm", ".pdf")


def declare(parser: Parser) -> None:
    parser.usage = "quadric report FILE... [OPTIONS] -o REPORT.html"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html", help="or REPORT.pdf")
    outputs.declare_force(parser)
    work.declare(parser, streams=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    path: Path = given.output
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path.name}: end its name in .html or .pdf.")
    outputs.check_output(given, path, work.inputs(given), outputs.is_report)
    monitor.journal = Journal()  # for the Convergence plot
    entry, outcome, test = work.analysed(given, monitor)
    console.note(outcome.notes)
    from workbench import app

    app.report(entry, outcome, path, monitor.journal, test)
    console.say(f"Wrote {path}.")
