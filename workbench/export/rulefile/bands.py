"""The 95% interval of a regression's prediction, in the rule file."""

import math
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.regression import band
from algorithms.regression.rule import Regression
from workbench.export.codegen.builder import Builder, Value, apply
from workbench.export.rulefile.parts import Count, Part, Place

Size = Annotated[float, msgspec.Meta(ge=0)]


class Remoteness(Part, frozen=True):
    """How a network's own variance grows as its highest bump falls."""

    near: Size
    far: Size
    usual: float


class Interval(Part, frozen=True, kw_only=True):
    """The noise, which may grow with the prediction or with the feature `driver`, and the model's own variance.

    The 95% interval is v ± multiplier × √V, with exp taken of each end if the target has `logarithm`. V is the sum of:

    - floor² + (slope × (t − origin))², where t is x[driver], or v if there is no `driver`;
    - for a polynomial with a `root`, Σᵢ (Σₜ root[t][i] × b[t])², where b is 1 followed by the value of each term;
    - for a network with `remoteness`, near² × d + (far × max(d − usual, 0))², where d is 1 − the highest bump.
    """

    multiplier: Size
    floor: Size
    slope: Size = 0.0
    origin: float = 0.0
    driver: Count | None = None
    root: list[list[float]] = []  # of a polynomial: times its transpose, the covariance of the offset and the weights
    remoteness: Remoteness | None = None

    @classmethod
    def pack(cls, rule: Regression) -> Self | None:
        if not (own := rule.band):
            return None
        return cls(
            multiplier=own.multiplier,
            **vars(own.noise),
            root=[] if rule.error_root is None else rule.error_root.tolist(),
            remoteness=Remoteness(**vars(own.remoteness)) if own.remoteness else None,
        )

    def unpack(self, at: Place, terms: int | None) -> dict[str, Any]:
        """The fields of a `Regression`. `terms` is None for a network."""
        (at / "driver").require((self.driver or 0) < at.sizes["feature"], "There is no such feature")
        at.require(not (self.root if terms is None else self.remoteness), "It does not suit this form of model")
        noise, remoteness = band.Noise(self.floor, self.slope, self.origin, self.driver), self.remoteness
        own = band.Remoteness(remoteness.near, remoteness.far, remoteness.usual) if remoteness else None
        fitted = band.Band(self.multiplier, noise, own)
        if not self.root:
            return {"band": fitted}
        at = at.sized(weight=(terms or 0) + 1, column=len(self.root[0]))
        return {"band": fitted, "error_root": at.array(self, "root", "weight", "column")}

    def less(self, offsets: Floats) -> Self:
        origin = self.origin if self.driver is None else self.origin - float(offsets[self.driver])
        return msgspec.structs.replace(self, origin=origin)

    def lower(self, code: Builder, x: Value, prediction: Value, basis: Value | None, highest: Value | None) -> Value:
        """The half width. A polynomial gives its `basis`, the values of 1 and its terms; a network its highest bump."""
        code.add("The 95% interval widens with the noise, and away from the training rows.")
        variance = code.let("variance", self.floor**2)
        if self.slope:
            growth = code.let(
                "growth", ((prediction if self.driver is None else x[self.driver]) - self.origin) * self.slope
            )
            variance += growth * growth
        if basis is not None:
            root = code.table("error_root", np.transpose(self.root))
            with code.loop("i", root.size) as i:
                part = code.sum("part", basis.size, lambda t: root[i][t] * basis[t])
                variance += part * part
        if highest is not None and (remoteness := self.remoteness):
            beyond = code.let("beyond", apply("max", 1 - highest - remoteness.usual, 0.0) * remoteness.far)
            variance += (1 - highest) * math.pow(remoteness.near, 2) + beyond * beyond
        return code.let("half_width", apply("sqrt", variance) * self.multiplier)
