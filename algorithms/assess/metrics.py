"""The figures for a rule under one policy. They are found afresh on every change of cost, from held-out evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.assess.heldout import HeldOut
from algorithms.assess.intervals import Clusters, class_bounds, combined_margins
from algorithms.monitor import Monitor
from algorithms.policy import TIE, Decisions, Policy, Reason

Interval = tuple[float, float]


@dataclass(frozen=True)
class Misses:
    """Of one true class. A row with no decision counts as missed, since it was not recognised."""

    rows: int
    wrong: int  # given another class
    undecided: int
    interval: Interval  # 95%, on `rate`

    @property
    def count(self) -> int:
        return self.wrong + self.undecided

    @property
    def rate(self) -> float | None:
        return self.count / self.rows if self.rows else None


@dataclass(frozen=True, eq=False)
class Assessment:
    rows: int
    errors: int  # rows given a wrong class
    undecided: int  # rows given none; those that go to the policy's fallback class are not among them
    risk: float
    risk_interval: Interval  # 95%
    priors: Floats  # the weights in `risk`: the policy's, shared among the classes that have rows
    confusion: Ints  # true class × decided class, with a last column for no decision
    misses: tuple[Misses, ...]  # per class
    reasons: Mapping[Reason, int]  # those that occur, also where the fallback class stepped in
    constant: int  # the best class to give every row, without measuring
    constant_risk: float
    decisions: Decisions  # for `HeldOut.rows`


def assess(held_out: HeldOut, policy: Policy, monitor: Monitor | None = None) -> Assessment:
    decisions = held_out.decide(policy, monitor)
    clusters, counts = held_out.clusters, held_out.counts
    # Only the missed rows are tallied: they are few, and the rest follow from the totals.
    missed = np.flatnonzero(decisions.choices != held_out.y)
    y, choices = held_out.y[missed], decisions.choices[missed]
    confusion = _confusion(y, choices, counts)
    priors, risk = priors_among(counts, policy), risk_of(confusion, policy)
    constant_risks = priors @ policy.losses
    constant = int(np.argmax(constant_risks <= constant_risks.min() * (1 + TIE)))
    inflation = _inflation(held_out, risk, float(constant_risks[constant]))
    miss_counts = clusters.sums(missed, y)
    miss_bounds = class_bounds(clusters, miss_counts, inflation=inflation)
    losses = clusters.sums(missed, y, policy.charges[y, choices])
    losses += (clusters.sizes - miss_counts) * policy.losses.diagonal()
    below, above = _risk_margins(clusters, losses, confusion, policy, inflation)
    wrong = counts - confusion.diagonal() - confusion[:, -1]
    reasons = np.bincount(decisions.reasons[decisions.reasons != 0])
    return Assessment(
        rows=len(held_out),
        errors=int(wrong.sum()),
        undecided=int(confusion[:, -1].sum()),
        risk=risk,
        risk_interval=(max(risk - below, 0.0), risk + above),
        priors=priors,
        confusion=confusion,
        misses=tuple(
            Misses(int(counts[k]), int(wrong[k]), int(confusion[k, -1]), (low, high))
            for k, (low, high) in enumerate(miss_bounds.T.tolist())
        ),
        reasons={Reason(code): count for code, count in enumerate(reasons.tolist()) if count},
        constant=constant,
        constant_risk=float(constant_risks[constant]),
        decisions=decisions,
    )


def priors_among(counts: Ints, policy: Policy) -> Floats:
    priors = policy.priors * (counts > 0)
    shared: Floats = priors / priors.sum()
    return shared


def risk_of(confusion: Ints, policy: Policy) -> float:
    """R = Σ_y Σ_s λ_ys P_y P(a(x) = s | y), where s includes no decision."""
    counts = confusion.sum(axis=1)
    return float(priors_among(counts, policy) @ ((confusion * policy.charges).sum(axis=1) / np.maximum(counts, 1)))


def _inflation(held_out: HeldOut, risk: float, constant_risk: float) -> float:
    """Folds train on one another, so their luck is shared. The nearer to chance, the more: it doubles the variance."""
    if held_out.kind in ("test", "training", "time"):
        return 1.0
    return 2.0 if risk >= constant_risk else 1 + (risk / constant_risk) ** 2


def _confusion(y: Ints, choices: Ints, counts: Ints) -> Ints:
    """From the missed rows alone."""
    classes = len(counts)
    cells = y.astype(np.intp) * (classes + 1) + np.where(choices < 0, classes, choices)
    confusion = np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
    np.fill_diagonal(confusion, counts - confusion.sum(axis=1))
    return confusion


def _risk_margins(clusters: Clusters, losses: Floats, confusion: Ints, policy: Policy, inflation: float) -> list[float]:
    """Each class's losses (clusters × classes) are scaled to run from 0 to 1, bounded, and scaled back."""
    floors, spans = policy.charges.min(axis=1), np.ptp(policy.charges, axis=1)
    units = np.where(spans > 0, spans, 1)
    scaled = (policy.charges - floors[:, None]) / units[:, None]
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    sums = np.clip((losses - clusters.sizes * floors) / units, 0, clusters.sizes)
    bounds = class_bounds(clusters, sums, (shares * scaled * scaled).sum(axis=1), inflation)
    margins = abs(bounds - (shares * scaled).sum(axis=1)) * spans * priors_among(confusion.sum(axis=1), policy)
    both: list[float] = combined_margins(clusters, sums, margins).tolist()
    return both
