"""The columns of a block in a large file, by the compiled scanner as far as they are plain numbers."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

LEAST_BYTES = 400_000_000  # in a file, which then repays loading Numba


def plain_columns(
    data: bytes, rows: int, separator: str, decimal: str, is_number: Sequence[bool]
) -> list[NDArray[Any]] | None:
    """Numbers and texts, with NaN for an empty cell. None unless every line has just these fields, plainly written."""
    from workbench.data.delimited.scanning import scan

    if not data.endswith(b"\n"):  # which stops every loop of the scanner
        return None
    numbers, texts = np.empty((sum(is_number), rows)), np.empty(len(data), np.uint8)
    length = scan(np.frombuffer(data, np.uint8), ord(separator), ord(decimal), np.array(is_number), numbers, texts)
    if length < 0:
        return None
    words: list[NDArray[Any]] = []
    if length:
        frame = pd.read_csv(
            io.BytesIO(texts[:length].tobytes()),
            sep=separator,
            names=range(len(is_number) - len(numbers)),
            dtype=object,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
        if len(frame) != rows:
            return None
        words = [cells.to_numpy() for _, cells in frame.items()]
    of_numbers, of_words = iter(numbers), iter(words)
    return [next(of_numbers if number else of_words) for number in is_number]
