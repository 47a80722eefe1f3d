"""A calibration from the command line: weights, intervals and drift."""

import numpy as np
import pytest

from workbench.analysis.streaming import sampling


@pytest.mark.parametrize("streamed", [False, True])
def test_weights_are_no_feature_and_apply_gives_intervals(quadric, write_table, monkeypatch, streamed):
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0, 9, 3000), rng.choice([0.01, 4], 3000)
    y = 2 * x + rng.normal(size=3000) / np.sqrt(weights)
    write_table("cal.csv", {"x": x, "weight": weights, "y": y})
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2000)
    options = ["--target", "y", "--weights", "weight", "--method", "least-squares", *["--stream"] * streamed]
    quadric("fit", "cal.csv", *options, "-o", "rule.json")
    rows = quadric("apply", "rule.json", "cal.csv").table
    predicted, low, high = (np.array([row[name] for row in rows], float) for name in ("prediction", "low", "high"))
    assert predicted == pytest.approx(np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), x), abs=1e-6)
    assert 0.93 < np.mean((low <= y) & (y <= high)) < 0.97
    for _ in range(2):
        quadric("apply", "rule.json", "cal.csv", "-o", "out.csv")


def test_a_stream_with_weights_and_a_category_gives_the_weighted_fit(quadric, write_table, monkeypatch):
    rng = np.random.default_rng(0)
    x, weights, is_b = rng.uniform(0, 9, 3000), rng.uniform(1, 9, 3000), np.arange(3000) % 3 == 0
    y = 2 * x + 5 * is_b + rng.normal(size=3000)
    write_table("cal.csv", {"x": x, "kind": np.where(is_b, "B", "A"), "weight": weights, "y": y})
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2000)
    options = ["--target", "y", "--weights", "weight", "--features", "x,kind", "--method", "least-squares"]
    quadric("fit", "cal.csv", *options, "--stream", "-o", "rule.json")
    design, roots = np.column_stack([x, is_b, ~is_b]), np.sqrt(weights)
    expected = design @ np.linalg.lstsq(design * roots[:, None], y * roots)[0]
    predicted = [float(row["prediction"]) for row in quadric("apply", "rule.json", "cal.csv").table]
    assert predicted == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("drift", [0, 3])
def test_a_drifting_sensor_is_pointed_out(quadric, write_table, drift):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 9, 300)
    write_table("cal.csv", {"x": x, "y": 2 * x + rng.normal(size=300) + drift * np.linspace(0, 1, 300)})
    figures = quadric("evaluate", "cal.csv", "--target", "y", "--json").json
    assert (figures["method"], figures["drifts"]) == ("auto", bool(drift))
    assert 0.9 < figures["coverage"] < 0.99
