"""The interface of a form, which is one sort of model in the rule file, and helpers that several forms share."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.parts import Label, Part, Place

Classes = Mapping[Label | None, int]  # the generated code's constant for each class, and for no decision


class Form(Part, frozen=True, tag_field="form"):
    """A model in the rule file. It packs a fitted model, unpacks one, and lowers itself to generated code."""

    @classmethod
    def pack(cls, model: Any, packer: Packer) -> Self:
        raise NotImplementedError

    def unpack(self, at: Place) -> Any:
        """The fitted model, after checking lengths, order and names."""
        raise NotImplementedError

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        """Sets each class's log-density at the features x, or for a regression the one prediction."""
        raise NotImplementedError

    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        """The same from only the features that are `present`, for a model that `has_marginals`."""
        raise NotImplementedError

    def lower_candidates(self, code: Builder, x: Value, classes: Classes, candidates: Value) -> bool:
        """A model with fixed limits marks the classes that they give, whatever the costs, and returns True."""
        return False


@dataclass(frozen=True)
class Packer:
    """Packs any fitted model as its form. A model that holds others uses it for those."""

    labels: list[Label]
    forms: Mapping[type, type[Form]]

    def model(self, model: object) -> Any:
        return self.forms[type(model)].pack(model, self)


@function("log_add", "total")
def log_add(code: Builder, a: Value, b: Value) -> Value:
    """ln(exp(a) + exp(b)), which does not underflow in the tails."""
    high, low = code.let("high", apply("choose", a > b, a, b)), code.let("low", apply("choose", a > b, b, a))
    with code.when(low.differs(-math.inf)):
        high += apply("log1p", apply("exp", low - high))
    return high


def keep_if_near(code: Builder, nearest: Value, distance: Value) -> None:
    """Puts a distance in its place among the smallest so far, which are in order. The variable is overwritten."""
    with code.when(distance < nearest[nearest.size - 1]), code.loop("place", nearest.size) as place:
        farther = code.let("farther", apply("max", distance, nearest[place]))
        nearest[place] = apply("min", distance, nearest[place])
        distance.set(farther)
