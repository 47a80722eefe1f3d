"""The normal rules, estimated without each class's outliers: the reweighted minimum covariance determinant."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks, single_threaded_blas
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.options import Options, parse
from algorithms.base.phrases import counted, listed, shares_lost
from algorithms.densities.mcd import MANY, ORDINARY, fit_outlier_test, has_enough_rows, trimming_loss
from algorithms.densities.plugin import NormalOptions, fit_lda, fit_qda
from algorithms.densities.unlabelled import one_class
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import RARE

SEARCH_ROWS = 25_000  # per class; every row is then judged by what they show
SEARCH_VALUES = 500_000  # fewer rows are searched when there are many features
LEAST_ROWS = 5  # with fewer, none can be told from the rest


class RobustOptions(Options, frozen=True):
    pooled: Annotated[
        bool,
        Meta(title="One spread for all", description="Pool the classes' spreads, which makes the boundary straight."),
    ] = False
    coverage: Annotated[
        float,
        Meta(
            ge=0.5,
            le=1,
            title="Sound share",
            description="The share of each class that is surely sound. 0.5 withstands the most outliers; raise it "
            "if too many rows are set aside.",
        ),
    ] = 0.5


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """The mean and covariance of the rows that are not outliers. Rows are counted from zero."""

    centre: Floats
    covariance: Floats
    outliers: Ints
    subset: Ints  # the rows of least determinant among those searched; empty if there were too few to search
    notes: tuple[str, ...]


def robust_covariance(X: ArrayLike, coverage: float = 0.5, *, monitor: Monitor | None = None) -> RobustCovariance:
    """The robust mean and covariance of unlabelled rows. `coverage` is the share that is surely sound."""
    options = parse(RobustOptions, {"coverage": coverage}, "robust_covariance")
    sample = one_class(X)
    outlying, subsets = _screened(sample, options.coverage, monitor or Monitor().quiet())
    moments = _without(sample, outlying).moments
    notes = _few_rows_notes(sample)
    return RobustCovariance(moments.means[0], moments.covariances()[0], np.flatnonzero(outlying), subsets[0], notes)


def fit_robust(sample: Sample, options: RobustOptions, context: Context) -> Fit:
    outlying, _ = _screened(sample, options.coverage, context.monitor)
    sound = _without(sample, outlying)
    notes, summary = _few_rows_notes(sample), "No outliers were found."
    if outlying.any():
        shares = shares_lost(sample.classes, (sample.counts - sound.counts).tolist(), sample.counts.tolist())
        summary = f"Fitted to {len(sound):,} of {len(sample):,} rows."
        notes += (f"Set aside {counted(int(outlying.sum()), 'outlier')}, far from the rest of the class: {shares}.",)
    if gutted := [sample.classes[k] for k in np.flatnonzero(sound.counts < (1 - MANY) * sample.counts)]:
        notes += (f"So many rows of {listed(gutted)} lie apart that they may be a kind of their own: try mixture.",)
    varying = sound.diagonal_moments.total() > 0
    if varying.any() and not varying.all():
        steady = listed([sample.features[j] for j in np.flatnonzero(~varying)])
        notes += (omission(f"Left out {steady}: the same in every row but the outliers."),)
    columns = np.flatnonzero(varying if varying.any() else ~varying).tolist()
    fit = (fit_lda if options.pooled else fit_qda)(sound.select(columns), NormalOptions(), context)
    return Fit(fit.model, tuple(columns), notes + fit.notes, summary, outliers=np.flatnonzero(outlying))


@single_threaded_blas()
def _screened(sample: Sample, coverage: float, monitor: Monitor) -> tuple[Bools, list[Ints]]:
    """Which rows are outliers, and each class's subset of least determinant."""
    outlying, subsets = np.zeros(len(sample), bool), []
    for k, name in enumerate(sample.classes):
        monitor.report(f"Looking for outliers in {name}", k / len(sample.classes))
        subsets.append(_screen_class(sample, k, coverage, outlying, monitor))
    return outlying, subsets


def _screen_class(sample: Sample, k: int, coverage: float, outlying: Bools, monitor: Monitor) -> Ints:
    rows, n = sample.rows_of(k), len(sample.features)
    if len(rows) < LEAST_ROWS:
        return rows[:0]
    some = sample.rows_of(k, max(min(SEARCH_ROWS, SEARCH_VALUES // n), 10 * n))
    # In a rare class, a clump nearby is a kind of fault.
    screen = fit_outlier_test(
        sample.points(some), coverage, monitor, seek_clumps=RARE * len(rows) > sample.counts.max()
    )
    blocks = row_blocks(len(rows), n)
    found = np.hstack(parallel_map(lambda block: screen.outlying(sample.points(rows[block])), blocks, monitor))
    # Judged feature by feature, most rows can be wild in one or another; then they are the class.
    outlying[rows] = found if 2 * found.sum() < len(rows) else False
    return rows[:0] if screen.tightest is None else some[screen.tightest]


def _without(sample: Sample, outlying: Bools) -> Sample:
    """The sample without its outliers, with the scatter corrected for the normal tails that were trimmed too."""
    classes = len(sample.classes)
    codes = np.where(outlying, np.int16(classes), sample.y)
    moments = sample.moments_by(codes, classes + 1).of_classes(slice(classes))
    moments = replace(moments, scatter=moments.scatter / trimming_loss(len(sample.features), ORDINARY))
    return sample.take(np.flatnonzero(~outlying), moments)


def _few_rows_notes(sample: Sample) -> tuple[str, ...]:
    n = len(sample.features)
    counts = dict(zip(sample.classes, sample.counts.tolist(), strict=True))
    notes = []
    if few := [name for name, rows in counts.items() if rows >= LEAST_ROWS and not has_enough_rows(rows, n)]:
        notes.append(f"With so few rows of {listed(few)}, outliers are looked for in one feature at a time.")
    if tiny := [name for name, rows in counts.items() if rows < LEAST_ROWS]:
        notes.append(f"There are too few rows of {listed(tiny)} to tell an outlier.")
    return tuple(notes)
