"""Fitting files that are larger than memory, in one pass.

Moments and triangular factors merge, so the normal rules and least squares learn from every row. A bounded sample
of the rows serves for all else: the novelty guard, tuning, the held-out figures and the other methods.
"""

from __future__ import annotations

from dataclasses import replace

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.drift.summary import with_excerpt
from workbench.analysis import pipeline
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.analysis.streaming.chunks import size_on_disk
from workbench.analysis.streaming.passing import Pass
from workbench.analysis.streaming.sampling import RowSample
from workbench.analysis.streaming.summing import RunningSums
from workbench.data.dataset import Dataset

STREAM_BYTES = 500_000_000
RARE_CATEGORY = "To use them all, the first rows and those drawn must each have every category."


def is_large(paths: tuple[str, ...]) -> bool:
    return size_on_disk(paths) > STREAM_BYTES


def analyse_stream(start: Entry, monitor: Monitor, test: Dataset | None = None) -> tuple[Dataset, Outcome]:
    """Fit and judge a rule in one pass over an entry whose `raw` is only `start_of` its files.

    It returns the sampled rows, with the notes on reading, and the outcome.
    """
    reading, settings = Pass(start), start.settings
    model = pipeline.pose(reading.model, settings)
    kind = pipeline.kind_chosen(settings, model)
    if kind.needs_truth:
        model.check_roles()  # the first rows may all be of one class
    else:
        kind.check(model)
    learner = pipeline.learner_of(settings, model)  # a wrong option is refused before the long read
    sample, sums = RowSample(model), RunningSums(model, kind, learner)
    for chunk in reading.chunks(monitor):
        values, y = sample.add(chunk)
        sums.add(chunk, values, y, tuple(sample.classes), monitor)

    dataset = reading.described(sample.dataset())
    problem = pipeline.pose(dataset, settings)
    pipeline.kind_chosen(settings, problem).check(problem)
    counts = sample.true_counts(problem) if problem.label else None
    pinned = _with_true_priors(settings, problem, counts)
    fitted = pipeline.fit(problem, pinned, monitor)
    notes = [*sample.notes(), *pipeline.rate_notes(problem, settings.stakes)]
    if is_thinned := dataset.rows < sample.rows:
        fitted = sums.refit(fitted, pinned.stakes, monitor)
        notes = [_thinning_note(problem, sample.rows, sums, learner.method, kind.stream_advice), *notes, *sums.notes()]

    fitted = pipeline.validate(fitted, pinned, monitor, test)
    if is_thinned and test is None and fitted.held_out is not None:
        description = f"{fitted.held_out.description}, on {dataset.rows:,} of {sample.rows:,} rows"
        fitted = replace(fitted, held_out=replace(fitted.held_out, description=description))
    # Findings and a yield would count only the rows of the sample.
    fitted = replace(fitted, findings=(), lot_yield=None, notes=(*notes, *fitted.notes))
    outcome = pipeline.decide(fitted, pinned.stakes, monitor)
    rows = problem.matrix, problem.sample, counts is not None, problem.targets
    rule = with_excerpt(outcome.rule, *rows, sample.rows / dataset.rows, counts)
    return dataset, replace(outcome, rule=rule, stakes=settings.stakes)


def _with_true_priors(settings: Settings, problem: Problem, counts: Floats | None) -> Settings:
    """The settings with the whole file's class rates as priors, since the sample favours the rare classes."""
    if counts is None:
        return settings
    priors = settings.stakes.policy(problem.classes, counts).priors
    return settings.with_stakes(priors=dict(zip(problem.classes, priors.tolist(), strict=True)))


def _thinning_note(problem: Problem, rows: int, sums: RunningSums, method: str, advice: str) -> str:
    drawn = f"{problem.dataset.rows:,} of them, drawn at random{' from each class' if problem.label else ''}"
    if sums.has_every_row:
        return f"The rule learnt from all {rows:,} rows, read piece by piece. Checks and tuning used {drawn}."
    advice = RARE_CATEGORY if sums.were_given_up else advice
    return f"Of the {rows:,} rows, {method} learnt from only {drawn}. {advice}".rstrip()
