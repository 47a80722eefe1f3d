"""Centres, covariances and priors as people type them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from algorithms.policy import Policy
from algorithms.synthetic import GENERATORS

typed = GENERATORS["normal"].truth


@pytest.mark.parametrize(
    "text", ["0 -1; 3.5 1", "0,-1;3.5,1.0", "(0, −1); (3.5, +1);", "[0 -1]\n[35e-1\t1]", "  0  -1. ;; 3.5 , 1 "]
)
def test_centres_read_the_same_however_they_are_spelled(text):
    assert typed({"centres": text}).population.components.centres.tolist() == [[0, -1], [3.5, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4", [[[4, 0], [0, 4]]] * 2),
        ("4 9", [[[4, 0], [0, 9]]] * 2),
        ("4; 9", [[[4, 0], [0, 4]], [[9, 0], [0, 9]]]),
        ("2 -1 / -1 3; 1 5", [[[2, -1], [-1, 3]], [[1, 0], [0, 5]]]),
    ],
)
def test_rows_have_the_typed_covariances(text, expected):
    X, y, _ = typed({"covariances": text}).draw(60_000)
    np.testing.assert_allclose([np.cov(X[y == k].T) for k in range(2)], expected, rtol=0.04, atol=0.15)


@pytest.mark.parametrize("text", ["9 1", "0.9; 0.1", "90, 10"])
def test_priors_may_be_on_any_scale(text):
    assert typed({"priors": text}).priors == pytest.approx([0.9, 0.1])


def test_units_do_not_change_the_bayes_risk():
    policy = Policy(np.array([0.3, 0.7]), 1 - np.eye(2))
    plain = typed({"centres": "0 0; 2 1", "covariances": "1; 4 9"})
    lab = typed({"centres": "5e-12 2.4e9; 7e-12 2.401e9", "covariances": "1e-24 1e12; 4e-24 9e12"})
    assert lab.bayes_risk(policy) == pytest.approx(plain.bayes_risk(policy))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"centres": "0 0"}, "Centres: give 2 to 26 classes"),
        ({"centres": "1;" * 27}, "Found 27"),
        ({"centres": "0 " * 21 + "; 1"}, "1 to 20 numbers, not 21"),
        ({"centres": "0 0; 1"}, "Centres, class B: it has 1 number, but class A has 2"),
        ({"centres": "0 0; 1 x"}, "class B: 'x' is not a number"),
        ({"centres": "0 0; 1 nan"}, "'nan' is out of range"),
        ({"centres": "0 0; 1 1e300"}, "'1e300' is out of range"),
        ({"centres": "0,5 1,5; 2,5 3,5"}, "class A: write decimals with a point"),
        ({"centres": "0,5; 2,5"}, "class A: write decimals with a point"),
        ({"covariances": "1,5"}, "Covariances: write decimals with a point"),
        ({"centres": "0 0; 1 1e15"}, "spread of x2 would be lost in rounding"),
        ({"covariances": "1; 1; 1"}, "one covariance for all or 2"),
        ({"covariances": "1 0 0 1"}, "give one variance, 2 variances, or 2 rows of 2"),
        ({"covariances": "1; 1 0"}, "class B: a variance must be above zero, not 0"),
        ({"covariances": "1 0.5 / 0.4 1"}, "row 1 has 0.5 in column 2 and row 2 has 0.4 in column 1"),
        ({"covariances": "1 2 / 2 1"}, "not positive definite"),
        ({"covariances": "0.1 0.3 / 0.3 0.9"}, "not positive definite"),
        ({"priors": "1 2 3"}, "give 2 numbers, not 3"),
        ({"priors": "1 0"}, "above zero"),
    ],
)
def test_a_mistake_is_named_with_its_place(options, message):
    with pytest.raises(InputError, match=message):
        typed(options)


WORDS = ["0", "1", "2", "-1", "0.5", "1e60", "1e-60", " ", " ", " ", ";", "/", ",", "("]


@settings(max_examples=300)
@given(st.sampled_from(["centres", "covariances", "priors"]), st.lists(st.sampled_from(WORDS), max_size=8))
def test_any_text_gives_a_sound_problem_or_a_message(option, words):
    with contextlib.suppress(InputError):
        truth = typed({option: " ".join(words)})
        assert np.isfinite(truth.log_densities(truth.draw(30).X.T)).all()
        assert 0 <= truth.bayes_risk(Policy(truth.priors, 1 - np.eye(len(truth.classes)))).value < 1
