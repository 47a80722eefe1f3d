"""The four forms of a component's covariance.

A normal log-density is linear in the terms 1, z and zzᵀ of a row, and the M step needs only weighted sums of the same
terms. So each step is two matrix products, for all components of all starts at once. Expanding the square is safe here
because z is whitened. Arrays have one row for each component, start after start.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.models.normals import Normals

FormName = Literal["full", "shared", "diagonal", "spherical"]
MOST_EXPANDED = 24  # features; with more, the products of all pairs take too much room


class CovarianceForm(ABC):
    """A kind of covariance for n features: which terms of a row it needs, and its part in the E and M steps."""

    is_diagonal = False

    def __init__(self, n: int, squares: int, least_rows: int = 4) -> None:
        self.n = n
        self.width = 1 + n + squares  # terms for each row
        self.least_rows = least_rows  # a component on fewer is an accident of the sample

    @abstractmethod
    def parameters(self, k: int) -> int:
        """How many free numbers the covariances of k components have."""

    @abstractmethod
    def covariances(self, weights: Floats, centres: Floats, squares: Floats, second_moment: Floats) -> Floats:
        """Covariances from each component's mean squares, or from the mean of all zzᵀ. Weights are starts × k."""

    def terms(self, z: Floats) -> Floats:
        """The terms 1, z and any squares of each row: terms × rows."""
        terms = np.empty((self.width, z.shape[1]))
        terms[0], terms[1 : 1 + self.n] = 1, z
        return terms

    def sums(self, shares: Floats, terms: Floats) -> Floats:
        return shares @ terms.T

    def scorer(self, weights: Floats, normals: Normals, second_moment: Floats) -> Callable[[Floats], Floats]:
        """The function from terms to ln w_j N(z; μ_j, Σ_j) = ln w_j N(0; μ_j, Σ_j) + zᵀΣ⁻¹μ − ½ zᵀΣ⁻¹z."""
        precisions, centres = self._precisions(normals.factors, len(weights)), normals.centres
        slopes = precisions * centres if self.is_diagonal else np.matvec(precisions, centres)
        coefficients = np.empty((len(normals), self.width))
        coefficients[:, 0] = np.log(weights.ravel()) + normals.log_peaks - 0.5 * np.vecdot(slopes, centres)
        coefficients[:, 1 : 1 + self.n] = slopes
        self._add_squares(coefficients, precisions, second_moment)
        return functools.partial(np.matmul, coefficients)

    def _precisions(self, factors: Floats, starts: int) -> Floats:
        return factors * factors if self.is_diagonal else factors.mT @ factors

    @abstractmethod
    def _add_squares(self, coefficients: Floats, precisions: Floats, second_moment: Floats) -> None:
        """Put −½ zᵀΣ⁻¹z into the coefficients."""


class Full(CovarianceForm):
    def __init__(self, n: int) -> None:
        super().__init__(n, n * (n + 1) // 2, least_rows=2 * (n + 1))

    @lazy
    def _pairs(self) -> tuple[Ints, ...]:
        return np.nonzero(np.tri(self.n))

    @lazy
    def _places(self) -> Ints:
        places = np.empty((self.n, self.n), np.intp)
        places[self._pairs] = places.T[self._pairs] = np.arange(len(self._pairs[0]))
        return places

    def parameters(self, k: int) -> int:
        return k * self.n * (self.n + 1) // 2

    def covariances(self, weights: Floats, centres: Floats, squares: Floats, second_moment: Floats) -> Floats:
        return self.covariances_of(centres, squares)

    def covariances_of(self, centres: Floats, squares: Floats) -> Floats:
        return squares.take(self._places, axis=1) - centres[:, :, None] * centres[:, None, :]

    def terms(self, z: Floats) -> Floats:
        terms = super().terms(z)
        end = 1 + self.n
        for i in range(1, 1 + self.n):
            np.multiply(terms[i], terms[1 : 1 + i], out=terms[end : (end := end + i)])
        return terms

    def _add_squares(self, coefficients: Floats, precisions: Floats, second_moment: Floats) -> None:
        i, j = self._pairs
        coefficients[:, 1 + self.n :] = precisions[:, i, j] * np.where(i == j, -0.5, -1.0)


class WideFull(Full):
    """`Full` for many features: it works component by component, and stores no products of pairs."""

    def terms(self, z: Floats) -> Floats:
        return np.vstack([np.ones(z.shape[1]), z])

    def sums(self, shares: Floats, terms: Floats) -> Floats:
        weighted = (terms[1:] * root for root in np.sqrt(shares))
        return np.column_stack([shares @ terms.T, [(z @ z.T)[self._pairs] for z in weighted]])

    def scorer(self, weights: Floats, normals: Normals, second_moment: Floats) -> Callable[[Floats], Floats]:
        return lambda terms: normals.log_densities(terms[1:]) + np.log(weights.reshape(-1, 1))


class Shared(CovarianceForm):
    def __init__(self, n: int) -> None:
        super().__init__(n, 0)

    def parameters(self, k: int) -> int:
        return self.n * (self.n + 1) // 2

    def covariances(self, weights: Floats, centres: Floats, squares: Floats, second_moment: Floats) -> Floats:
        """One covariance for each start."""
        spread = centres.reshape(*weights.shape, -1) * np.sqrt(weights)[:, :, None]
        return second_moment - spread.mT @ spread

    def _precisions(self, factors: Floats, starts: int) -> Floats:
        k = len(factors) // starts
        return super()._precisions(factors[::k], starts).repeat(k, axis=0)

    def _add_squares(self, coefficients: Floats, precisions: Floats, second_moment: Floats) -> None:
        # The square is the same for every component, so its mean over the rows gives the same total likelihood.
        coefficients[:, 0] -= 0.5 * precisions.reshape(len(precisions), -1) @ second_moment.ravel()


class Diagonal(CovarianceForm):
    is_diagonal = True

    def __init__(self, n: int) -> None:
        super().__init__(n, n)

    def parameters(self, k: int) -> int:
        return k * self.n

    def covariances(self, weights: Floats, centres: Floats, squares: Floats, second_moment: Floats) -> Floats:
        return squares - centres * centres

    def terms(self, z: Floats) -> Floats:
        terms = super().terms(z)
        np.square(terms[1 : 1 + self.n], out=terms[1 + self.n :])
        return terms

    def _add_squares(self, coefficients: Floats, precisions: Floats, second_moment: Floats) -> None:
        coefficients[:, 1 + self.n :] = -0.5 * precisions


class Spherical(Diagonal):
    """Round on the class's standardised features, so that units do not matter."""

    def parameters(self, k: int) -> int:
        return k

    def covariances(self, weights: Floats, centres: Floats, squares: Floats, second_moment: Floats) -> Floats:
        variances: Floats = super().covariances(weights, centres, squares, second_moment).mean(axis=1, keepdims=True)
        return variances.repeat(self.n, axis=1)


def full_form(n: int) -> Full:
    return Full(n) if n <= MOST_EXPANDED else WideFull(n)


def form_named(name: FormName, n: int) -> CovarianceForm:
    if name == "full":
        return full_form(n)
    return Shared(n) if name == "shared" else Diagonal(n) if name == "diagonal" else Spherical(n)
