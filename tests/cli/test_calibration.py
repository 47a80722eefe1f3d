"""A calibration from the command line: weights, intervals and drift."""

import numpy as np
import pytest

from workbench.analysis.streaming import fitting


@pytest.mark.parametrize("streamed", [False, True])
def test_weights_are_no_feature_and_apply_gives_intervals(quadric, write_table, monkeypatch, streamed):
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0, 9, 3000), rng.choice([0.01, 4], 3000)
    y = 2 * x + rng.normal(size=3000) / np.sqrt(weights)
    write_table("cal.csv", {"x": x, "weight": weights, "y": y})
    monkeypatch.setattr(fitting, "SAMPLE_ROWS", 2000)
    options = ["--target", "y", "--weights", "weight", "--method", "least-squares", *["--stream"] * streamed]
    quadric("fit", "cal.csv", *options, "-o", "rule.json")
    rows = quadric("apply", "rule.json", "cal.csv").table
    predicted, low, high = (np.array([row[name] for row in rows], float) for name in ("prediction", "low", "high"))
    assert predicted == pytest.approx(np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), x), abs=1e-6)
    assert 0.93 < np.mean((low <= y) & (y <= high)) < 0.97
    for _ in range(2):
        quadric("apply", "rule.json", "cal.csv", "-o", "out.csv")


@pytest.mark.parametrize("drift", [0, 3])
def test_a_drifting_sensor_is_pointed_out(quadric, write_table, drift):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 9, 300)
    write_table("cal.csv", {"x": x, "y": 2 * x + rng.normal(size=300) + drift * np.linspace(0, 1, 300)})
    figures = quadric("evaluate", "cal.csv", "--target", "y", "--json").json
    assert (figures["method"], figures["drifts"]) == ("auto", bool(drift))
    assert 0.9 < figures["coverage"] < 0.99
