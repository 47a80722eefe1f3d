"""Equations that a person could write down: lines, polynomials, and sums of transforms and formulas."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import names_read
from algorithms.regression.auto.dictionary import Dictionary, parents
from algorithms.regression.auto.selection import stepwise, triangle_of
from algorithms.regression.design import Design
from algorithms.regression.factor import factor_of
from algorithms.regression.polynomial import Polynomial, Term
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Solution, solve
from algorithms.regression.trial import TrialRows
from algorithms.sampling.smoothers import nested_residuals

MOST_LINEAR, MOST_CURVED = 300, 10  # features
MOST_TERMS = 24  # of an equation that is not linear
ROUNDING = 1e-12  # of the target's largest value


@dataclass(frozen=True, eq=False)
class Equation:
    """Some terms of a dictionary, as tried on the trial rows."""

    dictionary: Dictionary
    terms: tuple[Term, ...]
    logarithm: bool  # it gives the target's logarithm, which the user did not ask for
    residuals: Floats  # held out, on the scale of the target that was asked for

    @property
    def formulas(self) -> set[int]:
        return {j for term in self.terms for j in term if j >= self.dictionary.plain}

    @property
    def size(self) -> float:
        """How much there is to write down. Of equals, a plain polynomial comes first."""
        return len(self.terms) + 0.75 * (len(self.formulas) + self.logarithm)

    @property
    def is_linear(self) -> bool:
        return not (self.formulas or self.logarithm) and all(len(term) == 1 for term in self.terms)

    @property
    def family(self) -> str:
        if self.formulas or self.logarithm:
            return "an equation with transforms"
        return "a straight line" if self.is_linear else "a polynomial"

    def axes(self, rows: TrialRows) -> Floats:
        """An orthonormal basis of the constant and the terms, on the weighted trial rows."""
        values = self.dictionary.values[list(map(self.dictionary.terms.index, self.terms))]
        return np.linalg.qr((np.vstack([np.ones(len(rows)), values]) * np.sqrt(rows.says)).T)[0]

    def solution(self, readings: Readings, monitor: Monitor) -> Solution[Polynomial]:
        """Least squares on all of `readings`. The features behind a formula stay in the rule, for its guard."""
        bases = self.dictionary.bases
        read = {name for term in self.terms for j in term for name in names_read(bases[j].expression)}
        used = [j for j, base in enumerate(bases) if j in self.formulas or base.name in read]
        learnt = [bases[j] if bases[j].formula else Feature(bases[j].name) for j in used]
        target = replace(readings.target, logarithm=readings.target.logarithm or self.logarithm)
        complete, extent = replace(readings, mapping=readings.mapping.then(learnt), target=target).without_gaps(monitor)
        terms = sorted((tuple(map(used.index, term)) for term in self.terms), key=lambda term: (len(term), term))
        design = Design(tuple(terms), True, extent)
        return replace(solve(factor_of(complete, design, monitor), complete.features, monitor), on=complete)


def equations(rows: TrialRows, may_take_logarithm: bool, monitor: Monitor) -> Iterator[Equation]:
    """Each stage of four stepwise searches: linear, polynomial, with formulas, and the same for the logarithm."""
    dictionary = Dictionary.of(rows.readings.features, rows.points, *_promising(rows))
    roots, terms = np.sqrt(rows.says), dictionary.terms
    targets = [rows.targets, *([np.log(rows.targets)] if may_take_logarithm else [])]
    sizes = [float(abs(own).max()) for own in targets]
    weighted = np.vstack([np.ones(len(rows)), dictionary.values, *map(np.divide, targets, sizes)]) * roots
    triangle = triangle_of(weighted.T)[1:, 1:]
    place = {term: j for j, term in enumerate(terms)}
    linear: list[Term] = [term for term in terms if len(term) == 1 and dictionary.is_plain(term)]
    plain = [term for term in terms if dictionary.is_plain(term)]
    # A term is dearer the more rivals it has, as in the extended BIC.
    rivals = [len(linear) if term in linear else len(plain) if term in plain else len(terms) for term in terms]
    prices = dict(enumerate(math.log(len(rows.distinct)) + 2 * np.log(rivals)))
    seen = set()
    for search, allowed in enumerate([linear, plain, *[list(terms)] * len(targets)]):
        kind = max(search - 2, 0)  # of target
        monitor.check()
        groups = [tuple(place[each] for each in parents(term)) for term in allowed]
        most, rounding = len(linear) if allowed is linear else MOST_TERMS, ROUNDING * math.sqrt(len(rows))
        columns, target = triangle[:, : len(terms)], triangle[:, len(terms) + kind]
        chosen = stepwise(columns, target, len(rows.distinct), groups, prices, most, rounding) or [0]
        axes = np.linalg.qr(weighted[[0, *(j + 1 for j in chosen)]].T)[0]
        residuals: Floats = nested_residuals(axes, targets[kind] * roots, rows.of_row) / roots[:, None]
        if kind:
            residuals = -rows.targets[:, None] * np.expm1(np.minimum(-residuals, 30))
        for count in range(1, len(chosen) + 1):
            if (key := (kind, frozenset(chosen[:count]))) not in seen:
                seen.add(key)
                own = tuple(terms[j] for j in chosen[:count])
                yield Equation(dictionary, own, bool(kind), residuals[:, count])


def _promising(rows: TrialRows) -> tuple[list[int], list[int]]:
    """The features for linear terms and those for curved ones, each by how much of the target it follows alone."""
    sigmas = rows.points.std(axis=1, keepdims=True)
    z = (rows.points - rows.points.mean(axis=1, keepdims=True)) / np.where(sigmas, sigmas, 1)
    y = (rows.targets - rows.targets.mean()) / rows.targets.std()
    bowls, varying = z * z - 1, sigmas[:, 0] > 0
    lengths = np.sqrt(np.mean(bowls * bowls, axis=1)) + 1e-6
    lines = abs(z @ y)
    curves = np.max([lines, abs(bowls @ y) / lengths, abs(bowls @ abs(y)) / lengths], axis=0)
    ranked, curved = (
        [j for j in np.argsort(-own.round(6), kind="stable").tolist() if varying[j]] for own in (lines, curves)
    )
    return ranked[:MOST_LINEAR], curved[:MOST_CURVED]
