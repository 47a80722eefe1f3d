"""Compiling a loop with Numba. Import it on first use, since Numba is slow to load."""

import numba

# Sums may be regrouped, so that they use vector instructions. NaN and infinity keep their meaning.
compiled = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
