"""What single precision does to the features of a curve.

The code for a spectrum is too long to run step by step. Its rounding is stood for by noise on the samples, of the size
that would do as much harm.
"""

import math

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.rules.base import BaseRule
from workbench.export.codegen.single import LARGEST_SAMPLE
from workbench.export.codegen.tree import CannotHold

EPSILON = float(np.finfo(np.float32).eps)
TRIALS = 16  # for each check row


def features_in_single(rule: BaseRule, rows: Floats) -> Floats:
    """Rows × features, out by about as much as code in single precision would have them."""
    random = np.random.default_rng(0)
    noisy = rows.copy()
    for curve in rule.curves:
        samples, n = rows[:, places := rule.mapping.places_of_samples(curve)], len(curve)
        sigmas = samples.std(axis=1, keepdims=True)
        # A moving mean is a difference of running sums. A whole sum is out by about √n roundings.
        own = (abs(samples) + sigmas * n / 8) * random.uniform(-1, 1, samples.shape)
        level, gain = math.sqrt(n) * random.uniform(-1, 1, (2, len(rows), 1))
        noisy[:, places] += EPSILON * (own + level * sigmas + gain * (samples - samples.mean(axis=1, keepdims=True)))
    return rule.mapping.table(noisy)


def feature_errors(rule: BaseRule, rows: Floats, count: int) -> Floats:
    """`count` draws of the errors in the features, as they are on those `rows` that have sound curves."""
    rows = rows[np.isfinite(rule.mapping.table(rows)).all(axis=1)]
    if not len(rows):
        raise CannotHold("it has no check row on which to try a float", is_size=False)
    for curve in rule.curves:
        samples = rows[:, rule.mapping.places_of_samples(curve)]
        least = (sigmas := samples.std(axis=1)).min(where=sigmas > 0, initial=1)
        if least < 1e3 / LARGEST_SAMPLE or abs(samples).max() > LARGEST_SAMPLE / 1e3:
            raise CannotHold("the squares of its samples are beyond the range of a float", is_size=False)
    rows = np.tile(rows, (TRIALS, 1))
    errors = features_in_single(rule, rows.astype(np.float32).astype(np.float64)) - rule.mapping.table(rows)
    return np.resize(np.nan_to_num(errors), (count, errors.shape[1]))
