import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from algorithms import InputError, normal_threshold


def test_every_reference_case(shared):
    cases = json.loads((shared / "reference" / "thresholds.json").read_text())["cases"]
    for case in cases:
        weights = (case["c1"] * case["P1"], case["c2"] * case["P2"])
        found = normal_threshold((case["m1"], case["m2"]), (case["s1"], case["s2"]), weights)
        assert [0 if k is None else k + 1 for k in found.winners] == case["winners"], case["name"]
        for root, right, shift in zip(found.roots, case["roots"], case["root_shift_per_ulp"], strict=True):
            assert abs(root - right) <= 4 * shift + 2 * np.spacing(abs(right)), case["name"]
        assert found.risk == pytest.approx(case["risk"], rel=1e-12, abs=0), case["name"]
    assert len(cases) == 22


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_winners_and_risk_agree_with_a_fine_grid(seed, classes):
    rng = np.random.default_rng(seed)
    means, sigmas, weights = (
        rng.normal(0, 2, classes),
        rng.uniform(0.3, 2, classes),
        rng.uniform(0.1, 1, classes),
    )
    found = normal_threshold(means, sigmas, weights)
    t = np.linspace(-25, 25, 20001)
    weighted = np.log(weights)[:, None] + norm.logpdf(t, means[:, None], sigmas[:, None])
    assert (np.array(found.winners)[np.searchsorted(found.roots, t)] == weighted.argmax(axis=0)).all()
    lost = np.exp(weighted).sum(axis=0) - np.exp(weighted.max(axis=0))
    assert found.risk == pytest.approx(np.trapezoid(lost, t), abs=1e-5)


def test_three_curves_through_one_point():
    found = normal_threshold((-1, 0, 1), (1, 1, 1), (1, np.exp(-0.5), 1))
    assert (found.winners[0], found.winners[-1]) == (0, 2)
    assert found.roots == pytest.approx([0] * len(found.roots), abs=1e-15)


@pytest.mark.parametrize("bad", [((0, 1), (1, 0), (1, 1)), ((0, 1), (1, 1), (1, -1)), ((0,), (1,), (1,))])
def test_bad_input(bad):
    with pytest.raises(InputError):
        normal_threshold(*bad)
