"""Files written by pandas, netCDF and a MATLAB 7.3 writer: see make_samples.py for what went in."""

import os
import pickle
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.hdf5.pickles import plain_value
from workbench.data.options import Ambiguous

FRAME = {
    "U [mV]": "1.5|2.5||4",
    "n": "1|2|3|4",
    "result": "ok|брак||ok",
    "I": "0.1|0.2|0.3|0.4",
    "flag": "1|0|1|1",
    "when": "2020-01-01 10:00:00.5||2020-01-03 00:00:00|2020-01-04 00:00:00",
    "took [s]": "0.001|0.002||0.004",
}


@pytest.mark.parametrize("table", ["fixed/plain", "table/plain", "table/columns", "/table/plain/table"])
def test_pandas_frame_keeps_its_columns_in_order(samples, read, cells, table):
    assert list(cells(read(samples / "pandas.h5", table)).items()) == list(FRAME.items())


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_pandas_levels_and_series(samples, read, cells, layout):
    path = samples / "pandas.h5"
    assert cells(read(path, f"{layout}/indexed")) == FRAME
    assert cells(read(path, f"{layout}/levels")) == {"a x": "1|0", "a y": "0|1", "b x": "0|0", "b y": "0|0"}
    joined = read(path, f"{layout}/xy")
    assert cells(joined) == {"a": "1|2|3", "b": "4|5|6", "y": "0|1|0"}
    assert joined.column("y").role == Role.label


def test_pandas_objects_and_categories(samples, read, cells):
    objects = read(samples / "pandas.h5", "objects")
    assert cells(objects) == {"serial": "s1|s2|s3", "a": "p|q|p", "b": "1|x|", "c": "1|2.5|"}
    assert objects.column("c").numeric
    assert not objects.notes
    assert cells(read(samples / "pandas.h5", "kinds")) == {"grade": "b|a|", "load": "10|20|10"}


def test_a_pickled_object_is_never_built(samples, read, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    path = tmp_path / "objects.h5"
    shutil.copy(samples / "pandas.h5", path)
    with h5py.File(path, "r+") as file:
        block = next(item for item in file["fixed/plain"].values() if "PSEUDOATOM" in item.attrs)
        block[0] = np.frombuffer(pickle.dumps(np.array([MakesFolder()] * 4)), np.uint8)
    with pytest.raises(InputError, match=r"“result” holds pickled Python objects \(mkdir\)"):
        read(path, "fixed/plain")
    assert not (tmp_path / "made").exists()


PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(min_size=1)


@given(
    st.recursive(PLAIN, lambda x: st.lists(x) | st.lists(x).map(tuple) | st.dictionaries(st.text(), x)),
    st.integers(0, pickle.HIGHEST_PROTOCOL),
)
def test_plain_values_come_out_of_any_pickle_protocol(value, protocol):
    assert plain_value(pickle.dumps([value, value], protocol)) == [value, value]


def test_netcdf_is_joined_by_dimension_unpacked_and_masked(samples, read, cells):
    assert cells(read(samples / "netcdf.nc")) == {
        "T [degC]": "21|22.5||24|25",
        "short": "1|2|3||",
        "late": "||||1",
        "gain_left": "0|1|2|3|4",
        "gain_right": "5|6|7|8|9",
        "name": "ab|cde|f|gh|ijkl",
        "status": "good|bad|good|good|bad",
    }


def test_cf_attributes_count_in_any_file(read, cells):
    dataset = read(
        {
            "a": (np.float32([1, -999.9, 3]), {"missing_value": -999.9}),
            "b": (np.int8([-56, -1, 5]), {"_Unsigned": "true", "_FillValue": np.int8(-1)}),
            "c": ([1, 50, 101], {"valid_range": [2, 100]}),
        }
    )
    assert cells(dataset) == {"a": "1||3", "b": "200||5", "c": "|50|"}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("named", {"p": "0|3|6|9|12", "q": "1|4|7|10|13", "r": "2|5|8|11|14", "y": "a|bb|a|брак|a"}),
        ("coded", {"column 1": "1|0|0", "column 2": "0|1|0", "y": "low|mid|low"}),
        ("parts", {"mass": "1|2|3", "verdict": "ok|bad|ok"}),
        ("trials{2}", {"column 1": "0|2|4|6", "column 2": "1|3|5|7"}),
        ("/trials{1}", {"column 1": "0|2|4", "column 2": "1|3|5"}),
        ("sheet", {"U [V]": "1|2", "result": "ok|bad"}),
        ("z", {"z.real": "1|3", "z.imag": "2|4"}),
    ],
)
def test_matlab_variables_read_as_matlab_shows_them(samples, read, cells, table, expected):
    assert cells(read(samples / "matlab.mat", table)) == expected


def test_a_matlab_table_is_refused_with_the_remedy(read):
    handle = (np.uint32([[3707764736, 2, 1, 1, 1, 1]]), {"MATLAB_class": "table", "MATLAB_object_decode": 3})
    with pytest.raises(InputError, match=r"/T was left out: it is a MATLAB table.*writetable"):
        read({"T": handle})


def test_nexus_default_picks_among_scans(saved, read, cells):
    scans = {f"s{n}/data/{name}": [n, n + at] for n in (1, 2) for at, name in enumerate(["counts", "theta"])}
    path = saved(scans | {"s1/instrument/log": np.ones((500, 3))})
    with h5py.File(path, "r+") as file:
        for scan in ("s1", "s2"):
            file[scan].attrs["default"] = "data"
            file[scan]["data"].attrs.update(NX_class="NXdata", signal="counts", axes="theta")
    with pytest.raises(Ambiguous):
        read(path)
    with h5py.File(path, "r+") as file:
        file.attrs["default"] = "s2"
    assert list(cells(read(path)).items()) == [("theta", "2|3"), ("counts", "2|2")]
