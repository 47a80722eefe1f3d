"""The table of generators: what holds for all of them, and the lesson that each one promises."""

import msgspec.inspect
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from algorithms.policy import Policy
from algorithms.synthetic import GENERATORS, Truth, generator_named


def errors_policy(truth):
    return Policy(truth.priors, 1 - np.eye(len(truth.classes)))


@pytest.mark.parametrize("name", GENERATORS)
def test_the_seed_alone_decides_the_rows(name):
    truth = GENERATORS[name].truth()
    first, again, other = (truth.draw(300, seed) for seed in (1, 1, 2))
    assert first[0].shape == (300, len(truth.features))
    np.testing.assert_equal(tuple(first), tuple(again))
    assert not np.isin(first[0], other[0]).any()


def test_a_long_draw_repeats_no_block_and_does_not_depend_on_the_cores(monkeypatch):
    truth = GENERATORS["moons"].truth()
    X = truth.draw(100_000).X
    monkeypatch.setattr("algorithms.base.blocks.CORES", 1)
    np.testing.assert_array_equal(truth.draw(100_000).X, X)
    assert len(np.unique(X)) == X.size


def test_control_rows_share_no_noise_with_a_draw_from_the_same_seed():
    truth = GENERATORS["noise"].truth()
    assert not np.isin(truth.control(200, 5).points, truth.draw(200, 5).X).any()


def extremes(generator):
    for field in msgspec.inspect.type_info(generator.options).fields:
        for bound in ("ge", "le"):
            if (value := getattr(field.type.type, bound, None)) is not None:
                yield pytest.param(generator, {field.name: value}, id=f"{generator.name} {field.name}={value}")


@pytest.mark.parametrize(("generator", "options"), [case for each in GENERATORS.values() for case in extremes(each)])
def test_every_option_works_at_its_bounds(generator, options):
    truth = generator.truth(options)
    X, y, *_ = truth.draw(60)
    assert np.isfinite(X).all()
    assert np.isfinite(y).all()
    if isinstance(truth, Truth):
        assert np.isfinite(truth.log_densities(X.T)[y, np.arange(60)]).all()
        assert 0 <= truth.bayes_risk(errors_policy(truth)).value <= 1 - truth.priors.max() + 1e-3


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=8), st.integers(8, 500))
def test_class_counts_follow_the_priors_and_leave_no_class_out(priors, rows):
    centres = ";".join(map(str, range(len(priors))))
    truth = GENERATORS["normal"].truth({"centres": centres, "priors": " ".join(map(str, priors))})
    counts, wanted = np.bincount(truth.draw(rows).y), rows * np.array(priors) / sum(priors)
    assert counts.sum() == rows
    assert counts.min() >= 1
    assert np.abs(counts - wanted).max() < 1 + (wanted < 1).sum()


@pytest.mark.parametrize("name", ["stand", "plant"])
def test_a_draw_can_be_cancelled(name):
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        GENERATORS[name].truth().draw(1000, monitor=monitor)


def test_unknown_names_are_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no generator 'moon'.*moons"):
        generator_named("moon")
    with pytest.raises(InputError, match=r"xor has no option 'sigma'\. Its options are noise"):
        GENERATORS["xor"].truth({"sigma": 1})


def limits(name, **options):
    """Where the true decision changes along the one feature."""
    truth, volts = GENERATORS[name].truth(options), np.linspace(4, 6, 20_001)
    winners = errors_policy(truth).posteriors(truth.log_densities(volts[None])).argmax(axis=0)
    return volts[np.flatnonzero(np.diff(winners))]


def test_the_presets_on_a_line_have_the_roots_that_they_are_named_for():
    assert [len(limits(name)) for name in ("two-roots", "one-root", "no-root")] == [2, 1, 0]
    assert len(limits("no-root", fault_rate=0.5)) == 2


def test_two_roots_close_in_and_vanish_well_within_a_sliders_reach():
    widths = [np.diff(limits("two-roots", fault_rate=percent / 100))[0] for percent in range(5, 77)]
    assert (np.diff(widths) < 0).all()
    assert widths[-1] < 0.1 * widths[0]
    assert len(limits("two-roots", fault_rate=0.77)) == 0


def excess_error(name, method):
    generator = GENERATORS[name]
    truth = generator.truth()
    control, policy = truth.control(4000), errors_policy(truth)
    draws = [truth.draw(generator.rows, seed) for seed in range(3)]
    rules = [algorithms.fit(method, X, y) for X, y, _ in draws]
    return np.mean([control.excess_risk(rule.decide(control.points.T).choices, policy).value for rule in rules])


@pytest.mark.parametrize(
    ("name", "fit", "unfit"),
    [
        ("correlated", "lda", "naive"),
        ("unequal-covariances", "qda", "lda"),
        ("two-roots", "threshold", "lda"),
        ("xor", "qda", "naive"),
        ("mixture", "mixture", "qda"),
        ("rings", "mixture", "lda"),
        ("moons", "mixture", "qda"),
        ("contaminated", "robust", "qda"),
    ],
)
def test_a_preset_tells_the_method_that_suits_it_from_one_that_does_not(name, fit, unfit):
    assert excess_error(name, fit) < 0.02
    assert excess_error(name, unfit) > 0.04


def test_the_margin_is_empty_and_as_wide_as_asked():
    X, y, _ = GENERATORS["separable"].truth({"margin": 0.7}).draw(5000)
    across = X @ [0.8, 0.6]
    assert 0.7 <= across[y == 1].min() - across[y == 0].max() < 0.71


def test_the_plants_output_is_its_true_weights_plus_its_noise_floor():
    plant = GENERATORS["plant"].truth({"noise": 0.2})
    X, output = plant.draw(50_000)
    weights = plant.weights(50_000)
    residuals = output - plant.offset - np.einsum("ij,ji->i", X, weights)
    assert plant.noise_floor == 0.2 == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=0.02)
    assert (np.ptp(weights, axis=1) > 0.9).all()


def test_a_plant_without_drift_is_recovered_by_least_squares():
    plant = GENERATORS["plant"].truth({"drift": 0, "noise": 0})
    X, output = plant.draw(20)
    found = np.linalg.lstsq(np.column_stack([X, np.ones(20)]), output)[0]
    np.testing.assert_allclose(found, [*plant.weights(20)[:, -1], plant.offset], atol=1e-12)
