"""WAV recordings, as a share of full scale."""

from __future__ import annotations

import io
import struct
import warnings
from pathlib import Path
from typing import IO

import numpy as np
import scipy.io.wavfile

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import number_columns
from workbench.data.dataset import Dataset
from workbench.data.formats.files import ADVICE, refusing_damage, seekable
from workbench.data.limits import check_size
from workbench.data.options import ReadOptions
from workbench.data.readers import Reader

_MOST_CHUNKS = 1_000
_BLOCK_VALUES = 2**16


class WavReader(Reader):
    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        # SciPy warns of every chunk that it does not know, such as a recorder's notes.
        with (
            refusing_damage(path.name, "WAV"),
            seekable(path, monitor) as file,
            warnings.catch_warnings(action="ignore"),
        ):
            mended = _mended(file)
            file.seek(0)
            rate, samples = scipy.io.wavfile.read(mended or file)
        if not samples.size or not rate:
            raise InputError(f"{path.name} holds no samples, or gives them no rate.")
        samples = samples.reshape(len(samples), -1)
        check_size(*samples.shape, path.name, ADVICE)
        # SciPy puts whole numbers of any width into the top bits of their type. Only 8 bits have no sign.
        scale = 1.0 if samples.dtype.kind == "f" else 2.0 ** (1 - 8 * samples.itemsize)
        shares, step = np.empty(samples.shape, order="F"), _BLOCK_VALUES // samples.shape[1] + 1
        for start in range(0, len(samples), step):
            monitor.check()
            with np.errstate(invalid="ignore"):
                np.multiply(samples[start : start + step].T, scale, shares[start : start + step].T, dtype=np.float64)
        if samples.dtype.kind == "u":
            shares -= 1
        columns = number_columns([f"channel {place + 1}" for place in range(shares.shape[1])], shares)
        notes = ("The file is cut off, or was never closed. Its whole samples were read.",) if mended else ()
        return Dataset(path.name, tuple(columns), notes=notes, ordered=True, roles_saved=True, rate=float(rate))


READER = WavReader()


def _mended(file: IO[bytes]) -> IO[bytes] | None:
    """A copy with true sizes, if the header gives too many samples or none, as when a recorder stops abruptly."""
    size, frame = file.seek(0, io.SEEK_END), 1
    file.seek(0)
    if not (order := {b"RIFF": "<", b"RIFX": ">"}.get(file.read(12)[:4])):
        return None
    for _ in range(_MOST_CHUNKS):
        (name, length), start = struct.unpack(f"{order}4sI", file.read(8)), file.tell()
        if name == b"fmt ":
            [frame] = struct.unpack(f"{order}12xH", file.read(14))
        elif name == b"data":
            if 0 < length <= size - start or (not length and _is_chunk(file.read(8), order, size - start)):
                return None
            length = (size - start) // frame * frame
            file.seek(0)
            content = bytearray(file.read(start + length))
            struct.pack_into(f"{order}I", content, 4, len(content) - 8)
            struct.pack_into(f"{order}I", content, start - 4, length)
            return io.BytesIO(content)
        file.seek(start + length + length % 2)
    raise ValueError("no samples were found")


def _is_chunk(header: bytes, order: str, room: int) -> bool:
    return len(header) == 8 and header[:3].isalnum() and struct.unpack(f"{order}4xI", header)[0] <= room
