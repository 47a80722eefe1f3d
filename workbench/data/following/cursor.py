"""The whole lines that a text file has gained."""

from __future__ import annotations

import codecs
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import IO

from algorithms.base.errors import InputError
from workbench.access import opened_shared
from workbench.data.delimited.source import BLOCK_BYTES, TextSource, open_cell_start
from workbench.data.limits import MAX_LINE_BYTES

_WITNESS_BYTES = 2048
_WIDE = re.compile(rb"\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0|\0[^\0]\0[^\0]")


class Rewritten(Exception):
    """The file no longer holds the bytes that were read from it."""


class Cursor:
    """A place in a text. The bytes at the start and before the place tell whether a file is still that text."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.offset, self.at_end = 0, False
        self.unfinished = b""  # read, but not yet a whole line
        self._name, self._encoding = name, encoding
        self._head = self._tail = b""
        self._wide: codecs.IncrementalDecoder | None = None
        self._after_return = False

    def is_in(self, path: Path) -> bool:
        with opened_shared(path) as file:
            return self._is_in(file)

    def advance(self, path: Path) -> list[str]:
        """The next lines, a block at most. If it raises `OSError`, nothing has been used up."""
        with opened_shared(path) as file:
            if not self._is_in(file):
                raise Rewritten
            piece = file.read(BLOCK_BYTES)
        self.at_end = len(piece) < BLOCK_BYTES
        return self.take(piece)

    def take(self, piece: bytes) -> list[str]:
        """The lines that these next bytes complete."""
        if not self.offset and len(piece) < 4:  # too few to show the encoding
            return []
        if not self.offset and _WIDE.match(piece):
            self._wide, self._encoding = codecs.getincrementaldecoder(json.detect_encoding(piece))("replace"), "utf-8"
        if self.at_end and not self._wide:
            piece = piece.rstrip(b"\0")  # room that the writer has set aside, and has yet to fill
        self.offset += len(piece)
        self._head += piece[: _WITNESS_BYTES - len(self._head)]
        self._tail = (self._tail + piece[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
        text = self.unfinished + self._plain(self._wide.decode(piece).encode() if self._wide else piece)
        end = open_cell_start(text, text.rfind(b"\n") + 1)
        if len(text) - end > MAX_LINE_BYTES:
            raise InputError(f"{self._name} has a line of over {MAX_LINE_BYTES // 10**6} MB, so it is no table.")
        self.unfinished = text[end:]
        return self.decoded(text[:end])

    def decoded(self, text: bytes) -> list[str]:
        if not text:
            return []
        if not (self._encoding or text.isascii()):
            with suppress(UnicodeError):  # a guess from one line would be less sure than this
                text.decode()
                self._encoding = "utf-8"
        source = TextSource(self._name, text, self._encoding)
        lines = [line for block in source.blocks() for line in block.lines()]
        self._encoding = source.encoding
        return lines

    def _plain(self, piece: bytes) -> bytes:
        """With plain line ends. A carriage return ends its line at once, whether or not a line feed follows."""
        if piece:
            piece, self._after_return = piece.removeprefix(b"\n" * self._after_return), piece.endswith(b"\r")
        return piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\0", b"")

    def _is_in(self, file: IO[bytes]) -> bool:
        same_start = file.read(len(self._head)) == self._head
        file.seek(self.offset - len(self._tail))
        return same_start and file.read(len(self._tail)) == self._tail
