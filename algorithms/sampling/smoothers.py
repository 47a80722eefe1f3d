"""Held-out residuals of a least-squares fit, in closed form: no fold is fitted again."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints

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
