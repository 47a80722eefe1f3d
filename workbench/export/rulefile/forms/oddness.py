"""A screen's model: hard limits, and the distance from the good parts."""

import math
from typing import Annotated, Self

import numpy as np
from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import oddness
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.codegen.tree import Type
from workbench.export.rulefile.forms import normals
from workbench.export.rulefile.forms.form import Form, Packer, keep_if_near
from workbench.export.rulefile.forms.warped import Asinh, Knots, lower_warps, moved_warps, packed_warp
from workbench.export.rulefile.parts import Count, Label, NotEmpty, Part, Place, Positive


class Bounds(Part, frozen=True, kw_only=True):
    """One feature's hard limits, and any values that stand in for a reading `under` or `over` range."""

    low: float
    high: float
    under: float | None = None
    over: float | None = None
    optional: bool = False

    def moved(self, by: float) -> Self:
        ends = {name: getattr(self, name) for name in ("low", "high", "under", "over")}
        return structs.replace(self, **{name: end + by for name, end in ends.items() if end is not None})


class Cluster(normals.Normal, frozen=True, kw_only=True):
    """Where some good parts lie. The penalty is added to the squared distance from it."""

    penalty: float = 0.0


class Oddness(Form, frozen=True, kw_only=True, tag="screen"):
    """A row `passes_as` unless its distance from the good parts is over `limit`. Then it gets the other class.

    1. `bounds` has an entry for each feature. A value under or over range becomes its `under` or `over`, if it has one.
       If a value is then below `low` or above `high`, the score is 1000.
    2. Otherwise pass the values through `warps`, as in `Warped`. Each of `clusters` gives a z as in `Normal`, where a
       missing value takes whatever makes |z| least. The score is the distance below over `limit`, and at most 1000.
    3. With a score above 1 the row gets the class that is not `passes_as`. Otherwise it passes, unless there are under
       `fewest` values, or one is missing that is not `optional`: then the reason is `missing`.

    The distance depends on `shape`:

    - `limits`: the largest size of an entry of z.
    - `lots`: the same, for the cluster whose index is the last feature.
    - `normal`, `mixture`: the least √(z·z + penalty) over the clusters.
    - `neighbours`: take the 20 nearest `rows`, at squared distances s₁ ≤ … ≤ s₂₀ from z. It is 0 if s₁ is. Otherwise,
      with weights w = s₁ / s − s₁ / s₂₀ and a = Σ w (z − row) / (Σ w + 0.01), it is √(a·a + s₁ / 10).

    The posteriors only rank rows. They are the priors, with the failing class's multiplied by ((1 + score) / 2)⁸,
    scaled to add up to 1.
    """

    shape: oddness.ShapeName
    limit: Positive
    passes_as: Label
    classes: list[Label]
    fewest: Count
    bounds: list[Bounds]
    warps: list[Asinh | Knots | None]
    clusters: Annotated[list[Cluster], NotEmpty]
    rows: list[list[float]] = []

    @classmethod
    def pack(cls, model: oddness.Oddness, packer: Packer) -> Self:
        shape, own = model.shape, model.bounds
        under, over = ([x if math.isfinite(x) else None for x in side.tolist()] for side in (own.under, own.over))
        columns = zip(own.lows.tolist(), own.highs.tolist(), under, over, own.optional.tolist(), strict=True)
        clusters = zip(normals.fields_of(shape.normals), shape.penalties.tolist(), strict=True)
        return cls(
            shape=shape.name,
            limit=float(model.limit),
            passes_as=packer.labels[model.otherwise],
            classes=packer.labels,
            fewest=own.fewest,
            bounds=[Bounds(low=a, high=b, under=c, over=d, optional=e) for a, b, c, d, e in columns],
            warps=[packed_warp(warp) if warp else None for warp in shape.warps],
            clusters=[Cluster(**fields, penalty=penalty) for fields, penalty in clusters],
            rows=[] if shape.rows is None else shape.rows.tolist(),
        )

    def unpack(self, at: Place) -> oddness.Oddness:
        (at / "classes").require(tuple(self.classes) == at.labels and len(at.labels) == 2, "Expected its two classes")
        for own, place in at.each(self, "bounds", "feature"):
            place.require(own.low <= own.high, "The lower limit is above the upper")
        places = at.sized(cluster=len(self.clusters)).each(self, "clusters", "cluster")
        fitted, penalties = normals.unpack_normals(places), np.array([own.penalty for own in self.clusters])
        (at / "clusters").require(penalties.min() >= 0, "Expected no penalty below zero")
        (at / "clusters").require(len(fitted) == 1 or self.shape in ("mixture", "lots"), "Expected one cluster")
        (at / "clusters").require(fitted.is_diagonal or not self._is_limits, "Limits have no correlations")
        if self.shape == "lots":
            lot = self.bounds[-1]
            (at / "bounds").require(lot.low >= 0 and lot.high < len(fitted), "Expected a cluster for each lot")
        rows = None
        if self.shape == "neighbours":
            (at / "rows").require(self.rows, "Expected stored rows")
            rows = at.sized(row=len(self.rows)).array(self, "rows", "row", "feature")
        warps = tuple(warp and warp.unpack(place) for warp, place in at.each(self, "warps", "feature"))
        lows, highs, under, over = map(np.array, self._sides().values())
        bounds = oddness.HardLimits(
            lows, highs, under, over, np.array([own.optional for own in self.bounds]), self.fewest
        )
        good = (at / "passes_as").index(self.passes_as)
        assert good is not None
        return oddness.Oddness(oddness.Shape(self.shape, warps, fitted, penalties, rows), self.limit, bounds, good)

    def less(self, offsets: Floats) -> Self:
        return structs.replace(
            self,
            bounds=[own.moved(-offset) for own, offset in zip(self.bounds, offsets.tolist(), strict=True)],
            warps=moved_warps(self.warps, offsets),
            clusters=[own.less(offsets * [not warp for warp in self.warps]) for own in self.clusters],
        )

    def lower_odds(self, score: Value, scores: Value) -> None:
        """The two log-densities, of which only the difference counts."""
        scores[1 - self.classes.index(self.passes_as)] = oddness.STEEPNESS * apply("log", (1 + score) / 2)

    def lower_score(self, code: Builder, x: Value) -> Value:
        """How odd the row is. One that has not failed, but lacks too much to pass, is refused."""
        code.add("Each reading is held within its hard limits. A gap counts as its likeliest value.")
        lows, highs, under, over = (code.table(name, side) for name, side in self._sides().items())
        needed = code.table("needed", [int(not own.optional) for own in self.bounds], "0 for one that may be skipped.")
        held, present = code.array("held", x.size), code.array("present", x.size, type=Type.BOOLEAN)
        is_off, readings, lacking = code.let("is_off", False), code.let("readings", 0), code.let("lacking", 0)
        with code.loop("j", x.size) as j:
            with code.when(apply("is_gap", x[j])):
                held[j] = lows[j]
                lacking += needed[j]
            with code.otherwise():
                value = code.let("value", x[j])
                with code.when(~apply("is_finite", value)):
                    value.set(apply("choose", value > 0, over[j], under[j]))
                is_off.set(is_off | (value < lows[j]) | (value > highs[j]))
                held[j], present[j] = apply("min", apply("max", value, lows[j]), highs[j]), True
                readings += 1
        warped = lower_warps(code, self.warps, held) if any(self.warps) else held
        score = code.let("oddness", oddness.OFF_SCALE)
        with code.when(~is_off):
            score.set(apply("min", self._distance(code, warped, present) / self.limit, oddness.OFF_SCALE))
        code.refuse(Reason.MISSING, (score <= 1) & ((lacking > 0) | (readings < self.fewest)))
        return score

    @property
    def _is_limits(self) -> bool:
        return self.shape in ("limits", "lots")

    def _sides(self) -> dict[str, list[float]]:
        return {
            "lows": [float(own.low) for own in self.bounds],
            "highs": [float(own.high) for own in self.bounds],
            "under": [-math.inf if own.under is None else float(own.under) for own in self.bounds],
            "over": [math.inf if own.over is None else float(own.over) for own in self.bounds],
        }

    @function("distance_from_good", "distance")
    def _distance(self, code: Builder, x: Value, present: Value) -> Value:
        """How far the readings that are present lie from the good parts."""
        if self._is_limits:
            centres = code.table("centres", [own.centre for own in self.clusters])
            factors = code.table("factors", [own.diagonal for own in self.clusters])
            lot = code.let("lot", apply("integer", x[x.size - 1]) if self.shape == "lots" else 0)
            most = code.let("most", 0.0)
            with code.loop("j", x.size) as j, code.when(present[j]):
                most.set(apply("max", most, apply("abs", (x[j] - centres[lot][j]) * factors[lot][j])))
            return most
        if self.shape == "neighbours":
            return self._to_neighbours(code, x, present)
        penalties, least = code.table("penalties", [own.penalty for own in self.clusters]), code.let("least", math.inf)
        with code.loop("k", len(self.clusters)) as k:
            found = normals.lower_marginal_distance(code, self.clusters, x, present, k)
            least.set(apply("min", least, found[0] + penalties[k]))
        return apply("sqrt", least)

    def _to_neighbours(self, code: Builder, x: Value, present: Value) -> Value:
        code.stores_rows = True
        z = normals.lower_whitened(code, self.clusters[0], x, present)
        rows = code.table("rows", self.rows, "Good parts, whitened.")
        nearest = code.array("nearest", min(oddness.NEIGHBOURS, rows.size))

        def square_to(i: Value) -> Value:
            return code.sum("square", x.size, lambda j: (z[j] - rows[i][j]) * (z[j] - rows[i][j]))

        with code.loop("place", nearest.size) as place:
            nearest[place] = math.inf
        with code.loop("i", rows.size) as i:
            keep_if_near(code, nearest, square_to(i))
        last, offsets = nearest[nearest.size - 1], code.array("offsets", x.size)
        total = code.let("total", oddness.TIE_WEIGHT)
        with code.when(nearest[0] > 0), code.loop("i", rows.size) as i, code.when((square := square_to(i)) < last):
            weight = code.let("weight", nearest[0] / square - nearest[0] / last)
            total += weight
            with code.loop("j", x.size) as j:
                offsets[j] += weight * (z[j] - rows[i][j])
        from_mean = code.sum("from_mean", x.size, lambda j: (offsets[j] / total) * (offsets[j] / total))
        return apply("sqrt", from_mean + oddness.NEAREST_SAY * nearest[0])
