"""Mixtures as a candidate: BIC chooses each class's components, and cross-validation scores the result."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from algorithms.assess.bench import Bench
from algorithms.auto.candidates import FEW_CLASSES, Candidate, Family, in_view
from algorithms.auto.views import Split, View
from algorithms.base.arrays import Floats
from algorithms.densities.em.forms import FormName, form_named
from algorithms.densities.em.replay import joined
from algorithms.densities.em.search import bic_of
from algorithms.densities.mixture import MixtureOptions, fit_exactly, fit_mixtures, quick_options
from algorithms.linear.threshold import PLAIN
from algorithms.models.covariance import class_normals, sound_factor
from algorithms.models.line import Line
from algorithms.models.mixtures import Mixtures
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

MOST_COMPONENTS = 6
MOST_WORK = 60  # classes × features; beyond it, windows are the better way to follow a shape
TRIAL_ROWS = 800  # per class
FINAL_ROWS = 8000
ROWS_PER_FEATURE = 6  # that a class needs before it is split
STARTS = 10

Plans = Sequence[MixtureOptions | None]  # for each class; None is one normal


def mixtures(bench: Bench, view: View, context: Context, leader: Floats | None = None) -> list[Candidate]:
    """The mixture candidate. Empty if no class shows clusters, or if it falls far behind the `leader`'s losses."""
    sample = view.sample
    if len(sample.classes) * len(view.columns) > MOST_WORK:
        return []
    plans = [_plan(_alone(sample, k, TRIAL_ROWS), context) for k in range(len(sample.classes))]
    if not any(plans):
        return []

    @functools.cache
    def densities(split: Split) -> Floats:
        present, known = split.training.of_present_classes()
        model = _fitted(present, [plans[k] for k in known], TRIAL_ROWS, context).model
        return split.judged([model], known)

    def fit(whole: Sample, context: Context) -> Fit:
        thorough = [
            plan and msgspec.structs.replace(plan, starts=2 * STARTS, steps=200, tolerance=1e-5) for plan in plans
        ]
        found = _fitted(whole, thorough, FINAL_ROWS, context)
        assert isinstance(found.model, Mixtures)
        on_a_line = len(view.columns) == 1 and not any(view.warps)
        return replace(found, model=Line(PLAIN, found.model)) if on_a_line else found

    losses = bench.raced(((split.rows, densities(split)) for split in view.splits), leader)
    if losses is None:
        return []
    extra = sum((plan.components or 1) - 1 for plan in plans if plan)
    return [Candidate(Family.MIXTURE, view, losses[0], in_view(view, fit), extra, densities)]


def is_slow_to_cluster(view: View) -> bool:
    classes = len(view.sample.classes)
    return classes > FEW_CLASSES and classes * len(view.columns) > MOST_WORK / 2


def _plan(own: Sample, context: Context) -> MixtureOptions | None:
    """One class's mixture options, by adding components while BIC falls. None if one normal is best."""
    n = len(own.features)
    if len(own) < ROWS_PER_FEATURE * (n + 1) or not _is_sound(own):
        return None

    def bic(count: int, form: FormName) -> float:
        model = fit_exactly(own, _options(count, form), context.monitor).model
        assert isinstance(model, Mixtures)
        likelihood = float(model.log_densities(own.points()).sum())
        return bic_of(form_named(form, n), count, len(own), likelihood) if model.counts == (count,) else math.inf

    best, least = None, bic(1, "full")
    forms: list[FormName] = ["shared", "full"]
    for count in range(2, MOST_COMPONENTS + 1):
        values = {form: bic(count, form) for form in forms}
        forms = sorted((form for form in forms if values[form] < least), key=values.__getitem__)
        if not forms:
            break
        best, least = _options(count, forms[0]), values[forms[0]]
    return best


def _options(count: int, form: FormName) -> MixtureOptions:
    return msgspec.structs.replace(quick_options(count, form), starts=STARTS)


def _fitted(sample: Sample, plans: Plans, most_rows: int, context: Context) -> Fit:
    normals, notes = class_normals(sample.moments, sample.classes, sample.features)
    parts = []
    for k, plan in enumerate(plans):
        part = Mixtures(normals[k : k + 1], np.ones(1), (1,))
        if plan and _is_sound(own := _alone(sample, k, most_rows)):
            found = fit_mixtures(own, plan, context).model
            assert isinstance(found, Mixtures)
            part = found
        parts.append(part)
    model = joined(parts)
    return Fit(model, notes=notes, chosen={"method": "mixture", "components": model.counts})


def _alone(sample: Sample, k: int, most_rows: int) -> Sample:
    points = sample.points(sample.rows_of(k, most_rows))
    return Sample(points.T, np.zeros(points.shape[1], np.int16), sample.classes[k : k + 1], sample.features)


def _is_sound(own: Sample) -> bool:
    return len(own) > len(own.features) and sound_factor(own.moments.pooled()) is not None
