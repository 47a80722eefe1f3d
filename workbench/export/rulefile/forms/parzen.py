"""Parzen windows, which sit on stored training rows."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, Literal, Self

import numpy as np

from algorithms.models import parzen
from workbench.export.codegen.builder import Builder, Operand, Value, apply, function
from workbench.export.rulefile.forms.form import Form, Packer, keep_if_near, log_add
from workbench.export.rulefile.parts import Count, NotEmpty, Part, Place, Positive

_LOG_KERNELS: dict[str, tuple[Callable[[Value], Operand], bool]] = {  # and whether each ends at u = 1
    "gaussian": (lambda u: -0.5 * (u * u), False),
    "exponential": (lambda u: -u, False),
    "epanechnikov": (lambda u: apply("log1p", -u * u), True),
    "quartic": (lambda u: 2 * apply("log1p", -u * u), True),
    "triangular": (lambda u: apply("log1p", -u), True),
    "rectangular": (lambda u: 0.0, True),
}


class Windows(Part, frozen=True):
    """The weighted rows that one class's windows sit on, in scaled coordinates."""

    width: Positive
    weights: Annotated[list[Positive], NotEmpty]
    rows: list[list[float]]


class Parzen(Form, frozen=True, kw_only=True, tag="parzen"):
    """Windows on stored rows. Features are scaled either one by one (`scales`) or by a matrix (`factor`).

    1. With `scales`, z[j] = scales[j] × (x[j] − centre[j]). Otherwise z[i] = Σⱼ factor[i][j] × (x[j] − centre[j]).
    2. The distance ρ from z to a row r of `classes` is √Σ (z[j] − r[j])² if `distance` is `euclidean`, and Σ |z[j] −
       r[j]| if it is `city-block`.
    3. A class's h is its `width`. If `neighbours` is above 0, sort the distances to the rows of all classes together,
       from low to high, and take the one at index `neighbours`. Then h is the larger of that and `width`.
    4. g[k] = LSE(ln weights[i] + ln F(ρ[i] / h)) − n ln h, over the class's rows.

    By `kernel`, ln F(u) is −u²/2 for `gaussian`, −u for `exponential`, ln(1 − u²) for `epanechnikov`, 2 ln(1 − u²) for
    `quartic`, ln(1 − u) for `triangular` and 0 for `rectangular`. The last four are −∞ unless u < 1 − 10⁻⁹.
    """

    kernel: Literal["gaussian", "exponential", "epanechnikov", "quartic", "triangular", "rectangular"]
    distance: Literal["euclidean", "city-block"]
    neighbours: Count
    centre: list[float]
    scales: list[float] = []
    factor: list[list[float]] = []
    classes: list[Windows]

    @classmethod
    def pack(cls, model: parzen.Parzen, packer: Packer) -> Self:
        spans = zip(model.widths.tolist(), model.spans, strict=True)
        return cls(
            kernel=model.kernel,
            distance=model.distance,
            neighbours=int(model.neighbours),
            centre=model.centre.tolist(),
            classes=[Windows(width, model.weights[own].tolist(), model.rows[own].tolist()) for width, own in spans],
            **{"scales" if model.factor.ndim == 1 else "factor": model.factor.tolist()},
        )

    def unpack(self, at: Place) -> parzen.Parzen:
        at.require(bool(self.scales) != bool(self.factor), "Expected either scales or a factor")
        factor = at.array(self, "scales", "feature") if self.scales else at.array(self, "factor", "feature", "feature")
        places, centre = at.each(self, "classes", "class"), at.array(self, "centre", "feature")
        rows = np.vstack([p.sized(weight=len(k.weights)).array(k, "rows", "weight", "feature") for k, p in places])
        (at / "neighbours").require(self.neighbours < len(rows), "Expected fewer neighbours than rows")
        weights, widths = np.concatenate([k.weights for k in self.classes]), np.array([k.width for k in self.classes])
        counts = tuple(len(own.rows) for own in self.classes)
        return parzen.Parzen(centre, factor, rows, weights, counts, widths, self.kernel, self.distance, self.neighbours)

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        self.lower(code, x, scores, present)

    @function("window_scores")
    def lower(self, code: Builder, x: Value, scores: Value, present: Value | None = None) -> None:
        """Each class's log-density, up to a constant that they share."""
        code.stores_rows = True
        rows = code.table("rows", [row for own in self.classes for row in own.rows], "A window sits on each of these.")
        log_weights = code.table("log_weights", np.log([weight for own in self.classes for weight in own.weights]))
        starts = code.table("starts", np.cumsum([0, *(len(k.rows) for k in self.classes)]), "Each class's first row.")
        centre, factor = code.table("centre", self.centre), code.table("scaling", self.scales or self.factor)
        z, (log_kernel, is_bounded) = code.array("z", x.size), _LOG_KERNELS[self.kernel]
        with code.loop("i", x.size) as i:
            if self.scales:
                z[i] = factor[i] * (x[i] - centre[i])
            else:
                z[i] = code.sum("sum", x.size, lambda j: factor[i][j] * (x[j] - centre[j]))
        least = self._least_width(code, z, rows, present) if self.neighbours else None
        n = x.size if present is None else code.sum("n", x.size, lambda j: apply("choose", present[j], 1.0, 0.0))
        with code.loop("k", scores.size) as k:
            own = code.table("widths", [own.width for own in self.classes])[k]
            width = code.let("width", own if least is None else apply("max", own, least))
            scores[k] = -math.inf
            with code.loop("i", starts[k + 1], starts[k]) as i:
                u = code.let("u", self._distance(code, z, rows[i], present) / width)
                with code.when(u < parzen.EDGE) if is_bounded else nullcontext():
                    scores[k] = log_add(code, scores[k], log_weights[i] + log_kernel(u))
            scores[k] = scores[k] - n * apply("log", width)

    @function("row_distance", "distance")
    def _distance(self, code: Builder, a: Value, b: Value, present: Value | None) -> Value:
        """How far apart two scaled rows are."""

        def term(j: Value) -> Value:
            size = apply("abs", a[j] - b[j]) if self.distance == "city-block" else (a[j] - b[j]) * (a[j] - b[j])
            return size if present is None else apply("choose", present[j], size, 0.0)

        total = code.sum("sum", a.size, term)
        return total if self.distance == "city-block" else apply("sqrt", total)

    @function("least_width", "least")
    def _least_width(self, code: Builder, z: Value, stored: Value, present: Value | None) -> Value:
        """The distance to the next stored row after the nearest few. No window is narrower."""
        nearest = code.array("nearest", self.neighbours + 1)
        with code.loop("place", nearest.size) as place:
            nearest[place] = math.inf
        with code.loop("i", stored.size) as i:
            keep_if_near(code, nearest, self._distance(code, z, stored[i], present))
        return nearest[self.neighbours]
