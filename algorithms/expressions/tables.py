"""Turning the arrays and data frames that callers give into a matrix of inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.expressions.features import Feature, Input


def as_matrix(X: ArrayLike, inputs: Sequence[Input] | None = None) -> Floats:
    """X as a matrix, rows × inputs. A data frame is matched by name; a vector is one input, or else one row."""
    table: Any = X if inputs is None or isinstance(X, np.ndarray) else _by_name(X, inputs)
    try:
        matrix = np.asarray(table)
        if matrix.dtype.kind == "c":
            raise TypeError("it holds complex numbers")
        if matrix.dtype == object and hasattr(table, "isna"):  # pandas' NA is no number
            matrix = np.where(table.isna(), np.nan, matrix)
        if matrix.dtype not in (np.float64, np.float32):
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of real numbers: {error}.") from None
    if isinstance(table, np.ndarray) and hasattr(table, "mask"):
        matrix = np.where(table.mask, np.nan, matrix)
    if matrix.ndim < 2:
        matrix = matrix.reshape(-1, (matrix.size or len(inputs)) if inputs and len(inputs) > 1 else 1)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"X must be rows × features, but its shape is {matrix.shape}.")
    if inputs is not None and matrix.shape[1] != len(inputs):
        raise InputError(f"X has {matrix.shape[1]} columns, but the rule takes {len(inputs)}.")
    return matrix


def _by_name(table: Any, inputs: Sequence[Input]) -> Any:
    """The inputs' columns of a table, or their values in one row of it. One that names none goes by position."""
    is_row = len(inputs) > 1 and hasattr(table, "iloc")
    headings = list(getattr(table, "columns", table.keys() if is_row else ()))
    wanted, named = [each.name for each in inputs], {str(heading): heading for heading in headings}
    if named.keys().isdisjoint(wanted) or wanted == list(map(str, headings)):
        return table
    if not (absent := [name for name in wanted if name not in named]):
        return table[[named[name] for name in wanted]]
    if wanted == _numbered(len(inputs)):  # names that nobody chose prove nothing
        return table
    raise InputError(f"X has no column {listed(absent, joint='or')}. It has {listed(list(named), 12)}.")


def features_of(X: ArrayLike, count: int) -> tuple[Feature, ...]:
    """Features named after a data frame's columns, or x1, x2 and so on."""
    return tuple(Feature(str(name)) for name in getattr(X, "columns", _numbered(count)))


def _numbered(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]
