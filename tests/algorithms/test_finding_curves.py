import numpy as np
import pytest

from algorithms import Feature, InputError
from algorithms.waveforms.finding import find_curves


def walks(rows=40, n=80, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, n)).cumsum(axis=1)


def found(names, X, *more):
    return {curve.name: curve.samples for curve in find_curves([Feature(name) for name in names], X, *more)}


def numbered(pattern, n=80):
    return tuple(pattern.format(i) for i in range(n))


@pytest.mark.parametrize("pattern", ["t{}", "x{}", "{}", "Force[{}]", "{}.5 nm", "p_{:03}"])
@pytest.mark.parametrize("scale", [1e-12, 1e9])
def test_a_curve_is_found_under_any_numbering_and_unit(pattern, scale):
    assert found(numbered(pattern), walks() * scale) == {"": numbered(pattern)}


def test_channels_are_told_apart_from_each_other_and_from_ordinary_columns():
    names = ["Load", *(f"t{i}_ch{c}" for i in range(80) for c in (1, 2)), "Speed 2"]
    X = np.c_[np.arange(40), np.dstack([walks(), walks(seed=1)]).reshape(40, -1), np.ones(40)]
    assert found(names, X) == {"ch1": numbered("t{}_ch1"), "ch2": numbered("t{}_ch2")}


def test_an_array_may_have_an_ordinary_column_at_its_end():
    assert found(numbered("x{}", 81), np.c_[walks(), np.linspace(900, 1000, 40)]) == {"": numbered("x{}")}


@pytest.mark.parametrize("common", [0, 5])
def test_numbered_sensors_are_no_curve_unless_the_user_says_so(common):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 80)) + common * random.normal(size=(40, 1))
    assert not found(numbered("T{}"), X)
    assert found(numbered("T{}"), X, True) == found(numbered("T{}"), walks()) != {}
    assert not found(numbered("t{}"), walks(), False)


@pytest.mark.parametrize(
    ("n", "more", "cause"), [(5, [True], "at least 8"), (80, ["yes"], "True, False"), (80, [None, 0], "above zero")]
)
def test_refusals(n, more, cause):
    with pytest.raises(InputError, match=cause):
        found(numbered("t{}", n), walks(n=n), *more)
