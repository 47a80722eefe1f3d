import numpy as np
import pandas as pd
import pytest

from algorithms import InputError, fit
from algorithms.screen.calibration import limit_for, stragglers
from tests.good_parts import SORTS, false_alarm_rate, process

NAN, INF = np.nan, np.inf


def parts(rows, features=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features))


def causes(rule, X):
    (cause,) = (each for each in rule.results(X) if each.name == "cause")
    return [cause.levels[code] if code >= 0 else "" for code in cause.values]


@pytest.mark.parametrize("sort", SORTS)
def test_the_share_of_false_alarms_holds_on_new_parts(sort):
    assert np.mean([false_alarm_rate(sort, 300, 2, 0.2, seed) for seed in range(3)]) == pytest.approx(0.2, rel=1 / 3)


@pytest.mark.parametrize("share", [0.002, 0.01, 0.2])
def test_a_limit_is_exact_on_average_for_an_exponential_tail(share):
    draws = np.random.default_rng(0).exponential(size=(1500, 40))
    beyond = np.exp([-limit_for(own, share, np.zeros(40, int)) for own in draws])
    assert beyond.mean() == pytest.approx(share, rel=0.2)


def test_forty_rows_of_ten_features(shared):
    train, new = (pd.read_csv(shared / f"faults/reported/good_parts_only_{name}.csv") for name in ("train", "new"))
    rule = fit("screen", train)
    failed = rule.predict(new) == "FAIL"
    assert failed[:600].sum() <= 12 and failed[600:].all()
    assert any("2.4%" in note for note in rule.notes)


def test_it_keeps_the_simplest_shape_that_fits():
    a, b, c, _ = parts(600).T
    turn = np.random.default_rng(1).uniform(1, 8 * np.pi, 600)
    tables = {
        "limits": np.c_[a],
        "normal": np.c_[a, a + b / 3, c],
        "mixture": np.c_[a, b, c] + np.resize([[0, 0, 0], [12, 0, 9], [0, 12, -9]], (600, 3)),
        "neighbours": np.c_[np.cos(turn) + a / 99, np.sin(turn) + b / 99] * turn[:, None] ** 0.5,
    }
    assert [fit("screen", X).oddness.shape.name for X in tables.values()] == list(tables)


def test_forty_normal_rows_seldom_get_stored_rows():
    tables = [process("normal", 10, np.random.default_rng(seed))(40)[0] for seed in range(8)]
    assert sum(fit("screen", X).oddness.shape.name == "neighbours" for X in tables) <= 1


def test_it_names_readings_that_are_in_range_but_wrong_together():
    X = parts(300)
    X[:, 1] = X[:, 0] + X[:, 1] / 10
    rule, rows = fit("screen", X), [[0, 0, 0, 0], [1, -1, 0, 0], [0, 0, 0, 9]]
    assert rule.predict(rows).tolist() == ["PASS", "FAIL", "FAIL"]
    assert [cause.replace("−", "-") for cause in causes(rule, rows)] == ["", "x1 = 1; x2 = -1", "x4 = 9"]
    assert [each.name for each in rule.results(rows)] == ["decision", "reason", "score", "cause"]


def test_unmarked_faults_are_set_aside_but_a_heavy_tail_is_not():
    X = parts(400)
    X[:12, 0] += np.linspace(8, 12, 12)
    rule = fit("screen", X)
    assert set(rule.predict(X[:12])) == {"FAIL"} and any("12 rows" in note for note in rule.notes)
    heavy = abs(np.random.default_rng(0).standard_t(3, size=(100, 400)))
    assert sum(stragglers(own, None).any() for own in heavy) <= 3


def test_known_faults_are_not_learnt_from():
    X, y = parts(200), np.resize(["ok"] * 8 + ["open", "short"], 200)
    X[y != "ok"] *= 3
    rule = fit("screen", X, y)
    assert rule.classes == ("FAIL", "ok")
    np.testing.assert_array_equal(rule.score(X), fit("screen", X[y == "ok"]).score(X))


@pytest.mark.parametrize("sort", SORTS)
def test_units_change_no_score(sort):
    X, batches = process(sort, 3, np.random.default_rng(3))(200)
    other = X * [1e-12, 1e9, 3] + [0, 1e11, -40]
    scores = [fit("screen", each, groups=batches).score(each) for each in (X, other)]
    np.testing.assert_allclose(*scores, rtol=1e-6)


def test_gaps_overloads_and_constants():
    X = np.c_[parts(300), np.full(300, 5.0)]
    X[::7, 0], X[X[:, 1] < -1.5, 1] = NAN, -INF
    rows = np.tile([0.0, 0, 0, 0, 5], (7, 1))
    rows[range(7), [0, 1, 1, 2, 2, 4, 3]] = NAN, -INF, INF, NAN, NAN, 5.1, 1e300
    rows[4, 3] = 20
    assert fit("screen", X).predict(rows).tolist() == ["PASS", "PASS", "FAIL", None, "FAIL", "FAIL", "FAIL"]


def test_more_features_than_rows():
    X = parts(1030, 3) @ parts(3, 80, 1) + parts(1030, 80, 2) / 3
    rule, odd = fit("screen", X[:30], false_alarms=0.05), X[30:130] + parts(100, 80, 3)
    assert np.mean(rule.predict(X[30:]) == "FAIL") < 0.2 < 0.9 < np.mean(rule.predict(odd) == "FAIL")


def test_a_small_bump_shows_on_curves_that_differ_in_gain():
    curves = np.sin(np.linspace(0, 3, 120)) * (1 + parts(84, 1) / 20) + parts(84, 120, 1) / 100
    curves[82:, 50:60] += 0.08
    rule = fit("screen", curves[:80], waveform=True)
    assert rule.predict(curves[80:]).tolist() == ["PASS", "PASS", "FAIL", "FAIL"]
    assert rule.predict([np.minimum(curves[0], 0.8), 0 * curves[0]]).tolist() == ["FAIL", None]
    assert "mean, samples 52 to 55 = 1.0" in causes(rule, curves[83:])[0]


def test_limits_on_the_samples_of_a_curve_still_hold():
    curves = np.sin(np.linspace(0, 3, 120)) * (1 + parts(80, 1) / 20) + parts(80, 120, 1) / 100
    top = np.sort(curves[:, 60])[-2]
    assert (
        fit("screen", curves, waveform=True, limits={"x61": (None, top)}).score(curves[[curves[:, 60].argmax()]])
        == 1000
    )


def test_a_reading_is_judged_for_its_variant():
    variants = np.resize(["A", "B"], 200)
    rule = fit("screen", pd.DataFrame({"V": parts(200)[:, 0] + 20 * (variants == "B"), "Variant": variants}))
    new = pd.DataFrame({"V": [0, 20, 20, 0], "Variant": ["A", "B", "A", "C"]})
    assert rule.predict(new).tolist() == ["PASS", "PASS", "FAIL", None]


@pytest.mark.parametrize(
    ("X", "y", "options", "complaint"),
    [
        (parts(5), None, {}, "at least 8 good parts"),
        (parts(50), ["FAIL"] * 50, {}, "0 rows of PASS"),
        (np.ones((50, 2)), None, {}, "never changes"),
        (np.full((50, 2), NAN), None, {}, "no reading"),
        (parts(50), None, {"false_alarms": 5}, "false_alarms cannot be"),
        (parts(50), None, {"limits": {"x9": (0, 1)}}, "no feature 'x9'"),
    ],
)
def test_refusals(X, y, options, complaint):
    with pytest.raises(InputError, match=complaint):
        fit("screen", X, y, **options)


def test_part_average_limits_are_each_lots_own_and_inside_the_spec():
    readings = np.r_[np.linspace(9, 11, 41), np.linspace(12, 16, 41)]  # quartiles 1 and 2 apart
    rule = fit("pat", pd.DataFrame({"V": readings, "Lot": np.repeat(["a", "b"], 41)}), limits={"V": (None, 20)})
    ends = [(10 - 6 / 1.35, -1, "a"), (10 + 6 / 1.35, 1, "a"), (14 - 12 / 1.35, -1, "b"), (20, 1, "b")]
    for step, decision in ((-1e-6, "PASS"), (1e-6, "FAIL")):
        new = pd.DataFrame([(end + side * step, lot) for end, side, lot in ends], columns=["V", "Lot"])
        assert set(rule.predict(new)) == {decision}
    assert rule.predict(pd.DataFrame({"V": [10.0], "Lot": ["c"]})).tolist() == [None]


def test_part_average_limits_allow_for_a_coarse_meter():
    rule = fit("pat", np.repeat([202.0, 203, 210, 280], [40, 38, 21, 1])[:, None])
    assert rule.predict([[210], [280]]).tolist() == ["PASS", "FAIL"]
