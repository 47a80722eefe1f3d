"""The novelty guards: a box, and for each class of a classifier an ellipsoid too."""

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.rules.guard import Guard
from workbench.export.codegen.builder import Builder, Value, function
from workbench.export.rulefile.forms import normals
from workbench.export.rulefile.parts import Part, Place, Positive


class Range(Part, frozen=True):
    """Where a regression may be trusted."""

    lows: list[float]
    highs: list[float]


class Region(normals.Normal, frozen=True, kw_only=True):
    """Where rows are typical of one class: within a squared distance of its centre, and within a box.

    x is typical of the class if lows[j] ≤ x[j] ≤ highs[j] for every j, and D(x) ≤ `limit`, with D as in `Normal`. The
    guard never sees warped values.
    """

    limit: Positive
    lows: list[float]
    highs: list[float]


def pack_regions(guard: Guard) -> list[Region]:
    rows = zip(normals.fields_of(guard.normals), guard.limits.tolist(), guard.lows, guard.highs, strict=True)
    return [Region(**normal, limit=limit, lows=low.tolist(), highs=high.tolist()) for normal, limit, low, high in rows]


def unpack_regions(regions: list[tuple[Region, Place]]) -> Guard:
    lows, highs = np.stack([unpack_box(*pair) for pair in regions], axis=1)
    return Guard(normals.unpack_normals(regions), np.array([region.limit for region, _ in regions]), lows, highs)


def unpack_box(box: Region | Range, at: Place) -> tuple[Floats, Floats]:
    lows, highs = at.array(box, "lows", "feature"), at.array(box, "highs", "feature")
    at.require((lows <= highs).all(), "One of the lows lies above its high")
    return lows, highs


@function("is_within", "inside")
def is_within(code: Builder, x: Value, low: Value, high: Value) -> Value:
    """Whether no feature lies outside its range."""
    inside = code.let("inside", True)
    with code.loop("j", x.size) as j, code.when((x[j] < low[j]) | (x[j] > high[j])):
        inside.set(False)
    return inside


@function("is_typical", "typical")
def is_typical(code: Builder, regions: list[Region], x: Value, k: Value) -> Value:
    """The novelty guard: a row is typical of class k inside both its box and its ellipsoid."""
    lows = code.table("guard_lows", [region.lows for region in regions], "The novelty guard, class by class.")
    inside = is_within(code, x, lows[k], code.table("guard_highs", [region.highs for region in regions])[k])
    distance = normals.lower_distance(code, regions, x, k, "guard_")
    return inside & (distance <= code.table("guard_limits", [region.limit for region in regions])[k])


@function("is_typical", "typical")
def is_typical_in_part(
    code: Builder, regions: list[Region], x: Value, present: Value, k: Value, box_alone: bool
) -> Value:
    """The novelty guard, on the features that are present."""
    lows = code.table("guard_lows", [region.lows for region in regions], "The novelty guard, class by class.")
    highs = code.table("guard_highs", [region.highs for region in regions])
    inside, is_whole = code.let("inside", True), code.let("is_whole", True) if box_alone else None
    with code.loop("j", x.size) as j:
        inside.set(inside & ~(present[j] & ((x[j] < lows[k][j]) | (x[j] > highs[k][j]))))
        if is_whole is not None:
            is_whole.set(is_whole & present[j])
    limit = code.table("guard_limits", [region.limit for region in regions])[k]
    if is_whole is not None:
        return inside & (~is_whole | (normals.lower_distance(code, regions, x, k, "guard_") <= limit))
    return inside & (normals.lower_marginal_distance(code, regions, x, present, k, "guard_")[0] <= limit)
