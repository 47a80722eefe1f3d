import json

import numpy as np
import pandas as pd
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_pasted

FRAME = pd.DataFrame({"U": np.arange(12) / 8, "I": [None, *np.arange(11) / 4], "result": ["PASS", "FAIL"] * 6})
RECORDS = FRAME.to_dict("records")
SHAPES = [
    *(FRAME.to_json(orient=orient) for orient in ("records", "split", "columns", "index", "table")),
    FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n"),
    json.dumps(FRAME.to_dict("list")),
    json.dumps({"station": "A", "log": {"runs": RECORDS}}, indent=2),
    "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
    json.dumps([{key: str(cell) for key, cell in record.items()} for record in RECORDS]),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", SHAPES, ids=range(len(SHAPES)))
def test_every_usual_shape_gives_the_same_table(written, text, encoding):
    for dataset in (read(written(text, "log.txt", encoding)), read_pasted(text)):
        assert np.array_equal(dataset.matrix("UI"), FRAME[["U", "I"]].to_numpy(float), equal_nan=True)
        assert dataset.having(Role.label)[0].text() == list(FRAME["result"])


def test_what_is_nested_gets_columns_units_and_limits():
    def record(serial, value, unit, low):
        steps = [{"name": "Vout", "value": value, "unit": unit, "low": low}]
        return {"serial": serial, "supply": {"i": 0.5}, "trace": [1, 2.5], "steps": steps}

    dataset = read_pasted(json.dumps([record("007", 3.25, "V", 3), record("008", 3500, "mV", 3000)]))
    assert {column.heading: column.text() for column in dataset.columns} == {
        "serial": ["007", "008"],
        "supply.i": ["0.5", "0.5"],
        "trace_1": ["1", "1"],
        "trace_2": ["2.5", "2.5"],
        "steps.Vout [V]": ["3.25", "3.5"],
    }
    limits = dataset.column("steps.Vout").limits
    assert (limits.low, limits.high, limits.by_row) == (3, None, None)


def test_the_largest_of_several_lists_is_read():
    text = json.dumps({"setup": [{"gain": 2}], "runs": RECORDS})
    assert read_pasted(text).rows == 12 and "also holds setup" in read_pasted(text).notes[0]
    assert read_pasted(text, ReadOptions(table="setup")).names == ("gain",)


def test_a_table_under_settings_in_json_is_text():
    assert read_pasted('{"gain": 2}\nU,I\n1.5,2\n2.5,3\n3.5,4\n').rows == 3


def test_only_the_last_line_may_be_cut_off():
    lines = [json.dumps(record) for record in RECORDS]
    dataset = read_pasted("\n".join(lines)[:-9])
    assert dataset.rows == 11 and "line 12, is cut off" in dataset.notes[0]
    lines[4] = lines[4].replace(":", ";", 1)
    with pytest.raises(InputError, match="line 5, column 5"):
        read_pasted("\n".join(lines))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "quadric-rule", "version": 1}', "is a rule, not data"),
        ('{"name": "tool", "port": 80, "paths": {"log": "a"}}', "holds no table"),
        ('[{"a": "x"}, {"a": "y"}]', "no numbers"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(4),
)
def test_other_json_gets_its_reason(written, text, cause):
    with pytest.raises(InputError, match=cause):
        read(written(text, "other.json"))


@pytest.mark.parametrize(
    ("validator", "limits"),
    [
        ("-1.5 <= x <= 2e3", (-1.5, 2000)),
        ("x <= 5", (None, 5)),
        ("5 <= x", (5, None)),
        ("x == 3", (3, 3)),
        ("1 <= Marginal:2 <= x <= Marginal:8 <= 9", (1, 9)),
        ("'x' is within 25% of -8. Marginal: None% of -8", (-10, -6)),
        ("<function <lambda> at 0x1>", None),
    ],
)
def test_an_openhtf_validator_gives_limits(written, files, validator, limits):
    found = read(written(files.openhtf("S1", "PASS", ("power", {"u": (3.5, validator)})))).column("u").limits
    assert (found and (found.low, found.high)) == limits


def test_openhtf_phases_may_share_names_and_be_repeated(written, files):
    phases = [("idle", {"u": (1.5,)}), ("load", {"u": (9.5,)}), ("load", {"u": (2.5,), "unset": (None,)})]
    dataset = read(written(files.openhtf("0012", "FAIL", *phases)))
    cells = {column.heading: column.text()[0] for column in dataset.columns}
    assert cells == {"dut_id": "0012", "outcome": "FAIL", "u [V]": "1.5", "load.u [V]": "2.5", "unset [V]": ""}
    assert "load was repeated" in dataset.notes[0]
