import io
import json
import struct

import numpy as np
import pytest
import scipy.io
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from nptdms import ChannelObject, TdmsWriter

from tests.stdf_writer import lot


class Files:
    """The content of a file in each format."""

    @staticmethod
    def wav(frames, channels, bits, rate=8000, code=1, extensible=False):
        size = channels * bits // 8
        form = struct.pack("<HHIIHH", 0xFFFE if extensible else code, channels, rate, rate * size, size, bits)
        if extensible:
            form += struct.pack("<HHIH", 22, bits, 0, code) + bytes.fromhex("000000001000800000aa00389b71")
        chunks = [(b"fmt ", form), (b"note", b"odd"), (b"data", frames)]
        body = b"".join(name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks)
        return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body

    @staticmethod
    def tdms(*channels):
        with TdmsWriter(file := io.BytesIO()) as writer:
            writer.write_segment([ChannelObject(*channel) for channel in channels])
        return file.getvalue()

    @staticmethod
    def matlab(variables, **options):
        scipy.io.savemat(file := io.BytesIO(), variables, **options)
        return file.getvalue()

    @staticmethod
    def npy(array):
        np.save(file := io.BytesIO(), array)
        return file.getvalue()

    @staticmethod
    def npz(**arrays):
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @staticmethod
    def parquet(columns):
        write_parquet(Table.from_pydict(columns), file := io.BytesIO())
        return file.getvalue()

    @staticmethod
    def openhtf(serial, outcome, *phases):
        """Each phase is its name and its measurements, each of those a value and perhaps a validator."""

        def measurement(value, *validators):
            return {"measured_value": value, "validators": validators, "units": {"suffix": "V"}}

        phases = [{"name": n, "measurements": {k: measurement(*m) for k, m in own.items()}} for n, own in phases]
        return json.dumps({"dut_id": serial, "outcome": outcome, "phases": phases}).encode()

    def sound(self):
        """By name, a small file of each kind."""
        X = np.random.default_rng(0).normal(size=(30, 2))
        records = [{"sn": f"S{n}", "u": {"value": u, "unit": "V"}, "trace": [i, n]} for n, (u, i) in enumerate(X)]
        sweep = "\n".join(f"{n + 1} {u:.3f} {i:.3f}" for n, (u, i) in enumerate(X))
        return {
            "lot.stdf": lot(6, 3)[0],
            "a.wav": self.wav((1000 * X).astype("<i2").tobytes(), 2, 16),
            "a.tdms": self.tdms(("g", "u", X[:, 0], {"wf_increment": 0.1}), ("g", "i", X[:, 1])),
            "a.mat": self.matlab({"s": {"u": X[:, 0], "i": X[:, 1]}}),
            "a.npy": self.npy(X),
            "a.npz": self.npz(u=X[:, 0], i=X[:, 1]),
            "a.parquet": self.parquet({"u": Array(X[:, 0].tolist(), DataType.float64())}),
            "a.jsonl": "\n".join(map(json.dumps, records[:6])).encode(),
            "htf.json": self.openhtf("S1", "PASS", ("p", {"u": (3.3, "3 <= x <= 4"), "i": (0.1, "x <= 1")})),
            "a.s1p": f"# MHz S RI R 50\n{sweep}\n".encode(),
        }


@pytest.fixture(scope="session")
def files():
    return Files()
