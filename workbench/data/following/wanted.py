"""What a follower must know of the rows that it waits for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from workbench.data.dataset import Dataset
from workbench.data.options import ReadOptions


@dataclass(frozen=True)
class Wanted:
    """Half a title block looks like a table, and half a run like a part. Only the reader's purpose tells them apart."""

    options_for: Callable[[Path], ReadOptions]  # how to read a file that begins like this one
    check: Callable[[Dataset], object]  # raises `InputError` for a table that lacks a column
    tests: Mapping[str, str]  # the measurements of a complete run, with their units
    known: Collection[str] = ()  # the other columns that are sure not to name a part
