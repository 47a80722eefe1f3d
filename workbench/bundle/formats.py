"""Small files for the built app's check, one or more for each reader."""

from __future__ import annotations

import bz2
import gzip
import json
import lzma
import struct
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import scipy.io
import xlsxwriter
from arro3.core import Array, Table
from arro3.io import write_parquet
from nptdms import ChannelObject, TdmsWriter

from algorithms.base.arrays import Floats

ROWS = 20


def write_formats(folder: Path) -> list[Path]:
    u, i = np.random.default_rng(0).uniform(size=(2, ROWS))
    suffixes = ("mat", "wav", "npz", "parquet", "tdms", "s1p", "json", "xlsx", "stdf", "h5", "gz", "bz2", "xz")
    paths = {suffix: folder / f"format.{suffix}" for suffix in suffixes}
    scipy.io.savemat(paths["mat"], {"u": u, "i": i})
    scipy.io.wavfile.write(paths["wav"], 8000, u)
    np.savez(paths["npz"], u=u, i=i)
    write_parquet(Table.from_pydict({"u": Array.from_numpy(u)}), paths["parquet"])
    with TdmsWriter(paths["tdms"]) as writer:
        writer.write_segment([ChannelObject("run", "u", u)])
    np.savetxt(paths["s1p"], np.column_stack([np.arange(ROWS) + 1, u, i]), header="MHz S RI R 50")
    paths["json"].write_text(json.dumps([{"u": value} for value in u]), encoding="ascii")
    for suffix, write in {"xlsx": _write_workbook, "stdf": _write_stdf, "h5": _write_filtered}.items():
        write(paths[suffix], u)
    for suffix, packer in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        paths[suffix].write_bytes(packer.compress("\n".join(["u", *map(str, u)]).encode()))
    return list(paths.values())


def _write_workbook(path: Path, u: Floats) -> None:
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["u", *u])


def _write_stdf(path: Path, u: Floats) -> None:
    """The file's attributes, and for each part a start, one parametric result and an end."""
    records = [(0, 10, bytes([2, 4]))]
    for value in u:
        result, end = struct.pack("<IBBBBf", 1, 1, 0, 0, 0, value) + b"\x01u", struct.pack("<BBBHHH", 1, 0, 0, 1, 1, 1)
        records += [(5, 10, bytes([1, 0])), (15, 10, result), (5, 20, end)]
    path.write_bytes(b"".join(struct.pack("<HBB", len(body), *kind) + body for *kind, body in records))


def _write_filtered(path: Path, u: Floats) -> None:
    """A column for each of the usual compression plug-ins."""
    with h5py.File(path, "w") as file:
        for name in ("Bitshuffle", "Blosc2", "BZip2", "LZ4", "Zfp", "Zstd"):
            file.create_dataset(name, data=u, **getattr(hdf5plugin, name)())


def write_recordings(folder: Path) -> list[Path]:
    """Of a good and a worn machine. One has another sample rate, and so must be resampled."""
    paths = {folder / f"{name}.wav": rate for name, rate in (("good_1", 8000), ("good_2", 16000), ("worn_1", 8000))}
    for seed, (path, rate) in enumerate(paths.items()):
        tone = np.sin(2 * np.pi * (2000 if path.name.startswith("worn") else 310) * np.arange(rate) / rate)
        scipy.io.wavfile.write(path, rate, tone + np.random.default_rng(seed).normal(0, 0.1, rate))
    return list(paths)
