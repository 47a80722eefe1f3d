import gzip
import random
import struct

import numpy as np
import pytest

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from tests.stdf_writer import Writer
from workbench.data import limits
from workbench.data.reading import read

OWN_PARSERS = ["lot.stdf", "a.jsonl", "htf.json", "a.wav"]
LIBRARIES = ["a.tdms", "a.mat", "a.npy", "a.npz", "a.parquet", "a.s1p"]


def mutated(content, seed):
    chance, content = random.Random(seed), bytearray(content)
    for _ in range(chance.choice([1, 1, 1, 2, 6])):
        at, size = chance.randrange(len(content) + 1), chance.choice([1, 1, 2, 4, 30])
        other = chance.randrange(len(content) + 1)
        choices = [chance.randbytes(size), b"\xff" * size, bytes(size), b"", b"7", content[other : other + size]]
        content[at : at + size if chance.random() < 0.9 else None] = chance.choice(choices)
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "count"), [*((name, 60) for name in OWN_PARSERS), *((name, 12) for name in LIBRARIES)]
)
def test_a_damaged_file_is_read_or_refused_by_name(written, files, capped, name, count):
    content, opened = files.sound()[name], 0
    assert read(written(content, name)).rows
    for seed in range(count):
        try:
            opened += read(written(mutated(content, seed), name)).rows > 0
        except InputError as error:
            assert name in str(error)
    # An archive has checksums, and so notices nearly every change.
    assert opened or name == "a.npz"
    assert opened < count or name == "lot.stdf"


def test_a_small_file_that_claims_a_huge_size_is_refused(written, files, capped):
    matrix = files.matlab({"X": np.ones((3, 5))})
    claims = {
        "a.npy": files.npy(np.ones((3, 5))).replace(b"(3, 5), }" + b" " * 10, b"(3, 50000000000), }"),
        "a.mat": matrix.replace(struct.pack("<ii", 3, 5), struct.pack("<ii", 10**9, 50)),
        "a.s99999p": b"# GHz S MA R 50\n1 2 3\n",
        "a.json": ("[" + ",".join(f'{{"k{n}": 1}}' for n in range(20_000)) + "]").encode(),
    }
    for name, content in claims.items():
        with pytest.raises(InputError, match=rf"{name}.*(claims|limit)"):
            read(written(content, name))


def test_a_small_file_that_unpacks_to_a_huge_size_is_refused(written, files, capped):
    remark = struct.pack("<HBB", 65000, 50, 30) + bytes(65000)
    bombs = {
        "a.stdf.gz": gzip.compress(b"".join(Writer().records)) + gzip.compress(remark * 16) * 5000,
        "a.json.gz": gzip.compress(b'[{"a": 1},') + gzip.compress(b" " * 2**20) * 5000,
        "a.npz": files.npz(X=np.zeros((9_000_000, 1)), y=[1]),
    }
    for name, content in bombs.items():
        with pytest.raises(InputError, match=rf"{name}.*limit of {limits.MAX_PACKING} times"):
            read(written(content, name))


@pytest.mark.parametrize("name", OWN_PARSERS + LIBRARIES)
def test_cancel_is_not_taken_for_damage(written, files, name):
    monitor = Monitor(lambda *_: monitor.cancel())
    with pytest.raises(Cancelled):
        read(written(files.sound()[name], name), monitor=monitor)
