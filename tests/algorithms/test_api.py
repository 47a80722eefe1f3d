"""What people pass to `algorithms.fit` and to a rule, beyond arrays of doubles."""

import enum
import json

import numpy as np
import pandas as pd
import pytest

import workbench
from algorithms import InputError, check_drift, fit
from algorithms.methods import METHODS

Y = np.repeat([0, 1], [30, 20])
X = (np.random.default_rng(0).normal(size=(50, 2)) + 5 * Y[:, None]) * [1, 100]
TABLE = pd.DataFrame(X, columns=["u", "v"])
CENTRES = [[0, 0], [5, 500]]
Verdict = enum.Enum("Verdict", "good bad")


@pytest.mark.parametrize(
    "pair", [(0, 1), (True, False), (0.5, 2.0), (1, "b"), (b"ok", b"ng"), (Verdict.good, Verdict.bad)], ids=str
)
def test_labels_come_back_as_they_were_given(pair):
    predicted = list(fit("qda", X.tolist(), [pair[k] for k in Y]).predict(CENTRES))
    assert [(type(label), label) for label in predicted] == [(type(label), label) for label in pair]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA], ids=str)
def test_a_gap_in_a_list_of_words_is_no_class(gap):
    assert fit("qda", X, [gap] + ["ab"[k] for k in Y[1:]]).classes == ("a", "b")


def test_classes_that_read_the_same_are_refused():
    with pytest.raises(InputError, match="1 and '1'"):
        fit("qda", X, [(1, "1")[k] for k in Y])


def test_labels_in_bytes_are_saved_as_text(tmp_path):
    rule = fit("qda", X, np.array([b"ok", "брак".encode()])[Y], costs={"брак": 5})
    workbench.save_rule(rule, tmp_path / "rule.json")
    document = json.loads((tmp_path / "rule.json").read_bytes())
    assert document["classes"] == ["ok", "брак"]
    assert "ok or брак" in document["in_words"]
    assert rule.policy.losses.tolist() == [[0, 1], [5, 0]]


@pytest.mark.parametrize("labels", [Y, Y * 1.0, Y > 0], ids=["int", "float", "bool"])
@pytest.mark.parametrize("shape", [list, np.array, lambda v: {1: v[1], 0: v[0]}, lambda v: pd.Series(v)[::-1]])
def test_priors_and_costs_by_class_or_in_order(labels, shape):
    policy = fit("lda", X, labels, priors=shape([0.25, 0.75]), costs=shape([2, 7]), undecided=1).policy
    assert (policy.priors.tolist(), policy.losses.tolist(), policy.fallback) == ([0.25, 0.75], [[0, 2], [7, 0]], 1)


@pytest.mark.parametrize("losses", [{(1, 0): 7}, {1: {0: 7}}, [[0, 1], [7, 0]], pd.DataFrame([[0, 1], [7, 0]])])
def test_losses_as_pairs_or_rows(losses):
    assert fit("lda", X, Y, losses=losses).policy.losses.tolist() == [[0, 1], [7, 0]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"priors": [1]}, "one value for each of 0 and 1"),
        ({"costs": 50}, "by class"),
        ({"costs": {1: "high"}}, "a number in costs"),
        ({"losses": [1, 2]}, "a row of losses"),
        ({"novelty": "false"}, "True or False"),
    ],
)
def test_stakes_that_make_no_sense_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        fit("lda", X, Y, **given)


@pytest.mark.parametrize("names", [["u", "v"], [5, 7]])
def test_a_table_and_its_rows_are_matched_by_name(names):
    table = pd.DataFrame(X, columns=names)
    rule, swapped = fit("qda", table, Y), table[names[::-1]]
    assert list(rule.predict(swapped)) == list(Y)
    assert list(rule.predict(swapped.iloc[-1])) == [1]


def test_a_table_that_lacks_a_feature_is_refused():
    with pytest.raises(InputError, match="no column u"):
        fit("qda", TABLE, Y).predict(TABLE.rename(columns={"u": "w"}))
    assert list(fit("qda", X, Y).predict(pd.DataFrame(X, columns=["x0", "x1"]))) == list(Y)


def test_features_choose_a_tables_columns():
    assert list(fit("qda", TABLE.assign(note="text"), Y, features=["v", "u"]).predict(X[:, ::-1])) == list(Y)
    assert [feature.name for feature in fit("qda", X[:, 0], Y, features="volts").features] == ["volts"]


def test_masked_and_nullable_values_are_gaps():
    rule = fit("qda", TABLE, Y)
    assert list(rule.predict(np.ma.array(CENTRES, mask=[[1, 0], [0, 0]]))) == [None, 1]
    assert list(rule.predict(pd.DataFrame({"u": pd.array([None, 5], "Int64"), "v": [0, 500.0]}))) == [None, 1]


def test_no_rows_and_a_single_number():
    assert fit("qda", X, Y).predict_proba([]).shape == (0, 2)
    assert list(fit("qda", X[:, 0], Y).predict(5)) == [1]


def test_rows_without_a_group_form_one():
    groups = ["abcd"[row % 4] for row in range(50)]
    with_gaps = [None if group == "a" else group for group in groups]
    assert fit("auto", X, Y, groups=with_gaps).summary == fit("auto", X, Y, groups=groups).summary


@pytest.mark.parametrize("method", METHODS)
def test_read_only_single_precision_rows(method):
    single = X.astype(np.float32)
    single.flags.writeable = False
    options = {"limits": {"x1": (None, single[Y == 0, 0].max())}} if method == "spec" else {}
    options |= {"sigmas": 2} if method == "pat" else {}
    rule = fit(method, single, Y, **options)
    assert rule.predict(single[[0, -1]]).astype(float).round().tolist() == [0, 1]
    assert rule.predict(single[:0]).shape == (0,)


def test_counts_with_an_open_end_are_categories_but_a_stray_word_is_refused():
    doors = ["2", "3", "4", "5more"] * 10
    table = pd.DataFrame({"doors": doors, "u": np.random.default_rng(0).normal(size=40)})
    y = np.where(table["doors"] == "5more", "van", "car")
    assert fit("checklist", table, y).predict(table).tolist() == y.tolist()
    with pytest.raises(InputError, match="error"):
        fit("lda", table.replace("5more", "error"), y)


@pytest.mark.parametrize(
    "odd",
    [
        {"groups": [[1], [1, 2]]},
        {"parts": X},
        {"features": 5},
        {"features": ["u", "u"]},
        {"monitor": print},
        {"y": [[1], [1, 2]]},
        {"y": [{}] * 50},
        {"method": ["lda"]},
        {"method": "screen", "X": X * 1e-200},
    ],
    ids=lambda odd: next(iter(odd)),
)
def test_odd_arguments_are_refused_in_words(odd):
    with pytest.raises(InputError):
        fit(**{"method": "lda", "X": X, "y": Y} | odd)


def test_features_may_be_an_index_or_an_array():
    for names in (TABLE.columns, np.array(["u", "v"])):
        assert [each.name for each in fit("lda", X, Y, features=names).inputs] == ["u", "v"]


def test_a_check_for_drift_refuses_what_is_no_rule_or_no_column():
    with pytest.raises(InputError, match="takes a rule"):
        check_drift("rule.json", X)
    with pytest.raises(InputError, match="groups must"):
        check_drift(fit("lda", X, Y), X, groups=[[1], [1, 2]])


def test_an_empty_column_is_called_empty_and_gives_no_row_a_gap():
    table = TABLE.assign(empty=np.nan, steady=1.0, u=TABLE.u.mask(TABLE.index == 3))
    gaps, *dropped = fit("lda", table, Y).notes
    assert "in 1 training row:" in gaps
    assert dropped == ["Left out empty: no readings.", "Left out steady: the same in every row."]


@pytest.mark.parametrize(("larger", "good"), [("Scrap", "A"), ("Defect 3", "A"), ("Defect-free", "Defect-free")])
def test_a_screen_never_learns_from_a_class_that_is_named_as_a_fault(larger, good):
    rule = fit("screen", X, np.array([larger, "A"])[Y], shape="normal")
    assert rule.classes[rule.oddness.otherwise] == good


@pytest.mark.parametrize("text", ["the same", [f"part {row}" for row in range(50)]], ids=["constant", "serials"])
def test_a_text_that_tells_nothing_does_not_stop_a_fit_to_curves(text):
    curves = np.outer(1 + Y, np.sin(np.arange(32) / 4)) + np.random.default_rng(0).normal(0, 0.05, (50, 32))
    table = pd.DataFrame(curves).add_prefix("s").assign(text=text)
    assert (fit("lda", table, Y, waveform=True).predict(table) == Y).mean() > 0.9
    assert abs(fit("least-squares", table, Y, target="size", waveform=True).predict(table) - Y).mean() < 0.1
