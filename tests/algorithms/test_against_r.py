import pytest

import algorithms
from algorithms.api import labelled_sample
from algorithms.expressions.tables import features_of
from algorithms.linear.projection import canonical_axes
from tests.references import expected, table

SETS = "iris wine breast_cancer synth crabs sonar vehicle glass ionosphere satellite vowel".split()  # noqa: SIM905
MODELS = {
    "lda": ("lda", {}),
    "qda": ("qda", {}),
    "lda_mle": ("lda", {"unbiased": False}),
    "qda_mle": ("qda", {"unbiased": False}),
    "naive_bayes": ("naive", {}),
}


def errors(rule, X, y):
    return int((rule.predict(X) != y).sum())


def check_against(shared, entry, answers, without=()):
    X, y, _ = table(shared, entry["file"], without)
    checked = 0
    for key, (method, options) in MODELS.items():
        answer = answers.get(key, {"refuses": ""})
        if "refuses" in answer or answer.get("has_zero_variance"):
            continue
        rule = algorithms.fit(method, X, y, novelty=False, **options)
        assert errors(rule, X, y) == answer.get("train_errors_logspace", answer["train_errors"]), key
        if "test_errors" in answer:
            test = table(shared, entry["test_file"], without)[:2]
            assert errors(rule, *test) == answer.get("test_errors_logspace", answer["test_errors"]), key
        order = [rule.classes.index(name) for name in entry["class_counts"]]
        for row, posteriors in answer["posteriors"].items():
            assert rule.predict_proba(X[int(row) - 1])[0, order] == pytest.approx(posteriors, abs=1e-9), key
        checked += 1
    assert checked


@pytest.mark.parametrize("name", [name for name in SETS if name != "ionosphere"])
def test_normal_rules_match_r(shared, name):
    entry = expected(shared)["datasets"][name]
    check_against(shared, entry, entry)


def test_ionosphere_matches_r_without_its_constant_columns(shared):
    entry = expected(shared)["datasets"]["ionosphere"]
    for dropped, answers in entry["without"].items():
        check_against(shared, entry, answers, dropped.split(","))


@pytest.mark.parametrize("name", SETS)
def test_nearest_mean_on_raw_units(shared, name):
    entry = expected(shared)["datasets"][name]
    X, y, _ = table(shared, entry["file"])
    rule = algorithms.fit("nearest-mean", X, y, novelty=False, standardize=False, priors=dict.fromkeys(y, 1))
    assert errors(rule, X, y) == entry["nearest_mean"]["train_errors"]


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_published_vowel_table(shared, method):
    train, test = (table(shared, f"vowel_{part}.csv")[:2] for part in ("train", "test"))
    rule = algorithms.fit(method, *train, novelty=False)
    rates = [round(errors(rule, X, y) / len(y), 2) for X, y in (train, test)]
    assert rates == expected(shared)["datasets"]["vowel"]["published_train_test_error"][method]


@pytest.mark.parametrize(("name", "most"), [("glass", 0.5), ("ionosphere", 0.12)])
@pytest.mark.parametrize("method", ["lda", "qda", "naive", "rda"])
def test_fits_what_r_refuses(shared, name, most, method):
    X, y, _ = table(shared, f"{name}.csv")
    rule = algorithms.fit(method, X, y)
    assert errors(rule, X, y) / len(y) < most * (1.6 if method == "naive" else 1)
    assert rule.notes or method in ("lda", "rda")


@pytest.mark.parametrize("name", ["iris", "vowel", "vehicle"])
def test_canonical_axes_share_the_separation_as_in_r(shared, name):
    entry = expected(shared)["datasets"][name]
    X, y, _ = table(shared, entry["file"])
    shares = entry["lda"]["proportion_of_trace"]
    axes = canonical_axes(labelled_sample(X, y, features_of(X, X.shape[1]))[0])
    assert axes.shares[: len(shares)] == pytest.approx(shares, abs=1e-10)
