"""Logs as measuring machines, torque tools, scopes and databases write them."""

import json

import pandas as pd
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.reading import read_pasted

PARTS = range(40)
BORES = [1.4 if part % 8 == 3 else round(1.1 + part / 1000, 3) for part in PARTS]
LENGTHS = [round(45 + part % 7 / 100, 2) for part in PARTS]
PASSED = [bore < 1.3 for bore in BORES]
ROWS = list(zip(PARTS, BORES, LENGTHS, PASSED, strict=True))


def pasted(*lines):
    return read_pasted("\n".join(lines) + "\n")


def limits(dataset):
    return [(c.limits.low, c.limits.high) if c.limits else None for c in dataset.having(Role.feature)]


def label(dataset):
    [column] = dataset.having(Role.label)
    return column


@pytest.mark.parametrize(
    ("headings", "bore", "length"),
    [
        ("Nominal;Lower Tol;Upper Tol", "1.1;-0.1;0.2", "45;-0.5;0.5"),
        ("Nominal;-Tol;+Tol", "1.1;0.1;0.2", "45;0.5;0.5"),
        ("Sollwert;UTol;OTol", "1.1;-0.1;0.2", "45;-0.5;0.5"),
        ("Nom;LTol;UTol", "1.1;-0.1;0.2", "45;-0.5;0.5"),
        ("Design value;Lower limit;Upper limit", "1.1;-0.1;0.2", "45;-0.5;0.5"),
        ("Nominal;Lower limit;Upper limit", "1.1;1;1.3", "45;44.5;45.5"),
        ("Nominal;Lower Tol;Upper Tol", "1.1;1;1.3", "45;44.5;45.5"),
        ("Nominal;Lower Tol;Upper Tol", "0.9;0.1;0.4", "44;0.5;1.5"),
    ],
)
def test_tolerances_about_a_nominal_value_become_limits(headings, bore, length):
    lines = (f"A{part};Bore;{bore};{one}\nA{part};Length;{length};{other}" for part, one, other, _ in ROWS)
    long = pasted(f"Serial;Dimension;{headings};Actual", *lines)
    above = map(";".join, zip(*(text.split(";") for text in (headings, bore, length)), strict=True))
    wide = pasted("Serial;Bore;Length", *above, *(f"A{part};{one};{other}" for part, one, other, _ in ROWS))
    for dataset in [long, wide][: 1 if "UTol" in headings else 2]:
        assert dataset.column("Bore").values.tolist() == BORES
        assert limits(dataset) == [(1, 1.3), (44.5, 45.5)]


def test_a_lone_limit_far_from_the_typical_value_is_no_tolerance():
    lines = (f"A{part},Gain,10,45,,{other}\nA{part},Drop,,1.1,1.3,{one}" for part, one, other, _ in ROWS)
    assert limits(pasted("Serial,Test,Min,Typ,Max,Value", *lines)) == [(10, None), (None, 1.3)]


def test_captions_of_limits_may_stand_in_any_column():
    above = [",,Design value,1.1,45", ",,Upper limit,0.2,0.5", ",,Lower limit,-0.1,-0.5", ",,Unit,mm,mm"]
    rows = (f"Housing,A{part},{'OK' if passed else 'NG'},{one},{other}" for part, one, other, passed in ROWS)
    dataset = pasted("Program,Serial,Judgment,Bore,Length", *above, *rows)
    assert (dataset.rows, dataset.column("Bore").unit, limits(dataset)) == (40, "mm", [(1, 1.3), (44.5, 45.5)])


@pytest.mark.parametrize(
    "names", ["Bore,LSL,USL,Length,LSL,USL", "Bore,Min,Max,Length,Min,Max", "A,A min,A max,B,B min,B max"]
)
def test_each_measurement_has_the_limits_beside_it(names):
    dataset = pasted(f"Serial,{names}", *(f"A{part},{one},1,1.3,{other},44.5,45.5" for part, one, other, _ in ROWS))
    assert limits(dataset) == [(1, 1.3), (44.5, 45.5)]


def test_the_ends_of_a_sweep_are_no_limits():
    rows = (f"{400 + part}\t{one}\t{other}" for part, one, other, _ in ROWS)
    dataset = pasted("Mode\tABS\t", "Lower\t400\t", "Upper\t439\t", "", "Wavelength\tABS\tT", *rows)
    assert dataset.rows == 40 and not any(column.limits for column in dataset.columns)


@pytest.mark.parametrize(
    ("headings", "words", "classes"),
    [
        ("Mini;Maxi;Statut", ("Mauvais", "Bon"), ("Mauvais", "Bon")),
        ("Límite inferior;Límite superior;Resultado", ("Rechazado", "Aprobado"), ("Rechazado", "Aprobado")),
        ("Low;High;Result", ("hylätty", "hyväksytty"), ("FAIL", "hyväksytty")),
        ("Low;High;Result", (0, 1), ("FAIL", "PASS")),
        ("Low;High;Status", (1, 0), ("FAIL", "PASS")),
        ("Low;High;Status", (2, 1), ("FAIL", "PASS")),
    ],
)
def test_lines_may_be_judged_in_any_words_or_codes(headings, words, classes):
    lines = (
        f"A{part};Bore;{one};1;1.3;{words[passed]}\nA{part};Length;{other};44.5;45.5;{words[1]}"
        for part, one, other, passed in ROWS
    )
    dataset = pasted(f"Serial;Test;Value;{headings}", *lines)
    assert label(dataset).text() == [classes[passed] for passed in PASSED]
    assert limits(dataset) == [(1, 1.3), (44.5, 45.5)]


@pytest.mark.parametrize(("name", "words"), [("Status", ("NOK", "OK")), ("passed", (False, True)), ("OK", (0, 1))])
def test_the_verdict_on_the_part_comes_before_that_on_one_test(name, words):
    rows = (
        f"{words[passed and part != 6]},{one},{'PASS' if passed else 'FAIL'},{other}"
        for part, one, other, passed in ROWS
    )
    assert label(pasted(f"{name},Bore,Bore result,Length", *rows)).name == name


def test_a_skipped_step_does_not_shift_the_next_ones():
    steps = [{"name": "Bore", "reading": {"value": 1.1}}, {"name": "Length", "reading": {"value": 45.0}}]
    dataset = read_pasted(json.dumps([{"sn": "A1", "steps": steps}, {"sn": "A2", "steps": steps[1:]}]))
    assert dataset.column("steps.Length.reading").values.tolist() == [45, 45]


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: table.to_string(),
        lambda table: table.to_csv(index=False).replace("\n", "\n------,----,------,------\n", 1),
        lambda table: table.to_csv(index=False, sep="|").replace("\n", "\n---|---|---|---\n", 1),
        lambda table: table.assign(Serial='="' + table.Serial + '"').to_csv(index=False),
        lambda table: table.assign(Serial='="' + table.Serial + '"').to_csv(index=False, quoting=3),
    ],
)
def test_a_printed_table_reads_like_a_plain_one(saved):
    verdicts = ["PASS" if passed else "FAIL" for passed in PASSED]
    table = pd.DataFrame({"Serial": [f"0{part:05}" for part in PARTS], "Bore": BORES, "L": LENGTHS, "Result": verdicts})
    dataset = pasted(saved(table))
    assert dataset.column("Serial").text() == table.Serial.tolist() and label(dataset).text() == verdicts
    assert dataset.column("L").values.tolist() == LENGTHS


@pytest.mark.parametrize("top", ["X,CH1,Start,Increment,\nSequence,Volt,-3.5e-03,5e-06,", "X,CH1,\nSecond,Volt,"])
def test_a_scope_with_one_channel_has_its_name_and_an_axis(top):
    dataset = pasted(top, *(f"{part},{one}," for part, one, _, _ in ROWS))
    assert [(column.name, column.unit) for column in dataset.having(Role.feature)] == [("CH1", "Volt")]


def test_a_frame_number_in_angle_brackets_is_no_markup():
    with pytest.raises(InputError, match="no column of numbers"):
        pasted(*(f"<01>:{one} bar:(OK):{other} Pa" for _, one, other, _ in ROWS))
