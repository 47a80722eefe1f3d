"""The average of several models' posteriors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import average
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.codegen.tree import Type
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.parts import Count, NotEmpty, Place, Positive

MOST_DEPTH = 2  # it may be an understudy, but no member of another


class Average(Form, frozen=True):
    """The workings of `table.Average`, which adds the forms that its members may take."""

    weights: list[Positive]
    features: Annotated[list[Annotated[list[Count], NotEmpty]], NotEmpty]
    members: Sequence[Form]

    @classmethod
    def pack(cls, model: average.Average, packer: Packer) -> Self:
        members = [packer.model(each.model) for each in model.members]
        return cls(model.weights.tolist(), [list(map(int, each.columns)) for each in model.members], members)

    def unpack(self, at: Place) -> average.Average:
        at.require(at.depth < MOST_DEPTH, "An average cannot lie this deep in other models")
        (at / "features").require(max(map(max, self.features)) < at.sizes["feature"], "There is no such feature")
        places = (
            replace(at, depth=at.depth + MOST_DEPTH).sized(member=len(self.features)).each(self, "members", "member")
        )
        members = tuple(
            average.Member(tuple(columns), member.unpack(place.sized(feature=len(columns))))
            for columns, (member, place) in zip(self.features, places, strict=True)
        )
        return average.Average(members, at.array(self, "weights", "class"))

    def less(self, offsets: Floats) -> Self:
        pairs = zip(self.features, self.members, strict=True)
        return structs.replace(self, members=[member.less(offsets[columns]) for columns, member in pairs])

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        self._lower(code, x, None, scores)

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        self._lower(code, x, present, scores)

    def _lower(self, code: Builder, x: Value, present: Value | None, scores: Value) -> None:
        code.add("Several models each give posteriors, which are averaged.")
        totals, weights = code.array("totals", scores.size), code.table("class_weights", self.weights)
        for columns, member in zip(self.features, self.members, strict=True):
            own = _picked(code, "member_x", x, columns, Type.REAL)
            if present is None:
                member.lower(code, own, scores)
            else:
                member.lower_marginal(code, own, _picked(code, "member_has", present, columns, Type.BOOLEAN), scores)
            _add_posteriors(code, scores, weights, totals)
        with code.loop("k", scores.size) as k:
            scores[k] = -math.inf
            with code.when(totals[k] > 0):
                scores[k] = apply("log", totals[k])


def _picked(code: Builder, name: str, values: Value, columns: list[int], kind: Type) -> Value:
    if columns == list(range(values.size)):
        return values
    picked = code.array(name, len(columns), type=kind)
    for place, j in enumerate(columns):
        picked[place] = values[j]
    return picked


@function("add_posteriors")
def _add_posteriors(code: Builder, logs: Value, shares: Value, sums: Value) -> None:
    """Adds each class's posterior over its share, unless the row has no density."""
    peak = code.let("peak", -math.inf)
    with code.loop("k", logs.size) as k:
        peak.set(apply("max", peak, logs[k]))
    with code.when(apply("is_finite", peak)):
        total = code.sum("total", logs.size, lambda k: shares[k] * apply("exp", logs[k] - peak))
        with code.when(total > 0), code.loop("k", logs.size) as k:
            sums[k] += apply("exp", logs[k] - peak) / total
