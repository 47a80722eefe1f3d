"""`quadric fit`: fit a rule, judge it and save it."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.analysis import spelling
from workbench.analysis.provenance import stored_rule
from workbench.cli import console, outputs, reporting, results, work
from workbench.cli.parser import Parser
from workbench.export.rulefile import encode, is_rule_file, write_rule
from workbench.export.targets import TARGETS


def declare(parser: Parser) -> None:
    parser.usage = "quadric fit FILE... [OPTIONS] -o RULE.json"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="RULE.json", help="- is standard output")
    parser.add_argument(
        "--report", type=Path, metavar="REPORT.pdf", help="also write the rule's report, as PDF or HTML"
    )
    outputs.declare_force(parser)
    work.declare(parser, streams=True)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    path: Path = given.output
    outputs.check_output(given, path, work.inputs(given), is_rule_file)
    if given.report:
        if given.stream or given.report.absolute() == path.absolute():
            raise InputError("--report needs a file name of its own, and cannot go with --stream.")
        given.stream = False
        reporting.prepare(given, given.report, monitor)
    entry, outcome, test = work.analysed(given, monitor)
    rule = stored_rule(outcome, entry)
    is_file = path != outputs.STANDARD_OUTPUT
    if is_file:
        write_rule(rule, path)
    else:
        sys.stdout.buffer.write(encode(rule))
    if given.report:  # before the text, whose reader may close the pipe
        reporting.write(given.report, entry, outcome, test, monitor)
    if is_file:
        console.show(*results.lines(outcome))
    console.note(outcome.notes)
    if is_file:
        console.say("\n".join(_next_steps(path, given.report)))


def _next_steps(path: Path, report: Path | None) -> list[str]:
    rule = spelling.quoted(str(path))
    targets = ", ".join(f"{key} ({target.title})" for key, target in TARGETS.items())
    steps = [["To sign it off", "run this again with --report report.pdf"]] * (not report)
    steps += [["To use it here", f"quadric apply {rule} FILE -o decisions.csv"]]
    steps += [["To check later lots", f"quadric drift {rule} FILE"]]
    steps += [["To take it elsewhere", f"quadric export {rule} -o FOLDER --to FORM"], ["", f"FORM is {targets}"]]
    return [
        f"Wrote {path}{f' and {report}' * bool(report)}. Next:",
        *(f"  {line}" for line in console.table(steps, left=2)),
    ]
