"""Opening a file that may be packed with gzip, bzip2, xz or zip."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from algorithms.base.errors import InputError
from workbench import access

ZIP = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@contextmanager
def unpacked(content: Path | bytes, name: str) -> Iterator[tuple[io.BufferedReader, Callable[[], float]]]:
    """The unpacked bytes as a stream, and a function that gives the share of the file read so far.

    A zip archive must hold one file. Damage, then or while reading, raises `InputError`.
    """
    try:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as raw:
            magic, size = raw.read(8), raw.seek(0, io.SEEK_END)
            raw.seek(0)
            with _stream(raw, magic, name) as stream:
                yield cast(io.BufferedReader, stream), lambda: min(raw.tell() / max(size, 1), 1)
    except _DAMAGE as error:
        raise InputError(f"{name} is a damaged or incomplete archive: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {access.cause(error)}.") from error


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith((ZIP, *_UNPACKERS))


def _stream(raw: IO[bytes], magic: bytes, name: str) -> IO[bytes]:
    if magic.startswith(ZIP):
        archive = zipfile.ZipFile(raw)
        files = [item for item in archive.infolist() if item.file_size and "__MACOSX" not in item.filename]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise InputError(f"{name} is an archive of several or locked files. Unpack it first.")
        return archive.open(files[0])
    if magic.startswith(b"BZh") and magic[4:7] != b"1AY":  # text may begin with these three letters
        return raw
    return next((unpack(raw) for start, unpack in _UNPACKERS.items() if magic.startswith(start)), raw)


def is_npz(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
    return bool(names) and all(name.endswith(".npy") for name in names)
