from __future__ import annotations

import argparse
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from algorithms.assess.metrics import assess
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.compare import side_by_side
from algorithms.methods import METHODS, Classifier, Method, Regressor
from algorithms.regression.rule import Regression
from algorithms.rules.fits import Context
from workbench.analysis import pipeline
from workbench.analysis.problem import Problem
from workbench.analysis.provenance import held_out_figures
from workbench.analysis.settings import Settings
from workbench.analysis.wording import risk_axis, risk_number, stakes_text
from workbench.cli import console, work
from workbench.cli.parser import Parser
from workbench.data.dataset import Dataset
from workbench.quantities import Scale

Row = dict[str, Any]  # a method's figures, or its "error"
_COMPARED = ("rows", "errors", "undecided", "risk", "risk_interval", "rmse", "rmse_interval", "validation")


def declare(parser: Parser) -> None:
    parser.usage = "quadric compare FILE... [OPTIONS] [--json]"
    parser.description = f"{parser.description} --set changes the options of the one that --method names."
    parser.add_argument("--json", action="store_true", help="write JSON instead of a table")
    work.declare(parser, streams=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    origin = work.origin_of(given, given.files)
    entry = work.entry_of(given, origin, work.read(given, origin, monitor))
    problem, settings, test = work.problem_in(entry), entry.settings, work.test_set(given, entry, monitor)
    pipeline.learner_of(settings, problem)  # a wrong --set is the command's fault, not one method's
    on_folds = not (problem.target or test) and pipeline.validation_of(settings).scheme != "loo"
    found = _on_shared_folds(problem, settings, monitor) if on_folds else _one_by_one(problem, settings, test, monitor)
    measure = "rmse" if problem.target else "risk"
    rows = sorted(found, key=lambda row: row[measure] if row.get(measure, math.nan) >= 0 else math.inf)
    if "error" in rows[0]:
        raise InputError(rows[0]["error"])
    faults = [f"{row['method']} gave no rule: {row['error']}" for row in rows if "error" in row]
    rates = pipeline.rate_notes(problem, settings.stakes)
    notes = [*faults, *rates, *problem.notes, *work.data_notes(problem.dataset, test)]
    if given.json:
        console.show_json({"methods": rows, "validation": rows[0]["validation"], "notes": notes})
    else:
        console.show(*_lines([row for row in rows if "error" not in row], problem, settings))
    console.note(notes)


def _on_shared_folds(problem: Problem, settings: Settings, monitor: Monitor) -> Iterator[Row]:
    methods = [method for method in METHODS.values() if isinstance(method, Classifier)]
    contenders = [(method.title, method.learner(settings.options.get(method.name, {}))) for method in methods]
    policy, scheme = pipeline.policy_of(settings.stakes, problem), pipeline.validation_of(settings)
    for trial in side_by_side(problem.sample, contenders, Context(policy, monitor), scheme, problem.group_name):
        if trial.held_out is None:
            yield _named(METHODS[trial.method], error=trial.error)
            continue
        assessment = assess(trial.held_out, policy, monitor)
        figures = {name: getattr(assessment, name) for name in _COMPARED if hasattr(assessment, name)}
        validation = trial.held_out.description
        yield _named(METHODS[trial.method], **figures, validation=validation, size=trial.size, seconds=trial.seconds)


def _one_by_one(problem: Problem, settings: Settings, test: Dataset | None, monitor: Monitor) -> Iterator[Row]:
    methods = [method for method in METHODS.values() if isinstance(method, Regressor) == bool(problem.target)]
    for index, method in enumerate(methods):
        monitor.report(f"Comparing: {method.title}, {index + 1} of {len(methods)}", index / len(methods))
        own, quiet = settings.but(method=method.name), monitor.quiet()
        try:
            start = time.perf_counter()
            fitted = pipeline.fit(replace(problem, sample=replace(problem.sample)), own, quiet)
            seconds = time.perf_counter() - start
            outcome = pipeline.decide(pipeline.validate(fitted, own, quiet, test), own.stakes, quiet)
        except InputError as error:
            yield _named(method, error=str(error))
            continue
        rule, figures = outcome.rule, held_out_figures(outcome)
        size = len(rule.terms) if isinstance(rule, Regression) else rule.fitted.model.size
        compared = {name: figures[name] for name in _COMPARED if name in figures}
        yield _named(method, **compared, size=size, seconds=seconds)


def _named(method: Method, **figures: object) -> Row:
    return {"method": method.name, "title": method.title, **figures}


def _lines(rows: list[Row], problem: Problem, settings: Settings) -> list[str]:
    if problem.target:
        scale = Scale.of(rows[0]["rmse"], problem.target.unit)
        title, assumptions = "RMS error", ""
        figures = [[scale.text(value) for value in (row["rmse"], *row["rmse_interval"])] for row in rows]
    else:
        policy = pipeline.policy_of(settings.stakes, problem)
        title, assumptions = risk_axis(policy)[0], f" {stakes_text(problem.classes, policy)}"
        figures = [[risk_number(value, policy) for value in (row["risk"], *row["risk_interval"])] for row in rows]
    body = [
        [
            row["method"],
            figure,
            f"{low} to {high}",
            f"{row['undecided']:,}",
            f"{row['size']:,}",
            f"{row['seconds']:.3f}",
        ]
        for row, (figure, low, high) in zip(rows, figures, strict=True)
    ]
    heading = ["Method", title, "95% interval", "Undecided", "Numbers stored", "Seconds to fit"]
    judged = " or ".join(dict.fromkeys(row["validation"] for row in rows))
    return [*console.table([heading, *body]), "", f"Judged on {judged}.{assumptions}"]
