"""Row weights for a fit that balances the classes. Throughout, a row's *say* is its weight."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.sampling.sample import Sample


def class_says(sample: Sample, weights: Floats) -> Floats:
    """Row weights under which each class has its share of `weights`, and each part counts once.

    They sum to the number of equal rows that would hold as much evidence.
    """
    says = (weights / np.maximum(sample.part_counts, 1))[sample.y] * (1 if sample.weights is None else sample.weights)
    scaled: Floats = says * says.sum() / (says @ says)
    return scaled
