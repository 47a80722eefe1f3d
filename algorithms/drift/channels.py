"""Channels: the bounded scores of a row whose averages are compared, then and now.

A number has four, for its level, spread, gaps and overloads. A text has one for each common category, one for all
others, and one for gaps. An average is linear in the class rates, so new rates can be told from a move.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.base.names import indices_among
from algorithms.expressions.curves import Measure
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.tree import Reading, names_read, parts
from algorithms.models.spec import Spec
from algorithms.regression.rule import Regression
from algorithms.rules.baseline import ScoreScaling
from algorithms.rules.causes import good_class
from algorithms.rules.rule import Rule
from algorithms.rules.screen import Screen

AnyRule = Rule | Regression
KnownAnswers = Ints | Floats | None  # each row's class with −1 for none, or a regression's target
EXACT = 1e-9  # of a target; a smaller error is only rounding
ROUNDING = 2e-7  # single precision, or a change of unit, may move a constant by this share of itself
UNSEEN_WANDER = 0.1  # the share of variance presumed to lie between batches, which each batch seen makes less


class Aspect(StrEnum):
    """The ways in which a measurement can move."""

    level = "level"
    spread = "spread"
    gaps = "gaps"
    beyond = "beyond"
    category = "category"


def measurements_of(rule: AnyRule) -> tuple[Feature, ...]:
    """What is followed: the inputs that the rule reads, its measures of curves, and its formulas of several inputs.

    Numbers come first, with any `error_input` last among them, and then texts. A difference can move far while
    neither of its terms is seen to.
    """
    read, samples = rule.model_mapping, {name for curve in rule.curves for name in curve.samples}
    read = read.narrowed(range(len(read.features)))  # in the order that the rule's file gives too
    expressions = {each.expression for each in read.features if not _stands_alone(each, samples)}
    inputs = [each for each in read.inputs if each.name not in samples]
    logged = [Feature(each.name, each.unit, logarithm=True) for each in inputs if not each.categories]
    numbers = [replace(each, logarithm=each.expression in expressions) for each in logged]
    texts = [Feature(each.name, each.unit, categories=each.categories) for each in inputs if each.categories]
    taken = {each.name for each in inputs}
    alone = [each for each in read.features if each.name not in taken and _stands_alone(each, samples)]
    made = [Feature.from_expression(each.name, each.unit, each.expression) for each in alone]
    errors = [Feature(each.name, each.unit) for each in error_input(rule)]
    return (*numbers, *made, *errors, *texts)


def error_input(rule: AnyRule) -> tuple[Input, ...]:
    """A regression's error, which is followed like an input wherever the target is given. Nothing for other rules."""
    if not isinstance(rule, Regression):
        return ()
    name, taken = (
        f"Error of {rule.target.model_name}",
        {each.name for each in (*rule.used_features, *rule.model_features)},
    )
    while name in taken:
        name += "′"
    return (Input(name, rule.target.model_unit),)


@np.errstate(invalid="ignore", over="ignore")
def measured_points(
    rule: AnyRule, features: tuple[Feature, ...], X: Floats, outcomes: Floats, y: KnownAnswers
) -> Floats:
    """`features`, the rule's `measurements_of`, × the rows of X. A regression's errors need its `outcomes` and y."""
    if isinstance(rule, Regression):
        measured = np.full(len(X), np.nan) if y is None else rule.target.to_model(np.where(outcomes[1], np.nan, y))
        errors = measured - rule.target.to_model(outcomes[0])
        X = np.column_stack([X, np.where(abs(errors) < EXACT * abs(measured), 0, errors)])
    return FeatureMap((*rule.inputs, *error_input(rule)), features).points(X)


def _stands_alone(feature: Feature, samples: set[str]) -> bool:
    if any(isinstance(part, Measure) for part in parts(feature.expression)):
        return True
    names = set(names_read(feature.expression))
    return len(names) > 1 or not names.isdisjoint(samples)


def sources_of(feature: Feature) -> set[str]:
    """The single inputs that a formula reads."""
    return {part.name for part in parts(feature.formula) if isinstance(part, Reading)} if feature.formula else set()


def passing_class(rule: AnyRule) -> int | None:
    """The good class of a rule that has not learnt its faults, which may then be anything. None for other rules."""
    if isinstance(rule, Screen):
        return rule.oddness.otherwise
    if isinstance(rule, Rule) and isinstance(rule.fitted.model, Spec):
        return good_class(rule.class_names, rule.policy)
    return None


def class_indices(rule: Rule, labels: Sequence[str]) -> Ints:
    """Each label's class, or −1, and then a −1 for no label. To a screen, all but its good class are faults."""
    indices = np.array(indices_among(labels, rule.class_names), int)
    if isinstance(rule, Screen) and rule.oddness.otherwise in indices:
        indices[indices < 0] = 1 - rule.oddness.otherwise
    return np.append(indices, -1)


def outcomes_of(rule: AnyRule, X: Floats) -> Floats:
    """Rows as (each decision, then none) × rows, in ones and zeros. For a regression, (the prediction or 0, none)."""
    if isinstance(rule, Regression):
        values = rule.decide(X).values
        return np.array([np.nan_to_num(values), np.isnan(values)])
    decisions: Floats = np.eye(len(rule.classes) + 1).take(rule.decide(X).choices, axis=1)
    return decisions


def stopped_rows(outcomes: Floats, good: int) -> Bools:
    stopped: Bools = outcomes[good] + outcomes[-1] == 0
    return stopped


def channel_count(scaling: ScoreScaling) -> int:
    return 4 * len(scaling.centres) + sum(len(shown) + 2 for shown in scaling.categories)


@dataclass(frozen=True, eq=False)
class Channels:
    """The channels of some measurements: all levels, all spreads, all gaps, all overloads, and then each text's."""

    features: tuple[Feature, ...]  # a rule's `measurements_of`
    scaling: ScoreScaling
    has_error: bool  # the last number is a regression's error

    @property
    def numbers(self) -> int:
        return len(self.scaling.centres)

    def block(self, aspect: Aspect) -> slice:
        """The channels of one aspect of all the numbers."""
        start = list(Aspect).index(aspect) * self.numbers
        return slice(start, start + self.numbers)

    @lazy
    def meanings(self) -> list[tuple[int, Aspect, int | None]]:
        """For each channel: its measurement, its aspect, and the category that it has to itself, if any."""
        found: list[tuple[int, Aspect, int | None]]
        found = [(j, aspect, None) for aspect in list(Aspect)[:4] for j in range(self.numbers)]
        for j, shown in enumerate(self.scaling.categories, self.numbers):
            found += [*((j, Aspect.category, k) for k in (*shown, None)), (j, Aspect.gaps, None)]
        return found

    @lazy
    def owners(self) -> Ints:
        return np.array([meaning[0] for meaning in self.meanings])

    @lazy
    def tested(self) -> Bools:
        """Of an error, only the level: a target may be absent, and errors in training are smaller than later ones."""
        is_error = (self.owners == self.numbers - 1) & self.has_error
        tested: Bools = ~is_error | (np.arange(len(is_error)) < self.numbers)
        return tested

    @property
    def shares(self) -> slice:
        """The channels that are 0 or 1 in every row."""
        return slice(2 * self.numbers, None)

    def presumed_wander(self, batches: int) -> Floats:
        """The least variance between batches to allow for in each channel, when so few were seen."""
        floor = np.zeros(len(self.owners))
        floor[self.block(Aspect.level)] = (self.scaling.sigmas > 0) * UNSEEN_WANDER / max(batches, 2)
        return floor

    def presence(self, averages: Floats) -> Floats:
        """From averages over all rows (… × channels), the share of them that count in each channel."""
        read = 1 - averages[..., self.block(Aspect.gaps)] - averages[..., self.block(Aspect.beyond)]
        return np.concatenate([read, read, np.ones_like(averages[..., self.shares])], axis=-1).clip(0)

    @np.errstate(invalid="ignore", over="ignore", divide="ignore")
    def scores(self, points: Floats) -> tuple[Floats, Floats]:
        """Channels × rows, and numbers × rows of plain offsets from the centres. Both have 0 for no reading."""
        scaling, readings = self.scaling, points[: self.numbers]
        scores = np.zeros((len(self.owners), points.shape[1]))
        levels, spreads, gaps, beyond = (scores[self.block(aspect)] for aspect in list(Aspect)[:4])
        offsets = readings - scaling.centres[:, None]
        if not (finite := np.isfinite(offsets)).all():
            gaps[:], beyond[:] = np.isnan(offsets), np.isinf(offsets)
            offsets[~finite] = 0
        np.divide(offsets, scaling.sigmas[:, None], out=levels).clip(
            scaling.lows[:, None], scaling.highs[:, None], levels
        )
        fixed = scaling.sigmas == 0
        levels[fixed] = np.sign(offsets[fixed]) * (abs(offsets[fixed]) > ROUNDING * abs(scaling.centres[fixed, None]))
        np.square(levels, out=spreads)
        start = 4 * self.numbers
        for codes, shown in zip(points[self.numbers :], scaling.categories, strict=True):
            own = scores[start : (start := start + len(shown) + 2)]
            own[:-2], own[-1] = codes == np.array(shown)[:, None], np.isnan(codes)
            own[-2] = 1 - own.sum(axis=0)
        return scores, offsets
