"""A radial basis network, for classes or for a target."""

from typing import Annotated, Self

from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import radial
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.forms.warped import Asinh, Knots, moved_warps, packed_warp
from workbench.export.rulefile.parts import NotEmpty, Place, Positive


class RadialNetwork(Form, frozen=True, tag="radial"):
    """Weighted bumps on `centres`, which are already scaled. It has a row of `weights` for each class, or one.

    Map each x[j] by its entry of `warps`, as in `Warped`, and let z[j] = scales[j] × (that − centre[j]). With r the
    straight-line distance from z to `centres[m]`, bump m is (1 + r) exp(−r). Output k is offsets[k] + Σₘ weights[k][m]
    × bump m. The outputs are a classifier's scores, or a regression's v.
    """

    warps: list[Asinh | Knots | None]
    centre: list[float]
    scales: list[Positive]
    centres: Annotated[list[list[float]], NotEmpty]
    weights: list[list[float]]
    offsets: list[float]

    @classmethod
    def pack(cls, model: radial.RadialNetwork, packer: Packer) -> Self:
        scaling = model.scaling
        arrays = scaling.centre, scaling.scales, model.centres, model.weights, model.offsets
        return cls(
            [packed_warp(warp) if warp else None for warp in scaling.warps], *(array.tolist() for array in arrays)
        )

    def unpack(self, at: Place) -> radial.RadialNetwork:
        at = at.sized(centre=len(self.centres), output=len(at.labels) or 1)
        warps = tuple(warp and warp.unpack(place) for warp, place in at.each(self, "warps", "feature"))
        return radial.RadialNetwork(
            radial.Scaling(warps, at.array(self, "centre", "feature"), at.array(self, "scales", "feature")),
            at.array(self, "centres", "centre", "feature"),
            at.array(self, "weights", "output", "centre"),
            at.array(self, "offsets", "output"),
        )

    def less(self, offsets: Floats) -> Self:
        centre = self.centre - offsets * [not warp for warp in self.warps]
        return structs.replace(self, warps=moved_warps(self.warps, offsets), centre=centre.tolist())

    @function("radial_network")
    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        """Adds up the weighted bumps."""
        self._add_bumps(code, x, scores, None)

    @function("radial_network", "highest_bump")
    def lower_with_highest(self, code: Builder, x: Value, scores: Value) -> Value:
        """Adds up the weighted bumps, and returns the highest, which says how near the training rows lie."""
        self._add_bumps(code, x, scores, highest := code.let("highest", 0.0))
        return highest

    def _add_bumps(self, code: Builder, x: Value, scores: Value, highest: Value | None) -> None:
        z = code.array("z", x.size)
        for j, warp in enumerate(self.warps):
            z[j] = ((warp.lower(code, x[j]) if warp else x[j]) - self.centre[j]) * self.scales[j]
        for place, offset in enumerate(self.offsets):
            scores[place] = offset
        centres, weights = code.table("bump_centres", self.centres), code.table("bump_weights", self.weights)
        with code.loop("m", len(self.centres)) as m:
            r = code.sum("r", x.size, lambda j: (z[j] - centres[m][j]) * (z[j] - centres[m][j]))
            r.set(apply("min", apply("sqrt", r), radial.FAR))
            bump = code.let("bump", (1 + r) * apply("exp", -r))
            if highest is not None:
                highest.set(apply("max", highest, bump))
            with code.loop("k", scores.size) as k:
                scores[k] += weights[k][m] * bump
