"""Methods side by side, on the same rows and the same folds."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import USUAL, Validation, begin_folds, is_shared_out
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.methods import AnyLearner, Classifier, methods_of
from algorithms.regression.validation import Accuracy
from algorithms.rules.fits import Context, Fit
from algorithms.rules.training import Learner, check_classes
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.sample import Sample

MOST_ROWS = 20_000
MOST_VALUES = 1_000_000
LEAST_ROWS = 2000
COMPONENTS = (2, 3, 5, 8)
RUNGS = {  # values of `auto`'s option `rules`, the quickest first
    "limits": "Limits",
    "straight": "Straight",
    "curved": "Curved",
    "trees": "Trees",
    "kernel": "Network",
    "checklist": "Checklist",
    "clusters": "Clusters",
    "windows": "Parzen",
    "average": "Average",
    "any": "Automatic",
}
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Trial:
    """How one method did on held-out rows."""

    learner: AnyLearner
    title: str
    held_out: HeldOut | Accuracy | None = None  # its description says so if only some of the rows were used
    size: int = 0  # how many numbers the rule stores
    seconds: float | None = None  # for one fit to the rows compared
    error: str = ""  # why there is no `held_out`
    chosen: Mapping[str, object] = field(default_factory=dict)  # as in `Fit`


def announced(contenders: Sequence[tuple[str, T]], monitor: Monitor) -> Iterator[tuple[str, T]]:
    """Each title and method in turn, while the monitor is told whose turn it is."""
    for index, (title, method) in enumerate(contenders):
        monitor.report(f"Comparing: {title}, {index + 1} of {len(contenders)}", index / len(contenders))
        yield title, method


def sweep(
    sample: Sample, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> Iterator[Trial]:
    """Compare ever more flexible densities: one normal for each class, mixtures, and Parzen windows."""
    room = sample.counts.max() // (2 * (len(sample.features) + 1))
    contenders = [
        ("1 normal", _learner("qda")),
        *((f"{count} normals", _learner("mixture", components=count)) for count in COMPONENTS if count <= room),
        ("A window on every row", _learner("parzen", scaling="whitened")),
    ]
    return side_by_side(sample, contenders, context, validation, group_name)


def ladder(
    sample: Sample,
    context: Context,
    validation: Validation = USUAL,
    group_name: str = "group",
    options: Mapping[str, object] | None = None,
) -> Iterator[Trial]:
    """Compare the best rule of each kind that `auto` knows, given its other `options`, and last its own choice."""
    contenders = [(title, _learner("auto", **{**(options or {}), "rules": kind})) for kind, title in RUNGS.items()]
    trials = side_by_side(sample, contenders, context, validation, group_name)
    return (trial for trial in trials if "instead_of" not in trial.chosen)  # kinds that the rows do not support


def side_by_side(
    sample: Sample,
    contenders: Sequence[tuple[str, Learner]],
    context: Context,
    validation: Validation = USUAL,
    group_name: str = "group",
) -> Iterator[Trial]:
    """Cross-validate each titled learner on the same folds, and yield its result as soon as it is done."""
    check_classes(sample.of_present_classes()[0].classes)
    rows = bounded_rows(sample, min(MOST_ROWS, max(MOST_VALUES // len(sample.features), LEAST_ROWS)))
    few = sample if len(rows) == len(sample) else sample.take(rows)
    folds = validation.divide(few)
    quiet = replace(context, monitor=context.monitor.quiet())
    begin = partial(begin_folds, few, context=quiet, folds=folds, group_name=group_name)
    begun = {}  # helpers get on with the searches, while the other methods have their turns here
    with suppress(InputError):
        begun = {title: begin(learner) for title, learner in contenders if is_shared_out(few, learner)}
    last = list(begun)[1:]  # the first search keeps its turn: joining in loads the loops that would else be timed
    for title, learner in announced(sorted(contenders, key=lambda each: each[0] in last), context.monitor):
        try:
            held_out = (begun.pop(title, None) or begin(learner))().within(rows, len(sample))
            # Timed only now, so that compiling a loop is not counted.
            fit, seconds = _timed_fit(few, learner, quiet)
            yield Trial(learner, title, held_out, fit.model.size, seconds, chosen=fit.chosen)
        except InputError as error:
            yield Trial(learner, title, error=str(error))


@single_threaded_blas()
def _timed_fit(sample: Sample, learner: Learner, context: Context) -> tuple[Fit, float]:
    afresh = replace(sample, known_moments=None)  # no method is spared the work that another has done
    start = time.perf_counter()
    fit = learner.train(afresh, context).fit
    return fit, time.perf_counter() - start


def _learner(name: str, **options: object) -> Learner:
    return methods_of(Classifier)[name].learner(options)
