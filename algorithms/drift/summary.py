"""From a rule's training rows to its baseline."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.drift.channels import (
    AnyRule,
    Channels,
    measured_points,
    measurements_of,
    outcomes_of,
    passing_class,
    stopped_rows,
)
from algorithms.drift.history import MOST_FAULTS
from algorithms.drift.variation import variation_of
from algorithms.expressions.features import Feature
from algorithms.models.spec import Spec
from algorithms.rules.base import BaseRule
from algorithms.rules.baseline import Baseline, Excerpt, ScoreScaling
from algorithms.rules.rule import Rule
from algorithms.sampling.sample import Sample

R = TypeVar("R", bound=BaseRule)
MOST_ROWS, LEAST_ROWS, MOST_VALUES = 20_000, 400, 1_000_000
RUNS = 40  # of neighbouring rows, which show how a measurement wanders where single rows would not
MOST_WORK = 50_000_000  # rows × the model's size, for the rule's own decisions on them
STRETCH_ROWS = 25
MAJOR_SHARE = 0.2  # of the largest class's rate; a rarer class does not widen the range of the scores
MOST_CATEGORIES = 15


def with_excerpt(
    rule: R,
    X: Floats,
    sample: Sample | None,
    labelled: bool = False,
    targets: Floats | None = None,
    thinning: float = 1.0,
    counts: Floats | None = None,
) -> R:
    """The rule with an excerpt of its training data: those rows of X and `targets` that `sample` holds, or all.

    If the sample was drawn from a file, `thinning` is how much larger that is, and `counts` are its classes' rows.
    """
    columns, total = rule.mapping.places_of(rule.used_inputs), len(X if sample is None else sample)
    most = min(max(MOST_VALUES // len(columns), LEAST_ROWS), MOST_ROWS)
    places: Ints = np.arange(min(total, most))
    if total > most:
        places = places % (run := -(-most // RUNS)) + places // run * (total - run) // (RUNS - 1)
    rows, y, groups, rates = places, None, None, None
    if sample is not None:
        if labelled and total > most:
            rare = [sample.rows_of(k, most // 10) for k in np.flatnonzero(sample.counts < total / 10).tolist()]
            rows = np.append(rows, np.setdiff1d(np.concatenate([rows[:0], *rare]), rows))
            places = np.append(places, np.full(len(rows) - len(places), -1))
        if labelled:
            y, rates = sample.y[rows], sample.counts / total if counts is None else counts / counts.sum()
        groups = None if sample.groups is None else sample.groups[rows]
        rows = rows if sample.rows is None else sample.rows[rows]
    batches = 0 if sample is None or sample.groups is None else np.count_nonzero(np.bincount(sample.groups))
    copy, measured = X[rows[:, None], columns], None if targets is None else targets[rows]
    excerpt = Excerpt(rule.used_inputs, copy, y, measured, groups, places, total, int(batches), rates, thinning)
    return replace(rule, learnt_from=excerpt)


def baseline_of(rule: AnyRule, confusion: Floats | None = None) -> Baseline | None:
    """The rule's baseline, or None if it has kept nothing. `confusion` has the counts of its held-out decisions."""
    if not isinstance(excerpt := rule.learnt_from, Excerpt):
        return excerpt
    if excerpt.inputs != rule.used_inputs:  # the rule was rebuilt on other inputs
        return None
    rule, good = rule.narrowed(), passing_class(rule)
    features, has_kinds = measurements_of(rule), isinstance(rule, Rule) and good is None
    step = 1 + len(excerpt.X) * rule.size // MOST_WORK * has_kinds  # the others need the outcome of every row
    outcomes, rows = outcomes_of(rule, excerpt.X[::step]), np.arange(len(excerpt.X))
    rates, shares = _outcome_shares(rule, excerpt, outcomes, step, confusion)
    kinds: Ints = np.zeros_like(rows)
    weights: Floats = np.ones(1)
    if good is not None:
        passed = ~stopped_rows(outcomes, good)
        rows = rows[passed] if passed.mean() > 1 - MOST_FAULTS else rows
    elif excerpt.y is not None:
        kinds, weights = excerpt.y, rates
    points = measured_points(rule, features, excerpt.X, outcomes, excerpt.targets)[:, rows]
    channels = Channels(features, _scaling(features, points, kinds[rows], weights), not len(rates))
    batches = excerpt.batches if _shows_batches(excerpt) else min(excerpt.batches, 1)
    batches *= excerpt.rows >= 2 * batches  # single rows cannot show what their batches add
    units, unit_rows = _units(excerpt, batches)
    scores = channels.scores(points)[0]
    counted = channels.presence(scores.T).T.astype(bool)
    parts = [
        variation_of(scores[block], counted[block], kinds[rows], len(weights), units[rows], batches > 1)
        for block in row_blocks(len(scores), len(rows) // 8, least=1)
    ]
    means, within, between, persistence = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
    between = np.maximum(between, channels.presumed_wander(batches)) if batches > 1 else between
    return Baseline(
        rows=round(excerpt.rows * excerpt.thinning),
        batches=batches,
        batch_rows=round(unit_rows * excerpt.thinning, 1),
        scaling=channels.scaling,
        kind_rows=np.bincount(kinds[rows], minlength=len(weights)).astype(float),
        kind_batches=_rounded([_effective_count(units[rows][kinds[rows] == k]) for k in range(len(weights))]),
        means=_rounded(means),
        scatter=_rounded(np.sqrt(within)),
        wander=_rounded(np.sqrt(between)),
        persistence=persistence.round(1),
        rates=rates,
        outcomes=shares,
        optimism=0.0 if confusion is not None else round(min(rule.size / excerpt.rows, 0.3), 3),
    )


def _outcome_shares(
    rule: AnyRule, excerpt: Excerpt, outcomes: Floats, step: int, confusion: Floats | None
) -> tuple[Floats, Floats]:
    """The class rates, and `Baseline.outcomes`. Without labels, a row's class is the one that the rule gives it."""
    if not isinstance(rule, Rule):
        predicted, none = outcomes.mean(axis=1)
        return np.empty(0), np.array([[predicted / (1 - none or 1), none]])
    classes, good = len(rule.classes), passing_class(rule)
    if excerpt.y is not None:
        y = excerpt.y[::step]
    elif isinstance(rule.fitted.model, Spec):
        y = np.where(outcomes[-1], good or 0, outcomes.argmax(axis=0))
    else:
        y = np.full(outcomes.shape[1], good or 0)
    counts = (outcomes @ np.eye(classes)[y]).T
    rates = counts.sum(axis=1) / len(y) if excerpt.rates is None else excerpt.rates
    counts = counts if confusion is None else np.where(confusion.any(axis=1, keepdims=True), confusion, counts)
    counts = np.where(counts.any(axis=1, keepdims=True), counts, np.eye(classes, classes + 1))
    return rates, (counts / counts.sum(axis=1, keepdims=True)).round(6)


@np.errstate(invalid="ignore", over="ignore", divide="ignore")
def _scaling(features: tuple[Feature, ...], points: Floats, kinds: Ints, rates: Floats) -> ScoreScaling:
    numbers = sum(not feature.categories for feature in features)
    major = np.flatnonzero((rates >= MAJOR_SHARE * rates.max()) & (np.bincount(kinds, minlength=len(rates)) > 0))
    members = [points[:numbers, kinds == k] for k in major]
    low, middle, high, read = np.stack([_quantiles(own) for own in members], axis=1)
    reach = 2 * np.maximum(middle - low, high - middle)  # 3.3 sigmas of a normal class
    lows, highs = np.nan_to_num(np.fmin.reduce(middle - reach)), np.nan_to_num(np.fmax.reduce(middle + reach))
    centres, ranges = np.nan_to_num(np.fmin.reduce(middle) / 2 + np.fmax.reduce(middle) / 2), highs - lows
    squares = np.zeros(numbers)
    for own, count in zip(members, read, strict=True):
        finite = np.isfinite(own)
        held = np.where(finite, (own.clip(lows[:, None], highs[:, None]) - centres[:, None]) / ranges[:, None], 0)
        squares += np.square(finite * (held - (held.sum(axis=1) / np.maximum(count, 1))[:, None])).sum(axis=1)
    # Classes that each have one value of their own leave next to no scatter to measure by.
    sigmas = np.nan_to_num(ranges * np.sqrt(squares / np.maximum((read - 1).clip(0).sum(axis=0), 1)).clip(1e-3))
    ends = [np.where(sigmas > 0, (end - centres) / sigmas, side).round(2) for end, side in ((lows, -1), (highs, 1))]
    return ScoreScaling(centres, sigmas, ends[0], ends[1], tuple(map(_commonest, points[numbers:])))


def _quantiles(points: Floats) -> Floats:
    """(5%, median, 95%, count) × features, of the finite readings. NaN where there are none."""
    finite, each = np.isfinite(points), np.arange(len(points))
    ordered, last = np.sort(np.where(finite, points, np.nan)), finite.sum(axis=1) - 1
    middle = ordered[each, last // 2] / 2 + ordered[each, (last + 1) // 2] / 2
    return np.array([ordered[each, last // 20], middle, ordered[each, last - last // 20], last + 1])


def _commonest(codes: Floats) -> tuple[int, ...]:
    values, firsts, counts = np.unique(codes[codes >= 0], return_index=True, return_counts=True)
    return tuple(int(values[i]) for i in np.lexsort((firsts, -counts))[:MOST_CATEGORIES])


def _shows_batches(excerpt: Excerpt) -> bool:
    """Whether there are batches to compare. Where each class is one batch, they show only that classes differ."""
    if excerpt.groups is None or (seen := len(np.unique(excerpt.groups))) < 2:
        return False
    pairs = 0 if excerpt.y is None else len(np.unique(excerpt.groups * (int(excerpt.y.max()) + 1) + excerpt.y))
    return excerpt.y is None or not pairs == seen == len(np.unique(excerpt.y))


def _units(excerpt: Excerpt, batches: int) -> tuple[Ints, float]:
    """Each row's batch or stretch, numbered as they come or −1 for none, and how many rows one has."""
    if excerpt.groups is None or batches < 2:
        return excerpt.places // STRETCH_ROWS, STRETCH_ROWS
    _, firsts, codes = np.unique(excerpt.groups, return_index=True, return_inverse=True)
    return np.where(excerpt.places < 0, -1, firsts.argsort().argsort()[codes]), excerpt.rows / batches


def _effective_count(units: Ints) -> float:
    """The number of equal batches whose mean would be as steady. A row without one is its own."""
    sizes = np.bincount(units[units >= 0])
    return max(len(units) ** 2 / max(float(sizes @ sizes + (units < 0).sum()), 1), 1)


def _rounded(values: Floats | list[float]) -> Floats:
    rounded: Floats = np.round(values, 3) + 0.0
    return rounded
