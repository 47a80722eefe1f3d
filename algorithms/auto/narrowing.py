"""Feature selection for `auto`: how few features will do."""

from __future__ import annotations

import numpy as np

from algorithms.assess.bench import CLEARLY, LEEWAY, Bench
from algorithms.assess.design_effects import design_effects
from algorithms.auto.candidates import Candidate, limits
from algorithms.auto.explanation import BY_FEATURES, SCALES
from algorithms.auto.stepwise import ForwardSelection
from algorithms.auto.views import Split, View
from algorithms.base.arrays import Floats

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25)
MOST_STEPS = 32
GAPPY = 0.05  # of the rows
DRIFTING = 4.0  # the design effect from which a feature can mislead even held-out stretches


def narrowed(bench: Bench, whole: View) -> tuple[list[View], list[Candidate]]:
    """The view of the best few features (none if all are needed), and the candidates with limits on one feature."""
    n = len(whole.columns)
    steps = min(MOST_STEPS, *(len(sample.features) for sample in whole.samples))
    effects = [design_effects(sample, bench.folds.kind) for sample in whole.samples]
    singles, picks = [], []
    for curved in (False, True):
        paths = []
        for sample, effect, census in zip(whole.samples, effects, whole.censuses, strict=True):
            bench.monitor.check()
            paths.append(ForwardSelection.of(sample.moments, effect, steps, census, curved=curved))
        supported = max(paths[-1].supported, 1)
        sizes = sorted({size for size in SIZES if size < steps} | {supported, steps})
        curve = bench.losses(
            (split.rows, _judged(split, path, sizes)) for split, path in zip(whole.splits, paths, strict=False)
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


def _judged(split: Split, path: ForwardSelection, sizes: list[int]) -> Floats:
    if not (partial := split.partial):
        return path.log_densities(split.points, sizes)
    densities = path.log_densities(partial.points, sizes)
    parts = zip(sizes, densities, strict=True)
    return np.concatenate([partial.select(path.order[:size]).judged(own[None]) for size, own in parts])


def without_gaps(whole: View, chosen: list[View]) -> View | None:
    """The features that are seldom missing, if others were chosen: a weaker feature that is there may do better."""
    if not whole.census or not any(view.census and view.census.gap_shares.max() > GAPPY for view in chosen):
        return None
    picks = [np.flatnonzero(census.gap_shares <= GAPPY).tolist() for census in whole.censuses if census]
    return whole.keeping(picks) if all(picks) else None


def drifting_suspects(bench: Bench, whole: View) -> set[int]:
    """The features that drift while faults come in runs, and predict no better than such a drift would by chance."""
    effects = design_effects(whole.sample, bench.folds.kind)
    if not (drifting := effects > DRIFTING).any():
        return set()
    for curved in (False, True):
        path = ForwardSelection.of(
            whole.sample.moments, effects, min(len(effects), MOST_STEPS), whole.census, curved=curved
        )
        drifting[path.order[: path.supported]] = False
    return {whole.columns[j] for j in np.flatnonzero(drifting)}


def _enough(bench: Bench, curve: Floats, supported: int) -> int:
    """The index of the number of features to keep, given the losses at each number.

    With few faults the likelihood-ratio test is steadier than cross-validation, so its choice, `supported`, stands
    unless the losses refute it.
    """
    best = curve[bench.best(curve)]
    if not bench.rivals(curve[supported], best, CLEARLY):
        return next(place for place, losses in enumerate(curve) if bench.rivals(losses, best, LEEWAY))
    return next(place for place, losses in enumerate(curve) if bench.matches(losses, curve[supported]))
