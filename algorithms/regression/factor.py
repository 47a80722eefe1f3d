"""The triangular factor of a least-squares problem. Factors of row blocks merge, so any number of rows will fit."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import scipy

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map, row_blocks, single_threaded_blas
from algorithms.base.monitor import Monitor
from algorithms.models.normals import lower_inverse
from algorithms.regression.design import Design, RegressionOptions
from algorithms.regression.polynomial import substituted
from algorithms.regression.readings import Readings

MOST_INFLATION = 1e3  # of a weight's variance by the other terms; AᵀA loses that factor in accuracy
LEAST_RESIDUAL = 1e-5  # as a share of the target's squares, which AᵀA finds by subtraction
HELD_VALUES = 1_000_000
CALL_WORK = 100_000_000  # rows × columns² in one call


@contextmanager
def calm_blas() -> Iterator[None]:
    """Hold BLAS to one thread: waking its threads for many small steps can cost a hundred times the work."""
    importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
    with single_threaded_blas():
        yield


@dataclass(frozen=True, eq=False)
class Factor:
    """The R of a QR decomposition: RᵀR = AᵀA, where A is the design matrix. Adding two merges their rows."""

    design: Design
    triangle: Floats

    @staticmethod
    def of(readings: Readings, options: RegressionOptions, monitor: Monitor) -> Factor:
        """The factor of the usable rows. Those with gaps or misreadings are counted in the design's extent."""
        complete, extent = readings.usable(monitor)
        return factor_of(complete, Design.of(options, extent), monitor)

    def __add__(self, other: Factor) -> Factor:
        design = replace(self.design, extent=self.design.extent + other.design.extent)
        return Factor(design, _by_reflections([self._rescaled(design), other._rescaled(design)], len(self.triangle)))

    def of_columns(self, kept: list[int], monitor: Monitor) -> Floats:
        """The triangle for some of the columns, in their order."""
        if kept == list(range(len(kept))):
            return self.triangle[: len(kept), : len(kept)]
        return _by_reflections([self.triangle[:, kept]], len(kept), monitor)

    def _rescaled(self, wider: Design) -> Floats:
        """The triangle in a wider design's scaling, whose columns combine these with weights of at most one."""
        if not self.design.extent.rows:
            return self.triangle
        (centre, scale), (new_centre, new_scale) = self.design.scaling, wider.scaling
        slope = scale / new_scale
        slope[self.design.idle] = 0
        terms, matrix = substituted(wider.columns, slope, (centre - new_centre) / new_scale)
        place = {term: index for index, term in enumerate(terms)}
        return self.triangle @ matrix[[place[term] for term in wider.columns]]


@calm_blas()
def factor_of(complete: Readings, design: Design, monitor: Monitor) -> Factor:
    width = len(design.columns)
    if len(complete) > 2 * width and (triangle := _by_products(complete, design, monitor)) is not None:
        return Factor(design, triangle)
    blocks = (design.weighted_values(complete, block).T for block in row_blocks(len(complete), width))
    return Factor(design, _by_reflections(blocks, width, monitor))


def _by_products(complete: Readings, design: Design, monitor: Monitor) -> Floats | None:
    """The Cholesky factor of AᵀA, which is several times quicker, but only where it costs next to no digits."""
    width = len(design.columns)
    blocks = row_blocks(len(complete), width)

    def products(block: slice) -> Floats:
        values = design.weighted_values(complete, block)
        part: Floats = values.dot(values.T)  # unlike `@`, it lets other threads run however small its answer
        return part

    total, at_once = np.zeros((width, width)), max(HELD_VALUES // width**2, 2)
    for start in range(0, len(blocks), at_once):
        for part in parallel_map(products, blocks[start : start + at_once], monitor):
            total += part
    try:
        triangle: Floats = np.linalg.cholesky(total, upper=True)
    except np.linalg.LinAlgError:
        return None
    inverse = lower_inverse(triangle[:-1, :-1].T).T
    inflation = np.einsum("ij,ij->i", inverse, inverse) * total.diagonal()[:-1]
    sound = inflation.max() < MOST_INFLATION and triangle[-1, -1] ** 2 > LEAST_RESIDUAL * total[-1, -1]
    return triangle if sound else None


@calm_blas()
def _by_reflections(blocks: Iterable[Floats], width: int, monitor: Monitor | None = None) -> Floats:
    """Householder's QR, taking in a few rows at a time, since LAPACK holds the interpreter while it works."""
    triangle: Floats = np.zeros((width, width), order="F")
    step, panel = max(CALL_WORK // width**2, 16), min(width, 4 if width < 64 else 16)
    for block in blocks:
        for start in range(0, len(block), step):
            if monitor:
                monitor.check()
            triangle = scipy.linalg.lapack.dtpqrt(0, panel, triangle, block[start : start + step], overwrite_a=1)[0]
    return triangle
