"""Methods side by side, on the same rows and the same folds."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import USUAL, Validation, hold_out_folds
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.errors import InputError
from algorithms.base.options import Options
from algorithms.methods import METHODS, Classifier
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner, check_classes
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.sample import Sample

MOST_ROWS = 20_000
MOST_VALUES = 1_000_000
LEAST_ROWS = 2000
COMPONENTS = (2, 3, 5, 8)


@dataclass(frozen=True, eq=False)
class MethodResult:
    """One method's result in a comparison."""

    method: str
    options: Options
    title: str
    held_out: HeldOut | None = None  # its description says so if only some of the rows were used
    size: int = 0  # how many numbers the rule stores
    seconds: float = 0.0  # for one fit to the rows compared
    error: str = ""  # why there is no `held_out`


def compare(
    sample: Sample, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> Iterator[MethodResult]:
    """Every classifier with its default options, each as soon as it is done, the quickest kinds first."""
    methods = [method for method in METHODS.values() if isinstance(method, Classifier)]
    methods.sort(key=lambda method: (method.follows_costs, not method.from_moments))
    contenders = [(method.title, method.learner({})) for method in methods]
    return side_by_side(sample, contenders, context, validation, group_name)


def sweep(
    sample: Sample, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> Iterator[MethodResult]:
    """Compare ever more flexible densities: one normal for each class, mixtures, and Parzen windows."""
    room = sample.counts.max() // (2 * (len(sample.features) + 1))
    contenders = [
        ("1 normal", _learner("qda")),
        *((f"{count} normals", _learner("mixture", components=count)) for count in COMPONENTS if count <= room),
        ("A window on every row", _learner("parzen", scaling="whitened")),
    ]
    return side_by_side(sample, contenders, context, validation, group_name)


def side_by_side(
    sample: Sample,
    contenders: Sequence[tuple[str, Learner]],
    context: Context,
    validation: Validation = USUAL,
    group_name: str = "group",
) -> Iterator[MethodResult]:
    """Cross-validate each titled learner on the same folds, and yield its result as soon as it is done."""
    check_classes(sample.of_present_classes()[0].classes)
    rows = bounded_rows(sample, min(MOST_ROWS, max(MOST_VALUES // len(sample.features), LEAST_ROWS)))
    few = sample if len(rows) == len(sample) else sample.take(rows)
    folds = validation.divide(few)
    quiet = replace(context, monitor=context.monitor.quiet())
    for index, (title, learner) in enumerate(contenders):
        context.monitor.report(f"Comparing: {title}, {index + 1} of {len(contenders)}", index / len(contenders))
        entry = MethodResult(learner.method, learner.options, title)
        try:
            held_out = hold_out_folds(few, learner, quiet, folds, group_name).within(rows, len(sample))
            size, seconds = _timed_fit(few, learner, quiet)  # only now, so that compiling a loop is not counted
        except InputError as error:
            yield replace(entry, error=str(error))
        else:
            yield replace(entry, held_out=held_out, size=size, seconds=seconds)


@single_threaded_blas()
def _timed_fit(sample: Sample, learner: Learner, context: Context) -> tuple[int, float]:
    afresh = replace(sample, known_moments=None)  # no method is spared the work that another has done
    start = time.perf_counter()
    size = learner.train(afresh, context).scorer.model.size
    return size, time.perf_counter() - start


def _learner(name: str, **options: object) -> Learner:
    method = METHODS[name]
    assert isinstance(method, Classifier)
    return method.learner(options)
