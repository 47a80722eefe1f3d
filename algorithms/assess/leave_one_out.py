"""Leave-one-out without refitting, for the methods that allow it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from algorithms.assess.heldout import Ledger
from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.densities import parzen
from algorithms.densities.parzen import ParzenOptions
from algorithms.densities.plugin import NormalOptions
from algorithms.models.covariance import MOST_INFLATION, sound_factor
from algorithms.models.normals import Normals
from algorithms.rules.fits import Context
from algorithms.rules.guard import Guard
from algorithms.rules.training import Learner
from algorithms.sampling.imputation import imputed
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import CALIBRATION_ROWS

SUSPECTS = 3  # per class, by each of two measures
FEW_ROWS = 200
MOST_WINDOWS = 20_000  # Parzen's time grows as the square of the rows

# Points and their classes in; log-densities out, NaN for a row without which the covariance would need repair.
Downdate = Callable[[Floats, Ints], Floats]


def closed_form(ledger: Ledger, learner: Learner, context: Context) -> tuple[Ints, list[str]]:
    """Enter the leave-one-out evidence that needs no refit. Returns the rows that do need one, and any notes."""
    sample, options = ledger.sample, learner.options
    everyone = np.arange(len(sample))
    if learner.method not in _DOWNDATES and not (isinstance(options, ParzenOptions) and len(sample) <= MOST_WINDOWS):
        return everyone, []
    if sample.curves or any(feature.categories for feature in sample.described):
        return everyone, []
    if not sample.counts.all() or len(sample) < 3:
        return everyone, []
    # Imputed values follow the other rows, so only a refit is exact. It is spared where there are too many.
    partial = np.flatnonzero(~sample.complete)
    if len(partial) and len(sample) <= FEW_ROWS:
        return everyone, []
    trained = learner.train(sample, context)
    scorer, misread = trained.scorer, trained.fit.outliers
    whole, learnt = imputed(sample) if len(partial) else sample, everyone
    if misread is not None and len(misread):
        learnt = np.delete(learnt, misread)
        whole = whole.take(learnt)
    whole = whole.select(scorer.columns)
    # This is already right for the rows with misreadings, which it was not trained on.
    ledger.enter(everyone, scorer, np.arange(len(sample.classes)))
    notes = []
    if isinstance(options, ParzenOptions):
        ledger.log_densities[:, learnt] = parzen.leave_one_out(whole, options, context.monitor)
        unsound = learnt[whole.counts[whole.y] == 1]
        if (options.neighbours if options.window == "variable" else options.width) is None:
            notes = ["The window's size was chosen once, on all rows, so the figure may flatter the rule a little."]
    else:
        assert isinstance(options, NormalOptions)
        downdate = _DOWNDATES[learner.method](whole.moments, options.unbiased)
        if downdate is None:
            return everyone, []
        unsound = _enter_downdated(ledger, whole, learnt, downdate, context.monitor)
    if scorer.lapses:
        ledger.log_densities[:, learnt] += scorer.lapses.within[:, None]
    return np.union1d(np.union1d(unsound, partial), learnt[_suspects(whole, scorer.guard)]), notes


def _enter_downdated(ledger: Ledger, whole: Sample, rows: Ints, downdate: Downdate, monitor: Monitor) -> Ints:
    def fill(block: slice) -> Ints:
        with np.errstate(invalid="ignore", divide="ignore"):
            densities = downdate(np.ascontiguousarray(whole.points(block)), whole.y[block])
        ledger.log_densities[:, rows[block]] = densities
        return rows[block][~np.isfinite(densities).all(axis=0)]

    blocks = row_blocks(len(whole), max(len(whole.features), len(whole.classes)))
    return np.concatenate(parallel_map(fill, blocks, monitor))


def _own_downdate(moments: Moments, unbiased: bool) -> Downdate | None:
    """The downdate for `qda`: without x, its class's scatter is S − c ddᵀ, where d = x − μ and c = ℓ/(ℓ−1)."""
    n = moments.means.shape[1]
    factors = [sound_factor(scatter) for scatter in moments.scatter]
    if moments.counts.min() <= n or any(factor is None for factor in factors):
        return None
    normals, divisors = Normals(moments.means, np.array(factors)), moments.counts - unbiased
    least = np.array([_least_kept(*pair) for pair in zip(moments.scatter, normals.factors, strict=True)])

    def downdate(points: Floats, y: Ints) -> Floats:
        squares, own = normals.squared_distances(points), (y, np.arange(len(y)))
        densities: Floats = (normals.log_peaks + n / 2 * np.log(divisors))[:, None] - divisors[:, None] / 2 * squares
        c, divisor = (moments.counts / (moments.counts - 1))[y], divisors[y] - 1
        kept = 1 - c * squares[own]  # the share of the determinant that is left
        kept[kept < least[y]] = np.nan
        distances = divisor * c * c * squares[own] / kept
        densities[own] = normals.log_peaks[y] + (n * np.log(divisor) - np.log(kept) - distances) / 2
        return densities

    return downdate


def _pooled_downdate(moments: Moments, unbiased: bool) -> Downdate | None:
    """The downdate for `lda`. By Sherman and Morrison, |u|² becomes |u|² + c (u·d)² / (1 − c |d|²)."""
    scatter = moments.scatter.sum(axis=0)
    factor = sound_factor(scatter)
    if factor is None or moments.pooled_freedom < len(scatter):
        return None
    centres = factor @ (moments.means - moments.centre).T
    least = _least_kept(scatter, factor)
    divisor = (moments.pooled_freedom if unbiased else int(moments.counts.sum())) - 1

    def downdate(points: Floats, y: Ints) -> Floats:
        whitened = factor @ (points - moments.centre[:, None])
        d, c = whitened - centres[:, y], (moments.counts / (moments.counts - 1))[y]
        kept = 1 - c * np.einsum("ij,ij->j", d, d)
        kept[~(kept >= least)] = np.nan
        densities = np.empty((centres.shape[1], len(y)))
        for k, centre in enumerate(centres.T):
            u = whitened - centre[:, None]
            distances = np.einsum("ij,ij->j", u, u) + c * np.einsum("ij,ij->j", u, d) ** 2 / kept
            densities[k] = -divisor / 2 * distances * np.where(y == k, c * c, 1)
        return densities

    return downdate


_DOWNDATES = {"lda": _pooled_downdate, "qda": _own_downdate}


def _least_kept(scatter: Floats, factor: Floats) -> float:
    """The least share of the determinant that a downdate may leave, if the matrix is to stay well conditioned."""
    return max(float(((factor * factor).sum(axis=0) * scatter.diagonal()).max()) / MOST_INFLATION, 1e-6)


def _suspects(sample: Sample, guard: Guard) -> Ints:
    """The farthest rows of small classes. They widen the guard, so only a refit shows if it would stop them."""
    suspects: list[Ints] = [np.empty(0, np.intp)]
    most = SUSPECTS if len(sample.classes) <= 50 else 1
    for k in np.flatnonzero(sample.counts <= CALIBRATION_ROWS):
        rows = sample.rows_of(int(k))
        points = sample.points(rows)
        offsets = abs(points - points.mean(axis=1, keepdims=True))
        farthest = (offsets / (guard.highs[k] - guard.lows[k])[:, None]).max(axis=0)
        for remoteness in (guard.normals.squared_distance(int(k), points), farthest):
            suspects.append(rows[remoteness.argsort()[-most:]])
    return np.concatenate(suspects)
