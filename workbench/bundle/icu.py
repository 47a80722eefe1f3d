"""Cutting down the Unicode data that Qt's Linux wheel brings. Qt has its own names of languages, units and the like."""

from __future__ import annotations

import re
import struct
import subprocess
import tempfile
from itertools import accumulate
from pathlib import Path

_UNUSED = re.compile(rb"/(brkitr|curr|lang|rbnf|region|translit|unit|zone)/")
_ALIGNMENT = 16


def trim(library: Path) -> None:
    """Link libicudata.so again, from fewer items. It holds one symbol, a package of data, and no code."""
    symbol = f"icudt{library.name.rpartition('.')[2]}_dat"
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True)

        package = Path(folder, "package")
        run("objcopy", "--output-target=binary", "--only-section=.rodata", library.absolute(), package)
        package.write_bytes(without_unused(package.read_bytes()))
        source = f'.section .rodata\n.balign {_ALIGNMENT}\n.globl {symbol}\n{symbol}:\n.incbin "package"\n'
        Path(folder, "data.s").write_text(f"{source}.type {symbol}, %object\n.size {symbol}, . - {symbol}\n")
        run("as", "data.s", "-o", "data.o")
        run("ld", "-shared", "-z", "noexecstack", "-soname", library.name, "data.o", "-o", library.absolute())


def without_unused(package: bytes) -> bytes:
    """A package is a header, a count, the offsets of each item's name and content, the names, and the contents."""
    size, magic = struct.unpack_from("<H2s", package)
    if (magic, package[12:16]) != (b"\xda\x27", b"CmnD"):
        raise ValueError("This is no package of ICU's data.")
    body = package[size:]
    entries = list(struct.iter_unpack("<II", body[4 : 4 + 8 * struct.unpack_from("<I", body)[0]]))
    ends = [*(start for _, start in entries[1:]), len(body)]
    items = {
        body[name : body.index(0, name) + 1]: _padded(body[start:end])
        for (name, start), end in zip(entries, ends, strict=True)
    }
    kept = {name: content for name, content in items.items() if not _UNUSED.search(name)}
    names = list(accumulate(map(len, kept), initial=4 + 8 * len(kept)))
    starts = accumulate(map(len, kept.values()), initial=len(_padded(bytes(names[-1]))))
    offsets = (struct.pack("<II", name, start) for name, start in zip(names[:-1], starts, strict=False))
    index = b"".join([struct.pack("<I", len(kept)), *offsets, *kept])
    return b"".join([package[:size], _padded(index), *kept.values()])


def _padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % _ALIGNMENT)
