"""The search itself: try the families from simple to flexible, and keep the simplest that is as good as any."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.arrays import Floats
from algorithms.assess.auto.bench import Bench
from algorithms.assess.auto.candidates import Candidate, Family, limits, normal_rules, shaped_limits
from algorithms.assess.auto.clusters import mixtures
from algorithms.assess.auto.stepwise import Path, design_effects
from algorithms.assess.auto.views import View, whole_views
from algorithms.assess.auto.windows import windows
from algorithms.assess.auto.words import SCALES, UNJUDGED, explained, record
from algorithms.blocks import single_threaded_blas
from algorithms.densities.plugin import NormalOptions, fit_lda
from algorithms.fits import Context, Fit
from algorithms.options import Options
from algorithms.sample import Sample
from algorithms.traces import Chart

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25)
MOST_STEPS = 32
REFUTED = 2.0  # standard errors
# By how many standard errors a simpler rule may trail the best.
LEEWAY = 0.25
LEEWAY_AGAINST_WINDOWS = 0.6
LEEWAY_OF_LIMITS = 1.0
BY_FEATURES = Chart("Choice of features", "features", "held-out score (1 is a constant decision)")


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
    best = _best(bench, candidates)
    leeway = LEEWAY_AGAINST_WINDOWS if best.family == Family.WINDOWS else LEEWAY
    if not bench.rivals(bench.guess, best.losses, LEEWAY_OF_LIMITS):
        candidates = [
            candidate
            for candidate in candidates
            if bench.rivals(
                candidate.losses, best.losses, leeway if candidate.family >= Family.LINEAR else LEEWAY_OF_LIMITS
            )
        ]
    simplest = min(candidate.complexity for candidate in candidates)
    return _best(bench, [candidate for candidate in candidates if candidate.complexity == simplest])


def _candidates(bench: Bench, options: AutoOptions, context: Context) -> list[Candidate]:
    candidates: list[Candidate] = []
    views: list[View] = []
    for index, whole in enumerate(whole_views(bench)):
        bench.monitor.report(f"Trying normal rules {SCALES[whole.scale]}", 0.2 * index)
        narrow, singles = _narrowed(bench, whole) if options.select or len(whole.columns) == 1 else ([], [])
        candidates += singles
        for view in (*narrow, whole):
            views.append(view)
            candidates += normal_rules(bench, view)
        if options.rules == "linear":
            return [candidate for candidate in candidates if candidate.family <= Family.LINEAR]
    bench.monitor.report("Looking for clusters", 0.6)
    candidates += mixtures(bench, _view_for_clusters(bench, candidates), context)
    if any(len(view.columns) == 1 for view in views):
        candidates.append(shaped_limits(bench, _best(bench, [c for c in candidates if not c.family]).view))
    if options.rules == "any":
        bench.monitor.report("Trying Parzen windows", 0.7)
        candidates += windows(bench, views, _best(bench, candidates))
    return candidates


def _view_for_clusters(bench: Bench, candidates: list[Candidate]) -> View:
    """As few features as the scores allow: each one makes clusters harder to find. Ranks would flatten them."""
    smooth = [candidate for candidate in candidates if candidate.view.scale != "ranks" and candidate.family]
    leader = _best(bench, smooth)
    near = [candidate for candidate in smooth if bench.rivals(candidate.losses, leader.losses, REFUTED)]
    fewest = min(len(candidate.view.columns) for candidate in near)
    return _best(bench, [candidate for candidate in near if len(candidate.view.columns) == fewest]).view


def _narrowed(bench: Bench, whole: View) -> tuple[list[View], list[Candidate]]:
    """The view of the best few features, unless that is all of them; and limits on the best one."""
    n = len(whole.columns)
    steps = min(n, MOST_STEPS)
    effects = [design_effects(sample) if bench.grouped else np.ones(n) for sample in whole.samples]
    singles, picks = [], []
    for curved in (False, True):
        paths = []
        for sample, effect in zip(whole.samples, effects, strict=True):
            bench.monitor.check()
            paths.append(Path.of(sample.moments, effect, steps, curved=curved))
        supported = max(paths[-1].supported, 1)
        sizes = sorted({size for size in SIZES if size < steps} | {supported, steps})
        curve = bench.losses(
            (split.rows, path.log_densities(split.points, sizes))
            for split, path in zip(whole.splits, paths, strict=False)
        )
        name = f"{'curved' if curved else 'straight'}, {SCALES[whole.scale]}"
        for size, score in zip(sizes, bench.scores(curve), strict=True):
            bench.monitor.journal.point(BY_FEATURES, name, size, score)
        if whole.scale == "plain":
            singles.append(limits(whole.keeping(path.order[:1] for path in paths), curve[0], curved=curved))
        pick = _enough(bench, curve, sizes.index(supported))
        bench.monitor.journal.choose(BY_FEATURES, name, sizes[pick])
        picks.append((curve[pick], sizes[pick], paths))
    _, size, paths = picks[bench.best(np.array([losses for losses, _, _ in picks]))]
    return [whole.keeping(path.order[:size] for path in paths)] if size < n else [], singles


def _enough(bench: Bench, curve: Floats, supported: int) -> int:
    """The place on a curve of scores to stop at.

    With few faults the likelihood is a far steadier guide than the curve, so it stands unless the curve refutes it.
    """
    best = curve[bench.best(curve)]
    if not bench.rivals(curve[supported], best, REFUTED):
        return next(place for place, losses in enumerate(curve) if bench.rivals(losses, best, LEEWAY))
    return next(place for place, losses in enumerate(curve) if bench.matches(losses, curve[supported]))


def _best(bench: Bench, candidates: list[Candidate]) -> Candidate:
    return candidates[bench.best(np.array([candidate.losses for candidate in candidates]))]
