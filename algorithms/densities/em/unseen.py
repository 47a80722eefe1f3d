"""The number of components by cross-validation, where BIC cannot be trusted."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.traces import Chart
from algorithms.densities.em.forms import CovarianceForm
from algorithms.densities.em.search import (
    GAIN,
    MOST_COMPONENTS,
    PATIENCE,
    MixtureSearch,
    SearchSettings,
    most_components,
)
from algorithms.densities.em.steps import WhitenedRows
from algorithms.models.mixtures import Mixtures
from algorithms.sampling.folds import Folds, has_several_groups
from algorithms.sampling.sample import Sample

UNSEEN = Chart("Held-out fit by component count", "components", GAIN)
HOPELESS = 3  # log-likelihood per row: a count that loses so much has far too few rows, and a larger one fewer
ROUGH = SearchSettings(components=None, algorithm="em", starts=4, steps=40, tolerance=3e-4, seed=0)


def misleads_bic(own: Sample, form: CovarianceForm) -> bool:
    """Whether the rows are dependent, or fewer than the parameters. BIC would then fit a component to each batch."""
    return own.ordered or own.parts is not None or has_several_groups(own) or len(own) < form.parameters(2)


def lasting_components(cloud: WhitenedRows, folds: Folds, name: str, seed: int) -> int:
    """The number of components with the best cross-validated log-likelihood."""
    points, journal = cloud.points(slice(None)), cloud.monitor.journal
    parts = [(points[:, folds.trains(fold)], points[:, folds.of_row == fold]) for fold in range(folds.count)]
    most = min(MOST_COMPONENTS, *(most_components(cloud.form, training.shape[1]) for training, _ in parts))
    if most == 1:
        return 1
    clouds = [(_cloud_of(training, cloud), held_out) for training, held_out in parts]
    scores: list[float] = []
    best = 1
    while (k := len(scores) + 1) <= min(most, best + PATIENCE):
        plan = replace(ROUGH, components=k, seed=seed)
        densities = [_mixture_of(part, plan).log_densities(held_out) for part, held_out in clouds]
        scores.append(float(np.hstack(densities).mean()))
        journal.point(UNSEEN, name, k, scores[-1] - scores[0])
        # A count that collapses repeats a smaller one's score, but for rounding.
        best = k if scores[-1] > scores[best - 1] + ROUGH.tolerance else best
        if scores[-1] < scores[best - 1] - HOPELESS:
            break
    journal.choose(UNSEEN, name, best)
    return best


def _mixture_of(cloud: WhitenedRows, plan: SearchSettings) -> Mixtures:
    return MixtureSearch(cloud, cloud.rows, plan, "", lambda _: None).best().mixture


def _cloud_of(points: Floats, like: WhitenedRows) -> WhitenedRows:
    return replace(like, points=lambda block: points[:, block], rows=points.shape[1], monitor=like.monitor.quiet())
