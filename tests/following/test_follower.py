"""However a tester writes and moves its files, each row comes once and whole."""

import gzip
import io
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from tests.stdf_writer import lot
from workbench.data.following import cursor
from workbench.data.following.pile import Pile
from workbench.data.options import ReadOptions
from workbench.data.reading import read

HEADER = "Serial,U [V],I [mA],Result\n"
LONG = ReadOptions(pivot=True, part_columns=("Serial",), test_columns=("Test",), value_column="Value")


def rows(first, last):
    return "".join(f"SN{n},{n}.25,{n % 7}.5,PASS\n" for n in range(first, last))


def serials(last):
    return [f"SN{n}" for n in range(last)]


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


class Tester:
    """Writes a German log a few bytes at a time, and rotates it between two rows."""

    __test__ = False

    def __init__(self, path, encoding, ending):
        self.path, self.encoding, self.ending = path, encoding, ending
        self.expected, self.buffer, self.turns = [], b"", 0
        path.touch()
        self.begin()

    def queue(self, text):
        self.buffer += text.replace("\n", self.ending).encode(self.encoding)

    def begin(self):
        self.queue("\ufeff" * (self.encoding != "cp1252"))
        self.head()

    def head(self):
        self.queue(f"Prüfstand 3\nDatum;0{self.turns % 9 + 1}.03.2026\n\nSerial;U;I;Remark\n;V;µA;\n")

    def row(self):
        n = len(self.expected)
        remark = ("geprüft", "zwei\nZeilen; kurz", 'ein 5" Maß')[n % 3]
        self.expected.append((f"SN{n}", f"{n}.125", remark))
        self.queue(f'SN{n};{n},125;0,{n + 1}5;"' + remark.replace('"', '""') + '"\n')

    def write(self, count=None):
        append(self.path, self.buffer[:count])
        self.buffer = self.buffer[len(self.buffer[:count]) :]

    def rotate(self, way):
        self.write()
        self.turns += 1
        old = self.path.with_name(f"{self.path.name}.{self.turns}")
        if way == "replace":
            shutil.copy(self.path, old).replace(self.path)
        elif way == "rewrite":
            self.buffer = self.path.read_bytes()
            self.path.write_bytes(b"")
        else:
            self.path.rename(old) if way == "rename" else shutil.copy(self.path, old)
            self.path.write_bytes(b"")
            self.begin()


STEPS = st.one_of(
    st.sampled_from(["row", "row", "row", "look", "look", "head", "rename", "copy", "replace", "rewrite"]),
    st.integers(1, 90),
)


@settings(max_examples=int(os.environ.get("QUADRIC_TEST_EXAMPLES", "25")))
@given(
    st.lists(STEPS, min_size=20, max_size=40),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_random_cuts_and_rotations_lose_and_double_no_row(watch, steps, encoding, ending, in_folder):
    with tempfile.TemporaryDirectory() as folder:
        tester = Tester(Path(folder, "log.csv"), encoding, ending)
        watcher = watch(Path(folder) if in_folder else tester.path).look()
        for step in steps:
            if isinstance(step, int):
                tester.write(step)
                watcher.look()
            elif step == "look":
                watcher.look()
            else:
                getattr(tester, step)() if step in ("row", "head") else tester.rotate(step)
        tester.write()
        watcher.look().look()
    found = list(zip(*map(watcher.cells, ("Serial", "U", "Remark")), strict=True))
    assert sorted(found) == sorted(tester.expected)


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "line" / "log.csv").parent.mkdir()
    path.write_text(HEADER + rows(0, 3))
    return path


def test_half_a_line_waits_however_long(watch, log):
    append(log, "SN3,3.25,3.5,PA")
    watcher = watch(log).look().look(after=86_400)
    assert watcher.cells() == serials(3) and "log.csv" in watcher.follower.unfinished
    append(log, "SS\n")
    assert watcher.look().cells("Result") == ["PASS"] * 4 and not watcher.follower.unfinished


@pytest.mark.parametrize("name", ["log.csv.1", "2026-03-01.csv", "archive/log.csv", "log.csv.1.gz"])
def test_rows_written_just_before_a_rotation_come_first(watch, log, name):
    watcher, old = watch(log).look(), log.parent / name
    append(log, rows(3, 5))
    old.parent.mkdir(exist_ok=True)
    old.write_bytes(gzip.compress(log.read_bytes())) if name.endswith(".gz") else log.rename(old)
    log.write_text(HEADER + rows(5, 7))
    assert watcher.look().look().cells() == serials(7)


def test_a_writer_may_go_on_in_the_rotated_file_or_without_a_header(watch, log):
    watcher = watch(log).look()
    old = log.rename(log.with_suffix(".old"))
    watcher.look()
    append(old, rows(3, 4))
    log.write_text(rows(4, 6))
    assert watcher.look().cells() == serials(6) and not watcher.follower.outage


def test_a_rotation_in_the_middle_of_a_look_is_noticed_in_the_next(watch, log):
    def rotate(number, first, last):
        shutil.copy(log, log.with_suffix(f".{number}"))
        log.write_text(HEADER + rows(first, last))

    watcher = watch(log).look()
    append(log, rows(3, 4))
    rotate(1, 4, 5)
    looking = watcher.follower.look(Monitor())
    watcher.pieces.append(next(looking))
    rotate(2, 5, 6)
    watcher.pieces += looking
    assert sorted(watcher.look().cells()) == serials(6)


def test_earlier_rotations_and_another_station_are_left_alone(watch, log):
    for name in ("log.csv.1", "log_2.csv"):
        log.with_name(name).write_text(HEADER + rows(50, 53))
    watcher = watch(log).look()
    append(log.with_name("log_2.csv"), rows(53, 54))
    log.with_name("log.csv.1").rename(log.with_name("log.csv.2"))
    log.rename(log.with_name("log.csv.1"))
    log.write_text(HEADER + rows(3, 5))
    assert watcher.look().cells() == serials(5)


def test_a_log_that_drops_its_oldest_rows_or_rewrites_its_footer(watch, log):
    watcher = watch(log).look()
    for last in range(4, 8):
        log.write_text(HEADER + rows(last - 4, last) + f"Mean,{last}.5,3.5,\n")
        assert watcher.look().cells() == serials(last)


def test_a_new_header_is_heeded(watch, log):
    watcher = watch(log).look()
    append(log, "Serial,I [A],U [V],Result\nSN3,0.0035,3.25,FAIL\n" + HEADER + rows(4, 5))
    assert watcher.look().cells("U") == [f"{n}.25" for n in range(5)]
    assert list(map(float, watcher.cells("I"))) == pytest.approx([0.5, 1.5, 2.5, 3.5, 4.5])


@pytest.mark.parametrize("target", ["file", "folder", "mount point"])
def test_a_lost_drive_is_waited_for(watch, log, target):
    watcher = watch(log if target == "file" else log.parent).look()
    away = log.parent.rename(log.parent.with_name("away"))
    if target == "mount point":
        log.parent.mkdir()
    append(away / log.name, rows(3, 5))
    assert "Cannot reach" in watcher.look().look(after=3600).follower.outage
    if target == "mount point":
        log.parent.rmdir()
    away.rename(log.parent)
    assert watcher.look().cells() == serials(5) and not watcher.follower.outage


def test_a_folder_gains_parts_that_may_be_alike_or_lack_a_line_end(watch, tmp_path):
    watcher = watch(tmp_path).look()
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("U,I\n1.5,")
        assert name not in watcher.look().look(after=10).cells("file")
        append(tmp_path / name, "2.5")
        watcher.look().look(after=6)
    (tmp_path / "a.csv").rename(tmp_path / "done.csv")
    append(tmp_path / "b.csv", "\n")
    (tmp_path / "notes.txt").write_text("Cleaned the fixture.\n")
    assert watcher.look().look(after=6).cells("file") == ["a.csv", "b.csv"] and watcher.cells("I") == ["2.5"] * 2
    assert "notes.txt gives no rows" in watcher.follower.take_notices()[-1]


def test_json_is_read_by_the_line_or_when_it_is_whole(watch, tmp_path):
    records = [json.dumps({"Serial": f"SN{n}", "U": n + 0.5, "I": 2.5}) for n in range(4)]
    watcher = watch(tmp_path).look()
    append(tmp_path / "log.jsonl", f"{records[0]}\n{records[1][:20]}")
    append(tmp_path / "part.tmp", records[2][:30])
    assert watcher.look().look(after=2).cells() == serials(1)
    append(tmp_path / "log.jsonl", records[1][20:] + "\n")
    append(tmp_path / "part.tmp", records[2][30:])
    assert watcher.look().look(after=2).cells() == serials(3)
    (tmp_path / "part.tmp").rename(tmp_path / "part.json")
    watcher.look().look(after=2)
    (tmp_path / "part.json").write_text(records[3])
    assert watcher.look().look(after=2).cells() == serials(4)


@settings(max_examples=10)
@given(st.sampled_from([1, 4]), st.lists(st.integers(1, 150), min_size=40, max_size=40), st.integers(0, 20))
def test_a_long_log_gives_a_run_when_it_is_over(watch, sites, cuts, turn):
    tests = ("U", "I", "T")
    order = [(n, k) for start in range(0, 12, sites) for k in range(3) for n in range(start, start + sites)]
    text = "".join(f"SN{n},{tests[k]},{n}.{k + 1}\n" for n, k in order if k == 0 or n not in (2, 5))  # two stop early
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "log.csv")).write_text(header := "Serial,Test,Value\n")
        watcher = watch(path, tests, LONG).look()
        for step, cut in enumerate([*cuts, len(text)]):
            cut = text.find("\n") + 1 if step == turn else cut
            append(path, text[:cut])
            text = text[cut:]
            if step == turn:  # in the middle of a run
                path.rename(path.with_name("log.1.csv"))
                path.write_text(header)
            watcher.look()
    found = dict(zip(watcher.cells(), watcher.cells("T"), strict=True))
    assert len(watcher.cells()) == 12 and found == {f"SN{n}": f"{n}.3" * (n not in (2, 5)) for n in range(12)}


def test_a_run_that_stopped_early_is_given_once_the_tester_has_left_its_file(watch, tmp_path):
    (tmp_path / "1.csv").write_text("Serial,Test,Value\nSN0,U,1.5\n")
    watcher = watch(tmp_path, options=LONG).look().look(after=30)
    assert not watcher.pieces and watcher.follower.unfinished
    (tmp_path / "2.csv").write_text("Serial,Test,Value\nSN1,U,1.5\nSN1,I,2.5\n")
    assert watcher.look().look(after=60).cells() == ["SN1", "SN0"] and watcher.cells("I") == ["2.5", ""]


def test_stdf_that_grows_gives_the_rows_of_the_whole(watch, tmp_path):
    content, path = lot(12, 3)[0], tmp_path / "lot.stdf"
    path.write_bytes(content)
    whole = read(path)
    name = next(column.name for column in whole.columns if column.limits)
    path.write_bytes(b"")
    watcher = watch(path, [name])
    for end in np.linspace(0, len(content), 6).astype(int):
        path.write_bytes(content[:end])
        watcher.look().look(after=2)
    assert len(watcher.pieces) > 1 and watcher.cells(name) == whole.column(name).text()


@pytest.mark.parametrize("name", ["spea-ict.csv", "takaya-fp.atd"])
def test_a_testers_own_log_gives_the_runs_of_the_whole(watch, tmp_path, shared, name):
    content, path = (shared / "logs" / name).read_bytes(), tmp_path / name
    path.write_bytes(content := content[: content.find(b"START", 200_000)] if len(content) > 300_000 else content)
    whole = read(path)
    test = next(column.name for column in whole.columns if column.limits and not column.gaps().any())
    path.write_bytes(b"")
    watcher = watch(path, [test])
    for start in range(0, len(content), step := len(content) // 9):
        append(path, content[start : start + step])
        watcher.look()
    assert watcher.look(after=6).cells(test) == whole.column(test).text()


def test_other_data_are_refused_but_a_lone_header_is_not(watch, log):
    log.write_text(HEADER)
    watcher = watch(log, ["U", "Gain"]).look().look(after=10)
    append(log, rows(0, 40))
    with pytest.raises(InputError, match="lacks a column that the rule needs: Gain"):
        watcher.look().look(after=10)


def test_a_new_row_reads_only_its_own_bytes_and_leaves_no_file_open(watch, log, monkeypatch):
    append(log, rows(3, 3000))
    watcher, files, sizes = watch(log).look(), [], []

    class Counted(io.FileIO):
        def read(self, size):
            sizes.append(len(content := super().read(size)))
            return content

    monkeypatch.setattr(cursor, "opened_shared", lambda path: files.append(Counted(path)) or files[-1])
    append(log, rows(3000, 3001))
    assert watcher.look().cells() == serials(3001)
    assert 0 < sum(sizes) < 10_000 < log.stat().st_size / 5 and all(file.closed for file in files)


def test_a_run_with_no_reading_is_a_row_and_an_old_part_that_changes_is_not_doubled(watch, tmp_path):
    (path := tmp_path / "1.csv").write_text("Serial,Test,Value\nSN0,U,1.5\nSN0,I,2.5\n")
    watcher = watch(tmp_path, options=LONG).look().look(after=100)
    append(path, "SN1,U,1.5\nSN1,I,2.5\n")
    watcher.look()
    append(path, "SN2,U,\nSN2,I,\n")
    assert watcher.look().cells() == serials(3) and watcher.cells("U") == ["1.5", "1.5", ""]


def test_what_is_carried_from_row_to_row_stays_small(watch, log):
    append(log, rows(3, 1000))
    watcher = watch(log).look()
    append(log, rows(1000, 1001))
    assert len(watcher.look().pieces[-1].column("Serial").levels) < 200


def test_a_pile_is_the_pieces_stacked_and_leaves_earlier_tables_alone(watch, log):
    watcher, pile, tables = watch(log), Pile(), []
    for first, last in ((3, 5), (5, 6), (6, 2000), (2000, 2002)):
        append(log, rows(first, last))
        tables.append(pile.with_more(watcher.look().pieces, Monitor()))
        watcher.pieces.clear()
    whole = read(log)
    for columns, count in zip(tables, (5, 6, 2000, 2002), strict=True):
        assert [column.text() for column in columns] == [column.text(slice(count)) for column in whole.columns]
        assert len(columns[0].levels) == count
