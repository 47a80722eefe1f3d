from __future__ import annotations

import argparse
import sys
from pathlib import Path

from algorithms.errors import InputError
from algorithms.monitor import Monitor
from workbench.cli import console, files, results, work
from workbench.cli.parser import Parser
from workbench.export.rule_file import encode, is_rule_file, write_rule
from workbench.state.provenance import stored_rule


def declare(parser: Parser) -> None:
    parser.usage = "quadric fit FILE... [OPTIONS] -o RULE.json"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="RULE.json", help="- is standard output")
    work.declare(parser, streams=True)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    path: Path = given.output
    files.check_output(path, work.inputs(given))
    # As in `quadric fit -o *.csv`, where the shell makes the first data file the output.
    if path.suffix.lower() != ".json" and path.is_file() and path.stat().st_size and not is_rule_file(path):
        raise InputError(f"Cannot write {path}: it exists and is not a rule file. Give -o a name that ends in .json.")
    entry, outcome, _ = work.analysed(given, monitor)
    rule = stored_rule(outcome, entry)
    if path == files.STANDARD_OUTPUT:
        sys.stdout.buffer.write(encode(rule))
    else:
        write_rule(rule, path)
        console.show(*results.lines(outcome))
    console.note(outcome.notes)
