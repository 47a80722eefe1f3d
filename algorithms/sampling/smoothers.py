"""Held-out residuals of a least-squares fit, in closed form: no fold is fitted again."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor

FIRMNESS = 1e-9  # keeps a fold solvable even if it alone fixes some coefficient


def held_out_residuals(axes: Floats, residuals: Floats, of_row: Ints) -> Floats:
    """Each row's residuals under the fit without its fold. The fit's hat matrix is H = axes axesᵀ.

    For a fold they are (I − H_ff)⁻¹ e_f. Woodbury's form serves where the fold has more rows than there are axes.
    """
    found = np.empty_like(residuals)
    for fold in np.unique(of_row):
        rows = of_row == fold
        own, errors = axes[rows], residuals[rows]
        if len(own) <= own.shape[1]:
            found[rows] = _solved(own @ own.T, errors)
        else:
            found[rows] = errors + own @ _solved(own.T @ own, own.T @ errors)
    return found


class RidgeFolds:
    """Ridge regressions with and without each fold. Only the folds' sums of products are ever worked out from rows."""

    def __init__(self, basis: Floats, targets: Floats, of_row: Ints) -> None:
        self._rows = [of_row == fold for fold in np.unique(of_row)]
        self._parts = [(basis[rows], targets[rows]) for rows in self._rows]
        self._products = [own.T @ own for own, _ in self._parts]
        self._all_products, self._all_sums = sum(self._products[1:], self._products[0]), basis.T @ targets

    def weights(self, ridge: float) -> Floats:
        return _ridged(self._all_products.copy(), self._all_sums, ridge)

    def residuals(self, ridge: float, monitor: Monitor) -> Floats:
        """Each row's, under the fit without its fold."""
        found = np.empty((len(self._rows[0]), self._all_sums.shape[1]))
        for rows, (own, targets), products in zip(self._rows, self._parts, self._products, strict=True):
            monitor.check()
            weights = _ridged(self._all_products - products, self._all_sums - own.T @ targets, ridge)
            found[rows] = targets - own @ weights
        return found


def _ridged(products: Floats, sums: Floats, ridge: float) -> Floats:
    """It overwrites `products`."""
    np.einsum("ii->i", products)[:] += ridge
    root = scipy.linalg.cho_factor(products.T, lower=True, overwrite_a=True, check_finite=False)
    weights: Floats = scipy.linalg.cho_solve(root, sums, check_finite=False)
    return weights


def nested_residuals(axes: Floats, targets: Floats, of_row: Ints) -> Floats:
    """Rows × sizes: held-out residuals of the fits to the first 1, 2, … of some orthonormal `axes`.

    The leading block of a Cholesky factor is the factor of the leading block, so one serves every size.
    """
    found, sums = np.empty_like(axes), targets @ axes
    for fold in np.unique(of_row):
        rows = of_row == fold
        own = axes[rows]
        root = np.linalg.cholesky((1 + FIRMNESS) * np.eye(own.shape[1]) - own.T @ own)
        turned = scipy.linalg.solve_triangular(root, np.vstack([own, sums - targets[rows] @ own]).T, lower=True)
        found[rows] = targets[rows, None] - np.cumsum(turned[:, :-1].T * turned[:, -1], axis=1)
    return found


def _solved(products: Floats, values: Floats) -> Floats:
    solution: Floats = np.linalg.solve((1 + FIRMNESS) * np.eye(len(products)) - products, values)
    return solution
