"""Rules on curves. tests/export checks every measure against an evaluator that follows the manual."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy

import algorithms
from algorithms import Feature, InputError, Reason
from algorithms.api import labelled_sample
from algorithms.assess.validation import Validation, hold_out
from algorithms.base.monitor import Monitor
from algorithms.expressions.curve_names import name_of, unit_of
from algorithms.expressions.curves import Curve, Measure
from algorithms.expressions.measuring import Gauge
from algorithms.methods import Classifier, methods_of
from algorithms.rules.fits import Context
from algorithms.stakes import Stakes
from algorithms.waveforms import pool
from algorithms.waveforms.finding import find_curves

N, RATE = 64, 8000
NAMES = [f"t{i}" for i in range(N)]
CURVE = Curve("", tuple(NAMES), "V", RATE)


def tones(rows=60, seed=0, size=1.5):
    """Noise, and in the faults a tone of 2 kHz in any phase."""
    random, y = np.random.default_rng(seed), np.resize(["PASS", "FAIL"], rows)
    tone = np.sin(2 * np.pi * 2000 / RATE * np.arange(N) + random.uniform(0, 7, (rows, 1)))
    return random.normal(size=(rows, N)) * 0.5 + size * tone * (y == "FAIL")[:, None], y


def fit(method, X, y, **more):
    return algorithms.fit(method, X, y, features=[Feature(name, "V") for name in NAMES], **more)


def test_a_tone_has_its_own_rms_frequency_and_crest_factor():
    x = 7 + 3 * np.sin(2 * np.pi * 1000 / RATE * np.arange(N))
    wanted = [("spectrum", "total", 5, 12), ("spectrum", "place", 1, 33), ("slope", "crest", 0, 56)]
    wanted += [("level", "kurtosis", 0, N), ("autocorrelation", "mean", 4, 5), ("envelope", "place", 1, 33)]
    found = Gauge([Measure(CURVE, *each) for each in wanted])(x[None])[0]
    kurtosis = scipy.stats.kurtosis(x, fisher=False)
    np.testing.assert_allclose(found, [3 / 2**0.5, 1000, 2**0.5 * np.cos(np.pi / 8), kurtosis, -60 / 64, 2000])


def test_names_and_units_are_an_engineers():
    band, slope = (
        Measure(CURVE, "spectrum", "total", 17, 21),
        Measure(replace(CURVE, rate=None), "slope", "mean", 40, 55),
    )
    assert (name_of(band), unit_of(band)) == ("RMS, 2.06 to 2.56 kHz", "V")
    assert (name_of(slope), unit_of(slope)) == ("mean slope, samples 40 to 55", "V/sample")


@pytest.mark.parametrize("method", methods_of(Classifier))
def test_every_classifier_finds_a_tone_in_any_phase(method):
    rule, (X, y) = fit(method, *tones(), rate=RATE), tones(100, 1)
    assert (rule.predict(X) == y).mean() >= 0.95
    assert len(rule.model_features) == len(rule.regions) <= 2
    assert not rule.optional_inputs


@pytest.mark.parametrize("size", [1.5, 0.35])
def test_units_never_matter(size):
    (X, y), new = tones(size=size), tones(100, 1, size)[0]
    plain, *others = (fit("auto", X * scale, y).predict_proba(new * scale) for scale in (1, 3e-11, 7e8))
    for scaled in others:
        np.testing.assert_allclose(scaled, plain, atol=1e-6)


def test_a_level_is_not_normalised_away_and_faults_may_lie_on_both_sides():
    def made(seed):
        X, y = tones(120, seed, size=0)
        return X + np.resize([0, 1, 0, -1], len(X))[:, None], y

    X, y = made(1)
    assert (fit("auto", *made(0)).predict(X) == y).mean() > 0.95


def test_flawed_curves_get_a_reason_and_are_not_learnt_from():
    X, y = tones()
    X[0], X[1, 50:], X[2, 9], X[3], X[4, 0] = X[0].clip(-0.3, 0.3), np.nan, np.nan, 2.5, np.inf
    rule = fit("lda", X, y, waveform=True)
    reasons = [Reason.CLIPPED, Reason.SHORT, Reason.MISSING, Reason.SILENT, Reason.CLIPPED, Reason.NONE]
    assert rule.decide(X[:6]).reasons.tolist() == reasons
    assert rule.predict(X[:5]).tolist() == [None] * 5
    assert "Left out 5 rows" in rule.notes[0]
    X[y == "FAIL", -1] = np.nan
    with pytest.raises(InputError, match="No waveform of FAIL"):
        fit("lda", X, y, waveform=True)


@pytest.mark.parametrize("fault", [np.sign, np.zeros_like])
def test_a_square_or_silent_curve_is_no_flaw_in_a_class_that_is_so(fault):
    (X, y), new = tones(), tones(seed=1)[0]
    for own in (X, new):
        own[y == "FAIL"] = fault(own[y == "FAIL"])
    assert (fit("auto", X, y).predict(new) == y).mean() > 0.95


def test_ordinary_columns_with_text_and_gaps_stand_beside_the_curve():
    def made(seed):
        X, y = tones(240, seed)
        oil = np.random.default_rng(seed).normal(size=len(X)) + 9 * (hot := np.arange(len(X)) % 6 == 0)
        table = pd.DataFrame(X, columns=NAMES).assign(Oil=oil, Line=np.resize([*"AABBB"], len(X)), Rare=oil[::-1] ** 2)
        table.loc[::7, "Rare"] = np.nan
        return table, np.where(hot, "HOT", y)

    rule, (table, y) = algorithms.fit("auto", *made(0)), made(1)
    assert (rule.predict(table) == y).mean() > 0.97
    assert "Oil" in [each.name for each in rule.used_inputs]


def test_validation_is_honest_on_noise_and_measures_each_row_once(monkeypatch):
    features, fixed = tuple(map(Feature, NAMES)), []
    sample = labelled_sample(*tones(80, size=0), features)[0]
    sample = replace(sample, curves=find_curves(features, sample.X, True))
    measured = pool._measured
    monkeypatch.setattr(pool, "_measured", lambda *given: fixed.append(len(given[1])) or measured(*given))
    context = Context(Stakes().policy(sample.classes, sample.counts), Monitor())
    held_out = hold_out(sample, methods_of(Classifier)["lda"].learner({}), context, Validation())
    assert (held_out.evidence.log_densities.argmax(axis=0) != sample.y).mean() > 0.35
    assert sum(fixed) == 80 + 5 * 64  # the fixed measures, and the learnt ones of each fold


def test_a_named_method_reads_the_samples_until_told_that_they_are_a_curve():
    X, y = tones(80)
    plain = algorithms.fit("lda", X, y, features=NAMES, waveform=False)
    np.testing.assert_array_equal(algorithms.fit("lda", X, y, features=NAMES).predict_proba(X), plain.predict_proba(X))
    assert algorithms.fit("lda", X, y, features=NAMES, waveform=True).curves
    assert algorithms.fit("auto", X, y, features=NAMES).curves


@pytest.mark.parametrize("method", ["auto", "least-squares"])
def test_a_regression_reads_the_size_of_a_tone(method):
    def made(seed):
        sizes = np.random.default_rng(seed).uniform(2, 6, 160)
        return tones(160, seed, sizes[:, None])[0][1::2], sizes[1::2]

    rule, (X, sizes) = fit(method, *made(0), target="Size", waveform=True), made(1)
    X[0] = 0
    assert np.std(rule.predict(X)[1:] - sizes[1:]) < 0.2
    assert rule.decide(X).reasons[0] == Reason.SILENT
