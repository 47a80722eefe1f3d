"""The candidates that rest on normal densities or on one feature."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import get_args

import numpy as np

from algorithms.assess.bench import Bench, is_plentiful
from algorithms.auto.views import Scale, Split, View
from algorithms.base.arrays import Floats, Ints
from algorithms.densities.regularized import (
    POOLINGS,
    SHRINKAGES,
    RegularizedOptions,
    fit_rda,
    grid_log_densities,
    regularized,
)
from algorithms.linear.threshold import PLAIN, ThresholdOptions, fit_threshold, line_densities
from algorithms.models.line import Line
from algorithms.models.mixtures import Mixtures
from algorithms.models.warps import Warped, warped
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

HISTOGRAM_ROWS = 100_000  # per class
WARPED_CELLS = 1_000_000  # rows × features that a final fit warps
PLAIN_METHODS = {(1.0, 0.0): "lda", (0.0, 0.0): "qda", (0.0, 1.0): "naive"}  # by pooling and shrinkage
NARROWINGS = (1.0, 0.5, 0.2, 0.05)  # of the usual width of a smoothed histogram
FINE_GRID_CELLS = 100_000  # classes × rows, beyond which fewer amounts of regularisation are tried
FEW_CLASSES = 4  # beyond which the slower families are tried only on a sign that they may win
CURVED_WORK = 3e6  # classes × features³, beyond which only straight boundaries are tried


class Family(IntEnum):
    """The kinds of rule, in order from the simplest to explain and to export."""

    LIMITS = 0
    SHAPED_LIMITS = 1
    CHECKLIST = 2
    LINEAR = 3
    QUADRATIC = 4
    MIXTURE = 5
    TREES = 6
    NETWORK = 7
    WINDOWS = 8
    AVERAGE = 9


@dataclass(frozen=True, eq=False)
class Candidate:
    """A cross-validated rule, and how to fit it to all rows if it wins."""

    family: Family
    view: View
    losses: Floats  # held out, for each row of the bench
    fit: Callable[[Sample, Context], Fit]  # on all rows of the view's columns; `chosen` names the method
    clusters: int = 0  # beyond one for each class
    held_out: Callable[[Split], Floats] | None = None  # 1 × classes × rows log-densities, if it can join an average
    members: tuple[Family, ...] = ()  # of an average
    flattery: float = 1.0  # by which `losses` were raised, since `held_out` had a part in the tuning

    @property
    def complexity(self) -> tuple[int, int, int]:
        """A sort key: by family, but boundaries and mixtures by the count of parameters, then by scale."""
        n, classes = len(self.view.columns), len(self.view.sample.classes)
        numbers = (classes + self.clusters) * (n * (n + 3) // 2 if self.family > Family.LINEAR else n)
        tier = Family.LINEAR if Family.LINEAR <= self.family <= Family.MIXTURE else self.family
        return tier, numbers, get_args(Scale).index(self.view.scale)


def best_of(bench: Bench, candidates: Sequence[Candidate]) -> Candidate:
    return candidates[bench.best(np.array([candidate.losses for candidate in candidates]))]


def limits(view: View, losses: Floats, *, curved: bool) -> Candidate:
    def fit(sample: Sample, context: Context) -> Fit:
        options = ThresholdOptions(cut="normal" if curved else "equal-variance")
        found = fit_threshold(sample, options, context)
        return replace(found, chosen={"method": "threshold", **found.chosen, "cut": options.cut})

    return Candidate(Family.LIMITS, view, losses, fit)


def shaped_limits(bench: Bench, view: View) -> Candidate:
    """Limits from smoothed histograms, for a feature far from normal, such as one that the label was cut from."""

    def densities(split: Split) -> Floats:
        present, known = split.training.of_present_classes()
        return split.judged([_smoothed(present, narrowing) for narrowing in NARROWINGS], known)

    losses = bench.losses((split.rows, densities(split)) for split in view.splits)
    best = bench.best(losses)

    def fit(sample: Sample, context: Context) -> Fit:
        model = _smoothed(sample.thinned(HISTOGRAM_ROWS), NARROWINGS[best])
        return Fit(Line(PLAIN, model), chosen={"method": "threshold", "feature": sample.features[0], "cut": "kernel"})

    return Candidate(Family.SHAPED_LIMITS, view, losses[best], fit)


def _smoothed(sample: Sample, narrowing: float) -> Mixtures:
    """All classes get one width, so that beyond the readings the nearest class wins and not the widest."""
    model, _ = line_densities(sample, "kernel", narrowing=narrowing)
    assert isinstance(model, Mixtures)
    kernels = model.components
    return replace(model, components=replace(kernels, factors=np.full_like(kernels.factors, kernels.factors.min())))


def normal_rules(bench: Bench, view: View, leader: Floats | None = None) -> list[Candidate]:
    """The best linear and the best quadratic discriminant, over a grid of pooling and shrinkage.

    A pooling is given up once it falls far behind the `leader`'s losses.
    """
    n = len(view.columns)
    shrinkages: tuple[float, ...] = SHRINKAGES[::-1] if n > 1 else (0.0,)
    curved: tuple[float, ...] = POOLINGS[-2::-1] if len(bench.weights) * n**3 <= CURVED_WORK else ()
    if len(bench.weights) * len(bench.sample) > FINE_GRID_CELLS:
        shrinkages, curved = shrinkages[1::2] or shrinkages, curved[1::2]
    elif is_plentiful(bench.sample):
        curved = curved[::2]
    found = []
    for family, offered in ((Family.LINEAR, (1.0,)), (Family.QUADRATIC, curved)):
        grids = {pooling: bench.raced(_grids(view, pooling, shrinkages), leader) for pooling in offered}
        if poolings := [pooling for pooling in offered if grids[pooling] is not None]:
            losses = np.concatenate([grid for grid in grids.values() if grid is not None])
            best = bench.best(losses)
            pooling, shrinkage = poolings[best // len(shrinkages)], shrinkages[best % len(shrinkages)]
            held_out = functools.partial(_as_read, pooling, shrinkage)
            # Marginals are too slow for a whole grid, so only the setting that did best on imputed rows gets them.
            own = (
                bench.losses((split.rows, held_out(split)) for split in view.splits)[0] if view.census else losses[best]
            )
            found.append(
                Candidate(family, view, own, in_view(view, _regularized(pooling, shrinkage)), held_out=held_out)
            )
    return found


def _grids(view: View, pooling: float, shrinkages: tuple[float, ...]) -> Iterator[tuple[Ints, Floats]]:
    for split in view.splits:
        yield split.rows, grid_log_densities(split.training.moments, split.points, pooling, shrinkages)


def _as_read(pooling: float, shrinkage: float, split: Split) -> Floats:
    present, known = split.training.of_present_classes()
    return split.judged([regularized(present.moments, pooling, shrinkage)], known)


def _regularized(pooling: float, shrinkage: float) -> Callable[[Sample, Context], Fit]:
    def fit(sample: Sample, context: Context) -> Fit:
        found = fit_rda(sample, RegularizedOptions(pooling=pooling, shrinkage=shrinkage), context)
        plain = PLAIN_METHODS.get((pooling, shrinkage), "rda")
        return replace(found, chosen={"method": plain, **(found.chosen if plain == "rda" else {})})

    return fit


def in_view(view: View, fit: Callable[[Sample, Context], Fit]) -> Callable[[Sample, Context], Fit]:
    """Wrap `fit` so that it works on the view's warped features."""

    def warped_fit(sample: Sample, context: Context) -> Fit:
        few = sample.thinned(max(WARPED_CELLS // (len(sample.features) * len(sample.classes)), 2000))
        found = fit(few.with_values(warped(few.points(), view.warps).T), context)
        return replace(found, model=Warped(view.warps, found.model))

    return warped_fit if any(view.warps) else fit
