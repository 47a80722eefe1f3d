"""A log with retests, through the command line: in memory, and read piece by piece."""

import numpy as np
import pytest

from tests.production import Line
from workbench.analysis.streaming import sampling


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("serial", ["SN{:05}", "{}"])
def test_failures_that_were_measured_again_count_once(quadric, tmp_path, monkeypatch, streamed, serial):
    log = Line("retests", rate=0.1).draw(np.random.default_rng(0), 3000)
    lines = [
        f"{serial.format(70_000 + part)},{','.join(f'{value:.4f}' for value in row)},{log.classes[k]}"
        for part, row, k in zip(log.parts, log.X, log.y, strict=True)
    ]
    (tmp_path / "log.csv").write_text("\n".join([f"Serial,{','.join(log.features)},Result", *lines]))
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2400)
    figures = quadric("evaluate", "log.csv", "--method", "parzen", "--json", *["--stream"] * streamed).json
    assert figures["risk_without_rule"] == pytest.approx(len(set(log.parts[log.y == 1])) / 3000)
    assert dict(zip(figures["classes"], figures["miss_rates"], strict=True))["FAIL"] > 0.5
