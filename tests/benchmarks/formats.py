"""Opening each format, with its checksum and roles, against its library alone.

pystdf is under the GPL and so no dependency. Its cases run only where it is installed.
"""

import atexit
import importlib.util
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from arro3.core import Array, Table
from arro3.io import read_parquet, write_parquet
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from skrf.io.touchstone import Touchstone

from tests.benchmarks.harness import Case, Contest
from tests.stdf_writer import Writer, lot
from workbench.data.dataset import Role
from workbench.data.reading import read

NAMES = [f"u{place}" for place in range(8)]


def cases():
    if importlib.util.find_spec("pystdf"):
        yield Case("open STDF, 20 MB", 20, partial(stdf, 20e6))
        yield Case("open STDF, 200 MB", 20, partial(stdf, 200e6), slow=True)
    for name, (rows, write, peer) in FORMATS.items():
        yield Case(f"open {name}, {rows:,} × 8", 1 / 1.3, partial(contest, rows, write, peer))


def scratch(name):
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name) / name


def total(dataset):
    return sum(column.values.sum() for column in dataset.having(Role.feature))


def stdf_file(size, **options):
    """A hundred parts over and over, since writing records is slow. Also the table's size in bytes."""
    (content, readings), head = lot(100, 200, **options), len(b"".join(Writer().records))
    repeats, path = round(size / len(content)), scratch("lot.stdf")
    path.write_bytes(content[:head] + content[head:-8] * repeats + content[-8:])
    return path, 8 * readings.size * repeats


def stdf(size):
    from pystdf import V4
    from pystdf.IO import Parser

    path, table_bytes = stdf_file(size)

    class Sum:
        value = 0

        def after_send(self, _, record):
            if record[0] is V4.ptr:
                self.value += record[1][5]

    def peer():
        with path.open("rb") as file:
            (parser := Parser(inp=file)).addSink(sink := Sum())
            parser.parse()
        return sink.value

    return Contest(partial(read, path), peer, lambda ours, theirs: np.isclose(total(ours), theirs), table_bytes)


def contest(rows, write, peer):
    X, path = np.random.default_rng(0).integers(1, 2**15, (rows, 8)) / 2**15, scratch("large.s2p")
    path = path if write is write_touchstone else path.with_suffix(".dat")
    with path.open("wb") as file:
        write(file, X)
    return Contest(partial(read, path), partial(peer, path), lambda ours, _: np.isclose(total(ours), X.sum()), X.nbytes)


def write_tdms(file, X):
    with TdmsWriter(file) as writer:
        for block in np.array_split(X, 500):
            writer.write_segment([ChannelObject("run", n, c.copy()) for n, c in zip(NAMES, block.T, strict=True)])


def write_touchstone(file, X):
    np.savetxt(file, np.c_[np.arange(len(X)) + 1, X], "%.10g", header="Hz S RI R 50")


def write_columns(file, X):
    table = Table.from_pydict({name: Array.from_numpy(values.copy()) for name, values in zip(NAMES, X.T, strict=True)})
    write_parquet(table, file, compression="snappy")


def write_records(file, X):
    file.write(json.dumps([dict(zip(NAMES, row, strict=True)) for row in X.tolist()]).encode())


FORMATS = {
    "MATLAB 5": (1_000_000, lambda file, X: scipy.io.savemat(file, {"X": X}, do_compression=True), scipy.io.loadmat),
    "npy": (1_000_000, np.save, np.load),
    "npz": (1_000_000, lambda file, X: np.savez_compressed(file, X=X), lambda path: np.load(path)["X"]),
    "Parquet": (1_000_000, write_columns, lambda path: [*map(np.asarray, read_parquet(path).read_all().columns)]),
    "TDMS": (1_000_000, write_tdms, lambda path: [channel[:] for channel in TdmsFile.read(path)["run"].channels()]),
    "WAV": (
        1_000_000,
        lambda file, X: scipy.io.wavfile.write(file, 48000, (X * 2**15).astype(np.int16)),
        lambda path: scipy.io.wavfile.read(path)[1] / 2**15,
    ),
    "JSON": (100_000, write_records, pd.read_json),
    "Touchstone": (50_000, write_touchstone, Touchstone),
}
