"""The terms from which the search may build an equation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.expressions.spelling import found_feature
from algorithms.expressions.tree import Call, Constant, Expression, Lookup, Reading
from algorithms.regression.polynomial import Term, term_values

MOST_DEGREE = 10
MOST_POWERS = 130  # terms above the first degree
MOST_TRANSFORMED, MOST_PAIRED = 8, 5  # features
LEAST_SPREAD = 1.2  # the ratio of a feature's ends; within less, every transform of it is as good as a line


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Terms over `bases`, which are the features themselves and then formulas of them."""

    bases: tuple[Feature, ...]
    plain: int  # how many of the bases are the features themselves
    terms: tuple[Term, ...]
    values: Floats  # terms × rows, of bases scaled to ±1

    @staticmethod
    def of(features: Sequence[Feature], points: Floats, ranked: Sequence[int], curved: Sequence[int]) -> Dictionary:
        """`ranked` are the features that get a linear term, and `curved` those that may get more, the best first."""
        as_given = FeatureMap.of([Feature(each.name, each.model_unit) for each in features])
        graded = [j for j in curved if not isinstance(features[j].formula, Lookup)]
        formulas = [found_feature(each, as_given.inputs) for each in _formulas(as_given.features, points, graded)]
        bases = (*as_given.features, *formulas)
        values = FeatureMap(as_given.inputs, bases).points(points.T)
        lows, highs = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
        scaled = (values - (lows / 2 + highs / 2)) / np.where(highs > lows, highs / 2 - lows / 2, 1)
        made = [j for j in range(len(features), len(bases)) if np.isfinite(scaled[j]).all()]
        terms = [*((j,) for j in ranked), *_powers(sorted(curved), set(graded)), *((j,) for j in made)]
        if len(curved) <= 2:  # as a thermistor needs a cubic in its logarithm
            terms += [(j,) * degree for j in made for degree in (2, 3)]
        return Dictionary(bases, len(features), tuple(terms), term_values(scaled, terms))

    def is_plain(self, term: Term) -> bool:
        return term[-1] < self.plain


def parents(term: Term) -> list[Term]:
    """The terms that divide it, then itself. With them all, an equation keeps its form if a zero point moves."""
    return [part for size in range(1, len(term) + 1) for part in dict.fromkeys(itertools.combinations(term, size))]


def _powers(features: list[int], graded: set[int]) -> Iterator[Term]:
    n = len(features)
    degrees = (d for d in range(2, MOST_DEGREE + 1) if d == 2 or math.comb(n + d, d) <= MOST_POWERS)
    for term in itertools.chain.from_iterable(itertools.combinations_with_replacement(features, d) for d in degrees):
        if sum(j not in graded for j in term) <= 1:  # an indicator's square is the indicator
            yield term


def _formulas(features: Sequence[Feature], points: Floats, graded: Sequence[int]) -> Iterator[Expression]:
    lows, highs = points.min(axis=1), points.max(axis=1)
    for j in graded[:MOST_TRANSFORMED]:
        x = Reading(features[j].name)
        if lows[j] > 0 and highs[j] > LEAST_SPREAD * lows[j]:
            yield from (Call("log10", (x,)), Call("divide", (Constant(1), x)), Call("sqrt", (x,)))
    for i, j in itertools.permutations(sorted(graded[:MOST_PAIRED]), 2):
        pair = Reading(features[i].name), Reading(features[j].name)
        if i < j:
            yield Call("multiply", pair)
        if lows[j] > 0:
            yield Call("divide", pair)
