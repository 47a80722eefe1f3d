"""`quadric report`: fit a rule and write its report."""

from __future__ import annotations

import argparse
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.cli import console, outputs, reporting, work
from workbench.cli.parser import Parser


def declare(parser: Parser) -> None:
    parser.usage = "quadric report FILE... [OPTIONS] -o REPORT.html"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html", help="or REPORT.pdf")
    outputs.declare_force(parser)
    work.declare(parser, streams=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    reporting.prepare(given, given.output, monitor)
    entry, outcome, test = work.analysed(given, monitor)
    console.note(outcome.notes)
    reporting.write(given.output, entry, outcome, test, monitor)
    console.say(f"Wrote {given.output}.")
