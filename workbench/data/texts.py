"""Text columns of any length: a million timestamps are held packed, not as a million strings."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from workbench.data.columns import unguarded
from workbench.data.dataset import Codes
from workbench.data.source import SOFT_BREAK

_STRINGS = np.dtypes.StringDType()
_STEP = 50_000


class PackedLevels(Sequence[str]):
    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return PackedLevels(self._array[index]) if isinstance(index, slice) else str(self._array[index])

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _STEP):
            yield from self._array[start : start + _STEP].tolist()


@dataclass(frozen=True)
class Texts:
    """A stretch of a text column. Its levels may repeat."""

    codes: Codes
    levels: NDArray[Any]
    hashes: NDArray[np.int64]

    @classmethod
    def of(cls, codes: NDArray[np.integer[Any]], levels: list[str], gaps: Set[str] = frozenset()) -> Texts:
        """Empty levels and those in `gaps` become the code -1."""
        gaps = {"", *gaps}
        if not gaps.isdisjoint(levels):
            kept = np.array([level not in gaps for level in levels])
            codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[codes]
            levels = [level for level in levels if level not in gaps]
        hashes = np.fromiter(map(hash, levels), np.int64, len(levels))
        return cls(codes.astype(np.int32), np.array(levels, _STRINGS), hashes)


def cleaned(cells: list[str]) -> list[str]:
    """Without padding or a formula guard, and with each accent written one way."""
    together = "\n".join(["", *cells, ""])
    padded = " " in together and (" \n" in together or "\n " in together)
    if together.isascii() and not padded and not any(sign in together for sign in f"\t'{SOFT_BREAK}"):
        return cells
    return [unguarded(unicodedata.normalize("NFC", cell).replace(SOFT_BREAK, "\n").strip()) for cell in cells]


def joined(pieces: Sequence[Texts]) -> tuple[Codes, Sequence[str]]:
    """The codes and the distinct levels of the whole column."""
    starts = np.cumsum([0, *(len(piece.levels) for piece in pieces)]).tolist()
    hashes = np.concatenate([piece.hashes for piece in pieces])
    hashes.sort()
    repeats = bool((hashes[1:] == hashes[:-1]).any())
    del hashes
    levels, shifted = np.empty(starts[-1], _STRINGS), []
    for start, piece in zip(starts, pieces, strict=False):
        levels[start : start + len(piece.levels)] = piece.levels
        shifted.append(np.where(piece.codes < 0, -1, piece.codes + start))
    codes = np.concatenate(shifted)
    if repeats:
        recode, levels = _distinct(levels, np.concatenate([piece.hashes for piece in pieces]))
        codes = recode[codes]
    return codes, tuple(levels.tolist()) if len(levels) <= _STEP else PackedLevels(levels)


def _distinct(levels: NDArray[Any], hashes: NDArray[np.int64]) -> tuple[Codes, NDArray[Any]]:
    """Each level's place among the distinct ones, with -1 appended, and those. Hashes sort faster than text."""
    _, places, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    own, first = np.arange(len(levels)), places[inverse]
    for start in range(0, len(levels), _STEP):
        rows = slice(start, start + _STEP)
        first[rows] = np.where(levels[rows] == levels[first[rows]], first[rows], own[rows])
    return np.append(((first == own).cumsum() - 1)[first], -1).astype(np.int32), levels[first == own]
