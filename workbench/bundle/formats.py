"""Small files for the built app's check, one for each library that reads a format."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import scipy.io
from arro3.core import Array, Table
from arro3.io import write_parquet
from nptdms import ChannelObject, TdmsWriter

ROWS = 20


def write_formats(folder: Path) -> list[Path]:
    u, i = np.random.default_rng(0).uniform(size=(2, ROWS))
    paths = {suffix: folder / f"format.{suffix}" for suffix in ("mat", "wav", "npz", "parquet", "tdms", "s1p")}
    scipy.io.savemat(paths["mat"], {"u": u, "i": i})
    scipy.io.wavfile.write(paths["wav"], 8000, u)
    np.savez(paths["npz"], u=u, i=i)
    write_parquet(Table.from_pydict({"u": Array.from_numpy(u)}), paths["parquet"])
    with TdmsWriter(paths["tdms"]) as writer:
        writer.write_segment([ChannelObject("run", "u", u)])
    np.savetxt(paths["s1p"], np.column_stack([np.arange(ROWS) + 1, u, i]), header="MHz S RI R 50")
    return list(paths.values())
