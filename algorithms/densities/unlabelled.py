"""Rows without labels, for the estimates that describe one population."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.errors import InputError
from algorithms.base.phrases import counted, listed
from algorithms.expressions.tables import as_matrix, features_of
from algorithms.sampling.sample import Sample


def one_class(X: ArrayLike) -> Sample:
    """A sample of one class, in which every value is finite and every column varies."""
    matrix = as_matrix(X)
    if len(matrix) < 2:
        raise InputError(f"X has {counted(len(matrix), 'row')}, and a spread needs at least two.")
    names = tuple(feature.name for feature in features_of(X, matrix.shape[1]))
    sample = Sample(matrix, np.zeros(len(matrix), np.int16), ("X",), names)
    scatter = sample.diagonal_moments.scatter[0]
    if not sample.complete.all():
        raise InputError(f"Row {sample.complete.argmin() + 1} of X has a missing or infinite value. Leave it out.")
    for faulty, cause in ((scatter <= 0, "the same in every row"), (~np.isfinite(scatter), "too large to square")):
        if faulty.any():
            raise InputError(f"The values of {listed([names[j] for j in np.flatnonzero(faulty)])} are {cause}.")
    return sample
