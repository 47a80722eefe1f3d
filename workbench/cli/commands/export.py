"""`quadric export`: a saved rule as code, or as a workbook."""

from __future__ import annotations

import argparse
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.cli import console, outputs
from workbench.cli.parser import Parser
from workbench.export.codegen.workbook import is_untouched
from workbench.export.rulefile import read_rule
from workbench.export.targets import TARGETS, generate


def declare(parser: Parser) -> None:
    add, kinds = parser.add_argument, " ".join(f"{key}: {target.about}" for key, target in TARGETS.items())
    add("rule", type=Path, metavar="RULE.json", help="a rule that `quadric fit` or the window saved")
    add("--to", choices=TARGETS, type=str.lower, required=True, help=kinds)
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="it is made if need be")
    add("--name", help="for the files and the functions; by default, the rule file's")
    outputs.declare_force(parser)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    code = generate(read_rule(given.rule), given.to, given.name or given.rule.stem)
    for name in code.files if given.output.is_dir() else ():
        outputs.check_output(
            given, given.output / name, [given.rule], is_untouched if name.endswith(".xlsx") else outputs.is_code
        )
    console.show(*map(str, code.write(given.output)))
    console.note(code.remarks)
