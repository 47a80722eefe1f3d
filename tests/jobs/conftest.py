"""Real jobs, each done as a new user would: once on the command line and once in the window."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.jobs.steps import Operator, Terminal
from workbench.analysis import pipeline
from workbench.cli import main

TIMED = bool(os.environ.get("QUADRIC_TIMED_JOBS"))  # by the benchmark, which must take no short cut


@pytest.fixture
def user(window, tmp_path, record_property):
    operator = Operator(window, tmp_path)
    yield operator
    record_property("window", operator.at_export)


@pytest.fixture
def terminal(desktop, capsys, tmp_path, monkeypatch, record_property):
    monkeypatch.chdir(tmp_path)

    def in_process(arguments):
        return main(arguments), "".join(capsys.readouterr())

    def afresh(arguments):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        command = [sys.executable, "-m", "workbench", *arguments]
        ran = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)
        return ran.returncode, ran.stdout + ran.stderr

    terminal = Terminal(afresh if TIMED else in_process)
    yield terminal
    record_property("command line", (terminal.actions, terminal.seconds))


@pytest.fixture(scope="module")
def searches():
    return {}


@pytest.fixture(autouse=True)
def each_search_once(searches, monkeypatch):
    """Where both interfaces pose the very same problem, the second gets the first one's fit and held-out results."""
    if TIMED:
        return
    fit, begin_validation, held_out = pipeline.fit, pipeline.begin_validation, pipeline._held_out

    def key(step, problem, settings):
        learner, sample = pipeline.learner_of(settings, problem), problem.sample
        arrays = (problem.matrix, sample.y, sample.rows, sample.groups, sample.parts, problem.targets)
        content = tuple(None if array is None else hash(array.tobytes()) for array in arrays)
        return (
            step,
            content,
            problem.dataset.rate,
            repr((learner.method, learner.options, settings.stakes, settings.validation)),
        )

    def fit_once(problem, settings, monitor):
        if (own := key("fit", problem, settings)) not in searches:
            searches[own] = fit(problem, settings, monitor)
        return replace(searches[own], problem=problem)

    def begin_once(problem, settings, monitor):
        is_known = problem.truth and key("folds", problem, settings) in searches
        return None if is_known else begin_validation(problem, settings, monitor)

    def held_out_once(fitted, settings, monitor, test, begun):
        if test or (own := key("folds", fitted.problem, settings)) not in searches:
            found = held_out(fitted, settings, monitor, test, begun)
            return found if test else searches.setdefault(own, found)
        return replace(fitted, held_out=searches[own].held_out, held_out_rows=searches[own].held_out_rows)

    monkeypatch.setattr(pipeline, "fit", fit_once)
    monkeypatch.setattr(pipeline, "begin_validation", begin_once)
    monkeypatch.setattr(pipeline, "_held_out", held_out_once)
