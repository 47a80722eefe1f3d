"""Damage, broken links and limits."""

import os
import random
import re
import threading
import tracemalloc

import h5py
import numpy as np
import psutil
import pytest

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from workbench.data.hdf5 import children, hdf5_chunks, is_hdf5, preview, read_hdf5, reader
from workbench.data.hdf5.tree import MAX_DEPTH, MAX_OBJECTS
from workbench.data.options import GUESS

X = np.arange(12.0).reshape(6, 2)


@pytest.fixture
def endless(saved):
    """Zeroing the head of the first object in the heap of strings sends the library round for ever."""
    path = saved({"X": X, "y": np.array(["ok", "bad"] * 3, h5py.string_dtype())})
    content = bytearray(path.read_bytes())
    first = content.index(b"GCOL") + 16
    content[first : first + 16] = bytes(16)
    path.write_bytes(content)
    return path


def test_a_file_that_hangs_the_library_is_refused_and_the_next_one_read(endless, read, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="damaged"):
        patch.setattr(reader, "PATIENCE_SECONDS", 0.3)
        read(endless)
    assert read({"X": X}).rows == 6


def test_cancel_gets_through_while_the_library_hangs(endless, monkeypatch):
    monkeypatch.setattr(reader, "PATIENCE_SECONDS", 1e6)
    monitor = Monitor()
    threading.Timer(0.4, monitor.cancel).start()
    with pytest.raises(Cancelled):
        read_hdf5(endless, GUESS, monitor)


@pytest.mark.parametrize(
    ("name", "table"), [("pandas.h5", "fixed/plain"), ("netcdf.nc", None), ("matlab.mat", "named")]
)
def test_garbled_and_truncated_copies_read_or_are_refused(
    capped, samples, tmp_path, read, cells, monkeypatch, name, table
):
    monkeypatch.setattr(reader, "PATIENCE_SECONDS", 0.5)
    whole, path, chance = (samples / name).read_bytes(), tmp_path / name, random.Random(1)
    in_use = [match.start() for match in re.finditer(rb"[^\0]", whole)]
    for length in (9, 600, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{name}: it is damaged or incomplete"):
            read(path, table)
    sound, refusals, intact = cells(read(samples / name, table)), [], 0
    for _ in range(25):
        garbled = bytearray(whole)
        for place in chance.sample(in_use, chance.choice([1, 10, 100])):
            garbled[place] = chance.randrange(256)
        path.write_bytes(garbled)
        try:
            dataset = read(path, table)
            assert {len(column.values) for column in dataset.columns} == {dataset.rows}
            intact += cells(dataset) == sound
        except InputError as error:
            refusals.append(str(error))
    assert refusals and intact >= 3  # much of the damage falls on other tables
    assert all(name in refusal for refusal in refusals)


def test_damage_inside_the_data_names_the_place(saved, read):
    path = saved({})
    with h5py.File(path, "r+") as file:
        file.create_dataset("X", data=X, chunks=X.shape, fletcher32=True)
    path.write_bytes(path.read_bytes().replace(X.tobytes(), X[::-1].tobytes()))
    with pytest.raises(InputError, match="damaged in /X, rows 1 to 6"):
        read(path)


def test_a_damaged_column_is_never_dropped_in_silence(saved, read):
    path = saved({"a": X[:, 0], "b": X[:, 1], "g/c": X[:, 0], "g/d": X[:, 1]})
    with h5py.File(path) as file:
        header = h5py.h5o.get_info(file["g/d"].id).addr
    content = bytearray(path.read_bytes())
    content[header] = 99
    path.write_bytes(content)
    dataset = read(path)
    assert "may lack columns" in dataset.doubts[0]
    assert dataset.notes[0].startswith("/g/d was left out: it is damaged")
    with pytest.raises(InputError, match=r"no “d” in /.*/g/d was left out"):
        read(path, "d")


def test_missing_empty_and_other_files(tmp_path, read):
    (tmp_path / "text").write_text("a,b\n" * 5000)
    (tmp_path / "empty").touch()
    assert not any(is_hdf5(tmp_path / name) for name in ("text", "empty", "absent", "."))
    with pytest.raises(InputError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no table"):
        read({"none": h5py.Empty("f8"), "zero": np.empty((0, 3))})


def test_broken_links_are_reported_and_good_ones_followed(saved, read):
    other = saved({"deep/b": X[:, 1]})
    links = {
        "dangling": (h5py.SoftLink("/gone"), "“gone”, which does not exist"),
        "lost": (h5py.ExternalLink("lost.h5", "/x"), "lost.h5, which is missing"),
        "away": (h5py.ExternalLink("../away.h5", "/x"), "outside this file's folder"),
        "circle": (h5py.SoftLink("/circle"), "circle"),
        "up": (h5py.SoftLink("/"), "back to /"),
    }
    good = {"a": X[:, 0], "b": h5py.ExternalLink(other.name, "/deep/b")}
    path = saved(good | {name: link for name, (link, _) in links.items()})
    dataset, nodes = read(path), {node.name: node for node in children(path)}
    assert np.array_equal(dataset.matrix("ab"), X)
    for name, (_, reason) in links.items():
        assert any(note.startswith(f"/{name} was left out") and reason in note for note in dataset.notes)
        assert reason in nodes[name].problem
        assert not nodes[name].expandable
    assert "does not exist" in preview(path, "/dangling").problem


def test_groups_that_are_linked_many_times_are_searched_once(saved, read):
    path = saved({"/".join(["a"] * 40) + "/X": X})
    with h5py.File(path, "r+") as file:
        group = file
        for _ in range(40):
            group["b"] = group = group["a"]
    assert read(path).rows == 6


def test_a_tree_past_the_limits_is_refused_but_can_be_read_by_path(saved, read):
    deep = "g/" * (MAX_DEPTH + 1) + "X"
    with pytest.raises(InputError, match=f"nested over {MAX_DEPTH} deep"):
        read({deep: X})
    assert read({deep: X}, deep).rows == 6
    wide = saved({"X": X}, libver="latest")
    with h5py.File(wide, "r+", libver="latest") as file:
        for number in range(MAX_OBJECTS):
            file.id.links.create_soft(b"%d" % number, b"X")
    with pytest.raises(InputError, match="too many to search"):
        read(wide)
    assert read(wide, "X").rows == 6


@pytest.mark.parametrize(
    ("shape", "written", "reason"),
    [((10**12, 20), 0, "no value was ever written"), ((10**12, 20), 1, "GB of memory"), ((60_000,) * 2, 1, "limit")],
)
def test_a_declared_size_that_cannot_be_meant_is_refused(saved, read, shape, written, reason):
    path = saved({})
    with h5py.File(path, "r+") as file:
        file.create_dataset("X", shape, "f8", chunks=(10, 10))[:written, :2] = 1
    with pytest.raises(InputError, match=reason):
        read(path)
    with pytest.raises(InputError, match=r"written|limit"):
        next(hdf5_chunks(path, GUESS, 1000))


def test_chunks_that_were_never_written_are_gaps_not_zeros(saved, read, cells):
    path = saved({})
    with h5py.File(path, "r+") as file:
        logged = file.create_dataset("X", (6, 2), "i4", chunks=(2, 1))
        logged[:4, 0], logged[2:4, 1] = 7, 0
    assert list(cells(read(path)).values()) == ["7|7|7|7||", "||0|0||"]


def test_values_that_the_library_would_make_up_are_refused(saved, read):
    source, path = saved({"X": X}), saved({})
    layout = h5py.VirtualLayout(X.shape, X.dtype)
    layout[:] = h5py.VirtualSource(source.name, "X", X.shape)
    with h5py.File(path, "r+") as file:
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("raw", (3,), "f8", external="raw.bin")
        file.create_dataset("packed", (3,), "f8", compression=305, allow_unknown_filter=True)
    assert np.array_equal(read(path).columns[1].values, X[:, 1])
    source.unlink()
    with pytest.raises(InputError, match=r"filter 305.*separate raw file.*which is missing"):
        read(path)


def test_the_file_is_left_unchanged_and_closed(saved, read):
    path = saved({"X": X})
    before = path.read_bytes(), path.stat().st_mtime_ns
    read(path)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    held = [file.path for child in psutil.Process().children() for file in child.open_files()]
    assert os.path.realpath(path) not in held


def test_memory_holds_one_copy_or_one_chunk(saved):
    values = np.ones((400_000, 10))
    path = saved({"X": values})
    tracemalloc.start()
    try:
        assert sum(chunk.rows for chunk in hdf5_chunks(path, GUESS, 10_000)) == len(values)
        assert tracemalloc.get_traced_memory()[1] < 0.2 * values.nbytes
        assert read_hdf5(path).rows == len(values)
        assert tracemalloc.get_traced_memory()[1] < 1.4 * values.nbytes
    finally:
        tracemalloc.stop()


def test_streams_can_be_interleaved_and_abandoned(saved, read):
    path = saved({"X": np.arange(600_000).reshape(-1, 2)})
    first, second = hdf5_chunks(path, GUESS, 5), hdf5_chunks(path, GUESS, 7)
    assert [next(stream).columns[0].values[0] for stream in (first, second, first, second)] == [0, 0, 10, 14]
    first.close()
    second.close()
    assert read({"X": X}).rows == 6
