"""The figures for a rule under one policy. They are found afresh on every change of cost, from held-out evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.intervals import effective_sizes, risk_bounds, share_bounds
from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.policy import TIE, Decisions, Policy, Reason

Interval = tuple[float, float]


@dataclass(frozen=True)
class Misses:
    """The misses of one true class. A row with no decision counts as missed, since it was not recognised."""

    rows: int
    wrong: int  # given another class
    undecided: int
    rate: float | None  # a part counts once, however many rows it has; None without rows
    interval: Interval  # 95%, on `rate`

    @property
    def count(self) -> int:
        return self.wrong + self.undecided


@dataclass(frozen=True, eq=False)
class Assessment:
    """The risk, the confusion matrix and the miss rates of a rule under one policy."""

    rows: int
    parts: int
    errors: int  # rows given a wrong class
    undecided: int  # rows given none; those that go to the policy's fallback class are not among them
    risk: float
    risk_interval: Interval  # 95%
    priors: Floats  # the weights in `risk`: the policy's, shared among the classes that have rows
    confusion: Ints  # true class × decided class, with a last column for no decision
    part_confusion: Floats  # the same, where a part's rows share one count
    misses: tuple[Misses, ...]  # per class
    reasons: Mapping[Reason, int]  # those that occur, also where the fallback class stepped in
    constant: int  # the best class to give every row, without measuring
    constant_risk: float
    decisions: Decisions  # for `HeldOut.rows`, without posteriors


def assess(held_out: HeldOut, policy: Policy, monitor: Monitor | None = None) -> Assessment:
    decisions = held_out.decide(policy, monitor, posteriors=False)
    clusters, counts = held_out.clusters, held_out.counts
    # Only the missed rows are tallied: they are few, and the rest follow from the totals.
    missed = np.flatnonzero(decisions.choices != held_out.y)
    y, choices = held_out.y[missed], decisions.choices[missed]
    confusion = _confusion(y, choices, None, counts).astype(np.int64)
    by_part = _confusion(y, choices, held_out.weights_of(missed), held_out.part_counts)
    priors, risk = priors_among(counts, policy), risk_of(by_part, policy)
    constant_risks = priors @ policy.losses
    constant = int(np.argmax(constant_risks <= constant_risks.min() * (1 + TIE)))
    inflation = _inflation(held_out, risk, float(constant_risks[constant]))
    shares = by_part / np.where(counts, held_out.part_counts, 1)[:, None]
    misses = clusters.sums(missed, y)
    rates = np.minimum(misses.sum(axis=0) / np.where(counts, held_out.part_counts, 1), 1)
    effective = effective_sizes(clusters, misses, policy.weights)
    miss_bounds = share_bounds(rates, effective / inflation)
    # A right decision may cost something too. That much is certain, and the rest is what varies.
    floors = policy.charges.min(axis=1)
    excess = policy.charges - floors[:, None]
    losses = clusters.sums(missed, y, excess[y, choices]) + (clusters.sizes - misses) * excess.diagonal()
    squares = (shares * excess**2).sum(axis=1)
    bounds = priors @ floors + risk_bounds(clusters, losses, squares, excess.max(axis=1), priors, effective, inflation)
    wrong = counts - confusion.diagonal() - confusion[:, -1]
    reasons = np.bincount(decisions.reasons[decisions.reasons != 0])
    return Assessment(
        rows=len(held_out),
        parts=round(held_out.part_counts.sum()),
        errors=int(wrong.sum()),
        undecided=int(confusion[:, -1].sum()),
        risk=risk,
        risk_interval=(min(float(bounds[0]), risk), max(float(bounds[1]), risk)),
        priors=priors,
        confusion=confusion,
        part_confusion=by_part,
        misses=tuple(
            Misses(int(counts[k]), int(wrong[k]), int(confusion[k, -1]), rate if counts[k] else None, (low, high))
            for k, (rate, low, high) in enumerate(np.vstack([rates, miss_bounds]).T.tolist())
        ),
        reasons={Reason(code): count for code, count in enumerate(reasons.tolist()) if count},
        constant=constant,
        constant_risk=float(constant_risks[constant]),
        decisions=decisions,
    )


def priors_among(counts: Ints | Floats, policy: Policy) -> Floats:
    """The policy's priors, renormalised over the classes that have rows."""
    priors = policy.priors * (counts > 0)
    shared: Floats = priors / priors.sum()
    return shared


def risk_of(confusion: Ints | Floats, policy: Policy) -> float:
    """The expected loss R = Σ_y Σ_s λ_ys P_y P(a(x) = s | y), where s includes no decision."""
    counts = confusion.sum(axis=1)
    return float(
        priors_among(counts, policy) @ ((confusion * policy.charges).sum(axis=1) / np.where(counts, counts, 1))
    )


def _inflation(held_out: HeldOut, risk: float, constant_risk: float) -> float:
    """The factor on the variance for folds that share training rows: from 1, up to 2 for a rule near chance."""
    if held_out.kind in ("test", "training", "time"):
        return 1.0
    return 2.0 if risk >= constant_risk else 1 + (risk / constant_risk) ** 2


def _confusion(y: Ints, choices: Ints, weights: Floats | None, totals: Ints | Floats) -> Floats:
    """The confusion matrix, from the missed rows alone and each class's total."""
    classes = len(totals)
    cells = y.astype(np.intp) * (classes + 1) + np.where(choices < 0, classes, choices)
    confusion = np.bincount(cells, weights, classes * (classes + 1)).reshape(classes, classes + 1).astype(float)
    np.fill_diagonal(confusion, np.maximum(totals - confusion.sum(axis=1), 0))
    return confusion
