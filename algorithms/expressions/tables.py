"""Turning the arrays and data frames that callers give into a matrix of inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.names import class_name
from algorithms.base.phrases import listed
from algorithms.expressions.categories import are_open_counts, category_codes
from algorithms.expressions.features import Feature, FeatureMap, Input


def as_matrix(X: ArrayLike, inputs: Sequence[Input] | None = None) -> Floats:
    """X as a matrix, rows × inputs. A data frame is matched by name; a vector is one input, or else one row."""
    table: Any = X if inputs is None or isinstance(X, np.ndarray) else _by_name(X, inputs)
    try:
        matrix = np.asarray(table)
        if matrix.dtype.kind == "c":
            raise TypeError("it holds complex numbers")
        if inputs and not _is_coded(table) and any(each.categories for each in inputs):
            matrix = _coded(_cells(table).reshape(-1, matrix.shape[1] if matrix.ndim > 1 else len(inputs)), inputs)
        elif matrix.dtype not in (np.float64, np.float32):
            matrix = (_cells(table) if matrix.dtype == object else matrix).astype(np.float64)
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


def numeric_columns(table: Any, needed: Sequence[Input], optional: Sequence[Input]) -> set[str]:
    """The names of the `optional` inputs that a data frame, or one of its rows, gives as numbers beside `needed`."""
    if not optional or isinstance(table, np.ndarray):
        return set()
    headings = getattr(table, "columns", table.keys() if hasattr(table, "iloc") else ())
    named = {str(heading): heading for heading in headings}
    if any(each.name not in named for each in needed):
        return set()
    given = (each.name for each in optional if each.name in named)
    return {name for name in given if np.asarray(table[named[name]]).dtype.kind in "fiu"}


def as_features(given: Sequence[str | Feature] | None) -> list[Feature]:
    """A caller's `features` argument as a list. One name alone will do."""
    names = [given] if isinstance(given, str | Feature) else () if given is None else given
    if not isinstance(names, Iterable):
        raise InputError(f"features must list the names of columns, such as ['U', 'I'], and not be {given!r}.")
    return [each if isinstance(each, Feature) else Feature(str(each)) for each in names]


def described(X: ArrayLike, features: Sequence[str | Feature] | None) -> tuple[Floats, tuple[Feature, ...]]:
    """X as a matrix, and a feature for each column, with its categories if it holds text.

    Features that name columns of a table choose those columns. Otherwise they name all of them, in order.
    """
    named = as_features(features)
    headings = [str(heading) for heading in getattr(X, "columns", ())]
    choosing = named and {each.name for each in named} <= set(headings)
    table = _by_name(X, FeatureMap.of(named).inputs) if choosing else X
    categories = _categories_of(table)
    inputs = [Input(name, categories=own) for name, own in zip(_numbered(len(categories)), categories, strict=True)]
    matrix = as_matrix(_cells(table), inputs) if any(categories) else as_matrix(table)
    found = features_of(X, matrix.shape[1]) if features is None else tuple(named)
    if len(found) != matrix.shape[1]:
        raise InputError(f"X has {matrix.shape[1]} columns, but {len(found)} features are named.")
    if twice := [name for name, count in Counter(each.name for each in found).items() if count > 1]:
        raise InputError(f"Several columns are named {listed(twice, joint='or')}. A rule finds its inputs by name.")
    if any(categories):
        found = tuple(replace(each, categories=own) for each, own in zip(found, categories, strict=True))
    return matrix, found


def features_of(X: ArrayLike, count: int) -> tuple[Feature, ...]:
    """Named after a table's columns, or x1, x2 and so on."""
    return tuple(Feature(str(name)) for name in getattr(X, "columns", _numbered(count)))


def _is_coded(table: Any) -> bool:
    """An array of floats cannot hold text, so it holds the categories' indices already."""
    return isinstance(table, np.ndarray) and table.dtype.kind == "f"


def _cells(table: Any) -> NDArray[np.object_]:
    """With None for a gap, since pandas' NA is no number."""
    cells = np.array(table, object)
    return np.where(table.isna(), None, cells) if hasattr(table, "isna") else cells  # type: ignore[call-overload]


def _texts(column: NDArray[np.object_]) -> list[str | None]:
    return [None if cell is None or cell != cell else class_name(cell) for cell in column]


def _categories_of(table: Any) -> list[tuple[str, ...]]:
    """For each column, its texts if they are words or open counts. A stray word among numbers is left to be refused."""
    try:
        if np.asarray(table).dtype.kind not in "OSU" or (cells := _cells(table)).ndim > 2 or not cells.size:
            return []
    except ValueError:
        return []
    columns = (
        {text for text in _texts(column) if text} if _fails(column) else set()
        for column in cells.reshape(len(cells), -1).T
    )
    return [tuple(sorted(texts)) if _are_words(texts) or are_open_counts(texts) else () for texts in columns]


def _are_words(texts: set[str]) -> bool:
    return 2 * sum(_fails(np.array(text)) for text in texts) > len(texts)


def _fails(cells: NDArray[Any]) -> bool:
    """Whether they cannot all be read as numbers."""
    try:
        cells.astype(np.float64)
    except (TypeError, ValueError):
        return True
    return False


def _coded(cells: NDArray[np.object_], inputs: Sequence[Input]) -> Floats:
    if cells.shape[1] != len(inputs):
        return np.empty(cells.shape)
    columns = [
        category_codes(_texts(column), each.categories) if each.categories else column.astype(np.float64)
        for each, column in zip(inputs, cells.T, strict=True)
    ]
    return np.array(columns).T


def _numbered(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]
