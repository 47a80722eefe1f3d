"""Every sampler against its density, by routes that share no code with either."""

import numpy as np
import pytest
from scipy.stats import chi2, multivariate_normal

from algorithms.synthetic import GENERATORS

TRUTHS = {name: generator.truth() for name, generator in GENERATORS.items() if name not in ("plant", "stand")}
TRUTHS["stand"] = GENERATORS["stand"].truth({"batch_size": 2, "fault_rate": 0.5})
TRUTHS["skewed stand"] = GENERATORS["stand"].truth({"batch_size": 2, "fault_rate": 0.5, "skewed": True})
CELLS, STEPS = 10, 40  # a histogram's cells along each axis, and the integration steps in each


def rows_by_class(truth, rows, seed):
    X, y, _ = truth.draw(rows * len(truth.classes), seed)
    return [X[y == k] for k in range(len(truth.classes))]


def cell_masses(truth, k, edges):
    fine = [np.interp(np.arange(CELLS * STEPS + 1) / STEPS, np.arange(CELLS + 1), axis) for axis in edges]
    middles = np.meshgrid(*[(axis[1:] + axis[:-1]) / 2 for axis in fine], indexing="ij")
    volumes = np.prod(np.meshgrid(*map(np.diff, fine), indexing="ij"), axis=0)
    masses = np.exp(truth.log_densities(np.reshape(middles, (len(edges), -1)))[k]) * volumes.ravel()
    return masses.reshape([CELLS, STEPS] * len(edges)).sum(axis=tuple(range(1, 2 * len(edges), 2))).ravel()


@pytest.mark.parametrize("name", [name for name, truth in TRUTHS.items() if len(truth.features) <= 2])
def test_histograms_match_the_integral_of_the_density(name):
    truth = TRUTHS[name]
    for k, (pilot, rows) in enumerate(zip(rows_by_class(truth, 2000, 1), rows_by_class(truth, 40_000, 2), strict=True)):
        edges = np.quantile(pilot, np.linspace(0.01, 0.99, CELLS + 1), axis=0).T
        inside, masses = np.histogramdd(rows, list(edges))[0].ravel(), cell_masses(truth, k, edges)
        observed = np.append(inside, len(rows) - inside.sum())
        expected = len(rows) * np.append(masses, 1 - masses.sum())
        misfit = ((observed - expected) ** 2 / np.maximum(expected, 5)).sum()
        assert misfit < chi2.isf(1e-5, len(masses)), truth.classes[k]


@pytest.mark.parametrize("name", [name for name, truth in TRUTHS.items() if len(truth.features) > 2])
def test_rows_obey_steins_identity(name):
    """By parts, E[f ∂_j ln p + ∂_j f] = 0 for any f, only if the rows come from p. Here f is 1 and each feature."""
    truth = TRUTHS[name]
    for k, rows in enumerate(rows_by_class(truth, 40_000 // len(truth.features) + 1000, 3)):
        scales, step = rows.std(axis=0), 1e-6
        nudges = np.diag(scales * step)
        slopes = [(truth.log_densities((rows + h).T) - truth.log_densities((rows - h).T))[k] for h in nudges]
        slopes = np.array(slopes) / (2 * step)
        probes = np.column_stack([(rows - rows.mean(axis=0)) / scales, np.ones(len(rows))])
        means = slopes @ probes / len(rows)
        errors = np.sqrt((slopes**2 @ probes**2 / len(rows) - means**2) / len(rows))
        assert np.abs((means + np.eye(*means.shape)) / errors).max() < 5, truth.classes[k]


def test_typed_classes_have_scipys_density():
    truth = GENERATORS["normal"].truth({"centres": "1 2; -3 4e3", "covariances": "2 -1 / -1 3; 0.5 1e6"})
    X = truth.draw(50).X
    expected = [
        multivariate_normal([1, 2], [[2, -1], [-1, 3]]).logpdf(X),
        multivariate_normal([-3, 4000], [0.5, 1e6]).logpdf(X),
    ]
    np.testing.assert_allclose(truth.log_densities(X.T), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "point"), [("separable", [0.1, 0.1]), ("skewed", [-1.0, 1.0]), ("skewed", [1.0, 0.0])]
)
def test_there_is_no_density_where_no_row_can_fall(name, point):
    points = np.array([point]).T
    assert np.isneginf(TRUTHS[name].log_densities(points)).all()
    assert points.ravel().tolist() == point
