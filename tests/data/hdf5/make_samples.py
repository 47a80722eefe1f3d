"""Writes samples.zip with the real libraries, which the tests then do not need.

pip install pandas tables netCDF4 hdf5storage && python make_samples.py
"""

import shutil
import tempfile
from pathlib import Path

import hdf5storage
import netCDF4
import numpy as np
import pandas as pd


def write_pandas(path):
    frame = pd.DataFrame(
        {
            "U [mV]": [1.5, 2.5, np.nan, 4],
            "n": [1, 2, 3, 4],
            "result": ["ok", "брак", None, "ok"],
            "I": [0.1, 0.2, 0.3, 0.4],
            "flag": [True, False, True, True],
            "when": pd.to_datetime(["2020-01-01 10:00:00.5", None, "2020-01-03", "2020-01-04"], format="ISO8601"),
            "took": pd.to_timedelta([1, 2, None, 4], unit="ms"),
        }
    )
    objects = pd.DataFrame(
        {"a": list(np.array(["p", "q", "p"])), "b": [1, "x", None], "c": [1, 2.5, None]}, dtype=object
    )
    levels = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
    kinds = pd.DataFrame({"grade": pd.Categorical(["b", "a", None]), "load": pd.Categorical([10, 20, 10])})
    with pd.HDFStore(path, "w") as store:
        for layout in ("fixed", "table"):
            store.put(f"{layout}/plain", frame, format=layout, index=False)
            store.put(f"{layout}/indexed", frame.set_index(["n", "result"]), format=layout, index=False)
            store.put(f"{layout}/levels", pd.DataFrame(np.eye(2, 4), columns=levels), format=layout, index=False)
            store.put(f"{layout}/xy/X", pd.DataFrame({"a": [1.0, 2, 3], "b": [4, 5, 6]}), format=layout, index=False)
            store.put(f"{layout}/xy/y", pd.Series([0, 1, 0]), format=layout, index=False)
        store.put("fixed/objects", objects.set_index(pd.Index(["s1", "s2", "s3"], name="serial")))
        store.put("fixed/empty", frame[:0])
        store.put("table/columns", frame, format="table", data_columns=True, index=False, complib="blosc", complevel=5)
        store.put("table/kinds", kinds, format="table", index=False)


def write_netcdf(path):
    with netCDF4.Dataset(path, "w") as file:
        for name, length in {"part": None, "letters": 4, "side": 2, "other": 5}.items():
            file.createDimension(name, length)
        packed = file.createVariable("T", "i2", ("part",), fill_value=-1)
        packed.setncatts({"scale_factor": 0.5, "add_offset": 20.0, "units": "degC"})
        packed[:] = np.ma.array([21, 22.5, 23, 24, 25], mask=[0, 0, 1, 0, 0])
        file.createVariable("short", "f4", ("part",))[:3] = [1, 2, 3]
        file.createVariable("late", "f8", ("part",))[4] = 1
        file.createVariable("side", str, ("side",))[:] = np.array(["left", "right"], object)
        file.createVariable("gain", "f8", ("side", "part"))[:] = np.arange(10).reshape(2, 5)
        letters = np.array(["ab", "cde", "f", "gh", "ijkl"], "S4").view("S1").reshape(5, 4)
        file.createVariable("name", "S1", ("part", "letters"))[:] = letters
        status = file.createVariable("status", "i1", ("part",))
        status.setncatts({"flag_values": np.array([0, 2], "i1"), "flag_meanings": "good bad"})
        status[:] = [0, 2, 0, 0, 2]
        file.createVariable("unrelated", "f8", ("other",))[:] = np.arange(5)


def write_matlab(path):
    def cell(rows):
        return np.array(rows, object)

    parts = np.array([[(1.0, "ok"), (2.0, "bad"), (3.0, "ok")]], [("mass", object), ("verdict", object)])
    trials = np.empty((1, 2), object)
    trials[0] = [np.arange(6.0).reshape(3, 2), np.arange(8.0).reshape(4, 2)]
    contents = {
        "named": {
            "X": np.arange(15.0).reshape(5, 3),
            "y": cell([["a"], ["bb"], ["a"], ["брак"], ["a"]]),
            "names": cell([["p", "q", "r"]]),
            "rate": 1.0,
            "title": "run 7",
        },
        "coded": {"X": np.eye(2, 3), "y": np.array([[1.0, 2, 1]]), "classes": cell([["low", "mid", "high", "top"]])},
        "parts": parts,
        "trials": trials,
        "sheet": cell([["U [V]", "result"], [1.0, "ok"], [2.0, "bad"]]),
        "z": np.array([[1 + 2j], [3 + 4j]]),
    }
    hdf5storage.savemat(str(path), contents, store_python_metadata=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_pandas(Path(folder, "pandas.h5"))
        write_netcdf(Path(folder, "netcdf.nc"))
        write_matlab(Path(folder, "matlab.mat"))
        shutil.make_archive(Path(__file__).with_name("samples"), "zip", folder)
