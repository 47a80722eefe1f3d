"""Invertible covariances. A well-conditioned one is left untouched; a singular one is repaired, with a note."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted, listed
from algorithms.models.normals import Normals, whitening
from algorithms.sampling.moments import Moments

MOST_INFLATION = 1e8  # 1 / (1 − R²) of a column on the others; beyond it the column is their combination
RIDGE = 1e-6  # of each variance: makes collinear columns invertible, and changes nothing else
GAP_IN_SIGMAS = 10  # between the classes' values of a column that does not vary within them


@dataclass(frozen=True, eq=False)
class Pooled:
    """The within-class covariance that all classes share, and its whitening factor."""

    covariance: Floats  # a vector of variances if the moments were diagonal
    factor: Floats
    added: Floats  # what the repair put on the diagonal; each class needs the same
    notes: tuple[str, ...]


def sound_factor(covariance: Floats) -> Floats | None:
    """The whitening factor, unless the matrix is singular or nearly so on the correlation scale."""
    if covariance.ndim == 1:
        return 1 / np.sqrt(covariance) if (covariance > 0).all() else None
    factor = whitening(covariance)
    if factor is None or not (np.einsum("ij,ij->j", factor, factor) * covariance.diagonal()).max() < MOST_INFLATION:
        return None
    return factor


def pooled_variances(moments: Moments, unbiased: bool = True) -> Floats:
    """Within-class variances. A column that has none, a perfect feature, gets one from its class gaps."""
    variances = moments.diagonal().pooled(unbiased)
    for j in (variances <= 0).nonzero()[0]:
        gaps = np.diff(np.unique(moments.means[moments.counts > 0, j]))
        variances[j] = (gaps.min() / GAP_IN_SIGMAS) ** 2 if len(gaps) else 1.0  # a constant: any value serves
    return variances


def pooled_covariance(moments: Moments, features: Sequence[str], unbiased: bool = True) -> Pooled:
    covariance = moments.pooled(unbiased)
    n, freedom = len(covariance), moments.pooled_freedom
    enough_rows = moments.is_diagonal or freedom >= n
    if enough_rows and (factor := sound_factor(covariance)) is not None:
        return Pooled(covariance, factor, np.zeros(n), ())
    variances = pooled_variances(moments, unbiased)
    added = variances - _variances(covariance)
    covariance = _plus_diagonal(covariance, added)
    notes = list(repair_notes(moments, features, added, enough_rows))
    if not enough_rows:
        shrinkage = oracle_shrinkage(n, float((correlation_of(covariance) ** 2).sum()), freedom)
        covariance = _plus_diagonal((1 - shrinkage) * covariance, shrinkage * variances)
    elif sound_factor(covariance) is None:
        tied = listed(_tied_columns(covariance, features))
        notes.append(f"{tied} repeat one another (one follows from the rest); the rule allows for that.")
        covariance, added = _plus_diagonal(covariance, RIDGE * variances), added + RIDGE * variances
    return Pooled(covariance, Normals.of(variances[None], covariance[None]).factors[0], added, tuple(notes))


def class_normals(
    moments: Moments, classes: Sequence[str], features: Sequence[str], unbiased: bool = True
) -> tuple[Normals, tuple[str, ...]]:
    """A normal density for each class, and notes. A singular covariance is shrunk toward the pooled one."""
    covariances = moments.covariances(unbiased)
    needed = 1 if moments.is_diagonal else len(features)
    freedoms = (moments.counts - 1).tolist()
    factors = [sound_factor(own) if free >= needed else None for own, free in zip(covariances, freedoms, strict=True)]
    if all(factor is not None for factor in factors):
        return Normals(moments.means, np.array(factors)), ()
    pooled = pooled_covariance(moments, features, unbiased)
    notes = list(pooled.notes)
    for k, freedom in enumerate(freedoms):
        # The pooled repair goes to every class alike, so that it cancels between them.
        own = _plus_diagonal(covariances[k], pooled.added)
        if freedom < needed or sound_factor(own) is None:
            cause = "" if freedom < needed else _flatness(own, features)
            notes.append(borrowing_note(classes[k], freedom + 1, needed, cause))
            share = borrowed_share(freedom, needed)
            blend = (1 - share) * own + share * pooled.covariance
            own = np.where(own > 0, own, blend) if moments.is_diagonal else blend
            if sound_factor(own) is None:
                own = _plus_diagonal(own, RIDGE * _variances(own))
        covariances[k] = own
    return Normals.of(moments.means, covariances), tuple(notes)


def correlation_of(covariance: Floats) -> Floats:
    sigmas = np.sqrt(covariance.diagonal())
    return covariance / sigmas / sigmas[:, None]


def repair_notes(
    moments: Moments, features: Sequence[str], added: Floats, enough_rows: bool = False
) -> tuple[str, ...]:
    steady, rows = listed(list(compress(features, added))), counted(moments.rows, "row")
    few = f"{rows} are too few to learn how {len(added)} features vary together, so that counts only in part."
    return (f"No class varies in {steady}, so a small spread is assumed there.",) * bool(steady) + (few,) * (
        not enough_rows
    )


def borrowed_share(freedom: int, needed: int) -> float:
    """How much of a class's covariance is the pooled one, if its own is singular."""
    return (needed + 1) / (freedom + needed + 1)


def borrowing_note(name: str, rows: int, needed: int, cause: str = "") -> str:
    if rows == 1:
        return f"{name} has one row, so it borrows the spread of all classes."
    cause = cause or f"has only {rows} rows for {needed} features"
    return f"{name} {cause}, so it borrows some of the spread of all classes."


def _flatness(own: Floats, features: Sequence[str]) -> str:
    if steady := list(compress(features, _variances(own) <= 0)):
        return f"does not vary in {listed(steady)}"
    tied = _tied_columns(own, features)
    return f"lies on a {'line' if len(tied) == 2 else 'plane'} in {listed(tied)}"


def _tied_columns(covariance: Floats, features: Sequence[str]) -> list[str]:
    spreads, axes = np.linalg.eigh(correlation_of(covariance))
    involvement = (axes[:, spreads <= max(spreads[0], 10 / MOST_INFLATION)] ** 2).sum(axis=1)
    return list(compress(features, involvement > 1e-4 * involvement.max()))


def oracle_shrinkage(n: int, squares: float, freedom: int) -> float:
    """The shrinkage toward the diagonal, by the oracle approximation of Chen, Wiesel, Eldar and Hero (2010).

    `squares` is the sum of the n² squared correlations.
    """
    return 1.0 if squares <= n else min(1.0, (squares + n * n) / ((freedom + 1) * (squares - n)))


def _variances(covariance: Floats) -> Floats:
    return covariance if covariance.ndim == 1 else covariance.diagonal()


def _plus_diagonal(covariance: Floats, added: Floats) -> Floats:
    return covariance + (added if covariance.ndim == 1 else np.diag(added))
