"""From a file's bytes to numbered blocks of whole lines, in UTF-8 with plain line ends."""

from __future__ import annotations

import codecs
import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from algorithms.base.errors import InputError
from workbench.data.limits import MAX_LINE_BYTES
from workbench.data.options import ENCODINGS
from workbench.data.packed import unpacked
from workbench.data.readers import format_titles
from workbench.data.texts import SOFT_BREAK

BLOCK_BYTES = 3_500_000
_MAX_CELL_LINES = 50

_NOISE = re.compile(rb"\x1b\[[0-9;]*m|[\x00\x0c\x1a]+|\xef\xbb\xbf")
_CONTROL = re.compile(rb"[\x01\x04-\x08\x0e-\x19]")
_OPENS_QUOTE = re.compile(rb'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
_CLOSES_QUOTE = re.compile(rb'(?:[^"]|"")*+" *(?:[,;\t|]|$)')


@dataclass(frozen=True)
class TextBlock:
    """A piece of text: `count` lines from line `first` on, each ending in a newline. `progress` runs from 0 to 1."""

    first: int
    count: int
    data: bytes
    progress: float
    final: bool

    def lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]


class TextSource:
    """Text that can be read any number of times, from a file or from memory."""

    def __init__(self, name: str, content: Path | bytes, encoding: str | None = None) -> None:
        self.name, self._content = name, content
        # None for as long as only ASCII has been seen.
        self.encoding = _checked(encoding) if encoding else None
        self.undecodable_line: int | None = None
        self._changes: tuple[Callable[[str], str], ...] = ()

    def rewritten(self, change: Callable[[str], str]) -> TextSource:
        """The same text with each line changed as it is read."""
        other = copy.copy(self)
        other._changes = (*self._changes, change)
        return other

    def changed(self, line: str) -> str:
        """A line as this source gives it."""
        for change in self._changes:
            line = change(line)
        return line

    @property
    def size(self) -> int:
        """In bytes, as it is stored."""
        return len(self._content) if isinstance(self._content, bytes) else self._content.stat().st_size

    def top(self, size: int) -> str:
        """The first bytes as text, roughly decoded, for a look at what kind of text it is."""
        with unpacked(self._content, self.name) as (stream, _):
            return stream.read(size).replace(b"\0", b"").decode("ascii", "ignore").replace("\r", "\n")

    def blocks(self) -> Iterator[TextBlock]:
        first, rest = 1, b""
        for piece, progress, final in self._pieces():
            data, rest = _cut(rest + piece, final)
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(
                    f"{self.name}, line {first}: longer than the limit of {MAX_LINE_BYTES // 10**6} MB a line. "
                    "This does not look like a table."
                )
            if data or final:
                data = _joined_cells(data)
                self._inspect(data, first)
                if self._changes:
                    data = "".join(self.changed(line) + "\n" for line in data.decode().split("\n")[:-1]).encode()
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                yield TextBlock(first, count, data, progress, final)
                first += count

    def _pieces(self) -> Iterator[tuple[bytes, float, bool]]:
        decoder = None
        with unpacked(self._content, self.name) as (stream, share_read):
            piece = stream.read(BLOCK_BYTES)
            while True:
                progress, following = share_read(), stream.read(BLOCK_BYTES)
                # A footer is easier to tell when it does not straddle two blocks.
                if len(following) < BLOCK_BYTES // 8:
                    piece, following = piece + following, b""
                self.encoding = self.encoding or _detect(piece, self.name)
                if self.encoding and not (piece.isascii() and self._passes_ascii(decoder)):
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)("replace")
                    piece = self._decode(decoder, piece, not following)
                yield piece, progress, not following
                if not following:
                    return
                piece = following

    def _passes_ascii(self, decoder: codecs.IncrementalDecoder | None) -> bool:
        return self.encoding in ENCODINGS and self.encoding != "utf-16" and not (decoder and decoder.getstate()[0])

    def _decode(self, decoder: codecs.IncrementalDecoder, piece: bytes, final: bool) -> bytes:
        try:
            return decoder.decode(piece, final).encode(errors="replace")
        except UnicodeError as error:
            raise InputError(f"{self.name} is not {self.encoding} text: {error}.") from error

    def _inspect(self, data: bytes, first: int) -> None:
        if first == 1 and len(_CONTROL.findall(data[:8000])) > max(2, len(data[:8000]) // 50):
            raise _binary(self.name)
        if self.encoding and not self.undecodable_line and not data.isascii():
            place = data.find("\ufffd".encode())
            self.undecodable_line = first + data.count(b"\n", 0, place) if place >= 0 else None


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"“{encoding}” is not a known encoding. Try one of {', '.join(ENCODINGS)}.") from None
    return codecs.lookup(encoding).name


def _binary(name: str) -> InputError:
    return InputError(f"{name} is a binary file of an unknown kind. Quadric reads: {format_titles()}.")


def _detect(piece: bytes, name: str) -> str | None:
    wide = piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in piece[:4]
    if piece.isascii() and not wide:
        return None
    import chardet

    # Digits say nothing about the encoding, and thousands of them drown the few letters that do.
    sample = piece if wide else b"\n".join(line for line in piece.splitlines() if not line.isascii())
    found = chardet.detect(
        sample if wide or piece.startswith(codecs.BOM_UTF8) else _NOISE.sub(b"", sample),
        include_encodings=[*ENCODINGS, "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"],
        max_bytes=50_000,
    )["encoding"]
    if found is None:
        raise _binary(name)
    return codecs.lookup(found).name.removesuffix("-sig")


def _cut(data: bytes, final: bool) -> tuple[bytes, bytes]:
    """Whole lines with plain line ends, and the rest."""
    held = b"\r" if data.endswith(b"\r") and not final else b""
    if b"\r" in data:
        data = data.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if any(byte in data for byte in b"\x00\x0c\x1a\x1b\xef"):
        data = _NOISE.sub(b"", data)
    if final:
        return (data if data.endswith(b"\n") or not data else data + b"\n"), b""
    end = _outside_quotes(data, data.rfind(b"\n") + 1)
    return data[:end], data[end:] + held


def _outside_quotes(data: bytes, end: int) -> int:
    """Move a cut back to before a quoted cell that it would split."""
    if b'"' not in data or data.count(b'"', 0, end) % 2 == 0:
        return end
    stop = end
    for _ in range(_MAX_CELL_LINES):
        start = data.rfind(b"\n", 0, max(stop - 1, 0)) + 1
        if data.count(b'"', start, stop) % 2:
            return start
        stop = start
    return end


def open_cell_start(data: bytes, end: int) -> int:
    """Where the row begins whose quoted cell is still open at `end`, or else `end`. A stray quote opens none."""
    start, place, waited = end, 0, 0
    for line in data[:end].split(b"\n")[:-1] if b'"' in data else ():
        is_odd, waited = line.count(b'"') % 2, waited + 1
        if start < end and (is_odd or waited >= _MAX_CELL_LINES):
            start = end
        elif is_odd and _OPENS_QUOTE.search(line):
            start, waited = place, 0
        place += len(line) + 1
    return start


def _joined_cells(data: bytes) -> bytes:
    """Put a row whose quoted cell spans lines on its first line. Empty lines keep the numbering."""
    if b'"' not in data:
        return data
    array = np.frombuffer(data, np.uint8)
    quotes_before = np.searchsorted(np.flatnonzero(array == ord('"')), np.flatnonzero(array == ord("\n")))
    odd = np.flatnonzero(np.diff(quotes_before, prepend=0) % 2).tolist()
    if len(odd) < 2:
        return data
    lines = data.split(b"\n")
    while len(odd) >= 2:
        end, start = odd.pop(), odd[-1]
        if end - start < _MAX_CELL_LINES and _is_one_row(lines, start, end):
            joined = SOFT_BREAK.encode().join(lines[start : end + 1])
            lines[start : end + 1] = [joined] + [b""] * (end - start)
            odd.pop()
    return b"\n".join(lines)


def _is_one_row(lines: list[bytes], start: int, end: int) -> bool:
    """Two stray quotes must not swallow the whole rows between them."""
    if not (_OPENS_QUOTE.search(lines[start]) and _CLOSES_QUOTE.match(lines[end])):
        return False
    opening, closing = (len(re.findall(rb"[,;\t|]", lines[index])) for index in (start, end))
    neighbours = {len(re.findall(rb"[,;\t|]", lines[index])) for index in (start - 1, end + 1)}
    return not (opening == closing > 0 and opening in neighbours)
