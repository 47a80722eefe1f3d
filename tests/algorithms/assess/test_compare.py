import numpy as np

from algorithms.assess.metrics import assess
from algorithms.assess.validation import Validation
from algorithms.compare import side_by_side, sweep
from algorithms.methods import Classifier, methods_of
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated


def compare(sample, context, **more):
    contenders = [(method.title, method.learner({})) for method in methods_of(Classifier).values()]
    return side_by_side(sample, contenders, context, **more)


def test_every_classifier_is_judged_as_it_would_be_alone():
    sample = sample_of(*normal_classes((40, 30), features=2, gap=3), np.arange(70) // 7)
    context = context_of(sample)
    entries = {
        entry.learner.method: entry
        for entry in compare(sample, context, validation=Validation(folds=2), group_name="Batch")
    }
    assert set(entries) == set(methods_of(Classifier))
    for entry in entries.values():
        assert entry.held_out.description == "2 sets by Batch"
        assert assess(entry.held_out, context.policy).risk < 0.3, entry.learner.method
        assert entry.seconds > 0
    assert entries["lda"].size < entries["qda"].size < entries["parzen"].size
    alone, _ = validated(sample, "qda", folds=2)
    assert (entries["qda"].held_out.evidence.log_densities == alone.evidence.log_densities).all()


def test_a_method_that_refuses_does_not_stop_the_rest():
    sample = sample_of(*normal_classes())
    contenders = [("bad", learner_of("threshold", feature="volts")), ("good", learner_of("lda"))]
    bad, good = side_by_side(sample, contenders, context_of(sample))
    assert bad.held_out is None
    assert "no feature 'volts'" in bad.error
    assert len(good.held_out) == 200


def test_large_data_is_thinned_and_says_so():
    sample = sample_of(*normal_classes((59_900, 100)))
    held_out = next(side_by_side(sample, [("", learner_of("lda"))], context_of(sample))).held_out
    assert held_out.description == "5 stretches of the file, on 20,000 of 60,000 rows"
    assert held_out.counts[1] == 100
    assert (sample.y[held_out.rows] == held_out.y).all()


def test_the_sweep_shows_that_one_normal_is_too_few(monkeypatch):
    monkeypatch.setattr("algorithms.compare.COMPONENTS", (2, 3))
    rng = np.random.default_rng(0)
    stripes = rng.integers(6, size=120)
    sample = sample_of(stripes + rng.normal(size=120) / 10, stripes % 2)
    context = context_of(sample)
    risks = {entry.title: assess(entry.held_out, context.policy).risk for entry in sweep(sample, context)}
    assert risks["1 normal"] > 0.25
    assert max(risks["3 normals"], risks["A window on every row"]) < 0.05
