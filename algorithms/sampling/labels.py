"""Turning the labels that callers give into class indices."""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from algorithms.base.names import class_name

_GOOD = frozenset({"pass", "passed", "ok", "good", "normal", "healthy", "io"})
_FAULTY = re.compile(r"(fail|fault|bad|defect|reject|scrap|nok|ng)(?!.*(free|less)$)")
MOST_CLASSES = 200
FIRST_LABELS = 1000


def as_column(values: ArrayLike, name: str) -> NDArray[Any]:
    """A caller's labels, batches or parts as a vector. `name` is that of the argument."""
    try:
        column = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must hold one label for each row, but its rows differ in length.") from None
    if column.shape[1:] not in ((), (1,)) or not column.ndim:
        raise InputError(f"{name} must hold one label for each row, but its shape is {column.shape}.")
    return column.reshape(len(column))


def coded_labels(y: ArrayLike) -> tuple[Ints, tuple[Hashable, ...]]:
    """A class index for each row, −1 where the label is None or NaN, and the classes in sorted order."""
    labels = as_column(y, "y")
    if labels.dtype.kind in "SU" and not hasattr(y, "dtype"):  # NumPy would turn a NaN or a 1 among words into text
        labels = np.array(y, object).ravel()
    if labels.dtype == object:
        try:
            distinct = set(labels)
        except TypeError as error:
            raise InputError(f"y must hold one label for each row, such as a word or a number: {error}.") from None
        # NaN is unequal to itself, and pandas' NA compares to NA.
        known = {
            label.item() if isinstance(label, np.generic) else label
            for label in distinct
            if label is not None and isinstance(same := label == label, bool | np.bool_) and same
        }
        classes = _few(
            sorted(known, key=lambda label: (0, label) if isinstance(label, Real) else (1, class_name(label)))
        )
        index = {label: k for k, label in enumerate(classes)}
        return np.fromiter(map(index.get, labels, itertools.repeat(-1)), np.int16, len(labels)), classes
    # Comparing with a few classes is far faster than sorting, so find them in a part and check the rest.
    found = np.unique(labels[:: max(len(labels) // FIRST_LABELS, 1)])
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


def is_good(name: str) -> bool:
    """Whether a class's name says that nothing is wrong."""
    return name.casefold() in _GOOD


def is_fault(name: str) -> bool:
    """Whether a class's name says that something is wrong."""
    return bool(_FAULTY.match(name.casefold()))


def check_class_count(count: int, label: str = "The label") -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"{label} has over {MOST_CLASSES} different values, too many to be classes. "
            "For a numeric target use regression, or make a label from its limits."
        )


def _few(classes: list[Hashable]) -> tuple[Hashable, ...]:
    check_class_count(len(classes))
    return tuple(classes)
