"""Drift on arrays: what is named, what is not, and the figures against those of the simulation."""

import numpy as np
import pandas as pd
import pytest

import algorithms
import workbench
from algorithms import InputError, check_drift
from algorithms.drift.check import MOST_CELLS, DriftCheck
from algorithms.synthetic.stand import MEASUREMENTS
from tests.drifting import BATCH, moved, stand_rule, stand_run
from tests.export import waveforms


@pytest.fixture(scope="module")
def rule():
    return stand_rule()


def normal(rows, seed, features=3):
    return np.random.default_rng(seed).normal(size=(rows, features))


def aspects(found):
    return [(move.name, move.aspect) for move in found.moves]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("feature", "sigmas"), [(0, 1), (1, -1), (2, 1), (0, 30)])
def test_a_shift_is_named_with_its_size_and_start(rule, feature, sigmas, labelled):
    X, y, groups = stand_run(40, 1).shifted(feature, 30, sigmas=sigmas)
    found = check_drift(rule, X, y if labelled else None, groups=groups)
    (move,), measurement = found.moves, MEASUREMENTS[feature]
    assert moved(found) == [measurement.feature.name] and move.until is None
    assert (move.now - move.before) / measurement.sigma == pytest.approx(sigmas, abs=0.35)
    assert abs(move.since.row - 30 * BATCH) <= BATCH and move.since.batch == str(move.since.row // BATCH)
    decided = rule.predict(X[move.since.row :])
    assert found.outcomes.decisions["FAIL"] == pytest.approx(np.mean(decided == "FAIL"))
    assert found.rates["FAIL"] == pytest.approx(0.02, abs=0.02) and found.rates_counted == labelled


def test_a_shift_that_passed_has_an_end(rule):
    X, _, groups = stand_run(60, 2).shifted(1, 20, sigmas=2)
    (move,) = check_drift(rule, X, groups=groups).moves
    assert (move.since.batch, move.until.batch) == ("20", "30")


@pytest.mark.parametrize("rate", [0.002, 0.1, 0.4])
def test_more_faults_are_a_rate_and_no_drift(rule, rate):
    X, _, groups = stand_run(60, 3, fault_rate=rate)
    found = check_drift(rule, X, groups=groups)
    assert not found.drifted and found.rates["FAIL"] == pytest.approx(rate, abs=0.01 + rate / 10)


@pytest.mark.parametrize(("batches", "named"), [(40, False), (3, True), (1, True)])
def test_the_usual_wander_is_allowed_for_with_few_or_unnamed_batches(batches, named):
    rule, run = stand_rule(batches=batches, named=named), stand_run(100, 4)
    assert not check_drift(rule, run.X, groups=run.groups).drifted
    assert moved(check_drift(rule, run.shifted(2, 90, sigmas=1.5).X, groups=run.groups)) == ["I_leak"]


def test_batches_that_take_turns_are_not_counted_anew(rule):
    X, _, groups = stand_run(20, 5)
    order = np.random.default_rng(0).permutation(len(X))
    assert not check_drift(rule, X[order], groups=groups[order]).drifted
    assert moved(check_drift(rule, X[order] + [0, 0, 1e-9], groups=groups[order])) == ["I_leak"]


def test_units_and_the_names_of_classes_do_not_matter():
    found = []
    for factor, offset, names in ((1, 0, "AB"), (np.array([1e30, 1e-30, -1e9]), np.array([1e19, 0, 273]), "ZY")):
        (X, y, groups), new = stand_run(20, 0), stand_run(20, 6).shifted(0, 10)
        rule = algorithms.fit("qda", X * factor + offset, np.where(y == "FAIL", *names), groups=groups)
        drift = check_drift(rule, new.X * factor + offset, groups=new.groups)
        (move,) = drift.moves
        found.append((move.since.row, move.sigmas, drift.rates[names[0]]))
    assert found[0] == pytest.approx(found[1], rel=1e-6)


def test_chunks_change_nothing_and_memory_is_bounded():
    rule, (X, _, _) = stand_rule(batch_size=20), stand_run(200, 7, batch_size=20).shifted(1, 198, 2)
    groups, whole, pieces = np.arange(len(X)) // 20, DriftCheck(rule), DriftCheck(rule)
    names = list(map(str, range(groups[-1] + 1)))
    whole.add(rule, X, None, (groups, names))
    for rows in np.split(np.arange(len(X)), [0, 1, 2, 20, 33, 7777, 24_990]):
        pieces.add(rule, X[rows], None, (groups[rows], names))
    (first,), (second,) = whole.result().moves, pieces.result().moves
    assert first.since == second.since and first.now == pytest.approx(second.now, rel=1e-12)
    assert abs(first.since.row - 198 * BATCH) <= 30 and len(whole._ledger.marks) <= MOST_CELLS < len(names)


@pytest.fixture(scope="module")
def screen():
    return algorithms.fit("screen", np.column_stack([normal(2000, 0), np.full(2000, 0.7)]), shape="limits")


@pytest.mark.parametrize(
    ("column", "change", "aspect", "now"),
    [
        (0, lambda x: 2 * x, "spread", 1.7),
        (0, lambda x: 0 * x, "spread", 0),
        (1, lambda x: x + 20, "level", 20),
        (1, lambda x: np.where(np.arange(len(x)) % 5, x, np.nan), "gaps", 0.2),
        (2, lambda x: x + np.inf, "beyond", 1),
        (3, lambda x: x + 0.01, "level", 0.71),
    ],
)
def test_every_aspect_can_move(screen, column, change, aspect, now):
    X = np.column_stack([normal(1500, 1), np.full(1500, 700 * 1e-3)])
    assert not check_drift(screen, X).drifted
    X[1000:, column] = change(X[1000:, column])
    found = check_drift(screen, X)
    assert aspects(found) == [(f"x{column + 1}", aspect)] and abs(found.moves[0].since.row - 1000) <= 50
    assert found.moves[0].now == pytest.approx(now, rel=0.2 if aspect == "spread" else 0.02, abs=0.1 * (now == 0))


def test_a_screens_faults_and_a_tiny_shift_are_no_drift(screen):
    X = np.column_stack([normal(30_000, 2) + 0.1, np.full(30_000, 0.7)])
    X[::8, 0] += 9
    found = check_drift(screen, X)
    assert not found.drifted and found.rates["FAIL"] == pytest.approx(1 / 8, abs=0.01)


def test_a_screen_counts_labels_only_if_it_knows_the_good_one(screen):
    X, faulty = np.column_stack([normal(200, 4), np.full(200, 0.7)]), np.arange(200) < 20
    assert check_drift(screen, X, np.where(faulty, "short", "PASS")).rates["FAIL"] == 0.1
    assert not check_drift(screen, X, np.where(faulty, "FAIL", "fine")).rates_counted


def test_a_run_of_faults_that_skip_later_tests_is_no_drift(screen):
    X = np.column_stack([normal(1000, 3), np.full(1000, 0.7)])
    X[np.flatnonzero(np.arange(1000) % 3)[-100:]] = [30, np.nan, np.nan, np.nan]
    assert not check_drift(screen, X).drifted


def test_spec_limits_see_a_shift_within_them():
    rule = algorithms.fit("spec", normal(500, 0, 2), limits={"x1": (-6, 6), "x2": (None, 2)})
    assert moved(check_drift(rule, normal(500, 1, 2) + np.array([1, 0]))) == ["x1"]
    assert check_drift(rule, X := normal(500, 1, 2)).rates["FAIL"] == pytest.approx(np.mean(X[:, 1] > 2), abs=0.002)


def test_a_regression_follows_its_inputs_and_its_error():
    X, new = normal(400, 0, 2), normal(400, 1, 2)
    rule = algorithms.fit("least-squares", X, X.sum(axis=1) + 0.1 * normal(400, 2, 1)[:, 0], target="R")
    y = new.sum(axis=1) + 0.1 * normal(400, 3, 1)[:, 0]
    assert [each.name for each in check_drift(rule, new, y).features] == ["x1", "x2"]
    found = check_drift(rule, new + np.array([0, 1]))
    assert moved(found) == ["x2"] and found.outcomes.prediction == pytest.approx(1, abs=0.2) and found.rates == {}
    (move,) = check_drift(rule, new, y + 0.3 * (np.arange(400) >= 200)).moves
    assert (move.name, move.since.row) == ("Error of R", 200) and move.now == pytest.approx(0.3, abs=0.03)
    exact = algorithms.fit("least-squares", X, X.sum(axis=1), target="R")
    assert not check_drift(exact, new, new.sum(axis=1) * (1 + 1e-15)).drifted


def test_a_difference_is_named_only_when_its_terms_are_not():
    def parts(seed):
        common, own, fails = 10 * normal(800, seed, 1), normal(800, seed + 1, 2), np.arange(800) % 10 == 0
        return common + own + np.outer(fails, [6, 0]), fails

    rule = algorithms.fit("naive", *parts(0), features=["A", "B"], derive=["D = A - B"])
    X, y = parts(2)
    assert moved(check_drift(rule, X + np.array([0, 2]), y)) == ["D"]
    assert moved(check_drift(rule, X + np.array([0, 20]), y)) == ["B"]


def test_a_flag_that_is_set_in_runs_has_no_spread_of_its_own():
    def parts(seed):
        flag = np.repeat(np.random.default_rng(seed).random(40) < 0.5, 40)
        return np.column_stack([normal(1600, seed, 1), flag]), np.arange(1600) % 2

    assert not check_drift(algorithms.fit("lda", *parts(0)), *parts(1)).drifted


def test_categories_move_by_their_shares():
    def parts(seed, lines):
        fails = np.arange(600) % 5 == 0
        table = {"U": normal(600, seed, 1)[:, 0] + 3 * fails, "Line": np.random.default_rng(seed).choice(lines, 600)}
        return pd.DataFrame(table), fails

    rule = algorithms.fit("lda", *parts(0, ["A", "B", "C"]))
    assert not check_drift(rule, parts(1, ["C", "B", "A"])[0]).drifted
    assert check_drift(rule, parts(1, ["A", "B", "C", "new"])[0]).moves[0].category is None
    found = {move.category: move.now for move in check_drift(rule, parts(1, ["A", "B"])[0]).moves}
    assert found["C"] == 0


def test_a_waveform_is_followed_by_its_named_features():
    X, y = waveforms.strokes(200)
    rule, new = algorithms.fit("lda", X, y, waveform=True), waveforms.strokes(200, 1)[0]
    found = check_drift(rule, new)
    assert [each.name for each in found.features] == [each.name for each in rule.model_features]
    assert not found.drifted and check_drift(rule, 1.5 * new + 1).drifted


def test_a_long_training_set_is_summarised_from_an_excerpt():
    rule, run = stand_rule(batches=800), stand_run(20, 8)
    assert len(rule.learnt_from.X) < 25_000
    found = check_drift(rule, run.shifted(0, 10).X, groups=run.groups)
    assert moved(found) == ["C_par"] and found.trained_rates["FAIL"] == 0.02


@pytest.mark.parametrize("rows", [0, 1, 9])
def test_too_few_rows_prove_nothing(rule, rows):
    assert not check_drift(rule, 2 * stand_run(1, 9).X[:rows]).drifted


def test_rows_without_readings_are_gaps(rule):
    assert {move.aspect for move in check_drift(rule, np.full((50, 3), np.nan)).moves} == {"gaps"}


def test_lengths_must_agree(rule):
    with pytest.raises(InputError, match="groups has 2"):
        check_drift(rule, stand_run(1, 0).X, groups=[1, 2])


AWKWARD = {
    "huge": lambda x: 1e140 * x,
    "tiny": lambda x: 1e-140 * x,
    "far from zero": lambda x: 1e15 + x,
    "one wild": lambda x: np.append(1e100, x[1:]),
    "one reading": lambda x: np.where(np.arange(len(x)) == 3, x, np.nan),
    "mostly over range": lambda x: np.where(x > -1, np.inf, x),
    "the class itself": lambda x: np.arange(len(x)) % 2.0,
    "a gap for a class": lambda x: np.where(np.arange(len(x)) % 2, x, np.nan),
    "rarely set": lambda x: 1.0 * (x == x.max()),
}


@pytest.mark.parametrize("column", AWKWARD)
@pytest.mark.parametrize(("rows", "batch"), [(6, 1), (6, 6), (60, 1), (60, 7)])
def test_any_rule_that_can_be_fitted_can_be_saved_and_checked(tmp_path, column, rows, batch):
    X, y, groups = normal(rows, 0), np.arange(rows) % 2, np.arange(rows) // batch
    X[:, 0] += 3 * y
    X[:, 1] = AWKWARD[column](X[:, 1])
    limits = {"limits": {"x1": (-9, 9), "x2": (-1, 1)}}
    for method, options in {"naive": {}, "spec": limits, "least-squares": {"target": "y"}}.items():
        try:
            rule = algorithms.fit(method, X, y, groups=groups, **options)
        except InputError:
            continue
        workbench.save_rule(rule, tmp_path / "rule.json")
        loaded = workbench.load_rule(tmp_path / "rule.json")
        own = X[:, rule.mapping.places_of(loaded.inputs)]
        assert not check_drift(loaded, own, y, groups=groups).drifted
        assert all(np.isfinite(move.now) for move in check_drift(loaded, np.tile(own, (9, 1)) * 1e9).moves)
