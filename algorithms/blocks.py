"""Cache-sized row blocks on all cores.

Inside the mathematics a block is `points`: features × rows, so that each feature is one long vector.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.monitor import Monitor

T = TypeVar("T")
R = TypeVar("R")

BLOCK_VALUES = 80_000  # 640 kB, which stays in a core's own cache
UFUNC_BUFFER = 512  # NumPy copies vectors shorter than its buffer when it broadcasts, which can double the time
SHORT_RUN = 64
CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)

_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="blocks")
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


def row_blocks(rows: int, width: int, least: int = 256) -> list[slice]:
    """Slices over `rows` rows, for work that touches `width` numbers per row."""
    step = max(BLOCK_VALUES // max(width, 4), least)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def points_of(X: Floats, rows: slice | Ints = slice(None), columns: Sequence[int] | None = None) -> Floats:
    """Some rows of X as features × rows in float64. For a slice this may be a view of X."""
    if isinstance(rows, slice):
        points = X[rows].T
    else:
        # `take` copies the whole of an array that is not contiguous; indexing does not.
        by_row, by_column = X.flags.c_contiguous, X.flags.f_contiguous
        points = X.take(rows, axis=0).T if by_row else X.T.take(rows, axis=1) if by_column else X[rows].T
    if columns is not None and list(columns) != list(range(X.shape[1])):
        points = points[list(columns)]
    return points.astype(np.float64, copy=False)


def is_by_column(matrix: Floats) -> bool:
    """Whether the values of a column lie closer together in memory than those of a row."""
    return matrix.strides[0] < matrix.strides[1]


def along_rows(points: Floats) -> Floats:
    """Laid out for several passes. NumPy is slow over short runs, so a few features are made one vector each."""
    return np.ascontiguousarray(points) if len(points) <= SHORT_RUN and is_by_column(points) else points


def parallel_map(work: Callable[[T], R], items: Sequence[T], monitor: Monitor | None = None) -> list[R]:
    """`work` on each item, with the results in order.

    The caller works too and never waits for a helper that has not started, so calls may nest,
    and a short job is not held up by a long one.
    """
    results: list[Any] = [None] * len(items)
    tickets = itertools.count()
    failures: list[BaseException] = []

    @np.errstate()  # which puts the buffer's size back
    def drain() -> None:
        np.setbufsize(UFUNC_BUFFER)
        try:
            while not failures and (index := next(tickets)) < len(items):
                if monitor:
                    monitor.check()
                results[index] = work(items[index])
        except BaseException as error:
            failures.append(error)

    if len(items) < 2:
        drain()
    else:
        with single_threaded_blas():
            helpers = [_pool.submit(drain) for _ in range(min(CORES, len(items)) - 1)]
            drain()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    if failures:
        raise failures[0]
    return results


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS limits are process-wide, so the first holder sets the limit and the last one lifts it."""
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(_blas("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()


@functools.cache
def _blas(scipy_loaded: bool) -> Any:
    """Finding the libraries is slow, and has to be repeated once: SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
