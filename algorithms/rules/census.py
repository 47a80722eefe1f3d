"""Counting the gaps and over-range readings of the training rows, and from that what a rule may make of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.expressions.tree import Lookup, parts
from algorithms.models.line import Line
from algorithms.models.model import Linewise, Model
from algorithms.models.understudy import with_marginals
from algorithms.rules.guard import Guard
from algorithms.rules.lapses import OVER, SIDES, UNDER, WITHIN, Lapses
from algorithms.sampling.imputation import skipped_steps
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import normal_scores

STRAY = 2  # rows: so few lapses are accidents, and say nothing of the rows to come
COMMON_GAPS, COMMON_OVERLOADS = 0.005, 0.001  # of a class, beyond the stray ones
MOST_LOST = 0.42  # of the evidence, beyond which the rest has to settle a row without the priors
CLEAR_LEAD = math.log(3)
CERTAIN = 60.0  # a difference of log-densities that no cost outweighs
SURVEYED_ROWS = 2000  # of each class
BORROWED_ROWS = 10


@dataclass(frozen=True, eq=False)
class Census:
    """Statistics of each feature's gaps and over-range readings, by class. Every array's last axis is features."""

    log_shares: Floats  # as in `Lapses`
    usual: Bools
    gaps_allowed: Bools  # classes × features
    vouching: Floats  # classes × features: by how much a gap itself speaks for the class, as a log-ratio
    information: Floats  # a likelihood ratio for the classes, beyond chance
    side_gains: Floats  # the part of that which the over-range readings give
    inflation: Floats  # how many times farther the class means stray by chance, for being partly imputed
    gap_shares: Floats

    @staticmethod
    def of(sample: Sample) -> Census:
        """For a sample that was `imputed`."""
        sides, gaps, ends = _tally(sample.as_read)
        rows, read = sample.counts[:, None], sides.sum(axis=1)
        side_gains, usual = _side_gains(sides), usual_sides(sides, read[:, None], sample.counts)
        usual[:, WITHIN] = True
        allowed = _shared_out(gaps > STRAY + COMMON_GAPS * rows, sample.counts)
        # The gap that an unknown category leaves is never one like those in training.
        allowed[
            :,
            [
                bool(each.categories) or any(isinstance(part, Lookup) for part in parts(each.expression))
                for each in sample.descriptions
            ],
        ] = False
        own = np.where(skipped_steps(sample.as_read)[0] | (rows == 0), 1, (sides[:, WITHIN] + 1) / (rows + 1))
        return Census(
            _log_shares(sample, sides, ends),
            usual,
            allowed,
            _vouching(gaps, sample.counts),
            _information(sample) + side_gains,
            side_gains,
            2 / own.min(axis=0) - 1,
            gaps.sum(axis=0) / len(sample),
        )

    def select(self, columns: Sequence[int]) -> Census:
        return Census(*(values[..., list(columns)] for values in vars(self).values()))

    def lapses(self) -> Lapses:
        """For a model that reads all these features."""
        total, n = self.information.sum(), len(self.information)
        shares = self.information / total if total else np.full(n, 1 / n)
        # Without the only feature that tells, a lead is an accident of the fit. Only the gap itself can speak then.
        allowed = self.gaps_allowed & ((shares < 1) | (self.vouching >= CLEAR_LEAD))
        leads = np.where(allowed, CLEAR_LEAD - self.vouching, np.inf)
        return Lapses(self.log_shares, self.usual, shares / MOST_LOST, leads)


def fit_lapses(sample: Sample, model: Model, guard: Guard) -> Lapses | None:
    """For the model that was fitted to this sample. None if every lapse is to leave its row undecided."""
    if sample.original is None and not isinstance(model, Line):
        return None
    n = len(sample.features)
    lapses = Lapses.none(len(sample.classes), n) if sample.original is None else Census.of(sample).lapses()
    if isinstance(model, Linewise):  # its lines say what a gap means
        lapses = replace(lapses, leads=np.full_like(lapses.leads, np.inf))
    if isinstance(model, Line) and model.direction.is_plain:
        lapses = _beyond_limits(lapses, model, guard, sample.counts)
    if lapses.is_empty:
        return None
    if n == 1 or isinstance(model, Linewise) or model.has_marginals:
        return lapses
    return replace(lapses, understudy=with_marginals(model, sample))


def usual_sides(sides: Ints, read: Ints, counts: Ints) -> Bools:
    """Whether so many over-range readings among those `read` are typical. Classes lie along the first axis.

    One is enough in a rare class, but one misread good part must not let every open circuit pass.
    """
    common = sides > STRAY + COMMON_OVERLOADS * read
    return _shared_out(common, counts) | ((sides.T > 0) & _is_rare(counts)).T


def _is_rare(counts: Ints) -> Bools:
    rare: Bools = 2 * counts <= counts.max()
    return rare


def _shared_out(common: Bools, counts: Ints) -> Bools:
    """`common`, with what is common in the largest class also allowed in rare ones, whose rows are too few."""
    shared: Bools = common | np.multiply.outer(_is_rare(counts), common[counts == counts.max()].any(axis=0))
    return shared


def _tally(sample: Sample) -> tuple[Ints, Ints, Floats]:
    """Counts for classes × sides × features; of gaps, classes × features; and the least and greatest values."""
    classes, n = len(sample.classes), len(sample.features)
    counts, ends = np.zeros((classes, 4, n), np.int64), np.full((2, n), np.nan)
    for block in row_blocks(len(sample), n):
        points = sample.points(block)
        features, rows = np.nonzero(lapsed := ~np.isfinite(points))
        values = points[features, rows]
        kinds = np.where(np.isnan(values), 3, np.where(values > 0, OVER, UNDER))
        np.add.at(counts, (sample.y[block][rows], kinds, features), 1)
        points = np.where(lapsed, np.nan, points)
        ends = np.array([np.fmin(ends[0], np.fmin.reduce(points, 1)), np.fmax(ends[1], np.fmax.reduce(points, 1))])
    counts[:, WITHIN] = sample.counts[:, None] - counts.sum(axis=1)
    return counts[:, :3], counts[:, 3], ends


def _log_shares(sample: Sample, sides: Ints, ends: Floats) -> Floats:
    """One imagined row is added to each class, which is over range as often as its readings' tail makes likely."""
    seen = sides.sum(axis=0) > 0
    seen[WITHIN] = True
    moments, imagined = sample.diagonal_moments, np.ones(sides.shape)
    sigmas = np.sqrt(moments.covariances())
    for side, distances in ((UNDER, moments.means - ends[0]), (OVER, ends[1] - moments.means)):
        z = np.divide(distances, sigmas, out=np.zeros_like(sigmas), where=(sigmas > 0) & ~np.isnan(distances))
        imagined[:, side] = seen[side] * np.maximum(scipy.special.stdtr(3, -z), 1e-9)
    counts = sides + imagined
    return np.log(np.where(seen, counts / counts.sum(axis=1, keepdims=True), np.nan))


def _side_gains(sides: Ints) -> Floats:
    """Twice the log-likelihood ratio of the table of classes and sides, less what chance would give."""
    expected = sides.sum(axis=1, keepdims=True) * sides.sum(axis=0) / np.maximum(sides.sum(axis=(0, 1)), 1)
    gains = 2 * scipy.special.rel_entr(sides, expected).sum(axis=(0, 1))
    beyond: Floats = np.maximum(gains - 2 * (len(sides) - 1) * np.maximum(sides.any(axis=0).sum(axis=0) - 1, 0), 0)
    return beyond


def _information(sample: Sample) -> Floats:
    """How well each feature's ranks tell the classes apart, by their place or their spread."""
    few = sample.thinned(SURVEYED_ROWS)
    moments = few.with_values(normal_scores(few.points()).T).diagonal_moments
    total = moments.scatter.sum(axis=0) + moments.counts @ (moments.means - moments.centre) ** 2
    pooled = moments.pooled(unbiased=False) + 1e-6
    own = (moments.scatter + BORROWED_ROWS * pooled) / (moments.counts + BORROWED_ROWS)[:, None]
    gains = len(few) * np.log(total / len(few) + 1e-6) - moments.counts @ np.log(own)
    beyond: Floats = np.maximum(gains - scipy.special.chdtri(2 * (len(few.classes) - 1), 1e-4), 0)
    return beyond


def _vouching(gaps: Ints, counts: Ints) -> Floats:
    """Classes × features: the log-ratio by which a gap favours the largest class, with both rates at a bound."""
    vouching, k = np.zeros(gaps.shape), int(counts.argmax())
    if np.delete(_is_rare(counts), k).all():
        rows = counts[:, None]
        least = scipy.special.betaincinv(gaps[k] + 0.5, rows[k] - gaps[k] + 0.5, 0.05)
        most = np.delete(scipy.special.betaincinv(gaps + 0.5, rows - gaps + 0.5, 0.95), k, axis=0).max(axis=0)
        vouching[k] = np.log(np.maximum(least / most, 1))
    return vouching


def _beyond_limits(lapses: Lapses, line: Line, guard: Guard, counts: Ints) -> Lapses:
    """An overload lies beyond every limit. So it fails even if training had none, but does not pass on that account."""
    log_shares, usual = lapses.log_shares.copy(), lapses.usual.copy()
    edges = np.array([[guard.lows.min(), guard.highs.max()]])
    winners = line.intervals.choices[[0, -1]] if line.intervals else line.log_densities(edges).argmax(axis=0)
    for (side, _), k in zip(SIDES, winners.tolist(), strict=True):
        fails = k >= 0 and _is_rare(counts)[k]
        if (line.intervals and k >= 0) or (fails and not lapses.known_sides[side, 0]):
            log_shares[:, side, 0] = np.where(np.arange(len(counts)) == k, 0, -CERTAIN)
            usual[k, side] |= fails
    return replace(lapses, log_shares=log_shares, usual=usual)
