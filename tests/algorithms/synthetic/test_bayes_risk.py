"""Every generator's Bayes risk against its true rule's mistakes, counted on fresh labelled rows."""

import numpy as np
import pytest
from scipy.stats import norm

from algorithms.base.errors import InputError
from algorithms.policy import NO_DECISION, Policy
from algorithms.synthetic import GENERATORS

CASES = [
    *((name, {}) for name in GENERATORS if name not in ("plant", "stand", "press")),
    ("press", {"fault_size": 0.5}),  # a wide model gets few trials, which measure only a larger risk finely
    ("stand", {"batch_size": 2}),  # small batches keep the rows nearly independent
    ("stand", {"batch_size": 2, "skewed": True, "fault_rate": 0.2}),
    ("normal", {"centres": "0; 1; 3", "covariances": "1; 4; 0.2", "priors": "3 2 1"}),
    ("normal", {"centres": "0 0 0; 1 1 0", "covariances": "1 0.5 0 / 0.5 1 0 / 0 0 1; 1 2 3"}),
]


def policies(truth):
    classes, rng = len(truth.classes), np.random.default_rng(1)
    errors = 1 - np.eye(classes)
    costly = errors * np.array([50, *[1] * (classes - 1)])[:, None]
    table = errors * rng.uniform(1, 6, errors.shape) + np.diag(rng.uniform(0, 0.5, classes))
    return {
        "errors": Policy(truth.priors, errors),
        "unequal costs": Policy(truth.priors, costly),
        "other priors and a full loss table": Policy(rng.dirichlet([5] * classes), table),
        "reject": Policy(truth.priors, errors * 2, reject_cost=0.3),
    }


def counted_risk(choices, y, policy):
    losses = [policy.charges[k, choices[y == k]] for k in range(len(policy.priors))]
    variances = [own.var() / len(own) for own in losses]
    return policy.priors @ [own.mean() for own in losses], np.sqrt(policy.priors**2 @ variances)


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_bayes_risk_is_the_measured_risk_of_the_true_rule(name, options):
    truth = GENERATORS[name].truth(options)
    X, y, _ = truth.draw(200_000 if len(truth.features) < 20 else 50_000, seed=7)
    densities, nowhere = truth.log_densities(X.T), np.zeros(len(y), bool)
    for stakes, policy in policies(truth).items():
        decisions = policy.decide_from(densities, nowhere, lambda choices: nowhere)
        # Where the classes are the same, every choice is as good; the workbench's rules abstain there.
        choices = np.maximum(decisions.choices, 0) if policy.reject_cost is None else decisions.choices
        measured, scatter = counted_risk(choices, y, policy)
        value, error = truth.bayes_risk(policy)
        assert abs(measured - value) <= 4 * np.hypot(scatter, error) + 1e-9, stakes
        assert error <= 0.04 * value, stakes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one-root", norm.cdf(-1.5)),
        ("spherical", norm.cdf(-1.5)),
        ("correlated", norm.cdf(-1.5)),
        ("collinear", norm.cdf(-1.5)),
        ("skewed", norm.cdf(-1.5)),
        ("wide", norm.cdf(-2)),
        ("unequal-priors", 0.9 * norm.cdf(-1.25 - np.log(9) / 2.5) + 0.1 * norm.cdf(-1.25 + np.log(9) / 2.5)),
        ("no-root", 0.2),
        ("separable", 0),
        ("not-separable", 0.05),
        ("noise", 0.5),
    ],
)
def test_formulas_are_exact(name, expected):
    truth = GENERATORS[name].truth()
    assert truth.bayes_risk(policies(truth)["errors"]) == (pytest.approx(expected, rel=1e-9), 0)


def test_the_stated_standard_error_is_the_scatter_round_a_known_risk():
    truth = GENERATORS["xor"].truth()
    crossed = norm.cdf(-1 / 0.5)
    exact = 2 * crossed * (1 - crossed)
    estimates = np.array([truth.control(2000, seed).least_risk(policies(truth)["errors"]) for seed in range(300)])
    scores = (estimates[:, 0] - exact) / estimates[:, 1]
    assert abs(scores.mean()) < 0.25
    assert scores.std() == pytest.approx(1, abs=0.15)


def test_a_fallback_class_takes_away_the_reject_option():
    truth = GENERATORS["moons"].truth()
    plain, rejecting, falling_back = (
        truth.bayes_risk(Policy(truth.priors, 1 - np.eye(2), *extra)) for extra in ((), (0.1,), (0.1, 0))
    )
    assert rejecting.value < plain.value == falling_back.value


@pytest.mark.parametrize("stakes", ["unequal costs", "other priors and a full loss table", "reject"])
def test_the_excess_of_a_poor_rule_is_what_counting_finds(stakes):
    def poor_rule(X):
        return np.where(X[:, 0] > 1.5, NO_DECISION, X[:, 1] < 0.3)

    truth = GENERATORS["moons"].truth()
    policy, control, (X, y, _) = policies(truth)[stakes], truth.control(50_000, 1), truth.draw(100_000, 2)
    bayes, excess = truth.bayes_risk(policy), control.excess_risk(poor_rule(control.points.T), policy)
    measured, scatter = counted_risk(poor_rule(X), y, policy)
    assert abs(bayes.value + excess.value - measured) < 4 * np.linalg.norm([scatter, bayes.error, excess.error])


def test_risk_scales_with_costs_of_any_size():
    truth = GENERATORS["rings"].truth()
    plain, huge = (truth.bayes_risk(Policy(truth.priors, cost * (1 - np.eye(2)))) for cost in (1, 1e200))
    assert np.array(huge) / 1e200 == pytest.approx(plain)


def test_a_policy_for_other_classes_is_refused():
    with pytest.raises(InputError, match="6 classes, but the rule has 2"):
        GENERATORS["many-classes"].truth().bayes_risk(Policy(np.array([0.5, 0.5]), 1 - np.eye(2)))
