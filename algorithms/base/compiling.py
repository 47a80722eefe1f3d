"""Compiling a loop with Numba. Import it on first use, since Numba is slow to load."""

from typing import Any

import numba

# Sums may be regrouped, so that they use vector instructions. NaN and infinity keep their meaning.
compiled = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})

# For loops that make no arrays, and pass theirs to small steps: counting the references would take most of the time.
_UNCOUNTED: dict[str, Any] = {"_nrt": False}
compiled_lean = numba.njit(nogil=True, cache=True, error_model="numpy", forceinline=True, **_UNCOUNTED)
