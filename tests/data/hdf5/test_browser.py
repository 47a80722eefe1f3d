import subprocess
import sys

import h5py
import numpy as np

from workbench.data.hdf5 import Node, TablePreview, children, preview


def test_one_level_is_listed_with_shapes_types_and_units(saved):
    records = np.zeros(3, [("a", "f4"), ("b", "S2")])
    path = saved({"g/U": (np.ones((4, 2), "f4"), {"units": "V"}), "g/deeper/x": 1, "name": "x", "t": records})
    assert children(path) == (
        Node("g", "/g", expandable=True, type="group"),
        Node("name", "/name", shape=(), type="text"),
        Node("t", "/t", shape=(3,), type="table of 2 fields"),
    )
    assert children(path, "/g")[1] == Node("U", "/g/U", shape=(4, 2), type="float32", unit="V")
    assert children(path, "/t") == ()


def test_preview_shows_the_corner_of_what_would_be_read(saved):
    path = saved(
        {"big": np.arange(70_000).reshape(1000, 70), "g/U": ([1.5, np.nan], {"units": "V"}), "g/ok": ["a", "b"]}
    )
    corner = preview(path, "/big")
    assert (corner.rows, corner.columns, len(corner.cells), len(corner.headings)) == (1000, 70, 50, 50)
    assert corner.cells[1][:2] == ("70", "71")
    assert preview(path, "/g") == TablePreview(("ok", "U [V]"), (("a", "1.5"), ("b", "")), rows=2, columns=2)


def test_every_listed_path_can_be_listed_and_previewed(samples):
    def walk(path, inner):
        for node in children(path, inner):
            yield node
            yield from walk(path, node.path) if node.expandable else ()

    path = samples / "matlab.mat"
    nodes = {node.path: node for node in walk(path, "/")}
    assert (nodes["/named/X"].shape, nodes["/named/X"].type) == ((5, 3), "double")
    assert preview(path, nodes["/parts(2).verdict"].path).cells == (("bad",),)
    assert not any("#refs#" in inner for inner in nodes)
    assert [inner for inner in nodes if preview(path, inner).problem] == ["/trials"]


def test_names_that_are_not_utf8_can_be_reached(saved):
    path = saved({})
    with h5py.File(path, "r+") as file:
        file[b"T \xb0C"] = [1, 2]
    [node] = children(path)
    assert preview(path, node.path).cells == (("1",), ("2",))


def test_reading_never_loads_h5py_in_the_caller(samples, pytestconfig):
    script = (
        "import pathlib, sys; from workbench.data.hdf5 import is_hdf5, read_hdf5; path = pathlib.Path(sys.argv[1]);"
        "print(is_hdf5(path), read_hdf5(path).rows, 'h5py' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", script, samples / "netcdf.nc"],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("True 5 False\n", "")
