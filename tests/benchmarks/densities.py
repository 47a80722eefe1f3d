"""EM and the minimum covariance determinant against scikit-learn."""

import warnings
from functools import partial

import numpy as np
from sklearn.covariance import MinCovDet
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import algorithms
from algorithms.base.monitor import Monitor
from algorithms.densities.em.forms import form_named
from algorithms.densities.em.steps import Runs, WhitenedRows
from algorithms.models.normals import Normals
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import WIDE, Table

PEER_FORMS = {"full": "full", "shared": "tied"}
STEPS = 10


def cases():
    table = Table(200_000, 10, classes=8)
    yield Case(f"EM, {STEPS} steps of 8 components, {table}", 5, partial(stepping, table))
    yield Case(f"mixture fit, 8 components, {table}", 2, partial(mixing, table, "full"))
    yield Case(f"mixture fit, shared, {WIDE}", 2, partial(mixing, WIDE, "shared"))
    for table, ratio in ((Table(20_000, 10, classes=1), 5), (Table(2000, 500, classes=1), 2)):
        yield Case(f"robust fit, {table}", ratio, partial(screening, table), slow=table.features > 100)


def stepping(table):
    """From the same start. The public call would take most of its steps on a part of the rows."""
    X, y = table.make()
    means = np.array([X[y == k].mean(axis=0) for k in range(table.classes)])
    precisions = np.linalg.inv([np.cov(X[y == k].T, bias=True) for k in range(table.classes)])
    whole, form = Normals.of(X.mean(axis=0)[None], np.cov(X.T)[None]), form_named("full", table.features)
    shares = np.eye(table.classes)[None, :, y]

    def ours():
        cloud = WhitenedRows(lambda block: X[block].T, len(X), whole, form, Monitor().quiet())
        runs = Runs(cloud, cloud.sums(shares))
        for _ in range(STEPS + 1):  # the first is the start's own E step
            runs.step(np.arange(1))
        return cloud.mixture(runs.sums[0]).components.centres

    start = {"weights_init": np.bincount(y) / len(y), "means_init": means, "precisions_init": precisions}
    peer = partial(
        _peer_mixture, X, table.classes, max_iter=STEPS, tol=0, reg_covar=0, init_params="random_from_data", **start
    )
    return Contest(ours, peer, lambda centres, fitted: np.allclose(centres, fitted.means_, atol=1e-6), X.nbytes)


def mixing(table, form):
    """Both stop at the peer's default tolerance."""
    X, y = table.make()
    X = X + np.random.default_rng(1).normal(0, 2, (table.classes, table.features))[y]
    return Contest(
        lambda: algorithms.fit_mixture(X, table.classes, covariance=form, starts=1, tolerance=1e-3),
        partial(_peer_mixture, X, table.classes, covariance_type=PEER_FORMS[form]),
        lambda ours, peer: ours.log_likelihood / len(X) >= peer.score(X) - 2e-3,
        X.nbytes,
    )


def screening(table):
    X = table.make()[0].copy()
    X[: len(X) // 10] += 5

    def as_low(ours, peer):
        # The peer's subset may be one row larger, so drop its farthest.
        theirs = X[peer.raw_support_]
        offsets = theirs - theirs.mean(axis=0)
        distances = (offsets.T * np.linalg.solve(np.cov(theirs.T), offsets.T)).sum(axis=0)
        theirs = theirs[distances.argsort()[: len(ours.subset)]]
        return np.linalg.slogdet(np.cov(X[ours.subset].T))[1] <= np.linalg.slogdet(np.cov(theirs.T))[1] + 1e-4

    return Contest(lambda: algorithms.robust_covariance(X), partial(_peer_screen, X), as_low, X.nbytes)


def _peer_screen(X):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return MinCovDet(random_state=0).fit(X)


def _peer_mixture(X, components, **options):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GaussianMixture(components, random_state=0, **options).fit(X)
