"""`quadric evaluate`: the figures of a method, or of a saved rule, on rows that it has not seen."""

from __future__ import annotations

import argparse
from dataclasses import replace

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.stakes import Stakes
from workbench.analysis import pipeline
from workbench.analysis.entry import NamedRule
from workbench.analysis.outcome import Outcome
from workbench.analysis.repeating import as_recorded, repeated
from workbench.analysis.spelling import flag
from workbench.cli import console, files, results, work
from workbench.cli.columns import edits_of
from workbench.cli.parser import Parser
from workbench.data.edits import edited
from workbench.export.rulefile import is_rule_file, read_rule

_FOR_FITTING = (
    *("target", "features", "ignore", "log", "method", "set", "cost", "loss", "prior", "reject_cost", "undecided"),
    *("novelty", "folds", "validation", "seed", "test", "stream"),
)


def declare(parser: Parser) -> None:
    parser.usage = "quadric evaluate [RULE.json] FILE... [OPTIONS] [--folds N|loo] [--json]"
    parser.add_argument("--json", action="store_true", help="write JSON instead of sentences")
    work.declare(parser, streams=True)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    is_saved = is_rule_file(given.files[0])
    outcome = _of_saved_rule(given, monitor) if is_saved else work.analysed(given, monitor)[1]
    if given.json:
        console.show_json(results.facts(outcome))
    else:
        console.show(*results.lines(outcome))
    console.note(outcome.notes)


def _of_saved_rule(given: argparse.Namespace, monitor: Monitor) -> Outcome:
    path, *paths = given.files
    if not paths:
        raise InputError(f"{path.name} is a rule. After it, give the data to judge it on.")
    if unused := [flag(name) for name in _FOR_FITTING if getattr(given, name) is not None]:
        raise InputError(f"{path.name} is a finished rule, so {unused[0]} does not apply to it.")
    named = NamedRule(path.name, read_rule(path))
    with files.offering_tables():
        origin = repeated(named.stored, work.origin_of(given, paths))
    raw = as_recorded(named.stored, work.read(given, origin, monitor))
    dataset = edited(raw, edits_of(given, raw))
    fitted = pipeline.applied(named, pipeline.problem_under(named, dataset, given.label or ""), monitor)
    if fitted.held_out is None:
        raise InputError(
            f"{raw.name} does not say what is right for its rows, so the rule cannot be judged on it. "
            "Name the column with --label, or use `quadric apply` to get the decisions."
        )
    outcome = pipeline.decide(fitted, Stakes(), monitor)
    return replace(outcome, notes=(*outcome.notes, *work.data_notes(dataset)))
