"""Sums of many powers of two. Import it on first use: Numba is slow to load.

NumPy's exp2 takes one number at a time unless the processor has AVX-512, and is then most of a Parzen rule's work.
"""

from __future__ import annotations

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from algorithms.base.arrays import Floats
from algorithms.base.compiling import compiled

# 2^r for |r| ≤ ½, right to rounding, highest power first.
_SERIES = tuple(Chebyshev.interpolate(np.exp2, 10, (-0.5, 0.5)).convert(kind=Polynomial).coef[::-1].tolist())
_LEAST, _MOST = -1020.0, 1020.0  # the exponents that a float holds
_BIAS, _FRACTION_BITS = 1023, 52


@compiled
def powers_summed(exponents: Floats) -> Floats:
    """Σ 2^t along each row. A term that would underflow counts as about 1e-307, and NaN does too."""
    sums = np.empty(len(exponents))
    for i in range(len(exponents)):
        total = 0.0
        for j in range(exponents.shape[1]):
            t = exponents[i, j] if exponents[i, j] > _LEAST else _LEAST
            t = t if t < _MOST else _MOST
            whole = np.rint(t)
            power = 0.0
            for coefficient in _SERIES:
                power = power * (t - whole) + coefficient
            total += power * np.int64((np.int32(whole) + _BIAS) << _FRACTION_BITS).view(np.float64)
        sums[i] = total
    return sums
