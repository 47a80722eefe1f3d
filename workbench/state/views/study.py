"""A study as a graph."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from algorithms.assess.study import Study
from algorithms.expressions.features import Feature
from algorithms.methods import METHODS
from algorithms.policy import Policy
from workbench.analysis.wording import risk_text
from workbench.state.views.graph import Graph, Series, legend_of, risk_feature, spanning

REDRAWING_TIME = 0.15  # s
STANDARD_ERRORS = 2


def paced(studies: Iterator[Study]) -> Iterator[Study]:
    """The first, the last, and as many between as are worth drawing."""
    due, skipped = 0.0, None
    for study in studies:
        skipped = study
        if time.monotonic() >= due:
            due, skipped = time.monotonic() + REDRAWING_TIME, None
            yield study
    if skipped:
        yield skipped


def study_graph(study: Study, policy: Policy) -> Graph:
    (feature, factor), sizes, series = risk_feature(policy), study.sizes, []
    for colour, curve in enumerate(study.curves):
        bounds = curve.risks[:, None] + STANDARD_ERRORS * np.outer(curve.errors, [-1, 1])
        series.append(
            Series(METHODS[curve.method].title, sizes, factor * curve.risks, colour, "linked", factor * bounds)
        )
    if study.theory is not None:
        colour = [curve.method for curve in study.curves].index("lda")
        series.append(Series("Kolmogorov–Deev formula", sizes, factor * study.theory, colour, "dashed"))
    x = spanning(Feature("Training rows", logarithm=True), [sizes])
    ends = x.reading(x.value(np.arange(2)))
    series.append(Series("Bayes risk", ends, [factor * study.bayes.value] * 2, None, "dashed"))
    y = spanning(feature, [0.9 * factor * study.bayes.value, *(1.05 * np.asarray(each.ys) for each in series)])
    repeats = max(int(curve.repeats.max()) for curve in study.curves)
    caption = (
        f"No rule can beat the Bayes risk: {risk_text(study.bayes.value, policy)}. "
        f"Means of up to {repeats:,} training samples, with {STANDARD_ERRORS} standard errors either side."
    )
    return Graph(x, y, tuple(series), legend_of(series), caption=caption)
