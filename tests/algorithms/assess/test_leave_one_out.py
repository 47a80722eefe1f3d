from dataclasses import replace

import numpy as np
import pytest

from algorithms.assess.metrics import assess
from algorithms.assess.validation import Validation, hold_out
from algorithms.base.errors import InputError
from algorithms.policy import Reason
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated
from tests.references import expected, table

LOO = Validation(scheme="loo")


def test_counts_equal_the_refitted_ones_of_the_reference(shared):
    checked = 0
    for name, entry in expected(shared)["datasets"].items():
        sample = sample_of(*table(shared, entry["file"])[:2])
        context = context_of(sample, novelty=False)
        for key in ("lda", "qda", "lda_mle", "qda_mle"):
            if (count := entry.get(key, {}).get("loo_errors_refit_fixed_priors")) is not None:
                held_out = hold_out(sample, learner_of(key[:3], unbiased=len(key) == 3), context, LOO)
                figures = assess(held_out, context.policy)
                assert (figures.errors, figures.undecided) == (count, 0), (name, key)
                checked += 1
    assert checked >= 19


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.parametrize("unbiased", [True, False])
@pytest.mark.parametrize("trouble", ["none", "wild row", "gaps", "lone spread", "collinear", "few rows", "constant"])
def test_the_closed_form_equals_refitting(method, unbiased, trouble):
    X, labels = normal_classes((30, 20, 4 if trouble == "few rows" else 12))
    if trouble == "wild row":
        X[5, 1] = 300
    elif trouble == "gaps":
        X[[3, 8], 2] = np.nan
    elif trouble == "lone spread":
        X[1:, 2] = 0
    elif trouble in ("collinear", "constant"):
        X[:, 2] = (X[:, 0] + X[:, 1]) * (trouble == "collinear")
    sample, learner = sample_of(X + 1e3, labels), learner_of(method, unbiased=unbiased)
    context = context_of(sample)
    closed = hold_out(sample, learner, context, LOO).decide(context.policy)
    refitted = hold_out(sample, replace(learner, method="unknown"), context, LOO).decide(context.policy)
    assert closed.posteriors == pytest.approx(refitted.posteriors, abs=1e-8, nan_ok=True)
    assert closed.reasons.tolist() == refitted.reasons.tolist()
    assert (closed.reasons[5] == Reason.NOVEL) == (trouble == "wild row")


def test_parzen_agrees_with_plain_sums():
    X, labels = normal_classes((40, 25))
    sample, z = sample_of(X, labels), X / X.std(axis=0, ddof=1)
    context = context_of(sample, novelty=False)
    held_out = hold_out(sample, learner_of("parzen", width=0.5), context, LOO)
    kernels = np.exp(-((z[:, None] - z) ** 2).sum(axis=2) / 0.5) - np.eye(65)
    own = np.eye(2)[sample.y]
    shares = kernels @ own / (sample.counts - own) * sample.counts
    same = np.isclose(held_out.decide(context.policy).posteriors[0], shares[:, 0] / shares.sum(axis=1))
    assert same.sum() >= 65 - 12  # the wildest rows are refitted, scaling and all
    assert held_out.notes == ()
    assert "chosen once" in validated(sample, "parzen", "loo")[0].notes[0]


def test_large_samples_need_a_closed_form():
    sample = sample_of(*normal_classes((15_000, 15_000)))
    assert assess(*validated(sample, "qda", "loo")).risk == pytest.approx(0.1587, abs=0.01)
    for method in ("rda", "parzen"):
        with pytest.raises(InputError, match=r"30,000 times.*limit is 1,000"):
            validated(sample, method, "loo")
