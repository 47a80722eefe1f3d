"""A rule's inputs, and the checks on arrays that come from callers."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.arrays import Floats, Ints
from algorithms.blocks import points_of
from algorithms.errors import InputError
from algorithms.phrases import listed

MOST_CLASSES = 200
FIRST_LABELS = 1000


@dataclass(frozen=True)
class Feature:
    name: str
    unit: str = ""
    logarithm: bool = False  # the rule works on ln(value); zero or less then counts as missing


def as_matrix(X: ArrayLike, features: Sequence[Feature] | None = None) -> Floats:
    """Rows × features. A vector is one feature, or one row for a rule of several. A table is matched by name."""
    table: Any = X if features is None or isinstance(X, np.ndarray) else _by_name(X, features)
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
        matrix = matrix.reshape(-1, (matrix.size or len(features)) if features and len(features) > 1 else 1)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"X must be rows × features, but its shape is {matrix.shape}.")
    if features is not None and matrix.shape[1] != len(features):
        raise InputError(f"X has {matrix.shape[1]} columns, but the rule takes {len(features)}.")
    return matrix


def _by_name(table: Any, features: Sequence[Feature]) -> Any:
    """The features' columns of a table, or their values in one row of it. One that names none goes by position."""
    is_row = len(features) > 1 and hasattr(table, "iloc")
    headings = list(getattr(table, "columns", table.keys() if is_row else ()))
    wanted, named = [feature.name for feature in features], {str(heading): heading for heading in headings}
    if named.keys().isdisjoint(wanted) or wanted == list(map(str, headings)):
        return table
    if not (absent := [name for name in wanted if name not in named]):
        return table[[named[name] for name in wanted]]
    if tuple(features) == _numbered_features(len(features)):  # names that nobody chose prove nothing
        return table
    raise InputError(f"X has no column {listed(absent, joint='or')}. It has {listed(list(named), 12)}.")


def features_of(X: ArrayLike, count: int) -> tuple[Feature, ...]:
    """Named after a table's columns, or x1, x2 and so on."""
    names = getattr(X, "columns", None)
    return _numbered_features(count) if names is None else tuple(Feature(str(name)) for name in names)


@functools.lru_cache(maxsize=4)
def _numbered_features(count: int) -> tuple[Feature, ...]:
    return tuple(Feature(f"x{j + 1}") for j in range(count))


def logged_names(features: Sequence[Feature]) -> frozenset[str]:
    return frozenset(feature.name for feature in features if feature.logarithm)


def feature_points(X: Floats, rows: slice | Ints, features: Sequence[Feature], columns: Sequence[int]) -> Floats:
    """A block as a model sees it: features × rows, with logarithms taken."""
    return point_reader(X, features, columns)(rows)


def point_reader(X: Floats, features: Sequence[Feature], columns: Sequence[int]) -> Callable[[slice | Ints], Floats]:
    """`feature_points` for many blocks, going through the features only once."""
    logged = [index for index, j in enumerate(columns) if features[j].logarithm]
    chosen = None if list(columns) == list(range(X.shape[1])) else columns

    def read(rows: slice | Ints) -> Floats:
        points = points_of(X, rows, chosen)
        if logged:
            points = points.copy()
            points[logged] = np.log(np.where(points[logged] > 0, points[logged], np.nan))
        return points

    return read


def coded_labels(y: ArrayLike) -> tuple[Ints, tuple[Hashable, ...]]:
    """A class index for each row, −1 where the label is None or NaN, and the classes in sorted order."""
    labels = np.asarray(y)
    if labels.dtype.kind in "SU" and not hasattr(y, "dtype"):  # NumPy would turn a NaN or a 1 among words into text
        labels = np.array(y, object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y must hold one label for each row, but its shape is {labels.shape}.")
    if labels.dtype == object:
        # NaN is unequal to itself, and pandas' NA compares to NA.
        known = {
            label.item() if isinstance(label, np.generic) else label
            for label in set(labels)
            if label is not None and isinstance(same := label == label, bool | np.bool_) and same
        }
        classes = _few(
            sorted(known, key=lambda label: (0, label) if isinstance(label, Real) else (1, class_name(label)))
        )
        index = {label: k for k, label in enumerate(classes)}
        return np.fromiter(map(index.get, labels, itertools.repeat(-1)), np.int16, len(labels)), classes
    # Comparing with a few classes is far faster than sorting, so find them in a part and check the rest.
    found = np.unique(labels[:: max(len(labels) // FIRST_LABELS, 1)])
    if len(labels) <= FIRST_LABELS and labels.dtype.kind in "biuSU":  # all were seen, and none can be a gap
        classes = _few(found.tolist())
        return found.searchsorted(labels).astype(np.int16), classes
    while True:
        found = found[found == found]
        classes = _few(found.tolist())
        codes = np.full(len(labels), -1, np.int16)
        for k, label in enumerate(found):
            codes += (labels == label) * np.int16(k + 1)
        rest = labels[codes < 0]
        if not (rest == rest).any():
            return codes, classes
        found = np.union1d(found, rest)


def class_name(label: Hashable) -> str:
    """A class as people and files see it. h5py gives text as UTF-8 bytes."""
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


def check_class_count(count: int, label: str = "The label") -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{label} has over {MOST_CLASSES} different values, too many to be classes. "
            "For a numeric target use regression, or make a label from its limits."
        )


def _few(classes: list[Hashable]) -> tuple[Hashable, ...]:
    check_class_count(len(classes))
    return tuple(classes)
