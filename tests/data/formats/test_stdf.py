import bz2
import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.stakes import Stakes
from tests.stdf_writer import Writer, lot
from workbench.analysis.spec_limits import spec_learner, spec_problem, spec_rule
from workbench.data.dataset import Role
from workbench.data.formats.stdf import records
from workbench.data.parts import part_count
from workbench.data.reading import read, read_many


def features(dataset):
    return {column.name: column.values.tolist() for column in dataset.having(Role.feature)}


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("lot.std", content)
    return file.getvalue()


@given(
    st.integers(1, 30),
    st.integers(1, 12),
    st.integers(1, 5),
    st.sampled_from("<>"),
    st.booleans(),
    st.sampled_from([bytes, gzip.compress, bz2.compress, zipped]),
    st.sampled_from([200, 1000, 2**21]),
)
def test_a_lot_reads_the_same_however_it_is_written(
    written, monkeypatch, parts, tests, sites, order, terse, pack, block
):
    monkeypatch.setattr(records, "BLOCK_BYTES", block)
    content, readings = lot(parts, tests, sites, order, parts, terse)
    dataset = read(written(pack(content), "lot.dat"))
    columns = dataset.having(Role.feature)
    assert [column.heading for column in columns] == [f"{100 + t} supply current {t} [A]" for t in range(tests)]
    assert np.array_equal(dataset.matrix(column.name for column in columns), readings)
    assert [(c.limits.low, c.limits.high, c.limits.by_row) for c in columns] == [
        (-3, 3 + t, None) for t in range(tests)
    ]
    assert dataset.column("Part ID").text() == [str(part + 1) for part in range(parts)]
    assert dataset.column("Site").values.tolist() == [part % sites for part in range(parts)]
    assert dataset.having(Role.label)[0].text() == ["FAIL" if value > 1 else "PASS" for value in readings[:, 0]]
    assert not dataset.notes


def test_an_override_of_the_limits_holds_for_its_own_record(written):
    writer = Writer()
    writer.result(1, 0, "U", flags=0x10, limits=(1, 2), unit="V")
    for part, options in enumerate([None, 0x0E, 0x1E, 0x2E, 0x4E, 0x8E, None]):
        writer.begin()
        writer.result(1, part, "", **({"limits": (5, 6), "options": options} if options else {}))
        writer.end(part)
    column = read(written(writer.content())).column("1 U")
    expected = [(1, 2), (5, 6), (1, 6), (5, 2), (np.nan, 6), (5, np.nan), (1, 2)]
    assert np.array_equal(column.limits.by_row, expected, equal_nan=True)
    assert (column.limits.low, column.limits.high, column.unit) == (1, 2, "V")
    assert column.values.tolist() == list(range(7))


def test_files_joined_end_to_end_keep_their_own_lots_and_defaults(written):
    writers = [Writer(lot="A"), Writer(lot="B")]
    for high, writer in enumerate(writers, 1):
        for part in range(3):
            writer.begin()
            writer.result(1, part, "U", **({} if part else {"limits": (0, high)}))
            writer.end(part + 1)
    dataset = read(written(b"".join(writer.content() for writer in writers)))
    assert dataset.column("1 U").limits.by_row[:, 1].tolist() == [1, 1, 1, 2, 2, 2]
    assert dataset.having(Role.group)[0].text() == [*"AAABBB"]
    apart = read_many([written(writer.content(), f"{place}.stdf") for place, writer in enumerate(writers)])
    assert (apart.having(Role.group)[0].name, list(features(apart))) == ("Lot", ["1 U"])


def test_a_flag_makes_a_result_void(written):
    writer = Writer()
    cases = [(1 << bit, 0) for bit in range(8)] + [(0, 1 << bit) for bit in range(8)]
    for part, (flags, more_flags) in enumerate(cases):
        writer.begin()
        writer.result(1, 9, "U", flags=flags, more_flags=more_flags)
        writer.end(part, flags=0x10 * (part == 3))
    dataset = read(written(writer.content()))
    assert np.flatnonzero(dataset.column("1 U").gaps()).tolist() == [0, 1, 2, 3, 4, 5, 8, 9, 10]
    # A test that was not executed has no result to be void.
    assert np.flatnonzero(dataset.column("Void results").values).tolist() == [0, 1, 2, 3, 5, 8, 9, 10]
    assert np.flatnonzero(dataset.column("Result").gaps()).tolist() == [3]


def test_every_result_of_a_part_gets_a_column(written):
    writer = Writer(">")
    writer.pin(7, "SDA")
    for part in range(3):
        writer.begin()
        writer.result(1, part, "run" * (not part))
        writer.result(1, 10 + part, "sleep" * (not part))
        for turn in range(2):
            writer.result(2, 20 + turn, "loop")
        writer.results(3, [30, 31, 32], "open", pins=None if part else (9, 7, 8))
        writer.results(4, [40, 41], "sweep")
        writer.result(5, 50)
        writer.functional(6, "scan", part == 1, pins=range(part))
        writer.end(part)
    writer.summary(5, "named last")
    dataset = read(written(writer.content()))
    same = {"2 loop": 20, "2 loop #2": 21, "3 open pin 9": 30, "3 open SDA": 31, "3 open pin 8": 32}
    same |= {"4 sweep result 1": 40, "4 sweep result 2": 41, "5 named last": 50}
    assert features(dataset) == {"1 run": [0, 1, 2], "1 sleep": [10, 11, 12]} | {k: [v] * 3 for k, v in same.items()}
    assert dataset.column("6 scan").text() == ["PASS", "FAIL", "PASS"]
    assert dataset.column("First failed test").text() == ["", "6 scan", ""]


def test_a_test_that_names_each_sites_channel_is_one_column(written):
    writer = Writer()
    for part in range(4):
        writer.begin(site := part % 2)
        writer.result(1, part, f"leak SDA 12.a{site}", site)
        writer.result(2, 5, "step 1", site)
        writer.result(2, 6, "step 2", site)
        writer.end(part, site)
    assert features(read(written(writer.content()))) == {
        "1 leak SDA": [0, 1, 2, 3],
        "2 step 1": [5] * 4,
        "2 step 2": [6] * 4,
    }


@pytest.mark.parametrize("kind", ["place", "id", "id in another place", "both"])
def test_a_retest_is_a_run_of_the_same_part(written, kind):
    writer = Writer()
    for wafer in "AB":
        writer.wafer(wafer)
        runs = [(part + 1, 0, (part, 1)) for part in range(9)]
        runs += {
            "place": [(20, 2, (3, 1)), (21, 2, (3, 1))],
            "id": [(4, 1, (3, 1)), (5, 1, (4, 1))],
            "id in another place": [(4, 1, (30, 1)), (4, 1, (31, 1))],
            "both": [(20, 2, (3, 1)), (5, 1, (-32768, -32768))],
        }[kind]
        for part, flags, place in runs:
            writer.begin()
            writer.result(1, part, "U")
            writer.end(part, flags=flags, place=place)
    dataset = read(written(writer.content()))
    assert (dataset.rows, part_count(dataset)) == (22, 18)
    assert dataset.having(Role.group)[0].name == "Wafer"


@pytest.mark.parametrize("packed", [False, True])
def test_a_file_that_is_cut_off_gives_its_whole_parts(written, packed):
    content, readings = lot(40, 5, sites=2)
    content, counts = gzip.compress(content) if packed else content, []
    for share in (0.3, 0.61, 0.9):
        dataset = read(written(content[: int(share * len(content))]))
        assert "cut off at byte" in dataset.notes[0]
        rows = [int(part) - 1 for part in dataset.column("Part ID").text()]
        assert np.array_equal(dataset.matrix(features(dataset)), readings[rows])
        counts.append(dataset.rows)
    assert 0 < counts[0] < counts[1] < counts[2] < 40


def test_a_run_without_an_end_lends_nothing_to_the_next(written):
    writer = Writer()
    writer.begin()
    writer.result(1, 1, "lost")
    writer.begin()
    writer.result(2, 2, "kept")
    writer.end(1)
    dataset = read(written(writer.content() + bytes(100)))
    assert (features(dataset), dataset.notes) == ({"2 kept": [2]}, ("Left out, having no end: 1 run.",))


def test_parts_without_results_still_have_their_verdicts(written):
    writer = Writer()
    for high in (1, 2):
        writer.result(1, 0, "U", flags=0x10, limits=(0, high))
    writer.end(1, flags=8)
    dataset = read(written(writer.content()))
    assert (features(dataset), dataset.column("Result").text()) == ({}, ["FAIL"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\2\0\0\n\2\3", "version 3"), (b"\2\0\0\n\0\4", "VAX"), (b"\2\0\0\n\2\4" + bytes(99), "damaged at byte 6")],
)
def test_a_refusal_names_its_cause(written, content, cause):
    with pytest.raises(InputError, match=cause):
        read(written(content))


def test_lower_case_units_are_spelt_rightly(written):
    units = {"v": "V", "ua": "uA", "ohm": "Ω", "kohm": "kΩ", "hz": "Hz", "mhz": "MHz", "MV": "MV", "f": "f"}
    (writer := Writer()).begin()
    for number, unit in enumerate(units):
        writer.result(number, 1, "T", limits=(0, 2), unit=unit)
    writer.end(1)
    assert [column.unit for column in read(written(writer.content())).columns if column.limits] == [*units.values()]


@pytest.mark.parametrize(
    ("flags", "readings", "expected"),
    [(0x40, [1.5], "PF"), (0x80, [1.5], "FP"), (0xC0, [1.5], "PP"), (0, [1.5], "FF"), (0, [1.5, 2], "PP")],
)
def test_the_flags_say_whether_a_reading_on_a_limit_passes(written, flags, readings, expected):
    writer = Writer()
    for part, value in enumerate([*readings, 1.25, 1.75, 3]):
        writer.begin()
        writer.result(1, value, "U", more_flags=flags, limits=(1, 2))
        writer.end(part, flags=8 * (value == 3))
    problem = spec_problem(read(written(writer.content())))
    rule = spec_rule(problem, spec_learner(problem), Stakes(), Monitor())
    rows = np.array([[{"1 U": value}.get(each.name, 0) for each in rule.inputs] for value in (1.0, 2.0)])
    assert "".join(decision[0] for decision in rule.predict(rows)) == expected
