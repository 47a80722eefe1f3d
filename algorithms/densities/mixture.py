"""Each class as a mixture of normal densities, fitted by EM. With diagonal ones it is a radial basis network.

BIC chooses the number of components. It takes rows to be independent and plentiful, so with groups, a recording or few
rows, the count is also capped at the one that best explains held-out rows.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map, row_blocks, single_threaded_blas
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options, parse
from algorithms.base.phrases import counted, listed
from algorithms.densities.em.forms import CovarianceForm, FormName, form_named
from algorithms.densities.em.replay import ClassFit, joined, record_frames, record_starts
from algorithms.densities.em.search import Algorithm, MixtureSearch, SearchSettings, bic_of, most_components, polished
from algorithms.densities.em.steps import WhitenedRows
from algorithms.densities.em.unseen import ROUGH, lasting_components, misleads_bic
from algorithms.densities.unlabelled import one_class
from algorithms.models.covariance import class_normals
from algorithms.models.mixtures import Mixtures
from algorithms.models.normals import Normals
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.folds import make_folds
from algorithms.sampling.sample import Sample

SEARCH_ROWS = 3000  # per class; the mixture found on them is polished on all
FOLDS = 3


class RbfOptions(Options, frozen=True):
    components: Annotated[
        Annotated[int, Meta(ge=1, le=50)] | None,
        Meta(
            title="Components",
            description="Clusters in each class. Left automatic, BIC chooses for each class, but no more than also "
            "suit unseen batches.",
        ),
    ] = None
    algorithm: Annotated[
        Algorithm,
        Meta(
            title="Algorithm",
            description="em climbs from several starts. stochastic first draws each row's cluster at random, which "
            "can shake it out of a poor start. growth adds one cluster at a time.",
        ),
    ] = "em"
    starts: Annotated[
        Annotated[int, Meta(ge=1, le=200)] | None,
        Meta(title="Starts", description="More starts take longer, and are surer to find the best fit."),
    ] = None
    steps: Annotated[
        int, Meta(ge=1, le=100_000, title="Step limit", description="The most EM steps that one start may take.")
    ] = 1000
    tolerance: Annotated[
        float,
        Meta(ge=0, le=1, title="Tolerance", description="Stop when a step adds less log-likelihood per row than this."),
    ] = 1e-8
    seed: Annotated[int, Meta(ge=0, title="Seed", description="The same seed gives the same starts.")] = 0


class MixtureOptions(RbfOptions, frozen=True):
    covariance: Annotated[
        FormName,
        Meta(
            title="Cluster shape",
            description="full: any ellipse. shared: one ellipse for all clusters of a class. diagonal: ellipses along "
            "the axes. spherical: round, on standardised features. The simpler shapes need fewer rows.",
        ),
    ] = "full"


@dataclass(frozen=True, eq=False)
class FittedMixture:
    """A mixture fitted to unlabelled rows, with its heaviest component first."""

    weights: Floats
    components: Normals
    log_likelihood: float  # of all the rows, in natural logarithms
    bic: float  # lower is better
    summary: str
    notes: tuple[str, ...]

    @property
    def means(self) -> Floats:
        """Components × features."""
        return self.components.centres

    @property
    def covariances(self) -> Floats:
        """Components × features × features."""
        return self.components.covariances


def quick_options(components: int, covariance: FormName = "full") -> MixtureOptions:
    """Options for a rough fit in milliseconds, for use inside folds."""
    return MixtureOptions(
        components=components, covariance=covariance, starts=ROUGH.starts, steps=ROUGH.steps, tolerance=ROUGH.tolerance
    )


def fit_mixtures(sample: Sample, options: MixtureOptions, context: Context) -> Fit:
    return _fit(sample, options, options.covariance, context.monitor)


def fit_exactly(sample: Sample, options: MixtureOptions, monitor: Monitor) -> Fit:
    """If the components asked for collapse, a class gets one normal, which spares the search for the next best."""
    return _fit(sample, options, options.covariance, monitor, or_fewer=False)


def fit_rbf(sample: Sample, options: RbfOptions, context: Context) -> Fit:
    return _fit(sample, options, "diagonal", context.monitor)


@single_threaded_blas()
def fit_mixture(
    X: ArrayLike, components: int | None = None, *, monitor: Monitor | None = None, **options: object
) -> FittedMixture:
    """A mixture for rows without labels. BIC chooses `components` if it is None. Options are those of `mixture`."""
    chosen = parse(MixtureOptions, {"components": components, **options}, "fit_mixture")
    sample, monitor = one_class(X), monitor or Monitor().quiet()
    fit = _fit(sample, chosen, chosen.covariance, monitor)
    model, blocks = fit.model, row_blocks(len(sample), len(sample.features))
    assert isinstance(model, Mixtures)
    total = float(sum(parallel_map(lambda rows: model.log_densities(sample.points(rows)).sum(), blocks, monitor)))
    form = form_named(chosen.covariance, len(sample.features))
    order = np.argsort(-model.weights, kind="stable")
    bic = bic_of(form, len(order), len(sample), total)
    return FittedMixture(model.weights[order], model.components[order], total, bic, fit.summary, fit.notes)


@single_threaded_blas()
def _fit(sample: Sample, options: RbfOptions, covariance: FormName, monitor: Monitor, or_fewer: bool = True) -> Fit:
    plan = SearchSettings(
        options.components, options.algorithm, options.starts, options.steps, options.tolerance, options.seed
    )
    plan = replace(plan, or_fewer=or_fewer)
    form = form_named(covariance, len(sample.features))
    moments = sample.diagonal_moments if form.is_diagonal else sample.moments
    wholes, notes = class_normals(moments, sample.classes, sample.features, unbiased=False)
    fits = []
    for k in range(len(sample.classes)):
        fits.append(_fit_class(sample, k, wholes[k : k + 1], form, plan, monitor))
        if monitor.journal.recording:
            record_starts(monitor.journal, fits[-1], len(sample.classes))
    model = joined([fit.mixture for fit in fits])
    if monitor.journal.recording:
        record_frames(monitor.journal, fits, model.size)
    for name, rows, count in zip(sample.classes, sample.counts.tolist(), model.counts, strict=True):
        if count < (plan.components or 1):
            few = most_components(form, rows) == count
            cause = f"it has only {counted(rows, 'row')}" if few else "more collapse on a few rows or repeated readings"
            notes += (f"{name} gets {counted(count, 'component')}, not {plan.components}: {cause}.",)
    searched = _search_rows(form, plan)
    summary = _summary(fits, plan, searched if searched < sample.counts.max() else None)
    return Fit(model, notes=notes, summary=summary)


def _fit_class(
    sample: Sample, k: int, whole: Normals, form: CovarianceForm, plan: SearchSettings, monitor: Monitor
) -> ClassFit:
    name, count = sample.classes[k], int(sample.counts[k])

    def progress(stage: str, start: float, length: float) -> Callable[[float], None]:
        return lambda done: monitor.report(f"{stage} of {name}", (k + start + length * done) / len(sample.classes))

    searching = progress("Finding the clusters", 0, 0.7)
    searching(0)
    plain = ClassFit(name, Mixtures(whole, np.ones(1), (1,)))
    if plan.components == 1 or most_components(form, count) < 2:
        return plain
    some = sample.rows_of(k, _search_rows(form, plan))
    points = sample.points(slice(None) if len(some) == len(sample) else some)
    cloud = WhitenedRows(lambda block: points[:, block], len(some), whole, form, monitor)
    if capped := plan.components is None and misleads_bic(own := sample.take(some), form):
        plan = replace(plan, most=lasting_components(cloud, make_folds(own, FOLDS), name, plan.seed))
    search = MixtureSearch(cloud, count, plan, name, searching)
    final = found = search.best()
    if found.components == 1:
        return replace(plain, capped=capped)
    if len(some) < count:
        rows = sample.rows_of(k)
        cloud = replace(cloud, points=lambda block: sample.points(rows[block]), rows=count)
        final = polished(found, cloud, plan, progress("Refining the clusters", 0.7, 0.3)) or found
    baseline = search.single.log_likelihood if monitor.journal.recording else 0.0
    return ClassFit(name, final.mixture, found, baseline, final, capped)


def _search_rows(form: CovarianceForm, plan: SearchSettings) -> int:
    return max(SEARCH_ROWS, 10 * form.least_rows * (plan.components or 4))


def _summary(fits: list[ClassFit], plan: SearchSettings, searched: int | None) -> str:
    """What was chosen, and why EM stopped. `searched` is the cap on a class's rows, if one was reached."""
    counts = listed([f"{len(fit.mixture.weights)} for {fit.name}" for fit in fits], 12)
    manner = ", chosen by BIC" + (" and held-out fit" if any(fit.capped for fit in fits) else "")
    manner += f" on up to {searched:,} rows of each class" if searched else ""
    chosen = f"Components{'' if plan.components else manner}: {counts}."
    finals = {fit.name: fit.final for fit in fits if fit.final}
    if not finals:
        return chosen
    if rising := [name for name, final in finals.items() if final.gain > plan.tolerance]:
        return f"{chosen} EM reached its step limit for {listed(rising)}, with the fit still improving."
    steps = counted(max(fit.found.steps for fit in fits if fit.found), "step")
    return f"{chosen} EM stopped within {steps}, when the fit no longer improved."
