"""The search itself: try the families from simple to flexible, and keep the simplest that is as good as any."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.assess.bench import CLEARLY, LEEWAY, Bench
from algorithms.auto.candidates import Candidate, Family, normal_rules, shaped_limits
from algorithms.auto.clusters import mixtures
from algorithms.auto.explanation import SCALES, UNJUDGED, explained, record
from algorithms.auto.narrowing import drifting_suspects, narrowed, without_gaps
from algorithms.auto.views import View, whole_views
from algorithms.auto.windows import windows
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.options import Options
from algorithms.densities.plugin import NormalOptions, fit_lda
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

# In standard errors, where the usual leeway for a simpler rule does not fit.
LEEWAY_OF_LIMITS = 1.0  # anyone can read them, and any test program can hold them
BEYOND_DOUBT = 2.5  # a few spells of faults line up with some drift more often than the standard error suggests
LEEWAY_AGAINST = {Family.MIXTURE: 0.0, Family.WINDOWS: 1.0}  # clusters have convinced BIC already; windows are bulky


class AutoOptions(Options, frozen=True):
    select: Annotated[
        bool,
        Meta(title="Drop features", description="Leave out the features that do not help. Turn off to use them all."),
    ] = True
    rules: Annotated[
        Literal["any", "compact", "linear"],
        Meta(
            title="Kinds of rule",
            description="compact leaves out Parzen windows, which store rows and may be too large for firmware. "
            "linear allows only limits and straight boundaries, on the readings as they are.",
        ),
    ] = "any"


def fit_auto(sample: Sample, options: AutoOptions, context: Context) -> Fit:
    bench = Bench.of(sample, context)
    inner = replace(context, monitor=context.monitor.quiet())
    if not bench.can_judge:
        return replace(fit_lda(sample, NormalOptions(), inner), summary=UNJUDGED, chosen={"method": "lda"})
    with single_threaded_blas():
        candidates = _candidates(bench, options, inner)
        winner = _winner(bench, candidates)
        record(bench, candidates, winner)
        context.monitor.report("Fitting the chosen rule", 0.9)
        fit = winner.fit(sample.select(winner.view.columns), inner)
    return replace(fit, columns=winner.view.columns, summary=explained(bench, candidates, winner, fit))


def _winner(bench: Bench, candidates: list[Candidate]) -> Candidate:
    """The simplest candidate that is about as good as the best; the simplest of all, if none beats guessing."""
    candidates = _trusted(bench, candidates)
    best = _best(bench, candidates)
    if not bench.rivals(bench.guess, best.losses, LEEWAY_OF_LIMITS):
        candidates = [c for c in candidates if bench.rivals(c.losses, best.losses, _leeway(c, best))]
    simplest = min(candidate.complexity for candidate in candidates)
    return _best(bench, [candidate for candidate in candidates if candidate.complexity == simplest])


def _trusted(bench: Bench, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates that read no drifting feature, or all of them if one that does is better beyond doubt."""
    plain = [candidate.view for candidate in candidates if candidate.view.scale == "plain"]
    suspects = drifting_suspects(bench, max(plain, key=lambda view: len(view.columns)))
    steady = [candidate for candidate in candidates if suspects.isdisjoint(candidate.view.columns)]
    if steady and bench.rivals(_best(bench, steady).losses, _best(bench, candidates).losses, BEYOND_DOUBT):
        return steady
    return candidates


def _leeway(candidate: Candidate, best: Candidate) -> float:
    if candidate.family == Family.SHAPED_LIMITS and best.family == Family.WINDOWS and len(best.view.columns) == 1:
        return CLEARLY  # all but the same rule, in a form that can be read
    return LEEWAY_OF_LIMITS if candidate.family < Family.LINEAR else LEEWAY_AGAINST.get(best.family, LEEWAY)


def _candidates(bench: Bench, options: AutoOptions, context: Context) -> list[Candidate]:
    candidates: list[Candidate] = []
    views: list[View] = []
    for index, whole in enumerate(whole_views(bench)):
        bench.monitor.report(f"Trying normal rules {SCALES[whole.scale]}", 0.2 * index)
        narrow, singles = narrowed(bench, whole) if options.select or len(whole.columns) == 1 else ([], [])
        if options.select and (steady := without_gaps(whole, narrow or [whole])):
            fewer, others = narrowed(bench, steady)
            narrow, singles = [*narrow, *(fewer or [steady])], [*singles, *others]
        candidates += singles
        for view in (*narrow, whole):
            if view.scale == "plain" or any(view.warps):
                views.append(view)
                candidates += normal_rules(bench, view)
        if options.rules == "linear":
            return [candidate for candidate in candidates if candidate.family <= Family.LINEAR]
    bench.monitor.report("Looking for clusters", 0.6)
    candidates += mixtures(bench, _view_for_clusters(bench, candidates), context)
    if any(len(view.columns) == 1 for view in views):
        candidates.append(shaped_limits(bench, _best(bench, [c for c in candidates if c.family == Family.LIMITS]).view))
    if options.rules == "any":
        bench.monitor.report("Trying Parzen windows", 0.7)
        candidates += windows(bench, views, _best(bench, candidates))
    return candidates


def _view_for_clusters(bench: Bench, candidates: list[Candidate]) -> View:
    """The view to fit mixtures on: the fewest features that score well, and not ranks, which flatten clusters."""
    smooth = [c for c in candidates if c.view.scale != "ranks" and c.family != Family.LIMITS]
    leader = _best(bench, smooth)
    near = [candidate for candidate in smooth if bench.rivals(candidate.losses, leader.losses, CLEARLY)]
    fewest = min(len(candidate.view.columns) for candidate in near)
    return _best(bench, [candidate for candidate in near if len(candidate.view.columns) == fewest]).view


def _best(bench: Bench, candidates: list[Candidate]) -> Candidate:
    return candidates[bench.best(np.array([candidate.losses for candidate in candidates]))]
