"""From a triangular factor to weights and their standard errors, with repairs for terms that cannot be told apart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed
from algorithms.expressions.features import Feature
from algorithms.models.normals import lower_inverse
from algorithms.models.radial import RadialNetwork
from algorithms.regression.band import Band
from algorithms.regression.design import Design
from algorithms.regression.factor import Factor, calm_blas
from algorithms.regression.naming import term_name
from algorithms.regression.polynomial import Polynomial
from algorithms.regression.readings import Readings

DEPENDENT = 1e-7  # a term with less than this share of its spread to itself follows from those before it
ENTANGLED = 1e-3  # with less than this it still counts, but its coefficient means little

Predictor = Polynomial | RadialNetwork
M = TypeVar("M", bound=Predictor, covariant=True)


@dataclass(frozen=True, eq=False)
class Solution(Generic[M]):
    """What a regression method returns: the model and its statistics."""

    model: M  # of all the features
    residual_sd: float
    r_squared: float
    error_root: Floats | None = None  # its product with its transpose is the covariance of (offset, *weights)
    notes: tuple[str, ...] = ()
    summary: str = ""
    repaired: bool = False  # some terms could not be told apart
    errors_ahead: Floats | None = None  # of each row, before it was learnt from
    on: Readings | None = None  # if the method chose features, rows or a scale for the target, those that it fitted
    band: Band | None = None  # if the method calibrated its own
    outliers: Ints | None = None  # rows of the table that it set aside


@calm_blas()
def solve(
    factor: Factor, features: Sequence[Feature], monitor: Monitor, forgetting: float = 1.0
) -> Solution[Polynomial]:
    """Solve least squares from a factor. With `forgetting`, its rows were weighted by the powers of that."""
    design, triangle = factor.design, factor.triangle
    first, rows = int(design.intercept), design.extent.rows
    spreads = np.linalg.norm(triangle[first:], axis=0)
    kept = independent_columns(factor, monitor)
    if not kept:  # with no intercept, rows of zeros say nothing
        return Solution(design.polynomial(np.empty(0), kept), math.nan, math.nan)
    dropped = _dropped(design, kept)
    if dropped and len(kept) >= rows > first:
        return _shrunk(factor, spreads, kept)
    triangle = factor.of_columns([*kept, len(triangle) - 1], monitor)
    inverse = lower_inverse(triangle[:-1, :-1].T).T
    weights = scipy.linalg.blas.dtrsv(triangle[:-1, :-1], triangle[:-1, -1])
    # Weighted rows count for Σλⁱ, and their estimates vary by Σλ²ⁱ / Σλⁱ of what the factor suggests.
    weight = rows if forgetting == 1 else (1 - forgetting**rows) / (1 - forgetting)
    variation = (1 + forgetting**rows) / (1 + forgetting)
    freedom, residual = weight - variation * len(kept), abs(float(triangle[-1, -1]))
    sd = float(design.scaling[1][-1]) * residual / math.sqrt(freedom) if freedom > 0 else math.nan
    root = np.zeros((len(kept) + 1 - first, len(kept)))
    root[1 - first :] = inverse * (sd * math.sqrt(variation))
    inflation = np.linalg.norm(inverse, axis=1) * spreads[kept]
    entangled = [index for index, own in zip(kept, inflation.tolist(), strict=True) if own > 1 / ENTANGLED]
    notes = _notes(design, features, dropped, entangled)
    return Solution(
        design.polynomial(weights, kept), sd, _explained(residual, spreads[-1]), root, notes, repaired=bool(dropped)
    )


def _explained(residual: float, spread: float) -> float:
    """R², from the lengths of the residuals and of the target about its mean, or without an intercept about zero."""
    return 1 - float(residual / spread) ** 2 if spread else math.nan


def independent_columns(factor: Factor, monitor: Monitor) -> list[int]:
    """The columns before the target that are linearly independent of earlier ones."""
    design, triangle = factor.design, factor.triangle[:-1, :-1]
    first = int(design.intercept)
    # A reading far from zero is rounded coarsely beside its own range, and the rounding is no information.
    centre, scale = design.scaling
    rounding = (4 * math.ulp(1) * abs(centre) / scale).take([term[-1] for term in design.terms])
    least = np.zeros(len(triangle))
    noise = 1e-14 * math.sqrt(design.extent.rows)
    least[first:] = (DEPENDENT + rounding) * np.linalg.norm(triangle[first:, first:], axis=0) + noise
    # A column of zeros, as an idle feature gives, disturbs no other.
    sound = abs(triangle.diagonal()) > least
    if sound.all() or not triangle[:, ~sound].any():
        return [index for index, is_sound in enumerate(sound.tolist()) if is_sound]
    # Past a dependent column the diagonal says nothing, so orthogonalise afresh, twice over for accuracy.
    kept: list[int] = []
    axes = np.empty_like(triangle)
    for index, column in enumerate(triangle.T):
        monitor.check()
        known = axes[: len(kept)]
        for _ in range(2):
            column = column - (known @ column) @ known
        if (length := math.sqrt(column @ column)) > least[index]:
            axes[len(kept)] = column / length
            kept.append(index)
        if len(kept) == design.extent.rows:
            break
    return kept


def _dropped(design: Design, kept: list[int]) -> list[int]:
    """The columns that were not kept, except those of constant features, which have a note of their own."""
    idle, others = set(design.idle), set(range(len(design.columns) - 1)) - set(kept)
    return sorted(index for index in others if idle.isdisjoint(design.columns[index]))


def _notes(design: Design, features: Sequence[Feature], dropped: list[int], entangled: list[int]) -> tuple[str, ...]:
    notes: list[str] = []
    if dropped:
        names = listed([term_name(design.columns[index], features) for index in dropped])
        notes.append(
            omission(f"Left out {names}: {'it follows' if len(dropped) == 1 else 'they follow'} from the other terms.")
        )
    # The powers of one feature always resemble each other, which is no news.
    if len(alike := [design.columns[index] for index in entangled if len(design.columns[index]) == 1]) > 1:
        names = listed([term_name(term, features) for term in alike])
        notes.append(f"{names} nearly repeat one another: trust the predictions, but not each coefficient.")
    return tuple(notes)


def _shrunk(factor: Factor, spreads: Floats, independent: list[int]) -> Solution[Polynomial]:
    """Ridge regression on standardised terms, with the penalty under which the targets are most likely."""
    design, triangle = factor.design, factor.triangle
    first, rows = int(design.intercept), design.extent.rows
    varying = first + np.flatnonzero(spreads[first:-1] > DEPENDENT * spreads[first:-1].max())
    spanned = np.linalg.qr(triangle[first:, independent[first:]])[0].T @ triangle[first:]
    axes, strengths, turns = np.linalg.svd(spanned[:, varying] / spreads[varying], full_matrices=False)
    along = axes.T @ spanned[:, -1]
    penalties = np.geomspace(1e-8, 1e3, 45)[:, None] * np.mean(strengths**2)
    variances = strengths**2 + penalties
    squares = (along**2 / variances).sum(axis=1) + np.finfo(float).tiny
    deviances = len(along) * np.log(squares) + np.log(variances).sum(axis=1)
    # Of penalties that the rows cannot tell apart, the lightest.
    best = int(np.argmax(deviances <= deviances.min() + 1e-6))
    weights = np.zeros(len(triangle) - 1)
    weights[varying] = (strengths * along / variances[best]) @ turns / spreads[varying]
    if first:
        weights[0] = (triangle[0, -1] - triangle[0, :-1] @ weights) / triangle[0, 0]
    residual = float(np.linalg.norm(triangle @ np.append(weights, -1)))
    kept = [*range(first), *varying.tolist()]
    note = (
        f"{counted(rows, 'row')} cannot fix {len(kept)} coefficients, "
        "so they are shrunk toward zero and have no standard errors."
    )
    model = design.polynomial(weights[kept], kept)
    return Solution(model, math.nan, _explained(residual, spreads[-1]), notes=(note,), repaired=True)
