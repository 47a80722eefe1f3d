"""A linear score for each class."""

from typing import Self

from algorithms.models import linear
from workbench.export.codegen.builder import Builder, Value, function
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.forms.normals import Factor, factor_fields
from workbench.export.rulefile.parts import Place

MOST_POOLED = 500**2  # numbers; a larger covariance would swell the file by megabytes


class Linear(Form, frozen=True, tag="linear"):
    """Weights and an offset for each class, measured from one centre, and any covariance that the classes share.

    g[k] = Σⱼ weights[k][j] × (x[j] − centre[j]) + offsets[k]. `pooled` bears on no decision.
    """

    centre: list[float]
    weights: list[list[float]]
    offsets: list[float]
    pooled: Factor | None = None

    @classmethod
    def pack(cls, model: linear.Linear, packer: Packer) -> Self:
        factor = model.pooled_factor
        pooled = None if factor is None or factor.size > MOST_POOLED else Factor(**factor_fields(factor))
        return cls(model.centre.tolist(), model.weights.tolist(), model.offsets.tolist(), pooled)

    def unpack(self, at: Place) -> linear.Linear:
        centre, weights = at.array(self, "centre", "feature"), at.array(self, "weights", "class", "feature")
        pooled = self.pooled.unpack(at / "pooled", bool(self.pooled.below)) if self.pooled else None
        return linear.Linear(centre, weights, at.array(self, "offsets", "class"), pooled)

    @function("linear_scores")
    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        """Each class's log-density, up to a constant that they share."""
        centre = code.table("centre", self.centre, "Measuring from a centre keeps the digits of a large offset.")
        weights, offsets = code.table("weights", self.weights), code.table("offsets", self.offsets)
        with code.loop("k", scores.size) as k:
            scores[k] = code.sum("sum", x.size, lambda j: weights[k][j] * (x[j] - centre[j])) + offsets[k]
