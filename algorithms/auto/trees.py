"""A sum of trees as a candidate. The folds grow theirs side by side, for as long as held-out rows gain."""

from __future__ import annotations

import numpy as np

from algorithms.assess.bench import Bench
from algorithms.auto.candidates import Candidate, Family
from algorithms.auto.views import View
from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample, fair_share
from algorithms.trees.boosting import Boosting

STAGE, MOST_TREES = 16, 240
LEAST_GAIN = 0.005  # of the score, from one stage
LEAST_ROWS = 30  # of a class, however many classes there are
FINAL_CELLS = 2_000_000  # rows × features
MAIN_GAINS = 0.85  # the share of the trees' gains that a short list of features holds
LIGHT_WORK = 2000  # rows × classes, under which threads only slow a stage


def trees(bench: Bench, view: View, select: bool, bar: float) -> list[Candidate]:
    """Trees on all of a plain view and, if few features bring most of their gains, on those.

    They are given up once they cannot be expected to score under `bar`.
    """
    whole, gains = _grown(bench, view, bar)
    shares = np.sort(gains)[:, ::-1].sum(axis=0).cumsum()
    count = int((shares < MAIN_GAINS * shares[-1]).sum()) + 1
    if not select or 2 * count > len(view.columns) or bench.score(whole.losses) > bar:
        return [whole]
    own = Boosting(view.sample, bench.weights, bench.monitor)
    own.more(3 * STAGE)
    picks = np.argsort(-np.vstack([gains, own.gains]).round(6), kind="stable")[:, :count]
    return [whole, _grown(bench, view.keeping(picks.tolist()), bar)[0]]


def _grown(bench: Bench, view: View, bar: float) -> tuple[Candidate, Floats]:
    """The candidate, and what each feature brought in each fold."""
    splits = view.splits
    boosters = [Boosting(split.training, bench.weights, bench.monitor) for split in splits]
    points = [split.partial.points if split.partial else split.points for split in splits]
    is_light = len(bench.sample) * len(bench.weights) < LIGHT_WORK
    sums = [np.zeros((1, len(bench.weights), len(split.rows))) for split in splits]

    def grow(fold: int) -> Floats:
        sums[fold] = sums[fold] + boosters[fold].more(STAGE).log_densities(points[fold])
        return partial.judged(sums[fold]) if (partial := splits[fold].partial) else sums[fold]

    count, score, best, least = 0, np.inf, {}, bench.guess
    while count < MOST_TREES:
        found = dict(zip(splits, parallel_map(grow, range(len(splits)), alone=is_light), strict=True))
        losses = bench.losses((split.rows, densities) for split, densities in found.items())[0]
        gain = score - bench.score(losses)
        if gain < LEAST_GAIN * score and count:
            break
        count, score, best, least = count + STAGE, bench.score(losses), found, losses
        if score - 4 * gain > bar:  # the gains of further stages fall off faster than this
            break

    def fit(whole: Sample, context: Context) -> Fit:
        many = whole.thinned(max(fair_share(whole.counts, FINAL_CELLS // max(len(whole.features), 40)), LEAST_ROWS))
        booster = Boosting(many, bench.weights, context.monitor)
        return Fit(booster.more(count), chosen={"method": "trees", "trees": count})

    return Candidate(Family.TREES, view, least, fit, held_out=best.__getitem__), np.array([b.gains for b in boosters])
