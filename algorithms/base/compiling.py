"""Compiling a loop with Numba. Import it on first use, since Numba is slow to load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be regrouped, so that they use vector instructions. NaN and infinity keep their meaning.
compiled = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})

_LEAN: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy", "forceinline": True, "_nrt": False}


def compiled_lean(function: F) -> F:
    """For loops that make no arrays, and pass theirs to small steps: counting references would take most time."""
    return cast(F, numba.njit(**_LEAN)(function))
