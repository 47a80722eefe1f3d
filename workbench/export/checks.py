"""A few rows that show whether a copy of a rule still works."""

from __future__ import annotations

import math

import numpy as np

from algorithms.arrays import Bools, Floats, Ints
from algorithms.features import feature_points
from algorithms.policy import Reason
from algorithms.regression.rule import Regression
from algorithms.rule import Rule
from workbench.export import document

MOST_CANDIDATES = 400
MOST_CLASSES = 12  # that get rows of their own
_TOLERANCE = 1e-6  # loose enough for another machine's exp and log
_NUDGE = 4  # in last places: more than any library's logarithm is out by
_BEYOND = np.array([[0.1], [1], [10]])  # in widths of the guard
_UNDECIDED = (Reason.DOUBT, Reason.NOVEL, Reason.NO_DENSITY, Reason.MISSING)


def telling_rows(rule: Rule | Regression, rows: Floats) -> Floats:
    """Rows that span what the rule can say, then one for each reason to say nothing.

    `rule` reads all of its features. Where `rows` hold no such row, one is made up.
    """
    usual, unusual = _made_up(rule)
    candidates = np.concatenate([rows, usual, unusual])
    candidates[~np.isfinite(candidates)] = np.nan
    places = np.arange(len(candidates))
    steady = _steady(rule, candidates)

    def preferred(wanted: Bools) -> Ints:
        found = np.flatnonzero(wanted & steady)
        return found[found < len(rows)] if (found < len(rows)).any() else found

    picked: list[int] = []
    if isinstance(rule, Rule):
        decisions = rule.decide(candidates)
        reasons = decisions.reasons
        for k in np.argsort(-rule.policy.priors, kind="stable")[:MOST_CLASSES]:
            own = preferred((reasons == Reason.NONE) & (decisions.choices == k))
            picked += _ranked(own, decisions.posteriors[k], (0.5, 0))  # a typical row and the closest call
    else:
        predictions = rule.decide(candidates)
        reasons = predictions.reasons
        own = preferred((reasons == Reason.NONE) & (places < len(rows) + len(usual)))
        picked += _ranked(own, predictions.values, (0, 0.25, 0.5, 0.75, 1))
    for reason in _UNDECIDED:
        picked += preferred(reasons == reason)[:1].tolist()
    return candidates[list(dict.fromkeys(picked))]


def tolerance(file: document.Document) -> float:
    """How far a posterior or a prediction may be from its check row's."""
    if isinstance(file, document.Classifier):
        return _TOLERANCE
    values = [check.prediction for check in file.checks if check.prediction is not None] or [0.0]
    return _TOLERANCE * (max(values) - min(values) + _TOLERANCE * max(map(abs, values)))


def failures(saved: document.Document, found: document.Document) -> list[int]:
    """The check rows on which two copies of a rule differ."""
    slack = tolerance(saved)
    failed = []
    for i, (theirs, ours) in enumerate(zip(_outcomes(saved), _outcomes(found), strict=True)):
        close = (math.isclose(a, b, rel_tol=0, abs_tol=slack) for a, b in zip(theirs[1], ours[1], strict=True))
        if theirs[0] != ours[0] or len(theirs[1]) != len(ours[1]) or not all(close):
            failed.append(i)
    return failed


def _outcomes(file: document.Document) -> list[tuple[object, list[float]]]:
    """For each check row, what must be equal and what must be close."""
    if isinstance(file, document.Classifier):
        return [((check.decision, check.reason), check.posteriors or []) for check in file.checks]
    return [(check.reason, [] if check.prediction is None else [check.prediction]) for check in file.checks]


def _ranked(rows: Ints, values: Floats, quantiles: tuple[float, ...]) -> list[int]:
    order = sorted(rows.tolist(), key=values.__getitem__)
    return [order[round(quantile * (len(order) - 1))] for quantile in quantiles] if order else []


def _made_up(rule: Rule | Regression) -> tuple[Floats, Floats]:
    """Rows like those that the rule was learnt from; and rows ever farther beyond those, and one with a gap."""
    random = np.random.default_rng(0)
    if isinstance(rule, Rule):
        guard = rule.fitted.guard
        lows, highs, normals = guard.lows.min(axis=0), guard.highs.max(axis=0), guard.normals
        draws = random.standard_normal((max(200 // len(normals), 4), len(rule.features)))
        clouds = [
            centre + (draws / factor if normals.is_diagonal else np.linalg.solve(factor, draws.T).T)
            for centre, factor in zip(normals.centres, normals.factors, strict=True)
        ]
    else:
        lows, highs = rule.lows, rule.highs
        reach = np.minimum(rule.model.scale, (highs - lows) / 2)
        clouds = [lows / 2 + highs / 2 + reach * random.uniform(-1, 1, (50, len(lows)))]
    spreads = np.min([cloud.std(axis=0) for cloud in clouds], axis=0)
    unusual = np.vstack([highs + (highs - lows) * _BEYOND, [np.nan, *clouds[0][0, 1:]]])
    return _as_readings(rule, np.concatenate(clouds), spreads), _as_readings(rule, unusual, spreads)


@np.errstate(over="ignore", divide="ignore", invalid="ignore")
def _as_readings(rule: Rule | Regression, rows: Floats, spreads: Floats) -> Floats:
    """Rounded to a thousandth of the spread or so, which is easier to type into another tool."""
    readings = np.empty_like(rows)
    for j, (feature, values) in enumerate(zip(rule.features, rows.T, strict=True)):
        size = 1 if feature.logarithm else np.nanmax(abs(values))
        digits = int(np.fmax(np.fmin(np.log10(size / spreads[j]) + 4, 17), 3))
        readings[:, j] = [float(f"{value:.{digits}g}") for value in (np.exp(values) if feature.logarithm else values)]
    return readings


@np.errstate(invalid="ignore", over="ignore")
def _steady(rule: Rule | Regression, rows: Floats) -> Bools:
    """Rows whose outcome no rounding can tip. Only those make a fair check on another machine."""

    def outcomes(points: Floats) -> Ints:
        if isinstance(rule, Regression):
            return rule.decide_points(points).reasons[None]
        decisions = rule.scorer.decide(points, rule.policy)
        return np.array([decisions.choices, decisions.reasons])

    points = feature_points(rows, slice(None), rule.features, range(len(rule.features)))
    nudge = _NUDGE * np.spacing(abs(points))
    steady: Bools = (outcomes(points - nudge) == outcomes(points + nudge)).all(axis=0)
    return steady
