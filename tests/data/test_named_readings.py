"""Logs that name each reading, and limits as testers spell them."""

import json

import pytest

from workbench.data.dataset import Role
from workbench.data.reading import read

PARTS = [(f"A{n}", round(3.3 + n / 100, 2), 40 + n % 7 + n / 8, ("PASS", "FAIL")[n % 3 == 0]) for n in range(12)]


def limits(column):
    return column.limits and (column.limits.low, column.limits.high)


@pytest.mark.parametrize("between", [" ", ", ", ";", "\t", " | ", "\n", "\r\n"])
def test_pairs_of_name_and_value_make_a_table(written, between):
    lines = [between.join((f"sn={s}", f"vout={u}V", f"idd={i}", f"result={r}")) for s, u, i, r in PARTS]
    dataset = read(written("\n".join(lines), "bench.log"))
    assert list(dataset.names) == ["sn", "vout", "idd", "result"]
    assert dataset.matrix(["vout", "idd"]).tolist() == [[u, i] for _, u, i, _ in PARTS]
    assert (dataset.column("vout").unit, dataset.column("result").role) == ("V", Role.label)


def test_pairs_may_come_in_any_order_or_be_absent(written):
    lines = [f"idd={i} sn={s}" if n == 4 else f"sn={s} vout={u} idd={i}" for n, (s, u, i, _) in enumerate(PARTS)]
    dataset = read(written("\n".join(lines), "bench.log"))
    assert dataset.column("idd").values.tolist() == [i for _, _, i, _ in PARTS]
    assert dataset.column("vout").gaps().nonzero()[0].tolist() == [4]


def long_log(header, line):
    tests = [("Vout", "V", 3.1, 3.5), ("Idd", "mA", 30, 60), ("Clock", "kHz", 31, 33)]
    readings = [(part[0], test, value) for part in PARTS for test, value in zip(tests, (*part[1:3], 32.5), strict=True)]
    return "\n".join([header, *(line(serial, value, *test) for serial, test, value in readings)])


def test_limits_may_be_written_as_comparisons(written):
    text = long_log("SN,Test,Value,Unit,Low limit,High limit", lambda s, v, t, u, a, b: f"{s},{t},{v},{u},>={a},<{b}")
    dataset = read(written(text))
    assert [limits(dataset.column(name)) for name in ("Vout", "Idd")] == [(3.1, 3.5), (30, 60)]


def test_zero_to_zero_is_no_limit_on_a_fraction(written):
    def line(serial, value, test, unit, low, high):
        return f"{serial},{test},{value},{unit}," + ("0,0" if test == "Clock" else f"{low},{high}")

    dataset = read(written(long_log("SN,Test,Value,Unit,Low limit,High limit", line)))
    assert [limits(dataset.column(name)) for name in ("Vout", "Clock")] == [(3.1, 3.5), None]


def test_a_column_of_mixed_units_shows_a_long_log_under_any_name(written):
    dataset = read(written(long_log("SN,Test,Xyz,Abc", lambda s, v, t, u, *_: f"{s},{t},{v},{u}")))
    assert (dataset.rows, dataset.column("Idd").unit) == (len(PARTS), "mA")


def test_a_flag_may_follow_the_unit(written):
    cells = [f"{s},{u} V{' (F)' * (r == 'FAIL')},{i}" for s, u, i, r in PARTS]
    assert read(written("\n".join(["SN,U,I", *cells]))).column("U").values.tolist() == [u for _, u, _, _ in PARTS]


def test_json_measurements_in_any_case_with_their_limits_inside(written):
    def step(name, value, low, high):
        return {"StepName": name, "NumericValue": value, "Units": "V", "Limits": {"Min": low, "Max": high}}

    records = [{"SN": s, "Steps": [step("Vout", u, 3.1, 3.5), step("Vin", i, 30, 60)]} for s, u, i, _ in PARTS]
    measured = read(written(json.dumps(records), "runs.json")).having(Role.feature)
    assert [(column.unit, limits(column)) for column in measured] == [("V", (3.1, 3.5)), ("V", (30, 60))]
