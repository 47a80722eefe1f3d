"""The sizes past which a file is refused, quickly and before memory runs out."""

from __future__ import annotations

import psutil

from algorithms.base.errors import InputError

MAX_LINE_BYTES = 4_000_000
MAX_COLUMNS = 50_000
MAX_CLASSES = 200
MAX_TABLES = 1_000
MAX_FILES = 100_000
# No real data packs this well. Below the second size it does no harm.
MAX_PACKING, _HARMLESS_BYTES = 300, 2**26
MAX_SURVEY_LINES = 1_000_000
# Fitting needs room beside the data.
_HEADROOM = 2
_PIECEWISE = "Open a part of it, or use `quadric fit` and `quadric apply`, which read it piece by piece."


class ExceedsMemory(InputError):
    """The table does not fit in memory as a whole."""


def check_memory(needed: int, what: str, advice: str = _PIECEWISE) -> None:
    """Refuse to hold `needed` bytes for `what`, such as a file's name, unless they fit with room to work."""
    free = psutil.virtual_memory().available
    if needed * _HEADROOM > free:
        raise ExceedsMemory(
            f"{what} needs about {needed * _HEADROOM / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            + advice
        )


def check_unpacked(unpacked: int, packed: float, what: str) -> None:
    """Refuse a small file that swells without end. Both sizes are in bytes, and may be those read so far."""
    if unpacked > max(MAX_PACKING * packed, _HARMLESS_BYTES):
        raise InputError(
            f"{what} unpacks to {unpacked / 1e6:,.0f} MB or more, over the limit of {MAX_PACKING} times its size. "
            "If it is sound, save it unpacked."
        )


def check_columns(columns: int, what: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{what} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Quadric expects one part to a row and one quantity to a column."
        )


def check_size(rows: int, columns: int, what: str, advice: str = _PIECEWISE) -> None:
    """Refuse a table of this shape if it is too wide or would not fit in memory."""
    check_columns(columns, what)
    check_memory(8 * rows * columns, what, advice)
