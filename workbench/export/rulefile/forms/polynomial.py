"""A regression's polynomial."""

import math
from collections import Counter
from typing import Annotated, Self

from msgspec import Meta

from algorithms.regression import polynomial
from workbench.export.codegen.builder import Builder, Value
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.parts import Count, Place, Positive

MOST_PRODUCTS = 200_000  # when a polynomial is multiplied out; the largest that can be fitted has 126,000


class Polynomial(Form, frozen=True, tag="polynomial"):
    """A weighted sum of products of centred and scaled features. A term lists its features, counted from 0.

    With u[j] = (x[j] − centre[j]) / scale[j], v = Σₜ weights[t] × (the product of u[j] for each j in terms[t]) +
    offset. So the term [0, 0, 2] is u[0]² u[2].
    """

    centre: list[float]
    scale: list[Positive]
    terms: list[Annotated[list[Count], Meta(min_length=1, max_length=15)]]
    weights: list[float]
    offset: float

    @classmethod
    def pack(cls, model: polynomial.Polynomial, packer: Packer) -> Self:
        terms = list(map(list, model.terms))
        return cls(model.centre.tolist(), model.scale.tolist(), terms, model.weights.tolist(), float(model.offset))

    def unpack(self, at: Place) -> polynomial.Polynomial:
        centre, scale = at.array(self, "centre", "feature"), at.array(self, "scale", "feature")
        weights = at.sized(term=len(self.terms)).array(self, "weights", "term")
        wanted = f"Expected features from 0 to {len(centre) - 1}, in rising order"
        for i, term in enumerate(self.terms):
            (at / "terms" / i).require(term == sorted(term) and term[-1] < len(centre), wanted)
        products = sum(math.prod(power + 1 for power in Counter(term).values()) for term in self.terms)
        (at / "terms").require(products <= MOST_PRODUCTS, "There are too many terms of a high degree")
        return polynomial.Polynomial(centre, scale, tuple(map(tuple, self.terms)), weights, self.offset)

    def lower_basis(self, code: Builder, x: Value) -> Value:
        """The values of 1 and of each term. Centring and scaling keep the digits of a feature with a large offset."""
        u, basis = code.array("u", x.size), code.array("basis", len(self.terms) + 1)
        with code.loop("j", x.size) as j:
            u[j] = (x[j] - code.table("centre", self.centre)[j]) / code.table("scale", self.scale)[j]
        basis[0] = 1.0
        for t, (first, *others) in enumerate(self.terms, 1):
            basis[t] = math.prod((u[place] for place in others), start=u[first])
        return basis

    def lower_sum(self, code: Builder, basis: Value) -> Value:
        weights = code.table("weights", [0.0, *self.weights])
        return code.sum("sum", basis.size, lambda t: weights[t] * basis[t], 1) + self.offset
