"""A model of features that have each been stretched by an increasing map."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, structs

from algorithms.base.arrays import Floats
from algorithms.models import line
from algorithms.models import warps as fitted
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.parts import Part, Place, Positive

MOST_WARPS = 8  # one inside another


class Asinh(Part, frozen=True, tag_field="form", tag="asinh"):
    """asinh((x − centre) / scale)."""

    centre: float
    scale: Positive

    def unpack(self, at: Place) -> fitted.Asinh:
        return fitted.Asinh(self.centre, self.scale)

    def lower(self, code: Builder, value: Value) -> Value:
        return apply("asinh", code.let("scaled", (value - self.centre) / self.scale))


class Knots(Part, frozen=True, tag_field="form", tag="knots"):
    """Straight between the knots, and beyond them at the slope from the first to the last.

    The knots are the points (xs[i], ys[i]).
    """

    xs: Annotated[list[float], Meta(min_length=2)]
    ys: list[float]

    def unpack(self, at: Place) -> fitted.Knots:
        xs, ys = np.array(self.xs), at.sized(knot=len(self.xs)).array(self, "ys", "knot")
        at.require((np.diff([xs, ys]) > 0).all(), "Expected knots that rise in both xs and ys")
        return fitted.Knots(xs, ys)

    def lower(self, code: Builder, value: Value) -> Value:
        return _through_knots(code, value, code.table("knots_from", self.xs), code.table("knots_to", self.ys))


class Warped(Form, frozen=True):
    """The workings of `table.Warped`, which adds the forms that `inner` may take."""

    warps: list[Asinh | Knots | None]
    inner: Form

    @classmethod
    def pack(cls, model: fitted.Warped, packer: Packer) -> Self:
        # Behind a warp only a line's densities decide.
        inner = replace(model.inner, intervals=None) if isinstance(model.inner, line.Line) else model.inner
        return cls([packed_warp(warp) if warp else None for warp in model.warps], packer.model(inner))

    def unpack(self, at: Place) -> fitted.Warped:
        at.require(at.depth < MOST_WARPS, f"Warps lie more than {MOST_WARPS} deep")
        maps = tuple(warp and warp.unpack(place) for warp, place in at.each(self, "warps", "feature"))
        return fitted.Warped(maps, self.inner.unpack(replace(at, depth=at.depth + 1) / "inner"))

    def less(self, offsets: Floats) -> Self:
        warps = moved_warps(self.warps, offsets)
        return structs.replace(self, warps=warps, inner=self.inner.less(offsets * [not warp for warp in warps]))

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        self.inner.lower(code, lower_warps(code, self.warps, x), scores)

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        self.inner.lower_marginal(code, lower_warps(code, self.warps, x), present, scores)


def lower_warps(code: Builder, warps: list[Asinh | Knots | None], x: Value) -> Value:
    code.add("Increasing maps tame skew and long tails before the model sees the features.")
    warped = code.array("warped", x.size)
    for j, warp in enumerate(warps):
        warped[j] = warp.lower(code, x[j]) if warp else x[j]
    return warped


def moved_warps(warps: list[Asinh | Knots | None], offsets: Floats) -> list[Asinh | Knots | None]:
    """The same maps, of features that are each less an offset."""

    def moved(warp: Asinh | Knots, offset: float) -> Asinh | Knots:
        if isinstance(warp, Asinh):
            return Asinh(warp.centre - offset, warp.scale)
        return Knots([x - offset for x in warp.xs], warp.ys)

    return [warp and moved(warp, offset) for warp, offset in zip(warps, offsets.tolist(), strict=True)]


def packed_warp(warp: fitted.Warp) -> Asinh | Knots:
    if isinstance(warp, fitted.Asinh):
        return Asinh(float(warp.centre), float(warp.scale))
    return Knots(warp.xs.tolist(), warp.ys.tolist())


@function("through_knots", "mapped")
def _through_knots(code: Builder, v: Value, xs: Value, ys: Value) -> Value:
    """Straight between the knots, and beyond them at the slope from the first knot to the last."""
    last, low = xs.size - 1, code.let("low", 0)
    with code.loop("i", xs.size, 1) as i, code.when(v >= xs[i]):
        low.set(i)
    slope = code.let("slope", (ys[last] - ys[0]) / (xs[last] - xs[0]))
    with code.when((v >= xs[0]) & (low < last)):
        slope.set((ys[low + 1] - ys[low]) / (xs[low + 1] - xs[low]))
    return ys[low] + (v - xs[low]) * slope
