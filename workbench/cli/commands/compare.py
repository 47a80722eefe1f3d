"""`quadric compare`: every method, judged on the same rows."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.compare import Trial, announced
from workbench.analysis import pipeline
from workbench.analysis.kinds.base import AnyKind
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.cli import console, work
from workbench.cli.parser import Parser
from workbench.data.dataset import Dataset

Row = dict[str, Any]  # a method's figures, or its "error"


def declare(parser: Parser) -> None:
    parser.usage = "quadric compare FILE... [OPTIONS] [--json]"
    parser.description = f"{parser.description} --set changes the options of the one that --method names."
    parser.add_argument("--json", action="store_true", help="write JSON instead of a table")
    work.declare(parser, streams=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    origin = work.origin_of(given, given.files)
    entry = work.entry_of(given, origin, work.read(given, origin, monitor), proposing=False)
    problem, settings, test = work.problem_in(entry), entry.settings, work.test_set(given, entry, monitor)
    kind, validation = pipeline.kind_chosen(settings, problem), pipeline.validation_of(settings)
    if test or validation.scheme == "loo":
        found = _one_by_one(kind, problem, settings, test, monitor)
    else:
        learners = [settings.learner(method) for method in kind.methods.values()]
        found = kind.trials(problem, learners, settings.stakes, validation, monitor)
    rows = [_row(kind, trial, problem, settings) for trial in found]
    rows.sort(key=lambda row: row[kind.measure] if row.get(kind.measure, math.nan) >= 0 else math.inf)
    if "error" in rows[0]:
        raise InputError(rows[0]["error"])
    faults = [f"{row['method']} gave no rule: {row['error']}" for row in rows if "error" in row]
    rates = pipeline.rate_notes(problem, settings.stakes)
    notes = [*faults, *rates, *problem.notes, *work.data_notes(problem.dataset, test)]
    if given.json:
        console.show_json({"methods": rows, "validation": rows[0]["validation"], "notes": notes})
    else:
        console.show(*_lines(kind, [row for row in rows if "error" not in row], problem, settings))
    console.note(notes)


def _one_by_one(
    kind: AnyKind, problem: Problem, settings: Settings, test: Dataset | None, monitor: Monitor
) -> Iterator[Trial]:
    """Each method as `quadric evaluate` judges it, for the validations that have no folds to share."""
    for title, method in announced([(method.title, method) for method in kind.methods.values()], monitor):
        own, learner = settings.but(method=method.name), settings.learner(method)
        try:
            start = time.perf_counter()
            fitted = pipeline.fit(replace(problem, sample=replace(problem.sample)), own, monitor.quiet())
            seconds = time.perf_counter() - start
            held_out = pipeline.validate(fitted, own, monitor.quiet(), test).held_out
            yield Trial(learner, title, held_out, fitted.rule.size, seconds)
        except InputError as error:
            yield Trial(learner, title, error=str(error))


def _row(kind: AnyKind, trial: Trial, problem: Problem, settings: Settings) -> Row:
    named = {"method": trial.learner.method, "title": trial.title}
    if trial.held_out is None:
        return named | {"error": trial.error}
    scores = kind.scores(problem, trial.held_out, settings.stakes)
    compared = ("rows", "errors", "undecided", kind.measure, f"{kind.measure}_interval", "validation")
    return (
        named | {key: scores[key] for key in compared if key in scores} | {"size": trial.size, "seconds": trial.seconds}
    )


def _lines(kind: AnyKind, rows: list[Row], problem: Problem, settings: Settings) -> list[str]:
    yardstick = kind.yardstick(problem, settings.stakes, rows[0][kind.measure])
    table = [["Method", yardstick.meaning, "95% interval", "Undecided", "Numbers stored", "Seconds to fit"]]
    for row in rows:
        figure, low, high = map(yardstick.number, (row[kind.measure], *row[f"{kind.measure}_interval"]))
        counts = [f"{row['undecided']:,}", f"{row['size']:,}", f"{row['seconds']:.3f}"]
        table.append([row["method"], figure, f"{low} to {high}", *counts])
    judged = " or ".join(dict.fromkeys(row["validation"] for row in rows))
    return [*console.table(table), "", f"Judged on {judged}. {yardstick.assumptions}".rstrip()]
