"""A polynomial in centred and scaled features."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.lazy import lazy

Term = tuple[int, ...]  # the features that are multiplied, in order: (0, 0, 2) is u₀² u₂, and () is the constant


@dataclass(frozen=True, eq=False)
class Polynomial:
    """offset + Σ_t weights_t Π_{j ∈ terms_t} u_j, where u_j = (x_j − centre_j) / scale_j."""

    centre: Floats  # features
    scale: Floats
    terms: tuple[Term, ...]  # without the constant
    weights: Floats  # terms
    offset: float

    def predict(self, points: Floats) -> Floats:
        return self.weights @ term_values(self._scaled(points), self.terms) + self.offset

    def values(self, points: Floats) -> Floats:
        """The constant and the terms × rows."""
        return term_values(self._scaled(points), ((), *self.terms))

    def _scaled(self, points: Floats) -> Floats:
        scaled = points - self.centre[:, None]
        scaled /= self.scale[:, None]
        return scaled

    @property
    def size(self) -> int:
        return 2 * len(self.centre) + len(self.terms) + 1

    @lazy
    def columns(self) -> tuple[int, ...]:
        """The features that some term reads."""
        return tuple(sorted(set(itertools.chain.from_iterable(self.terms))))

    def narrowed(self, columns: Sequence[int]) -> Polynomial:
        """The same polynomial, taking only these features, which include all that it reads."""
        place = {j: index for index, j in enumerate(columns)}
        terms = tuple(tuple(place[j] for j in term) for term in self.terms)
        return Polynomial(self.centre[list(place)], self.scale[list(place)], terms, self.weights, self.offset)

    def multiplied_out(self, intercept: bool, about: Floats | float = 0.0) -> tuple[tuple[Term, ...], Floats]:
        """The terms in x − about, and the matrix that takes (offset, *weights) to their coefficients."""
        shift = (about - self.centre) / self.scale
        terms, matrix = substituted(((), *self.terms), 1 / self.scale, shift)
        return (terms, matrix) if intercept else (terms[1:], matrix[1:])


def term_values(scaled: Floats, terms: Sequence[Term]) -> Floats:
    """Terms × rows, from features × rows. Where the terms are just the features, it is `scaled` itself."""
    if len(terms) == len(scaled) and all(term == (j,) for j, term in enumerate(terms)):
        return scaled
    values = np.empty((len(terms), scaled.shape[1]))
    known: dict[Term, Floats] = {}
    for term, row in zip(terms, values, strict=True):
        if len(term) > 1 and term[:-1] in known:
            np.multiply(known[term[:-1]], scaled[term[-1]], out=row)
        elif len(term) == 1:
            row[:] = scaled[term[0]]
        else:
            scaled[list(term)].prod(axis=0, out=row)
        known[term] = row
    return values


def substituted(terms: Sequence[Term], slope: Floats, shift: Floats) -> tuple[tuple[Term, ...], Floats]:
    """Put u = slope × v + shift. Gives the terms in v, by degree, and a column of their coefficients per term in u."""
    slopes, shifts = slope.tolist(), shift.tolist()
    expansions = []
    for term in terms:
        expansion: dict[Term, float] = {(): 1.0}
        for j in term:
            product = {(*lower, j): value * slopes[j] for lower, value in expansion.items()}
            if shifts[j]:
                for lower, value in expansion.items():
                    product[lower] = product.get(lower, 0.0) + value * shifts[j]
            expansion = product
        expansions.append(expansion)
    found = sorted({*terms, *itertools.chain.from_iterable(expansions)}, key=lambda term: (len(term), term))
    place = {term: index for index, term in enumerate(found)}
    matrix = np.zeros((len(found), len(terms)))
    for column, expansion in enumerate(expansions):
        for term, value in expansion.items():
            matrix[place[term], column] = value
    return tuple(found), matrix
