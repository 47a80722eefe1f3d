"""A few rows that show whether a copy of a rule still works."""

from __future__ import annotations

import numpy as np

from algorithms.arrays import Bools, Floats
from algorithms.features import feature_points
from algorithms.policy import Decisions, Reason
from algorithms.rule import Rule

TOLERANCE = 1e-6  # for a check's posteriors: loose enough for another machine's exp and log
MOST_CANDIDATES = 600
MOST_CLASSES = 12  # that get rows of their own
_NUDGE = 4  # in last places: more than any library's logarithm is out by


def check_rows(rule: Rule, rows: Floats | None) -> Floats:
    """For each class its surest row and its closest call, then one for each reason to give no decision.

    `rule` reads all of its features. Where `rows` hold no such row, one is made up.
    """
    given = np.empty((0, len(rule.features))) if rows is None else rows
    candidates = np.concatenate([given, _made_up(rule)])
    candidates[~np.isfinite(candidates)] = np.nan
    decisions = rule.decide(candidates)
    steady, is_given = _steady(rule, candidates, decisions), np.arange(len(candidates)) < len(given)

    def preferred(wanted: Bools) -> list[int]:
        found: list[int] = np.flatnonzero(wanted & is_given if (wanted & is_given).any() else wanted).tolist()
        return found

    picked: list[int] = []
    for k in np.argsort(-rule.policy.priors, kind="stable")[:MOST_CLASSES]:
        own = preferred(steady & (decisions.reasons == Reason.NONE) & (decisions.choices == k))
        own.sort(key=decisions.posteriors[k].__getitem__)
        picked += own[-1:] + own[:1]
    for reason in (Reason.DOUBT, Reason.NOVEL, Reason.NO_DENSITY, Reason.MISSING):
        picked += preferred(steady & (decisions.reasons == reason))[:1]
    return candidates[list(dict.fromkeys(picked))]


def _made_up(rule: Rule) -> Floats:
    """Rows scattered about each class, rows ever farther beyond all of them, and a row with a gap."""
    guard = rule.fitted.guard
    centres, lows, highs = guard.normals.centres, guard.lows.min(axis=0), guard.highs.max(axis=0)
    draws = np.random.default_rng(0).standard_normal((max(200 // len(centres), 4), centres.shape[1]))
    scattered = [
        centre + (draws / factor if guard.normals.is_diagonal else np.linalg.solve(factor, draws.T).T)
        for centre, factor in zip(centres, guard.normals.factors, strict=True)
    ]
    beyond = highs + (highs - lows) * np.array([0.1, 1, 10])[:, None]
    points = np.concatenate([*scattered, beyond, [[np.nan, *centres[0, 1:]]]])
    # A hundredth of the narrowest spread is digits enough, and easier to type into another tool.
    spreads = np.min([own.std(axis=0) for own in scattered], axis=0)
    for j, feature in enumerate(rule.features):
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            values = np.exp(points[:, j]) if feature.logarithm else points[:, j]
            digits = np.log10(100 * (1 if feature.logarithm else abs(centres[:, j]).max() + spreads[j]) / spreads[j])
        points[:, j] = [float(f"{value:.{int(np.clip(digits + 2, 3, 17))}g}") for value in values]
    return points


def _steady(rule: Rule, rows: Floats, decisions: Decisions) -> Bools:
    """Rows whose outcome no rounding can tip. Only those make a fair check on another machine."""
    points = feature_points(rows, slice(None), rule.features, rule.fitted.columns)
    steady = np.ones(len(rows), bool)
    for sign in (-1, 1):
        with np.errstate(invalid="ignore"):
            nudged = rule.scorer.decide(points + sign * _NUDGE * np.spacing(abs(points)), rule.policy)
        steady &= (nudged.choices == decisions.choices) & (nudged.reasons == decisions.reasons)
    return steady
