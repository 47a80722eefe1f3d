"""Text columns of any length: a million timestamps are held packed, not as a million strings."""

from __future__ import annotations

import operator
import unicodedata
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from workbench.data.columns import unguarded
from workbench.data.dataset import Codes

# Stands for a line break inside a quoted cell, so that every row is one line.
SOFT_BREAK = "\x1e"
# Fewer levels than this are kept as plain strings.
_MANY = 50_000
Places = NDArray[np.integer[Any]]


class PackedLevels(Sequence[str]):
    """A list of strings that is held as stretches of one long string."""

    def __init__(self, text: str, starts: Places, stops: Places) -> None:
        self._text, self._starts, self._stops = text, starts, stops

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Places) -> PackedLevels: ...
    def __getitem__(self, index: int | slice | Places) -> str | PackedLevels:
        if isinstance(index, slice | np.ndarray):
            return PackedLevels(self._text, self._starts[index], self._stops[index])
        return self._text[self._starts.item(index) : self._stops.item(index)]

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _MANY):
            starts, stops = (places[first : first + _MANY].tolist() for places in (self._starts, self._stops))
            yield from map(self._text.__getitem__, map(slice, starts, stops))


@dataclass(frozen=True)
class Texts:
    """A stretch of a text column. Its levels, which may repeat, stand end to end in `text`."""

    codes: Codes
    text: str
    lengths: Codes
    hashes: NDArray[np.int64]

    @classmethod
    def of(cls, codes: NDArray[np.integer[Any]], levels: list[str], gaps: Set[str] = frozenset()) -> Texts:
        """Texts from codes into `levels`. Empty levels and those in `gaps` become the code -1."""
        gaps = {"", *gaps}
        if not gaps.isdisjoint(levels):
            kept = np.array([level not in gaps for level in levels])
            codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[codes]
            levels = [level for level in levels if level not in gaps]
        hashes = np.fromiter(map(hash, levels), np.int64, len(levels))
        return cls(
            codes.astype(np.int32), "".join(levels), np.fromiter(map(len, levels), np.int32, len(levels)), hashes
        )


def cleaned(cells: list[str]) -> list[str]:
    """The cells without padding or a formula guard, and with each accent written one way."""
    together = "\n".join(["", *cells, ""])
    padded = " " in together and (" \n" in together or "\n " in together)
    if together.isascii() and not padded and not any(sign in together for sign in f"\t'{SOFT_BREAK}"):
        return cells
    return [unguarded(unicodedata.normalize("NFC", cell).replace(SOFT_BREAK, "\n").strip()) for cell in cells]


def joined(pieces: Sequence[Texts]) -> tuple[Codes, Sequence[str]]:
    """The codes and the distinct levels of the whole column."""
    firsts = accumulate((len(piece.lengths) for piece in pieces), initial=0)
    codes = np.concatenate(
        [np.where(piece.codes < 0, -1, piece.codes + first) for piece, first in zip(pieces, firsts, strict=False)]
    )
    edges = np.concatenate([[0], *(piece.lengths for piece in pieces)]).cumsum()
    levels = PackedLevels("".join(piece.text for piece in pieces), edges[:-1], edges[1:])
    ordered = np.concatenate([piece.hashes for piece in pieces])
    ordered.sort()
    if (ordered[1:] == ordered[:-1]).any():
        recode, levels = _distinct(levels, np.concatenate([piece.hashes for piece in pieces]))
        codes = recode[codes]
    return codes, tuple(levels) if len(levels) < _MANY else levels


def _distinct(levels: PackedLevels, hashes: NDArray[np.int64]) -> tuple[Codes, PackedLevels]:
    """Each level's place among the distinct ones, with -1 appended, and those. Hashes sort faster than text."""
    _, places, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    own, first = np.arange(len(levels)), places[inverse]
    repeats = np.flatnonzero(first != own)
    collisions = repeats[np.fromiter(map(operator.ne, levels[repeats], levels[first[repeats]]), bool)]
    first[collisions] = collisions
    return np.append(((first == own).cumsum() - 1)[first], -1).astype(np.int32), levels[np.flatnonzero(first == own)]
