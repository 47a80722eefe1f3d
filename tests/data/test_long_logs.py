import numpy as np
import pandas as pd
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_chunks, read_many, read_pasted

TESTS = {"Vout": ("V", 3.2, 3.4), "Iq": ("uA", 30, 60), "Fosc": ("kHz", 7900, 8100), "Gain": ("dB", 18, 22)}


def long_log(seed, parts=25, retests=False):
    """The lines, and the runs that they were made from. A failure ends a run."""
    random, lines, runs = np.random.default_rng(seed), [], []
    waiting = [f"SN{part:04}" for part in range(parts)]
    for serial in waiting:
        run = {"Serial": serial, "Result": "PASS"}
        for test, (unit, low, high) in TESTS.items():
            run[test] = round(random.normal((low + high) / 2, (high - low) / 3.5), 4)
            verdict = "PASS" if low <= run[test] <= high or not runs else "FAIL"
            lines.append((serial, test, run[test], unit, low, high, verdict))
            if verdict == "FAIL":
                run["Result"] = "FAIL"
                waiting += [serial] * retests
                break
        runs.append(run)
    return pd.DataFrame(lines, columns=["Serial", "Test", "Value", "Unit", "Low", "High", "Result"]), pd.DataFrame(runs)


def check(dataset, runs):
    assert dataset.column("Serial").text() == runs["Serial"].tolist()
    assert dataset.having(Role.label)[0].text() == runs["Result"].tolist()
    np.testing.assert_allclose(dataset.matrix(TESTS), runs[list(TESTS)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("retests", [False, True])
def test_each_run_becomes_a_row_with_units_and_limits(seed, retests):
    lines, runs = long_log(seed, retests=retests)
    dataset = read_pasted(lines.to_csv(index=False))
    check(dataset, runs)
    for test, stated in TESTS.items():
        column = dataset.column(test)
        assert (column.unit, column.limits.low, column.limits.high) == stated and column.limits.by_row is None


@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: lines.to_csv(index=False, sep=";", decimal=","),
        lambda lines: "End of line test\nStation 4\n\n" + lines.to_csv(index=False, sep="\t"),
        lambda lines: lines.sort_values("Test", key=lambda s: s.map(list(TESTS).index), kind="stable").to_csv(),
        lambda lines: lines.assign(Serial=lines.Serial.mask(lines.Serial.duplicated())).to_csv(index=False),
        lambda lines: lines.assign(Value=lines.Value.astype(str) + " " + lines.Unit).drop(columns="Unit").to_csv(),
        lambda lines: lines.assign(Result=lines.Result.eq("PASS") * 1).rename(columns={"Result": "Passed"}).to_csv(),
        lambda lines: lines.assign(Result=lines.Result.eq("FAIL")).rename(columns={"Result": "Failed"}).to_csv(),
        lambda lines: lines.assign(Result=lines.Result.replace("FAIL", "FAIL(+)")).to_csv(index=False),
        lambda lines: lines.to_csv(
            index=False, header=["Serial", "Merkmal", "Istwert", "Einheit", "UGW", "OGW", "i.O."]
        ),
        lambda lines: lines.to_csv(index=False, header=["Serial", "Wat", "Hoeveel", "Unit", "LSL", "USL", "Status"]),
        lambda lines: lines.drop(columns=["Unit", "Low", "High"]).to_csv(index=False),
    ],
)
def test_it_reads_the_same_however_it_was_saved(saved):
    lines, runs = long_log(7)
    check(read_pasted(saved(lines)), runs)


def test_interleaved_sites_and_logs_without_serials():
    lines, runs = long_log(1, parts=24)
    place = lines.Serial.str[2:].astype(int) // 4
    mixed = lines.assign(a=place, b=lines.Test.map(list(TESTS).index)).sort_values(["a", "b"], kind="stable")
    check(read_pasted(mixed.drop(columns=["a", "b"]).to_csv(index=False)), runs)
    nameless = read_pasted(lines.drop(columns="Serial").to_csv(index=False))
    np.testing.assert_allclose(nameless.matrix(TESTS), runs[list(TESTS)])


def test_a_test_that_every_run_makes_twice_is_two_columns_and_sorted_retests_are_two_rows():
    twice = "".join(f"S{n},U,{n}.5\nS{n},I,1.{n}\nS{n},U,{n}.75\n" for n in range(5))
    dataset = read_pasted("Serial,Test,Value\n" + twice)
    assert dataset.matrix(["U", "U_2"]).tolist() == [[n + 0.5, n + 0.75] for n in range(5)]
    others = "".join(f"S{n},I,1.5\nS{n},U,2.5\n" for n in range(1, 5))
    dataset = read_pasted("Serial,Test,Value\nS0,I,1.1\nS0,I,1.2\nS0,U,2.1\nS0,U,2.2\n" + others)
    assert dataset.matrix("IU")[:2].tolist() == [[1.1, 2.1], [1.2, 2.2]]


def test_ranges_are_converted_with_their_limits_and_changed_limits_are_kept():
    text = "SN,Test,Value,Unit,LSL,USL\nA1,U,900,mV,500,1500\nA1,I,2.5,A,1,3\nA2,U,1.2,V,0.5,1.5\nA2,I,2.25,A,2,3\n"
    u, i = map(read_pasted(text).column, "UI")
    assert (u.unit, u.values.tolist(), u.limits.low, u.limits.by_row) == ("V", [0.9, 1.2], 0.5, None)
    assert i.limits.low == 2 and i.limits.by_row.tolist() == [[1, 3], [2, 3]]


@pytest.mark.parametrize(
    "line", ["S{n},T{k},{n}.5,PASS", "S{k},T{k},{n}.5,PASS", "S{n},T{n},{n}.5,FAIL"], ids=["variants", "repeats", "ids"]
)
def test_a_wide_table_with_such_names_stays_as_it_is(line):
    dataset = read_pasted("Serial,Test,Value,Result\n" + "\n".join(line.format(n=n, k=n % 3) for n in range(30)))
    assert dataset.rows == 30 and not dataset.read_as.pivot


def test_an_unfamiliar_word_for_passed_keeps_its_name_and_a_serial_is_no_test():
    lines, runs = long_log(5)
    check(read_pasted(lines.replace("PASS", "Bien").to_csv(index=False)), runs.replace("PASS", "Bien"))
    assert read_pasted("Serial,Reading,Unit\nS1,1.5,V\nS2,2.5,kHz\nS3,3.5,V\n").rows == 3


def test_what_else_tells_runs_apart():
    lines, runs = long_log(6)
    groups = lines.assign(**{"Step group": lines.Test.isin(["Vout", "Iq"]).map({True: "Setup", False: "Main"})})
    check(read_pasted(groups.to_csv(index=False)), runs)
    # Each test lists the places in an order of its own, so the lines cannot be paired off by counting.
    text = "".join(
        f"2024-01-0{day},{place},{test},{day}{'PQ'.index(place)}.{len(test)}\n"
        for test, places in (("no2", "PQ"), ("pm25", "QP"))
        for place in places
        for day in range(1, 6)
    )
    dataset = read_pasted("date,location,parameter,value\n" + text)
    assert dataset.rows == 10 and np.allclose(np.diff(dataset.matrix(["no2", "pm25"])), 0.1)


@pytest.mark.parametrize("cell", ["", "v2.1.5", "OVER"])
def test_steps_without_a_number_still_fail_a_run(cell):
    checks = "".join(
        f"S1,Check {name},{cell},,{verdict}\n" for name, verdict in zip("ABC", ("PASS", "PASS", "FAIL"), strict=True)
    )
    dataset = read_pasted("Serial,Test,Value,Unit,Result\nS1,U,3.3,V,PASS\nS1,I,4.5,mA,PASS\n" + checks)
    assert dataset.column("Result").text() == ["FAIL"]


def test_the_options_overrule_the_guess_and_repeat_it():
    lines, runs = long_log(2)
    text = lines.to_csv(index=False)
    assert read_pasted(text, ReadOptions(pivot=False)).rows == len(lines)
    check(read_pasted(text, read_pasted(text).read_as), runs)
    assert read_pasted(text, ReadOptions(value_column="Low", low_column="")).column("Iq").summary.mean == 30
    with pytest.raises(InputError, match="Did you mean “Test”"):
        read_pasted(text, ReadOptions(test_columns=("Tst",)))


@pytest.mark.parametrize("by_test", [False, True])
def test_chunks_give_the_same_runs(tmp_path, monkeypatch, by_test):
    monkeypatch.setattr("workbench.data.delimited.source.BLOCK_BYTES", 3_000)
    monkeypatch.setattr("workbench.data.steps.pivot_chunks.BATCH_LINES", 100)
    lines, runs = long_log(3, parts=300, retests=not by_test)
    if by_test:
        lines = lines.sort_values("Test", key=lambda tests: tests.map(list(TESTS).index), kind="stable")
    lines.to_csv(tmp_path / "long.csv", index=False)
    chunks = list(read_chunks(tmp_path / "long.csv", rows=70))
    np.testing.assert_allclose(np.vstack([chunk.matrix(TESTS) for chunk in chunks]), runs[list(TESTS)])
    assert [cell for chunk in chunks for cell in chunk.column("Result").text()] == runs["Result"].tolist()


def test_a_file_for_each_part(tmp_path):
    lines, runs = long_log(4, parts=6)
    for serial, own in lines.groupby("Serial"):
        own.to_csv(tmp_path / f"{serial}.csv", index=False)
    check(read_many(sorted(tmp_path.iterdir())), runs)


SPEA = """START;Prog;10/12/2024;16:15:0{n}
ANL;1;ADA;1;1;Connect;;PASS;0.0e+00;0.0e+00;0.0e+00;;;1
ANL;1;R1;2;1;RESR1;;{verdict};{value};9.0e+01;1.1e+02;ohm;1 2;2
SN;B{n}
BOARDRESULT;{end}
END;{end};10/12/2024;16:15:22
"""
TAKAYA = """@
* {end} *
@
* GROUP No.1 *
Serial No.:B{n}
000002 "R1 " "P1 " "x" 1 2 "0.100 KO" "{value} O " "........" +10% -10% "{verdict} " "DC" "R 3" "1 ms" "( N)" 0 0 "**"
@
"""
GENRAD = "@31-JUL-12  14:18:5{n} SN B{n}\nR1{sign}{value}(0.09K,110)R\n{close}31-JUL-12  14:25:28\n"
SPECTRUM = """(PROGRAM_NAME: "P")
(USER: Serialnumber:B{n})
(STEP: (PAGE: (PAGE_NAME: "R1") (STAT: {end})
(LOLIM: (VAL: 0.09) (SCALE: K) (UNIT: O) ) (HILIM: (VAL: 110) (UNIT: O) )
(MEASVAL: (VAL: {value}) (UNIT: O) )))
"""
I3070 = "{{@BTEST|B{n}|0{code}|2401010800\n{{@BLOCK|R1|00\n{{@A-RES|{code}|{value}{{@LIM3|100|110|90}}}}\n}}}}\n"


@pytest.mark.parametrize("form", [SPEA, "Line 3\n\n" + SPEA.replace(";", ",").lower(), TAKAYA, GENRAD, SPECTRUM, I3070])
def test_in_circuit_testers(form):
    good = form.format(n=1, value=101.5, verdict="PASS", end="PASS", sign="=", close='"', code=0)
    bad = form.format(n=2, value=140.0, verdict="UP-NG", end="FAIL", sign=">", close="/", code=1)
    dataset = read_pasted(good + bad)
    [resistor] = dataset.having(Role.feature)
    assert (resistor.values.tolist(), resistor.limits.low, resistor.limits.high) == ([101.5, 140], 90, 110)
    assert dataset.column("Result").text() == ["PASS", "FAIL"]
    assert [serial.upper() for serial in dataset.column("Serial").text()] == ["B1", "B2"]


def test_a_run_that_breaks_off_has_not_passed():
    run = SPEA.format(n=1, value=101.5, verdict="PASS", end="PASS")
    assert read_pasted(run + run.partition("SN")[0]).column("Result").text() == ["PASS", ""]


def test_real_logs(shared):
    long = read(shared / "faults/long-format.csv")
    np.testing.assert_allclose(long.matrix(list(TESTS)[:3]).mean(axis=0), [3.299767, 49.287533, 7999.348733], atol=1e-6)
    names = ("spea-ict.csv", "takaya-fp.atd", "takaya-apt94.atd")
    assert [read(shared / "logs" / name).rows for name in names] == [10, 1, 1]
    lines = read(shared / "logs/spea-ict.csv", ReadOptions(pivot=False))
    assert lines.rows == 13_198
