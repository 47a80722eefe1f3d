"""A few rows that show whether a copy of a rule still works."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.policy import Reason
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from workbench.export import document
from workbench.export.packing import decision_checks, prediction_checks

MOST_CANDIDATES = 400
MOST_CLASSES = 12  # that get rows of their own
_TOLERANCE = 1e-6  # loose enough for another machine's exp and log
_NUDGE = 4  # in last places: more than any library's logarithm is out by
_BEYOND = np.array([[0.1], [1], [10]])  # in widths of the guard
_UNDECIDED = (Reason.DOUBT, Reason.NOVEL, Reason.NO_DENSITY, Reason.MISSING)


@np.errstate(all="ignore")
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


def failures(file: document.Document, rule: Rule | Regression, rows: Floats) -> list[int]:
    """The file's checks that the rule does not pass. `rows` are their values."""
    found = decision_checks(rule, rows) if isinstance(rule, Rule) else prediction_checks(rule, rows)
    slack = tolerance(file)

    def agree(saved: document.Check, fresh: document.Check) -> bool:
        (verdict, numbers), (new_verdict, new_numbers) = _outcome(saved), _outcome(fresh)
        close = (abs(old - new) <= slack for old, new in zip(numbers, new_numbers, strict=True))
        return verdict == new_verdict and len(numbers) == len(new_numbers) and all(close)

    return [i for i, pair in enumerate(zip(file.checks, found, strict=True)) if not agree(*pair)]


def _outcome(check: document.Check) -> tuple[object, list[float]]:
    """What must be equal, and what must be close."""
    if isinstance(check, document.DecisionCheck):
        return (check.decision, check.reason), check.posteriors or []
    assert isinstance(check, document.PredictionCheck)
    return check.reason, [] if check.prediction is None else [check.prediction]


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
        offsets = draws / normals.factors[:, None] if normals.is_diagonal else draws @ normals.roots.mT
        clouds = list(normals.centres[:, None] + offsets)
    else:
        lows, highs = rule.lows, rule.highs
        reach = np.minimum(rule.model.scale, (highs - lows) / 2)
        clouds = [lows / 2 + highs / 2 + reach * random.uniform(-1, 1, (50, len(lows)))]
    spreads = np.min([cloud.std(axis=0) for cloud in clouds], axis=0)
    unusual = np.vstack([highs + (highs - lows) * _BEYOND, [np.nan, *clouds[0][0, 1:]]])
    return _as_readings(rule, np.concatenate(clouds), spreads), _as_readings(rule, unusual, spreads)


def _as_readings(rule: Rule | Regression, rows: Floats, spreads: Floats) -> Floats:
    """Rounded to a thousandth of the spread or so, which is easier to type into another tool."""
    readings = np.empty_like(rows)
    for j, (feature, values) in enumerate(zip(rule.features, rows.T, strict=True)):
        size = 1 if feature.logarithm else np.nanmax(abs(values))
        digits = int(np.fmax(np.fmin(np.log10(size / spreads[j]) + 4, 17), 3))
        readings[:, j] = [float(f"{value:.{digits}g}") for value in (np.exp(values) if feature.logarithm else values)]
    return readings


def _steady(rule: Rule | Regression, rows: Floats) -> Bools:
    """Rows whose outcome no rounding can tip. Only those make a fair check on another machine."""

    def outcomes(points: Floats) -> Ints:
        if isinstance(rule, Regression):
            return rule.decide_points(points).reasons[None]
        decisions = rule.scorer.decide(points, rule.policy)
        return np.array([decisions.choices, decisions.reasons])

    points = rule.mapping.points(rows)
    nudge = _NUDGE * np.spacing(abs(points))
    steady: Bools = (outcomes(points - nudge) == outcomes(points + nudge)).all(axis=0)
    return steady
