import numpy as np
import pytest

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from workbench import cli
from workbench.data.dataset import Role
from workbench.data.delimited import batches
from workbench.data.options import GUESS
from workbench.data.parts import part_count
from workbench.data.reading import read, read_many

READINGS = np.random.default_rng(0).normal(size=(40, 2)).round(3) + [[0, 0], [9, 0]] * 20


@pytest.fixture
def station(written, files):
    """A record for each run, with a retest, a part that failed before any reading, and some other files."""
    for n, (u, i) in enumerate(READINGS.tolist()):
        phases = [("power", {"u": (u, "x <= 5"), "i": (i,)})] * (n != 7)
        path = written(files.openhtf(f"SN{n % 39:04}", "FAIL" if n % 2 else "PASS", *phases), f"station/run {n}.json")
    written("Records of the night shift.", "station/README.txt")
    written("hour,yield\n1,0.5\n2,0.6\n3,0.7\n", "station/summary.csv")
    written(b"\0\1\2", "station/.hidden")
    return path.parent


def test_a_folder_of_parts_is_one_data_set(station):
    for dataset in (read(station), read_many(sorted(station.glob("[!.]*"), key=lambda path: len(path.name)))):
        order = [int(name[4:-5]) for name in dataset.column("file").text()]
        expected = np.where(np.arange(40)[:, None] == 7, np.nan, READINGS)
        assert np.array_equal(dataset.matrix("ui"), expected[order], equal_nan=True)
        assert (part_count(dataset), dataset.column("u").limits.high) == (39, 5)
        assert [c.name for c in dataset.having(Role.label)] == ["outcome"]
        assert not (dataset.rates_unknown or dataset.having(Role.group))
        assert [note.split()[1].rstrip(".,") for note in dataset.notes[:2]] == ["README.txt", "summary.csv"]
    assert read(station).column("file").text() == [f"run {n}.json" for n in range(40)]


def test_files_that_were_picked_one_by_one_must_all_be_data(station):
    with pytest.raises(InputError, match="README"):
        read_many([station / "run 1.json", station / "README.txt"])


def test_subfolders_are_classes_and_serials_are_not(written, tmp_path):
    (tmp_path / "parts").mkdir()
    for n in range(50):
        written(f'{{"u": {n}.5}}', f"parts/{'good' if n % 2 else 'bad'}/SN{n}.json")
    dataset = read(tmp_path / "parts")
    assert (dataset.name, dataset.having(Role.label)[0].coded()[1]) == ("parts", ("bad", "good"))
    assert not read(tmp_path / "parts/good").having(Role.label)


def test_a_folder_shows_progress_and_can_be_cancelled(station):
    shares = []
    monitor = Monitor(lambda _, share: (shares.append(share), share > 0.5 and monitor.cancel()))
    with pytest.raises(Cancelled):
        read(station, monitor=monitor)
    assert shares == sorted(shares) and 0.5 < shares[-1] < 0.6


def test_a_folder_without_data_says_so(written, tmp_path):
    with pytest.raises(InputError, match="holds no files"):
        read(tmp_path)
    for name in "ab":
        written("Only words.", name)
    with pytest.raises(InputError, match="None of the 2 files"):
        read(tmp_path)


def test_the_commands_take_a_folder(station, tmp_path):
    rule, decisions = tmp_path / "rule.json", tmp_path / "decisions.csv"
    assert not cli.main(["fit", str(station), "--method", "lda", "-o", str(rule)])
    assert not cli.main(["apply", str(rule), str(station), "-o", str(decisions)])
    lines = decisions.read_text(encoding="utf-8-sig").splitlines()
    assert len(lines) == 41 and "run 3.json" in lines[4] and "FAIL" in lines[4]


@pytest.mark.parametrize("odd", ["", "n.c.,OVER", "1.5,2.5,3.5,4.5"], ids=["plain", "words", "ragged"])
@pytest.mark.parametrize("long", [False, True], ids=["wide", "long"])
def test_small_files_read_together_as_they_do_one_by_one(written, monkeypatch, long, odd):
    for n, (u, i) in enumerate(READINGS.tolist()):
        verdict, readings = "FAIL" if n % 2 else "PASS", odd if odd and n == 9 else f"{u},{i}"
        wide = f"Serial,Result,U [V],I [A]\r\n{n:04},{verdict},{readings}\r\n"
        lines = f"Serial,Test,Value,Unit,Status\nS{n},U,{u},V,{verdict}\nS{n},I,{i},A,PASS"
        folder = written("Station 4\n" + (lines if long else wide), f"parts/{n}.csv").parent

    def seen():
        dataset = read(folder)
        return [(c.name, c.unit, c.role, c.text()) for c in dataset.columns], dataset.notes, dataset.sources

    together = seen()
    if not odd:
        assert len(batches.read_alike(list(folder.iterdir()), GUESS, Monitor())) == 40
    monkeypatch.setattr(batches, "LEAST_FILES", 100)
    assert together == seen()
