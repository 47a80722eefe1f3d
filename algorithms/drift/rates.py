"""The class rates among new rows."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats
from algorithms.drift.history import History

NEARLY_ALL = 0.99  # with this share of the rows labelled, the rates are counted
BATCH_EFFECT = 3.0  # on the variance of a share of decisions


def class_rates(history: History, trusted: Bools) -> tuple[Floats, bool]:
    """The rates, and whether labels gave them.

    Otherwise they are those that best explain the trusted channels and, if all are trusted, the rule's decisions.
    """
    baseline, whole = history.baseline, np.array([[0, history.cells]])
    sums = history.sums(whole)
    rows, labels, decided = float(sums.rows[0, 0]), sums.labels[0], sums.outcomes[0] / sums.rows[0]
    if not len(labels) or labels.sum() >= NEARLY_ALL * rows:
        return labels / max(labels.sum(), 1), bool(len(labels))
    classes, shares = len(labels), baseline.outcomes
    # Each equation is in its own sigmas. The first only settles what nothing else does.
    equations: list[tuple[Floats, Floats]] = [(np.eye(classes), rates := baseline.rates)]
    if len(baseline.means) > 1:
        found = history.reference.contrast(history.windows(whole), trusted)
        root = np.linalg.cholesky(found.precision[0]).T @ history.reference.basis.T
        equations.append((root, root @ (rates := found.rates[0].clip(0))))
    if len(baseline.means) == 1 or trusted.all():
        trained = np.maximum(baseline.rates * baseline.kind_rows.sum(), 1)[:, None]
        variances = (
            rates**2 @ ((shares * (1 - shares) + 1 / trained) / trained) + (decided * (1 - decided) + 1 / rows) / rows
        )
        sigmas = np.sqrt(BATCH_EFFECT * variances + (baseline.optimism / 3) ** 2)
        equations.append((shares.T / sigmas[:, None], decided / sigmas))
    design, wanted = (np.concatenate(each) for each in zip(*equations, strict=True))
    firm = 1e3 * abs(design).max()  # holds their sum to one
    estimate: Floats = scipy.optimize.nnls(np.vstack([design, np.full(classes, firm)]), np.append(wanted, firm))[0]
    return estimate / estimate.sum(), False
