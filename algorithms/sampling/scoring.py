"""The Brier score, for choosing between rules. Counts of rare faults are too noisy for that."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints

FULL_WEIGHT_ROWS = 50  # rows


def tuning_weights(counts: Ints) -> Floats:
    """Class weights for tuning that must not depend on costs: equal, except that very small classes count less."""
    capped = np.minimum(counts, FULL_WEIGHT_ROWS)
    weights: Floats = capped / capped.sum()
    return weights


def near_best(scores: Floats) -> Bools:
    """Which scores tie with the lowest, in any units: those that differ by rounding, or are all but perfect."""
    near: Bools = scores <= scores.min() * (1 + 1e-4) + 1e-6
    return near


def brier_losses(log_densities: Floats, y: Ints, weights: Floats, regrets: Floats | None = None) -> Floats:
    """Each row's Brier loss Σ_k (q_k − [k = y])², where q_k ∝ weights_k × density_k.

    `log_densities` is classes × rows, after any leading axes. A row with no density at all scores as a guess.
    With `regrets` (true class × decision) the errors that are squared are those in each decision's expected loss.
    """
    with np.errstate(invalid="ignore"):
        shares = np.exp(log_densities - log_densities.max(axis=-2, keepdims=True))
        shares *= weights[:, None]
        shares /= shares.sum(axis=-2, keepdims=True)
    if np.isnan(shares[..., 0, :]).any():
        shares = np.where(np.isnan(shares), (weights / weights.sum())[:, None], shares)
    shares -= np.arange(len(weights))[:, None] == y
    if regrets is not None:
        shares = regrets.T @ shares
    losses: Floats = np.einsum("...ki,...ki->...i", shares, shares)
    return losses


def normal_scores(values: Floats) -> Floats:
    """Each value's rank along the last axis, as a quantile of the standard normal. Equal values share one."""
    count = values.shape[-1]
    scores: Floats = scipy.special.ndtri(np.arange(2 * count) / 2 / count)[doubled_ranks(values)]
    return scores


def doubled_ranks(values: Floats) -> Ints:
    """For each value, twice the number of smaller ones along the last axis, plus the equal ones. NaN ranks last."""
    order, count = values.argsort(), values.shape[-1]
    ordered, is_first = np.take_along_axis(values, order, -1), np.ones(values.shape, bool)
    is_first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(is_first)
    ties = np.diff(starts, append=values.size)
    ranks = np.empty(values.shape, np.intp)
    np.put_along_axis(ranks, order, (2 * (starts % count) + ties).repeat(ties).reshape(values.shape), -1)
    return ranks
