"""Turning the labels that callers give into class indices."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError

_GOOD = frozenset({"pass", "passed", "ok", "good", "normal", "healthy", "io"})
MOST_CLASSES = 200
FIRST_LABELS = 1000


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
