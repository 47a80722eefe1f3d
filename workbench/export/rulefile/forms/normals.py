"""Normal densities and their mixtures, with the distances that the guard and screens also use."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import spans_of
from algorithms.models import mixtures, normals
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Form, Packer, log_add
from workbench.export.rulefile.parts import NotEmpty, Part, Place, Positive


class Factor(Part, frozen=True, kw_only=True):
    """A covariance, by the lower-triangular W for which WᵀW is its inverse.

    `diagonal` is the diagonal of W. `below[i−1]` holds the i numbers of row i that lie left of the diagonal. Without
    `below` they are zero.
    """

    diagonal: list[Positive]
    below: list[list[float]] = []

    def unpack(self, at: Place, is_full: bool) -> Floats:
        diagonal = at.array(self, "diagonal", "feature")
        if not is_full:
            return diagonal
        is_triangle = list(map(len, self.below)) == list(range(1, len(diagonal)))
        (at / "below").require(is_triangle, f"Expected rows of 1, 2 and so on up to {len(diagonal) - 1} numbers")
        factor = np.diag(diagonal)
        factor[np.tril_indices(len(factor), -1)] = np.concatenate(self.below)
        return factor

    def packed(self) -> list[float]:
        """The triangle row by row, or the diagonal alone."""
        rows = zip([[], *self.below], self.diagonal, strict=False)
        return [value for row, last in rows for value in (*row, last)] if self.below else self.diagonal


class Normal(Factor, frozen=True, kw_only=True):
    """A normal density, by its centre and the factor of its covariance.

    With `diagonal` and `below` as in `Factor`:

        z[i] = diagonal[i] × (x[i] − centre[i]) + Σ_{j<i} below[i−1][j] × (x[j] − centre[j])
        D(x) = Σ z[i]²
        ln N(x) = Σ ln diagonal[i] − (n/2) ln 2π − D(x)/2
    """

    centre: list[float]

    def log_peak(self) -> float:
        return math.fsum(map(math.log, self.diagonal)) - len(self.centre) * math.log(2 * math.pi) / 2


class Component(Normal, frozen=True, kw_only=True):
    """A normal density with its share of a mixture."""

    weight: Positive


class Normals(Form, frozen=True, tag="normals"):
    """A normal density for each class: g[k] = ln N(x)."""

    classes: list[Normal]

    @classmethod
    def pack(cls, model: normals.Normals, packer: Packer) -> Self:
        return cls([Normal(**fields) for fields in fields_of(model)])

    def unpack(self, at: Place) -> normals.Normals:
        return unpack_normals(at.each(self, "classes", "class"))

    def components(self) -> Sequence[Normal]:
        return self.classes

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        self.lower(code, x, scores, present)

    @function("normal_scores")
    def lower(self, code: Builder, x: Value, scores: Value, present: Value | None = None) -> None:
        """Each class's log-density."""
        peaks = code.table("log_peaks", [own.log_peak() for own in self.classes], "A normal density for each class.")
        with code.loop("k", scores.size) as k:
            scores[k] = peaks[k] - _fall(code, self.classes, x, present, k)


class Mixtures(Form, frozen=True, tag="mixtures"):
    """A weighted sum of normal densities for each class: g[k] = LSE(ln weight + ln N(x)) over the class's list."""

    classes: list[Annotated[list[Component], NotEmpty]]

    @classmethod
    def pack(cls, model: mixtures.Mixtures, packer: Packer) -> Self:
        pairs = zip(fields_of(model.components), model.weights.tolist(), strict=True)
        parts = [Component(**fields, weight=weight) for fields, weight in pairs]
        return cls([[part for part in parts[own] if part.weight] for own in spans_of(model.counts)])

    def unpack(self, at: Place) -> mixtures.Mixtures:
        parts = []
        for own, place in at.each(self, "classes", "class"):
            place.check_shares([part.weight for part in own])
            parts += [(part, place / i) for i, part in enumerate(own)]
        weights = np.array([part.weight for part, _ in parts])
        return mixtures.Mixtures(unpack_normals(parts), weights, tuple(map(len, self.classes)))

    def components(self) -> Sequence[Component]:
        return [part for own in self.classes for part in own]

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        self.lower(code, x, scores, present)

    @function("mixture_scores")
    def lower(self, code: Builder, x: Value, scores: Value, present: Value | None = None) -> None:
        """Each class's log-density: a sum of normal densities, whose weights are part of their peaks."""
        parts = self.components()
        starts = code.table("starts", np.cumsum([0, *map(len, self.classes)]), "Where each class's components begin.")
        peaks = code.table("log_peaks", [math.log(part.weight) + part.log_peak() for part in parts])
        with code.loop("k", scores.size) as k:
            scores[k] = -math.inf
            with code.loop("i", starts[k + 1], starts[k]) as i:
                scores[k] = log_add(code, scores[k], peaks[i] - _fall(code, parts, x, present, i))


def factor_fields(factor: Floats) -> dict[str, Any]:
    if factor.ndim == 1:
        return {"diagonal": factor.tolist()}
    return {"diagonal": factor.diagonal().tolist(), "below": [factor[i, :i].tolist() for i in range(1, len(factor))]}


def fields_of(model: normals.Normals) -> list[dict[str, Any]]:
    """Those of `Normal`, for each density."""
    return [{"centre": c.tolist(), **factor_fields(w)} for c, w in zip(model.centres, model.factors, strict=True)]


def unpack_normals(places: Sequence[tuple[Normal, Place]]) -> normals.Normals:
    centres, is_full = [at.array(own, "centre", "feature") for own, at in places], any(own.below for own, _ in places)
    return normals.Normals(np.array(centres), np.array([own.unpack(at, is_full) for own, at in places]))


def lower_distance(code: Builder, densities: Sequence[Normal], x: Value, which: Value, prefix: str = "") -> Value:
    """The squared distance of x from one of the densities."""
    centres = code.table(f"{prefix}centres", [own.centre for own in densities])
    factors = code.table(f"{prefix}factors", [own.packed() for own in densities])
    return (_full_distance if densities[0].below else _diagonal_distance)(code, x, centres[which], factors[which])


def lower_marginal_distance(
    code: Builder, densities: Sequence[Normal], x: Value, present: Value, which: Value, prefix: str = ""
) -> Value:
    """Two numbers: the squared distance over the features that are present, and what the log-peak loses."""
    centres = code.table(f"{prefix}centres", [own.centre for own in densities])
    factors, found = code.table(f"{prefix}factors", [own.packed() for own in densities]), code.array("found", 2)
    (_full_marginal if densities[0].below else _diagonal_marginal)(
        code, x, present, centres[which], factors[which], found
    )
    return found


def lower_whitened(code: Builder, density: Normal, x: Value, present: Value) -> Value:
    """z = W (x - centre), with each absent feature at its likeliest value."""
    centre, factor, z = (
        code.table("centre", density.centre),
        code.table("factor", density.packed()),
        code.array("z", x.size),
    )
    if density.below:
        _full_marginal(code, x, present, centre, factor, code.array("found", 2), z)
    else:
        with code.loop("j", x.size) as j, code.when(present[j]):
            z[j] = factor[j] * (x[j] - centre[j])
    return z


def _fall(code: Builder, densities: Sequence[Normal], x: Value, present: Value | None, which: Value) -> Value:
    """How far the log-density lies below its peak."""
    if present is None:
        return 0.5 * lower_distance(code, densities, x, which)
    found = lower_marginal_distance(code, densities, x, present, which)
    return 0.5 * found[0] + found[1]


@function("full_marginal")
def _full_marginal(
    code: Builder, x: Value, present: Value, mean: Value, factor: Value, found: Value, z: Value | None = None
) -> None:
    """Each absent feature's column of W is projected out of the later ones, and out of z = W (x - mean)."""
    n = x.size
    columns = code.array("columns", n + 1, n)
    with code.loop("i", n) as i, code.loop("j", i + 1) as j:
        entry = code.let("entry", factor[i * (i + 1) // 2 + j])
        columns[j][i] = entry / factor[j * (j + 3) // 2]
        columns[n][i] += entry * apply("choose", present[j], x[j] - mean[j], 0.0)
    with code.loop("j", n) as j, code.when(~present[j]):
        square = code.sum("square", n, lambda i: columns[j][i] * columns[j][i])
        found[1] += apply("log", factor[j * (j + 3) // 2]) + 0.5 * apply("log", square)
        with code.loop("later", n + 1, j + 1) as later:
            share = code.sum("share", n, lambda i: columns[j][i] * columns[later][i])
            share.set(share / square)
            with code.loop("i", n) as i:
                columns[later][i] = columns[later][i] - share * columns[j][i]
    found[0] = code.sum("sum", n, lambda i: columns[n][i] * columns[n][i])
    if z is not None:
        with code.loop("i", n) as i:
            z[i] = columns[n][i]


@function("diagonal_marginal")
def _diagonal_marginal(code: Builder, x: Value, present: Value, mean: Value, factor: Value, found: Value) -> None:
    """For a diagonal W, which `factor` holds."""
    with code.loop("j", x.size) as j:
        with code.when(present[j]):
            found[0] += (z := code.let("z", factor[j] * (x[j] - mean[j]))) * z
        with code.otherwise():
            found[1] += apply("log", factor[j])


@function("full_distance", "distance")
def _full_distance(code: Builder, x: Value, mean: Value, factor: Value) -> Value:
    """|W (x - mean)|^2, where `factor` holds the lower triangle of W row by row."""
    total = code.let("sum", 0.0)
    with code.loop("i", x.size) as i:
        z = code.sum("z", i + 1, lambda j: factor[i * (i + 1) // 2 + j] * (x[j] - mean[j]))
        total += z * z
    return total


@function("diagonal_distance", "distance")
def _diagonal_distance(code: Builder, x: Value, mean: Value, factor: Value) -> Value:
    """|W (x - mean)|^2 for a diagonal W, which `factor` holds."""
    return code.sum("sum", x.size, lambda j: (z := code.let("z", factor[j] * (x[j] - mean[j]))) * z)
