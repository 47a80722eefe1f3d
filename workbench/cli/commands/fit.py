from __future__ import annotations

import argparse
import sys
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.analysis.provenance import stored_rule
from workbench.cli import console, outputs, results, work
from workbench.cli.parser import Parser
from workbench.export.rulefile import encode, is_rule_file, write_rule


def declare(parser: Parser) -> None:
    parser.usage = "quadric fit FILE... [OPTIONS] -o RULE.json"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="RULE.json", help="- is standard output")
    outputs.declare_force(parser)
    work.declare(parser, streams=True)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    path: Path = given.output
    outputs.check_output(given, path, work.inputs(given), is_rule_file)
    entry, outcome, _ = work.analysed(given, monitor)
    rule = stored_rule(outcome, entry)
    if path == outputs.STANDARD_OUTPUT:
        sys.stdout.buffer.write(encode(rule))
    else:
        write_rule(rule, path)
        console.show(*results.lines(outcome))
    console.note(outcome.notes)
