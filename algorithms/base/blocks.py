"""Cache-sized row blocks on all cores.

Inside the mathematics a block is `points`: features × rows, so that each feature is one long vector.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from typing import Any, ClassVar, TypeVar

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor

T = TypeVar("T")
R = TypeVar("R")

BLOCK_VALUES = 160_000  # 1.3 MB: within the cache, yet long enough that threads seldom wait for the interpreter
SHORT_RUN = 64
FEW_COLUMNS = 4  # are fetched one by one, which spares a copy of their whole rows
CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)

_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="blocks")


def row_blocks(rows: int, width: int, least: int = 256) -> list[slice]:
    """Slices over `rows` rows, for work that touches `width` numbers per row."""
    step = max(BLOCK_VALUES // max(width, 4), least)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def spans_of(counts: Sequence[int]) -> list[slice]:
    """The slice of each part, if parts of these sizes are laid end to end."""
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(counts)])]


def points_of(X: Floats, rows: slice | Ints = slice(None), columns: Sequence[int] | None = None) -> Floats:
    """Some rows of X as features × rows in float64. For a slice this may be a view of X."""
    chosen = None if columns is None or tuple(columns) == _every(X.shape[1]) else list(columns)
    if isinstance(rows, slice):
        points = X[rows].T
    elif chosen is not None and (len(chosen) <= FEW_COLUMNS or is_by_column(X)):
        return np.array([X[:, j][rows] for j in chosen], np.float64).reshape(len(chosen), len(rows))
    else:
        # `take` copies the whole of an array that is not contiguous; indexing does not.
        by_row, by_column = X.flags.c_contiguous, X.flags.f_contiguous
        points = X.take(rows, axis=0).T if by_row else X.T.take(rows, axis=1) if by_column else X[rows].T
    return (points if chosen is None else points[chosen]).astype(np.float64, copy=False)


@functools.lru_cache(maxsize=8)
def _every(count: int) -> tuple[int, ...]:
    return tuple(range(count))


def is_by_column(matrix: Floats) -> bool:
    """Whether the values of a column lie closer together in memory than those of a row."""
    return matrix.strides[0] < matrix.strides[1]


def along_rows(points: Floats) -> Floats:
    """Laid out for several passes. NumPy is slow over short runs, so a few features are made one vector each."""
    return np.ascontiguousarray(points) if len(points) <= SHORT_RUN and is_by_column(points) else points


def extremes(points: Floats) -> Floats:
    """Each feature's least and greatest value, as 2 × features. A gap makes both NaN."""
    n, whole = len(points), points.shape[1] - points.shape[1] % SHORT_RUN
    if whole and 1 < n < SHORT_RUN and points.flags.f_contiguous:
        # NumPy is slow down the columns of a narrow table, so many rows are laid side by side first.
        wide = points.T[:whole].reshape(-1, SHORT_RUN * n)
        points = np.concatenate([wide.min(axis=0), wide.max(axis=0), points.T[whole:].ravel()]).reshape(-1, n).T
    return np.array([points.min(axis=1, initial=np.inf), points.max(axis=1, initial=-np.inf)])


def parallel_map(
    work: Callable[[T], R], items: Sequence[T], monitor: Monitor | None = None, *, alone: bool = False
) -> list[R]:
    """`work` on each item, with the results in order. `alone` is for work too light to be worth waking a thread.

    The caller works too and never waits for a helper that has not started, so calls may nest,
    and a short job is not held up by a long one.
    """
    results: list[Any] = [None] * len(items)
    tickets = itertools.count()
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            while not failures and (index := next(tickets)) < len(items):
                if monitor:
                    monitor.check()
                results[index] = work(items[index])
        except BaseException as error:
            failures.append(error)

    if alone or len(items) < 2:
        drain()
    else:
        with single_threaded_blas():
            # Weakly, since a cancelled helper stays in the queue, and would keep the work's arrays with it.
            helpers = [_pool.submit(weakref.proxy(drain)) for _ in range(min(CORES, len(items)) - 1)]
            drain()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    if failures:
        raise failures[0]
    return results


class single_threaded_blas(ContextDecorator):
    """Hold BLAS to one thread. The limit is process-wide, so the first holder sets it and the last lifts it.

    BLAS's own threads cost more to wake than they save on a block, and then spin while other threads need the cores.
    """

    _lock = threading.Lock()
    _holders = 0
    _usual: ClassVar[dict[Any, int]] = {}  # the threads that each library had

    @classmethod
    def __enter__(cls) -> None:
        with cls._lock:
            cls._holders += 1
            for library in _blas_libraries("scipy.linalg.lapack" in sys.modules):
                if library not in cls._usual:
                    cls._usual[library] = library.get_num_threads()
                    library.set_num_threads(1)

    @classmethod
    def __exit__(cls, *_: object) -> None:
        with cls._lock:
            cls._holders -= 1
            while cls._usual and not cls._holders:
                library, threads = cls._usual.popitem()  # last first, since a library may have been found twice
                library.set_num_threads(threads)


@functools.cache
def _blas_libraries(scipy_loaded: bool) -> Any:
    """Finding them is slow, and has to be repeated once: SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
