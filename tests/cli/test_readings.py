"""Overloads, optional inputs and causes, from the file to the decisions."""

import numpy as np


def test_overloads_are_outside_the_limits_and_a_dead_part_is_stopped(quadric, write_table):
    rng = np.random.default_rng(0)
    R = rng.normal(100, 2, 300).round(2).astype(object)
    R[::25] = "OVER"
    write_table("log.csv", {"R [Ohm]": R, "V [V]": rng.normal(3.3, 0.01, 300).round(4)})
    fitted = quadric(
        "fit", "log.csv", "--limits", "R=97:103", "--features", "R,V", "--method", "threshold", "-o", "r.json"
    )
    outside = sum(value == "OVER" or not 97 <= value <= 103 for value in R)
    assert f"of {outside} " in fitted.out
    write_table("new.csv", {"R [Ohm]": [100.5, "OL", 100.5, 105.25], "V [mV]": [3300, 3300, 0, 3300]})
    rows = quadric("apply", "r.json", "new.csv").table
    assert [row["cause"] for row in rows] == ["", "R over range", "V = 0 V", "R = 105.25 Ohm"]
    assert [row["decision"] for row in rows] == ["PASS", "FAIL", "", "FAIL"]
    write_table("short.csv", {"R [Ohm]": [100.5, 99.5]})
    for _ in range(2):  # its own output may be replaced
        assert quadric("apply", "r.json", "short.csv", "-o", "out.csv").status == 0
